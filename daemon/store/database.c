#include "database.h"

#include <errno.h>
#include <stdlib.h>

#define APPLICATION_ID 0x6f626a63 /* "objc" */
#define QUOTE(number) #number
#define DIGITS(number) QUOTE(number)

enum { CHECKPOINT_PAGES = 256, CHECKPOINT_FREED_BYTES = 1 << 20 };

_Static_assert(STORE_FORMAT == 1, "the statements below name the format");

static const char SCHEMA[] =
    "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; BEGIN;"
    "CREATE TABLE worlds (id INTEGER PRIMARY KEY, owner INTEGER NOT NULL, name BLOB NOT NULL,"
    " generation INTEGER NOT NULL, shared INTEGER NOT NULL, UNIQUE (owner, name));"
    "CREATE TABLE operations (world INTEGER NOT NULL, sequence INTEGER NOT NULL, checksum INTEGER NOT NULL,"
    " body BLOB NOT NULL, PRIMARY KEY (world, sequence));"
    "CREATE TABLE blobs (id INTEGER PRIMARY KEY, owner INTEGER NOT NULL, digest TEXT NOT NULL, data BLOB NOT NULL,"
    " UNIQUE (owner, digest));"
    "CREATE TABLE uses (world INTEGER NOT NULL, sequence INTEGER NOT NULL, blob INTEGER NOT NULL,"
    " PRIMARY KEY (world, sequence, blob)) WITHOUT ROWID;"
    "CREATE INDEX uses_by_blob ON uses (blob);"
    "CREATE TABLE users (owner INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);"
    "PRAGMA application_id = " DIGITS(APPLICATION_ID) "; PRAGMA user_version = 1; COMMIT";

/* The triggers are not part of the format. `doubtful` lists the blobs that a transaction may have left unused. */
static const char SESSION[] =
    "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = OFF;"
    "PRAGMA temp_store = MEMORY; CREATE TEMP TABLE doubtful (blob INTEGER PRIMARY KEY);"
    "CREATE TEMP TRIGGER use_ended AFTER DELETE ON uses BEGIN INSERT OR IGNORE INTO doubtful VALUES (old.blob); END";

void database_report_damage(Store *store, const char *what)
{
    if (!store->failure.code)
        error_format(&store->failure, ERROR_STORE,
                     "%s is damaged (%s); restore it from a copy, or move its folder away to start afresh", store->name,
                     what);
}

static void check(Store *store, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE || store->failure.code)
        return;
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        database_report_damage(store, sqlite3_errmsg(store->db));
    else if ((status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && (errno = sqlite3_system_errno(store->db)))
        error_format_errno(&store->failure, ERROR_STORE, "%s: %s", store->name, sqlite3_errstr(status));
    else
        error_format(&store->failure, ERROR_STORE, "%s: %s", store->name,
                     status == sqlite3_errcode(store->db) ? sqlite3_errmsg(store->db) : sqlite3_errstr(status));
}

static void run_script(Store *store, const char *sql)
{
    if (!store->failure.code)
        check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

static int bind_value(sqlite3_stmt *statement, int index, Value value)
{
    if (value.type == VALUE_TEXT)
        return sqlite3_bind_text(statement, index, value.text, (int)value.count, SQLITE_STATIC);
    if (value.type == VALUE_BYTES)
        return sqlite3_bind_blob(statement, index, value.text, (int)value.count, SQLITE_STATIC);
    if (value.type == VALUE_NIL)
        return sqlite3_bind_null(statement, index);
    return sqlite3_bind_int64(statement, index, (int64_t)value.number);
}

sqlite3_stmt *database_start(Store *store, const char *sql, const Value *values, size_t count)
{
    if (store->failure.code)
        return NULL;
    size_t slot = 0;
    while (store->statements[slot].sql && store->statements[slot].sql != sql)
        if (++slot == MOST_STATEMENTS)
            abort();
    store->statements[slot].sql = sql;
    sqlite3_stmt **statement = &store->statements[slot].prepared;
    if (*statement)
        sqlite3_reset(*statement);
    else
        check(store, sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL));
    for (size_t i = 0; !store->failure.code && i < count; i++)
        check(store, bind_value(*statement, (int)i + 1, values[i]));
    return *statement;
}

