/* The count of writes in the store, the receipt beside it, and the notice that is left when the two disagree. */
#include "receipt.h"

#include "bounds.h"
#include "hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define RECEIPT_FILE "receipt"
#define LOSS_FILE "lost-writes"

/* It has one row. A store of format 1 lacks it. */
#define CREATE_PROGRESS                                                                                                \
    "CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, lineage INTEGER NOT NULL, writes INTEGER NOT NULL);" \
    "INSERT OR IGNORE INTO progress VALUES (1, 0, 0);"

/* The content of the file. It is always the same size, so writing it again needs no free space. */
typedef struct {
    uint64_t lineage;
    uint64_t writes;
    uint64_t owner; /* these three describe the last write */
    uint64_t generation;
    char world[LIMIT_WORLD_NAME_BYTES + 1];
    uint64_t checksum;
} Receipt;

_Static_assert(sizeof(Receipt) == 296, "docs/formats.md gives the layout");

static uint64_t checksum_of(const Receipt *receipt)
{
    return XXH3_64bits(receipt, offsetof(Receipt, checksum));
}

static bool read_receipt(const Receipts *receipts, Receipt *receipt)
{
    if (pread(receipts->fd, receipt, sizeof *receipt, 0) != sizeof *receipt)
        return false;
    return receipt->checksum == checksum_of(receipt);
}

/* The write has happened whether or not this works, so a failure is no reason to refuse it. */
static void write_receipt(const Receipts *receipts, const StoredWorld *world)
{
    Receipt receipt = {receipts->lineage, receipts->writes, world->owner, world->generation};
    snprintf(receipt.world, sizeof receipt.world, "%s", world->name);
    receipt.checksum = checksum_of(&receipt);
    (void)!pwrite(receipts->fd, &receipt, sizeof receipt, 0);
}

/* Every user sees the message, so it names no other user's world. */
static void describe_last_write(const Receipt *receipt, char *text, size_t size)
{
    if (receipt->owner == geteuid())
        snprintf(text, size, "generation %" PRIu64 " of world %.*s", receipt->generation, LIMIT_WORLD_NAME_BYTES,
                 receipt->world);
    else
        snprintf(text, size, "to a world of uid %" PRIu64, receipt->owner);
}

static void describe_loss(Receipts *receipts, const Receipt *receipt, const char *folder_path)
{
    char last_write[2 * sizeof receipt->world];
    describe_last_write(receipt, last_write, sizeof last_write);
    char today[32];
    time_t now = time(NULL);
    strftime(today, sizeof today, "%Y-%m-%d %H:%M UTC", gmtime_r(&now, &(struct tm){0}));
    uint64_t lost = receipt->writes - receipts->writes;
    snprintf(receipts->loss, sizeof receipts->loss,
             "%s has lost %" PRIu64 " acknowledged %s, the last of them %s, so some worlds are at an older generation "
             "(found on %s). Its log, store.db-wal, was damaged or removed, or an older copy took its place. Repeat "
             "the writes or restore a backup, and remove %s/" LOSS_FILE " to end this warning",
             receipts->database->name, lost, lost == 1 ? "write" : "writes", last_write, today, folder_path);
}

/* A daemon may start and stop unseen, so the message waits in a file for someone to read it. */
static bool file_loss(const Receipts *receipts)
{
    int fd = openat(receipts->folder, LOSS_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool filed = dprintf(fd, "%s\n", receipts->loss) > 0 && fsync(fd) == 0;
    close(fd);
    return filed;
}

static void read_filed_loss(Receipts *receipts)
{
    int fd = openat(receipts->folder, LOSS_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t size = read(fd, receipts->loss, sizeof receipts->loss - 1);
    close(fd);
    if (size > 0 && receipts->loss[size - 1] == '\n')
        receipts->loss[size - 1] = '\0';
    receipts->loss_is_filed = true;
}

static bool shows_loss(const Receipts *receipts, const Receipt *receipt)
{
    bool was_restored = receipts->lineage && receipts->lineage != receipt->lineage;
    return !was_restored && receipt->writes > receipts->writes;
}

void receipts_open(Receipts *receipts, Database *database, int folder, const char *folder_path)
{
    *receipts = (Receipts){database, folder, .fd = -1};
    if (folder < 0)
        return;
    receipts->has_table = SQL_PLAIN(database, "SELECT count(*) FROM sqlite_schema WHERE name = 'progress'");
    if (receipts->has_table) {
        receipts->lineage = (uint64_t)SQL_PLAIN(database, "SELECT lineage FROM progress");
        receipts->writes = (uint64_t)SQL_PLAIN(database, "SELECT writes FROM progress");
    }
    if (database_has_failed(database))
        return;

    receipts->fd = openat(folder, RECEIPT_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    Receipt receipt;
    if (read_receipt(receipts, &receipt) && shows_loss(receipts, &receipt)) {
        describe_loss(receipts, &receipt, folder_path);
        receipts->loss_is_filed = file_loss(receipts);
        if (receipts->loss_is_filed)
            write_receipt(receipts, &(StoredWorld){.name = ""});
    } else {
        read_filed_loss(receipts);
    }
}

void receipts_close(Receipts *receipts)
{
    if (receipts->fd >= 0)
        close(receipts->fd);
}

const char *receipts_loss(const Receipts *receipts)
{
    if (!*receipts->loss)
        return NULL;
    bool dismissed = receipts->loss_is_filed && faccessat(receipts->folder, LOSS_FILE, F_OK, 0) < 0;
    return dismissed ? NULL : receipts->loss;
}

void receipts_count_write(Receipts *receipts)
{
    if (receipts->folder < 0)
        return;
    if (!receipts->has_table)
        database_run(receipts->database, CREATE_PROGRESS);
    SQL(receipts->database, "UPDATE progress SET writes = ?", value_number(receipts->writes + 1));
}

void receipts_issue(Receipts *receipts, const StoredWorld *world)
{
    if (receipts->folder < 0)
        return;
    receipts->has_table = true;
    receipts->writes++;
    write_receipt(receipts, world);
}

int receipts_mark_backup(sqlite3 *copy)
{
    return sqlite3_exec(copy, CREATE_PROGRESS "UPDATE progress SET lineage = random() | 1", NULL, NULL, NULL);
}
