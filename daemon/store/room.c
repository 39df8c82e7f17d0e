/* The disk space of a store: claiming it ahead, giving it back, and the reserve. room.h has the rules. */
#include "room.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* From SQLite's file format. */
enum { LOG_HEADER_BYTES = 32, FRAME_HEADER_BYTES = 24 };

/* The roots of the tables and their neighbours, which any write may touch. */
enum { SPARE_PAGES = 32 };
/* Freeing pages rewrites the lists that track them: about two pages for every 1,600. */
enum { FREED_PAGES_PER_LIST_PAGE = 512 };
/* Few enough that moving them fits in SPARE_PAGES. */
enum { FIRST_VACUUM_PAGES = 4 };

static int64_t size_of(int fd)
{
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 ? status.st_size : 0;
}

void room_open(Room *room, Database *database, int folder)
{
    *room = (Room){database, .main_fd = -1, .reserve_fd = -1};
    if (folder < 0)
        return;
    room->main_fd = open(database->name, O_RDWR | O_CLOEXEC);
    room->reserve_fd = openat(folder, "reserve", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    room->reserve_bytes = size_of(room->reserve_fd);
    room->page_size = SQL_PLAIN(database, "PRAGMA page_size");
}

void room_close(Room *room)
{
    if (room->main_fd >= 0)
        close(room->main_fd);
    if (room->reserve_fd >= 0)
        close(room->reserve_fd);
}

/* Makes a file of `size` bytes as large as `wanted`, with real blocks; or leaves it as it was, and gives an errno. */
static int grow(int fd, int64_t size, int64_t wanted)
{
    int cause = posix_fallocate(fd, size, wanted - size);
    if (cause)
        (void)!ftruncate(fd, size);
    return cause;
}

static void fail_to_grow(Room *room, int cause)
{
    database_fail_with_errno(room->database, cause, cause == ENOSPC ? "the disk is full" : "cannot make room");
}

static int64_t count_pages(Room *room)
{
    return SQL_PLAIN(room->database, "PRAGMA page_count");
}

/* SQLite takes the number of pages from the file's header, so it ignores the zeros that this adds. */
void room_claim(Room *room)
{
    if (room->main_fd < 0)
        return;
    int64_t wanted = count_pages(room) * room->page_size;
    int64_t size = size_of(room->main_fd);
    int cause = wanted > size ? grow(room->main_fd, size, wanted) : 0;
    if (cause)
        fail_to_grow(room, cause);
}

/*
 * What a drop could write to the log at worst: every page that holds a row. The bulk of a large value lies in pages of
 * its own, which are freed without being written.
 */
static int64_t reserve_needed(Room *room)
{
    Database *database = room->database;
    /* A row has its place in an index too, and pages may be half empty. */
    int64_t row_bytes = SQL(database, "SELECT 2 * sum(min(length(body), ?) + 64) FROM operations",
                            value_number((uint64_t)room->page_size));
    row_bytes += SQL_PLAIN(database, "SELECT 2 * 64 * count(*) FROM uses");
    int64_t pages = SQL_PLAIN(database, "SELECT count(*) FROM blobs");
    /* A damaged row must not stop other worlds' writes. */
    if (database_failed_with(database, FAILURE_DAMAGE))
        database_forget_failure(database);
    pages += SPARE_PAGES + count_pages(room) / FREED_PAGES_PER_LIST_PAGE;
    return row_bytes + pages * room->page_size;
}

static void shrink_reserve(Room *room, int64_t bytes)
{
    if (room->reserve_bytes > bytes && ftruncate(room->reserve_fd, bytes) == 0)
        room->reserve_bytes = bytes;
}

void room_measure_reserve(Room *room)
{
    if (room->reserve_fd < 0 || room->reserve_wanted || database_has_failed(room->database))
        return;
    int64_t needed = reserve_needed(room);
    if (!database_has_failed(room->database))
        room->reserve_wanted = needed;
}

void room_fill_reserve(Room *room)
{
    room_measure_reserve(room);
    if (room->reserve_fd < 0 || database_has_failed(room->database))
        return;
    int64_t wanted = room->reserve_wanted;
    shrink_reserve(room, wanted);

    /* If there is not enough, it takes what there is, before something else does. */
    int cause = 0;
    int64_t step = wanted - room->reserve_bytes;
    while (step > 0 && room->reserve_bytes + step <= wanted) {
        int failure = grow(room->reserve_fd, room->reserve_bytes, room->reserve_bytes + step);
        if (failure)
            cause = failure;
        else
            room->reserve_bytes += step;
        step = step > room->page_size ? step / 2 : 0;
    }
    if (cause)
        fail_to_grow(room, cause);
}

void room_spend_reserve(Room *room)
{
    shrink_reserve(room, 0);
}

void room_review_reserve(Room *room)
{
    room->reserve_wanted = 0;
}

/* Cuts off what a failed write left in the log. Only a commit tells how long the rest is, so this makes one. */
static void cut_log(Room *room)
{
    Database *database = room->database;
    database_seal_log(database);
    sqlite3_file *log = database_log(database);
    if (log)
        log->pMethods->xTruncate(log, LOG_HEADER_BYTES + database->log_pages * (FRAME_HEADER_BYTES + room->page_size));
    database_forget_failure(database);
}

static void empty_log(Room *room)
{
    database_run(room->database, "PRAGMA wal_checkpoint(TRUNCATE)");
    if (!database_has_failed(room->database))
        room->database->log_pages = 0;
}

/* To shorten the file, SQLite moves its last pages into free ones, through the log. Each step pays for a larger one. */
static void release_free_pages(Room *room)
{
    Database *database = room->database;
    int64_t released = 0;
    int64_t free_pages = SQL_PLAIN(database, "PRAGMA freelist_count");
    if (free_pages)
        room_spend_reserve(room);
    while (released < free_pages && !database_has_failed(database)) {
        int64_t step = FIRST_VACUUM_PAGES + released / 4;
        char script[64];
        sqlite3_snprintf(sizeof script, script, "PRAGMA incremental_vacuum(%lld)", (long long)step);
        database_run(database, script);
        empty_log(room);
        released += step;
    }
}

void room_give_back(Room *room)
{
    if (room->main_fd < 0)
        return;
    room_review_reserve(room);
    cut_log(room);
    /* This also shortens the main file, if it has claimed room for a write that then failed. */
    empty_log(room);
    /* If that failed, the log holds pages that the main file has no room for. Those that are free need none. */
    database_forget_failure(room->database);
    release_free_pages(room);
    database_forget_failure(room->database);
}