bool database_step(Store *store, sqlite3_stmt *statement)
{
    int status = store->failure.code ? SQLITE_DONE : sqlite3_step(statement);
    if (status == SQLITE_ROW)
        return true;
    check(store, status);
    sqlite3_reset(statement);
    return false;
}

int64_t database_finish(Store *store, sqlite3_stmt *statement)
{
    int64_t last = 0;
    while (database_step(store, statement))
        last = sqlite3_column_int64(statement, 0);
    return last;
}

int database_result(Store *store, Error *error)
{
    if (!store->failure.code)
        return 0;
    *error = store->failure;
    memset(&store->failure, 0, sizeof store->failure);
    return -(int)error->code;
}

void database_check_place(Store *store)
{
    int moved = 0;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved && !store->failure.code)
        error_format(&store->failure, ERROR_STORE, "%s was moved or removed while objcd ran; start objcd again",
                     store->name);
}

void database_sync_so_far(Store *store)
{
    sqlite3_file *log = NULL;
    if (!store->failure.code)
        check(store, sqlite3_db_cacheflush(store->db));
    if (!store->failure.code)
        check(store, sqlite3_file_control(store->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log));
    if (log && log->pMethods && log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) != SQLITE_OK)
        error_format_errno(&store->failure, ERROR_STORE, "%s: cannot sync its log", store->name);
}

void database_roll_back(Store *store)
{
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    /*
     * A commit whose sync failed is whole in the log, and recovery would find it. Any later write goes over its first
     * frame, which breaks its checksums, whether or not that write can be synced.
     */
    if (store->failure.code == ERROR_STORE)
        sqlite3_exec(store->db, "PRAGMA user_version = 1", NULL, NULL, NULL);
}

static void check_format(Store *store)
{
    int64_t application = SQL_PLAIN(store, "PRAGMA application_id"), format = SQL_PLAIN(store, "PRAGMA user_version");
    if (store->failure.code)
        return;
    if (format > STORE_FORMAT)
        error_format(&store->failure, ERROR_VERSION,
                     "%s has format %lld, from a newer release; objcd " OBJCD_VERSION " reads up to format %d",
                     store->name, (long long)format, STORE_FORMAT);
    else if (!application && !format && !SQL_PLAIN(store, "SELECT count(*) FROM sqlite_schema"))
        run_script(store, SCHEMA);
    else if (application != APPLICATION_ID || format < 1)
        database_report_damage(store, "it is not objcd's database");
    else if (!SQL_PLAIN(store, "SELECT integrity_check = 'ok' FROM pragma_integrity_check(1)"))
        database_report_damage(store, "it fails SQLite's integrity check");
}

/* Takes the place of SQLite's own hook, which would checkpoint before the commit returns. */
static int note_log_size(void *context, sqlite3 *db, const char *name, int pages)
{
    (void)db;
    (void)name;
    ((Store *)context)->log_pages = pages;
    return SQLITE_OK;
}

int store_open(const char *path, Store **opened, Error *error)
{
    Store *store = calloc(1, sizeof *store);
    if (!store || !(store->name = strdup(path ? path : "the store in memory"))) {
        free(store);
        return error_set(error, ERROR_SYSTEM, "out of memory");
    }
    check(store, sqlite3_open_v2(path ? path : ":memory:", &store->db,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL));
    if (!store->failure.code)
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    run_script(store, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL");
    check_format(store);
    run_script(store, SESSION);
    int r = database_result(store, error);
    if (r < 0) {
        store_close(store);
        return r;
    }
    sqlite3_wal_hook(store->db, note_log_size, store);
    *opened = store;
    return 0;
}

void store_close(Store *store)
{
    if (!store)
        return;
    /* Only a store that has taken a write is tidied, so that one found damaged while it was read stays as it was. */
    if (store->written)
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    for (size_t i = 0; i < MOST_STATEMENTS; i++)
        sqlite3_finalize(store->statements[i].prepared);
    sqlite3_close(store->db);
    free(store->name);
    free(store);
}

bool store_wants_checkpoint(const Store *store)
{
    return store->log_pages >= CHECKPOINT_PAGES || store->freed >= CHECKPOINT_FREED_BYTES;
}

int store_checkpoint(Store *store, Error *error)
{
    run_script(store, "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(RESTART)");
    store->log_pages = 0;
    store->freed = 0;
    return database_result(store, error);
}
