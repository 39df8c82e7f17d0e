/*
 * A copy of the store in one file, made while objcd runs. It is the writer that makes it, so no write comes between its
 * pages. The copy is written under another name first, so that a failure leaves an earlier backup as it was.
 */
#include "store_state.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Between two steps, worlds can be loaded. */
enum { PAGES_IN_A_STEP = 256 };
/* From SQLite's file format. */
enum { APPLICATION_ID_OFFSET = 68 };

typedef char LongPath[PATH_MAX + sizeof ".XXXXXX"];

static bool is_same_file(const struct stat *status, int fd)
{
    struct stat other;
    return fstat(fd, &other) == 0 && other.st_dev == status->st_dev && other.st_ino == status->st_ino;
}

static bool holds_a_store(const char *path)
{
    uint32_t id = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool has_header = pread(fd, &id, sizeof id, APPLICATION_ID_OFFSET) == sizeof id;
    close(fd);
    return has_header && be32toh(id) == DATABASE_APPLICATION_ID;
}

/* A slip of the hand must not cost a file: only an earlier backup, or an empty file such as mktemp's, is replaced. */
static int check_target(const Store *store, const char *path, int folder, Error *error)
{
    struct stat target;
    struct stat parent;
    if (lstat(path, &target) < 0)
        return 0;
    if (fstat(folder, &parent) == 0 && is_same_file(&parent, store->folder))
        return error_set(error, ERROR_REFUSED, "%s exists, and a backup replaces nothing in the state folder", path);
    if (!S_ISREG(target.st_mode) || is_same_file(&target, store->room.main_fd) ||
        (target.st_size && !holds_a_store(path)))
        return error_set(error, ERROR_REFUSED, "%s exists and is not a backup of objcd's; choose another name", path);
    LongPath log;
    snprintf(log, sizeof log, "%s-wal", path);
    if (access(log, F_OK) == 0)
        return error_set(error, ERROR_REFUSED, "%s is in use as a store, since %s exists", path, log);
    return 0;
}

/* Gives SQLite's status. */
static int copy_pages(Store *store, sqlite3 *copy)
{
    pthread_mutex_lock(&store->lock);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", store->database.db, "main");
    int status = backup ? SQLITE_OK : sqlite3_errcode(copy);
    while (status == SQLITE_OK) {
        status = sqlite3_backup_step(backup, PAGES_IN_A_STEP);
        pthread_mutex_unlock(&store->lock);
        sched_yield();
        pthread_mutex_lock(&store->lock);
    }
    sqlite3_backup_finish(backup);
    pthread_mutex_unlock(&store->lock);
    return status == SQLITE_DONE ? SQLITE_OK : status;
}

/* `path` is the name that the user knows it by. */
static int write_copy(Store *store, const char *draft, const char *path, Error *error)
{
    sqlite3 *copy = NULL;
    int status = sqlite3_open_v2(draft, &copy, SQLITE_OPEN_READWRITE, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_exec(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    if (status == SQLITE_OK)
        status = copy_pages(store, copy);
    /* The pages say that there is a log. A backup is one file, which can be read where nothing can be written. */
    if (status == SQLITE_OK)
        status = sqlite3_exec(copy, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    if (status == SQLITE_OK)
        status = receipts_mark_backup(copy);
    sqlite3_close(copy);
    if (status != SQLITE_OK)
        return error_set(error, ERROR_STORE, "cannot write the backup %s: %s", path, sqlite3_errstr(status));
    return 0;
}

static int write_and_rename(Store *store, const char *path, int folder, uint64_t *bytes, Error *error)
{
    LongPath draft;
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, ERROR_STORE, "cannot write the backup %s", path);
    int r = write_copy(store, draft, path, error);
    if (r == 0 && (fsync(fd) < 0 || rename(draft, path) < 0 || fsync(folder) < 0))
        r = error_set_errno(error, ERROR_STORE, "cannot write the backup %s", path);
    if (r < 0)
        unlink(draft);
    *bytes = (uint64_t)lseek(fd, 0, SEEK_END);
    close(fd);
    return r;
}

/* A store whose pages are damaged must not replace a sound backup. */
static int check_source(Store *store, Error *error)
{
    pthread_mutex_lock(&store->lock);
    store->database.known_sound = false;
    database_check_pages(&store->database);
    int r = store_result(store, error);
    pthread_mutex_unlock(&store->lock);
    return r;
}

int store_backup(Store *store, const char *path, uint64_t *bytes, Error *error)
{
    LongPath parent;
    if (strlen(path) >= PATH_MAX)
        return error_set(error, ERROR_INVALID, "the backup's path is longer than %d bytes", PATH_MAX - 1);
    snprintf(parent, sizeof parent, "%s", path);
    int folder = open(dirname(parent), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return error_set_errno(error, ERROR_STORE, "cannot write the backup %s", path);
    int r = check_target(store, path, folder, error);
    if (r == 0)
        r = check_source(store, error);
    if (r == 0)
        r = write_and_rename(store, path, folder, bytes, error);
    close(folder);
    return r;
}
