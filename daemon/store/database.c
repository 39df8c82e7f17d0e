/* Opens SQLite as objcd needs it, runs statements, and turns SQLite's failures into errors that name the file. */
#include "database.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define QUOTE(number) #number
#define DIGITS(number) QUOTE(number)

/* A new store starts in format 1, and like any other is raised by its first write. */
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
    "PRAGMA application_id = " DIGITS(DATABASE_APPLICATION_ID) "; PRAGMA user_version = 1; COMMIT";

/* None of this is part of the format. `doubtful` lists the blobs that a transaction may have left unused. */
static const char CONNECTION_SETUP[] =
    "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = OFF;"
    "PRAGMA temp_store = MEMORY; CREATE TEMP TABLE doubtful (blob INTEGER PRIMARY KEY);"
    "CREATE TEMP TRIGGER use_ended AFTER DELETE ON uses BEGIN INSERT OR IGNORE INTO doubtful VALUES (old.blob); END";

void database_report_damage(Database *database, const char *format, ...)
{
    if (database_has_failed(database))
        return;
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    error_format(&database->failure, ERROR_STORE, "%s is damaged (%s)", database->name, what);
    database->failure_kind = FAILURE_DAMAGE;
}

void database_fail_with_errno(Database *database, int cause, const char *what)
{
    if (database_has_failed(database))
        return;
    errno = cause;
    error_format_errno(&database->failure, ERROR_STORE, "%s: %s", database->name, what);
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        database->failure_kind = FAILURE_NO_ROOM;
}

void database_check(Database *database, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE || database_has_failed(database))
        return;
    bool has_details = status == sqlite3_errcode(database->db);
    const char *message = has_details ? sqlite3_errmsg(database->db) : sqlite3_errstr(status);
    bool is_system_failure = status == SQLITE_IOERR || status == SQLITE_CANTOPEN;
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) {
        database_report_damage(database, "%s", message);
    } else if (is_system_failure && sqlite3_system_errno(database->db)) {
        database_fail_with_errno(database, sqlite3_system_errno(database->db), sqlite3_errstr(status));
    } else {
        error_format(&database->failure, ERROR_STORE, "%s: %s", database->name, message);
        database->failure_kind = status == SQLITE_FULL ? FAILURE_NO_ROOM : FAILURE_OTHER;
    }
}

void database_forget_failure(Database *database)
{
    database->failure.code = ERROR_NONE;
    database->failure_kind = FAILURE_OTHER;
}

int database_result(Database *database, Error *error)
{
    if (!database_has_failed(database))
        return 0;
    *error = database->failure;
    database_forget_failure(database);
    return -(int)error->code;
}

