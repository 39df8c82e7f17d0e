/*
 * Writes an export into an SQLite database, in one transaction. So whatever stops it, the file keeps the earlier
 * export, and a user's own views and tables in it outlive the next one.
 *
 * SQLite is loaded only here, since linking it would slow the start of every other command.
 */
#include "sink.h"

#include <dlfcn.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define LIBSQLITE "libsqlite3.dylib"
#else
#define LIBSQLITE "libsqlite3.so.0"
#endif

/* "objx". It tells an export from a database that must not be touched. */
enum { APPLICATION_ID = 0x6f626a78, LOCK_PATIENCE_MS = 5000 };

/* clang-format off */
#define CALLS(X) \
    X(open_v2) X(close) X(exec) X(errmsg) X(busy_timeout) X(prepare_v2) X(step) X(reset) X(finalize) X(column_int) \
    X(bind_null) X(bind_int64) X(bind_text)
/* clang-format on */
#define DECLARE(name) __typeof__(sqlite3_##name) *name; /* NOLINT(*-macro-parentheses) */
#define LOOK_UP(name) sql.name = (__typeof__(sql.name))look_up(library, "sqlite3_" #name, &missing);

static struct {
    CALLS(DECLARE)
} sql;

typedef struct {
    Sink sink;
    Arena *arena;
    const char *path;
    sqlite3 *database;
    sqlite3_stmt *inserts[TABLE_COUNT];
    bool is_marked;
    bool is_unfinished_new_file;
} SqliteSink;

static void *look_up(void *library, const char *name, const char **missing)
{
    void *function = dlsym(library, name);
    if (!function)
        *missing = name;
    return function;
}

static int load_sqlite(Error *error)
{
    void *library = dlopen(LIBSQLITE, RTLD_LAZY);
    if (!library)
        return error_set(error, ERROR_SYSTEM, "--sqlite needs SQLite's library (%s); --jsonl does not", dlerror());
    const char *missing = NULL;
    CALLS(LOOK_UP)
    return missing ? error_set(error, ERROR_SYSTEM, "%s lacks %s", LIBSQLITE, missing) : 0;
}

static int database_failed(const SqliteSink *out, Error *error)
{
    return error_set(error, ERROR_STORE, "cannot write %s: %s", out->path, sql.errmsg(out->database));
}

static int execute(const SqliteSink *out, const char *statements, Error *error)
{
    return sql.exec(out->database, statements, NULL, NULL, NULL) == SQLITE_OK ? 0 : database_failed(out, error);
}

static int mark(Sink *sink, Error *error)
{
    SqliteSink *out = (SqliteSink *)sink;
    const char *statements = out->is_marked ? "RELEASE input; SAVEPOINT input" : "SAVEPOINT input";
    out->is_marked = true;
    return execute(out, statements, error);
}

static int take_back(Sink *sink, Error *error)
{
    return execute((SqliteSink *)sink, "ROLLBACK TO input", error);
}

/* SQLite's text is UTF-8, and other bytes would break the programs that read it. */
static int bind(sqlite3_stmt *insert, int position, Arena *scratch, Value value)
{
    if (value.type == VALUE_NIL)
        return sql.bind_null(insert, position);
    if (value.type != VALUE_TEXT)
        return sql.bind_int64(insert, position, (sqlite3_int64)value.number);
    const char *text = text_is_utf8(value.text, value.count) ? value.text : text_escape(scratch, value.text);
    return sql.bind_text(insert, position, text, -1, SQLITE_STATIC);
}

static int add(Sink *sink, Arena *scratch, TableId table, Value row, Error *error)
{
    SqliteSink *out = (SqliteSink *)sink;
    sqlite3_stmt *insert = out->inserts[table];
    for (uint32_t i = 0; i < row.count; i++)
        if (bind(insert, (int)i + 1, scratch, row.fields[i].value) != SQLITE_OK)
            return database_failed(out, error);
    int r = sql.step(insert) == SQLITE_DONE ? 0 : database_failed(out, error);
    sql.reset(insert);
    return r;
}