void database_run(Database *database, const char *script)
{
    if (!database_has_failed(database))
        database_check(database, sqlite3_exec(database->db, script, NULL, NULL, NULL));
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

/* Where the prepared form of a literal is kept. Literals are told apart by their addresses. */
static sqlite3_stmt **slot_of(Database *database, const char *sql)
{
    size_t slot = 0;
    while (database->statements[slot].sql && database->statements[slot].sql != sql) {
        slot++;
        assert(slot < MOST_STATEMENTS);
    }
    database->statements[slot].sql = sql;
    return &database->statements[slot].prepared;
}

sqlite3_stmt *database_start(Database *database, const char *sql, const Value *values, size_t count)
{
    if (database_has_failed(database))
        return NULL;
    sqlite3_stmt **statement = slot_of(database, sql);
    if (*statement)
        sqlite3_reset(*statement);
    else
        database_check(database, sqlite3_prepare_v3(database->db, sql, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL));
    for (size_t i = 0; i < count && !database_has_failed(database); i++)
        database_check(database, bind_value(*statement, (int)i + 1, values[i]));
    return *statement;
}

bool database_step(Database *database, sqlite3_stmt *statement)
{
    int status = database_has_failed(database) ? SQLITE_DONE : sqlite3_step(statement);
    if (status == SQLITE_ROW)
        return true;
    database_check(database, status);
    sqlite3_reset(statement);
    return false;
}

int64_t database_finish(Database *database, sqlite3_stmt *statement)
{
    int64_t last = 0;
    while (database_step(database, statement))
        last = sqlite3_column_int64(statement, 0);
    return last;
}

void database_reset_statements(Database *database)
{
    for (size_t i = 0; i < MOST_STATEMENTS; i++)
        sqlite3_reset(database->statements[i].prepared);
}

/*
 * SQLite checks the pages first, and reports on them in one row that starts with asterisks. Then it reads each table's
 * rows. Whatever is wrong with one of those concerns only the world that it belongs to.
 */
void database_check_pages(Database *database)
{
    if (database->known_sound)
        return;
    sqlite3_stmt *report = database_start(database, "PRAGMA main.quick_check(1)", NULL, 0);
    if (database_has_failed(database))
        return;
    int status = sqlite3_step(report);
    if (status == SQLITE_ROW && text_starts_with((const char *)sqlite3_column_text(report, 0) ?: "", "***"))
        database_report_damage(database, "it fails SQLite's integrity check");
    else if (status != SQLITE_ROW && status != SQLITE_CORRUPT)
        database_check(database, status);
    sqlite3_reset(report);
    database->known_sound = !database_has_failed(database);
}

void database_check_place(Database *database)
{
    int moved = 0;
    sqlite3_file_control(database->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved && !database_has_failed(database))
        error_format(&database->failure, ERROR_STORE, "%s was moved or removed while objcd ran; start objcd again",
                     database->name);
}

sqlite3_file *database_log(Database *database)
{
    sqlite3_file *log = NULL;
    if (!database_has_failed(database))
        sqlite3_file_control(database->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    return log && log->pMethods ? log : NULL;
}

void database_set_format(Database *database, int64_t format)
{
    char script[64];
    snprintf(script, sizeof script, "PRAGMA user_version = %lld", (long long)format);
    database_run(database, script);
}

void database_seal_log(Database *database)
{
    database_set_format(database, database->format);
}

/* Makes the tables in an empty file, and refuses one that this release must not touch. */
static void check_format(Database *database)
{
    int64_t application = SQL_PLAIN(database, "PRAGMA application_id");
    int64_t format = SQL_PLAIN(database, "PRAGMA user_version");
    if (database_has_failed(database))
        return;
    database->format = format ? format : 1;
    if (format > STORE_FORMAT)
        error_format(&database->failure, ERROR_VERSION,
                     "%s has format %lld, from a newer release; objcd " OBJCD_VERSION " reads up to format %d",
                     database->name, (long long)format, STORE_FORMAT);
    else if (!application && !format && !SQL_PLAIN(database, "SELECT count(*) FROM sqlite_schema"))
        database_run(database, SCHEMA);
    else if (application != DATABASE_APPLICATION_ID || format < 1)
        database_report_damage(database, "it is not objcd's database");
    else if (!SQL_PLAIN(database, "SELECT integrity_check = 'ok' FROM pragma_integrity_check('worlds')"))
        database_report_damage(database, "its list of worlds fails SQLite's integrity check");
}

/* Takes the place of SQLite's own hook, which would checkpoint before the commit returns. */
static int note_log_size(void *context, sqlite3 *db, const char *name, int pages)
{
    (void)db;
    (void)name;
    Database *database = context;
    database->log_pages = pages;
    return SQLITE_OK;
}

void database_open(Database *database, const char *path)
{
    *database = (Database){.name = strdup(path ? path : "the store in memory")};
    if (!database->name) {
        error_format(&database->failure, ERROR_SYSTEM, "out of memory");
        return;
    }
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    database_check(database, sqlite3_open_v2(path ? path : ":memory:", &database->db, flags, NULL));
    database_run(database, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL");
    check_format(database);
    database_run(database, CONNECTION_SETUP);
    if (!database_has_failed(database))
        sqlite3_wal_hook(database->db, note_log_size, database);
}

void database_close(Database *database)
{
    if (database->db)
        sqlite3_db_config(database->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !database->tidy_on_close, NULL);
    for (size_t i = 0; i < MOST_STATEMENTS; i++)
        sqlite3_finalize(database->statements[i].prepared);
    sqlite3_close(database->db);
    free(database->name);
}