/* An index is quicker to make at the end than to keep up. */
static int finish(Sink *sink, Error *error)
{
    SqliteSink *out = (SqliteSink *)sink;
    TextBuilder statements = {0};
    for (const ExportTable *table = EXPORT_TABLES; table < EXPORT_TABLES + TABLE_COUNT; table++)
        if (table->is_indexed)
            text_add(out->arena, &statements,
                     arena_printf(out->arena, "CREATE INDEX %s_by_name ON %s (name);", table->name, table->name));
    text_add(out->arena, &statements, "COMMIT");
    int r = execute(out, text_of(&statements), error);
    if (r == 0)
        out->is_unfinished_new_file = false;
    return r;
}

static void close_database(Sink *sink)
{
    SqliteSink *out = (SqliteSink *)sink;
    if (!out->database)
        return;
    for (TableId table = 0; table < TABLE_COUNT; table++)
        sql.finalize(out->inserts[table]);
    /* Closing rolls back what was not committed. But after a failed write, only a read puts the journal back. */
    sql.exec(out->database, "PRAGMA schema_version", NULL, NULL, NULL);
    sql.close(out->database);
    if (out->is_unfinished_new_file)
        unlink(out->path);
}

/* A slip of the hand must not replace another database, or a file that is none. */
static int check_replaceable(const SqliteSink *out, Error *error)
{
    sqlite3_stmt *pragma = NULL;
    int status = sql.prepare_v2(out->database, "PRAGMA application_id", -1, &pragma, NULL);
    if (status == SQLITE_OK)
        status = sql.step(pragma);
    int r = 0;
    if (status != SQLITE_ROW && status != SQLITE_NOTADB)
        r = database_failed(out, error);
    else if (status == SQLITE_NOTADB || sql.column_int(pragma, 0) != APPLICATION_ID)
        r = error_set(error, ERROR_INVALID, "%s exists and is not an export; choose another file", out->path);
    sql.finalize(pragma);
    return r;
}

static int create_table(SqliteSink *out, TableId id, Error *error)
{
    static const char *const types[] = {
        [COLUMN_TEXT] = "TEXT", [COLUMN_NUMBER] = "INTEGER", [COLUMN_TRUTH] = "INTEGER"};
    Arena *arena = out->arena;
    const ExportTable *table = &EXPORT_TABLES[id];
    TextBuilder columns = {0};
    TextBuilder values = {0};
    for (const ExportColumn *column = table->columns; column->name; column++) {
        text_add_item(arena, &columns, ", ", arena_printf(arena, "%s %s", column->name, types[column->type]));
        text_add_item(arena, &values, ", ", "?");
    }
    const char *create = arena_printf(arena, "DROP TABLE IF EXISTS %s; CREATE TABLE %s (%s)", table->name, table->name,
                                      text_of(&columns));
    int r = execute(out, create, error);
    if (r < 0)
        return r;
    const char *insert = arena_printf(arena, "INSERT INTO %s VALUES (%s)", table->name, text_of(&values));
    if (sql.prepare_v2(out->database, insert, -1, &out->inserts[id], NULL) != SQLITE_OK)
        return database_failed(out, error);
    return 0;
}

int sink_open_sqlite(Arena *arena, const char *path, Sink **sink, Error *error)
{
    SqliteSink *out = ARENA_NEW(arena, SqliteSink);
    *out = (SqliteSink){{mark, take_back, add, finish, close_database}, arena, path};
    *sink = &out->sink;
    int r = load_sqlite(error);
    if (r < 0)
        return r;

    struct stat before;
    bool existed = stat(path, &before) == 0;
    /* To SQLite, :memory: and file:... are not the names of files. */
    const char *file = *path == '/' ? path : arena_printf(arena, "./%s", path);
    if (sql.open_v2(file, &out->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL) != SQLITE_OK)
        return database_failed(out, error);
    out->is_unfinished_new_file = !existed;
    sql.busy_timeout(out->database, LOCK_PATIENCE_MS);
    /* A new file is marked before the transaction, so that it is known again even if this export is killed. */
    if (existed && before.st_size)
        r = check_replaceable(out, error);
    else
        r = execute(out, arena_printf(arena, "PRAGMA application_id = %d", APPLICATION_ID), error);
    if (r < 0)
        return r;

    r = execute(out, "BEGIN IMMEDIATE", error);
    for (TableId table = 0; r == 0 && table < TABLE_COUNT; table++)
        r = create_table(out, table, error);
    return r;
}
