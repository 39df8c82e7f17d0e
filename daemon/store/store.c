/* Opens a store and reads from it. Nothing leaves here before it has been checked against its checksum or digest. */
#include "store_state.h"

#include "hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

uint64_t stored_operation_checksum(StoredOperation operation)
{
    return XXH3_64bits_withSeed(operation.body.data, operation.body.size, operation.sequence);
}

int store_result(Store *store, Error *error)
{
    bool damaged = database_failed_with(&store->database, FAILURE_DAMAGE);
    int r = database_result(&store->database, error);
    if (damaged)
        return error_set(error, ERROR_STORE, "%s; " STORE_DAMAGE_ADVICE, error->message);
    return r;
}

static int open_parts(Store *store, const char *folder, Error *error)
{
    char path[PATH_MAX + sizeof "/store.db"];
    if (folder) {
        snprintf(path, sizeof path, "%s/store.db", folder);
        store->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (store->folder < 0)
            return error_set_errno(error, ERROR_STORE, "cannot open %s", folder);
    }
    database_open(&store->database, folder ? path : NULL);
    if (!database_has_failed(&store->database)) {
        room_open(&store->room, &store->database, store->folder);
        receipts_open(&store->receipts, &store->database, store->folder, folder);
    }
    return store_result(store, error);
}

int store_open(const char *folder, Store **opened, Error *error)
{
    Store *store = malloc(sizeof *store);
    if (!store)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    *store = (Store){PTHREAD_MUTEX_INITIALIZER, .folder = -1, .room = ROOM_CLOSED, .receipts = RECEIPTS_CLOSED};
    int r = open_parts(store, folder, error);
    if (r < 0) {
        store_close(store);
        return r;
    }
    *opened = store;
    return 0;
}

void store_close(Store *store)
{
    if (!store)
        return;
    database_close(&store->database);
    room_close(&store->room);
    receipts_close(&store->receipts);
    if (store->folder >= 0)
        close(store->folder);
    free(store);
}

const char *store_lost_writes(const Store *store)
{
    return receipts_loss(&store->receipts);
}

/* One read of rows into an arena. Each kind of read uses the fields that it needs. */
typedef struct {
    Database *database;
    Arena *arena;
    const StoredWorld *world;
    const char *digest;
    void *result;
} Reading;

/* As database_result(), but damage gives STORE_DAMAGED. */
static int take_outcome(Database *database, Error *error)
{
    bool damaged = database_failed_with(database, FAILURE_DAMAGE);
    int r = database_result(database, error);
    return damaged ? STORE_DAMAGED : r;
}

/* Runs a read under the lock, which is given up even if the arena runs out. */
static int read_locked(Store *store, int (*read_rows)(void *reading), Reading reading, Error *error)
{
    Database *database = &store->database;
    reading.database = database;
    pthread_mutex_lock(&store->lock);
    int r = arena_run(reading.arena, read_rows, &reading, error);
    if (r < 0)
        database_reset_statements(database);
    if (database_has_failed(database))
        r = take_outcome(database, error);
    pthread_mutex_unlock(&store->lock);
    return r;
}

static Bytes column_view(sqlite3_stmt *row, int column)
{
    const void *data = sqlite3_column_blob(row, column);
    return (Bytes){data, (size_t)sqlite3_column_bytes(row, column)};
}

static Bytes column_copy(Arena *arena, sqlite3_stmt *row, int column)
{
    Bytes view = column_view(row, column);
    return (Bytes){arena_copy(arena, view.data, view.size), view.size};
}

static uint64_t column_number(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

/*
 * Checks a world's operations, and adds them to `result` unless that is NULL. They are found through an index, and the
 * join makes sure that each entry of it leads to a row of this world.
 */
static int read_operations(void *context)
{
    const Reading *reading = context;
    StoredOperationList *operations = reading->result;
    sqlite3_stmt *row = SQL_ROWS(reading->database,
                                 "SELECT entry.sequence, row.checksum, row.body, +row.world = entry.world"
                                 " FROM operations AS entry LEFT JOIN operations AS row ON row.rowid = entry.rowid"
                                 " WHERE entry.world = ? ORDER BY entry.sequence",
                                 stored_world_id(reading->world));
    while (database_step(reading->database, row)) {
        StoredOperation operation = {column_number(row, 0), column_view(row, 2)};
        if (stored_operation_checksum(operation) != column_number(row, 1))
            database_report_damage(reading->database, "operation %" PRIu64 " does not match its checksum",
                                   operation.sequence);
        else if (!column_number(row, 3))
            database_report_damage(reading->database, "operation %" PRIu64 " names another world", operation.sequence);
        else if (operations)
            VEC_PUSH(reading->arena, operations, {operation.sequence, column_copy(reading->arena, row, 2)});
    }
    return 0;
}

int store_read_operations(Store *store, Arena *arena, const StoredWorld *world, StoredOperationList *operations,
                          Error *error)
{
    return read_locked(store, read_operations, (Reading){.arena = arena, world, .result = operations}, error);
}

/* Moves the database's failure to a world, if it is damage. */
static void blame_world(const Reading *reading, ListedWorld *listed)
{
    if (!database_failed_with(reading->database, FAILURE_DAMAGE))
        return;
    listed->damage = arena_strdup(reading->arena, reading->database->failure.message);
    database_forget_failure(reading->database);
}

/* An operation that the index has lost would be passed over in silence, so this looks from the table's side. */
static void find_unindexed_operations(const Reading *reading, ListedWorlds *worlds)
{
    Database *database = reading->database;
    VEC(int64_t) ids = {0};
    sqlite3_stmt *row = database_start(database,
                                       "SELECT world FROM operations AS row NOT INDEXED WHERE NOT EXISTS (SELECT 1 FROM"
                                       " operations WHERE world = row.world AND sequence = row.sequence)",
                                       NULL, 0);
    while (database_step(database, row))
        VEC_PUSH(reading->arena, &ids, sqlite3_column_int64(row, 0));
    bool any_is_damaged = false;
    VEC_EACH (listed, worlds)
        any_is_damaged |= listed->damage != NULL;
    /* The search stumbles over a row that cannot be read at all, whose world is known already. */
    if (any_is_damaged && database_failed_with(database, FAILURE_DAMAGE))
        database_forget_failure(database);

    VEC_EACH (id, &ids)
        VEC_EACH (listed, worlds)
            if (listed->world.id == *id && !listed->damage) {
                database_report_damage(database, "an operation is missing from its index");
                blame_world(reading, listed);
            }
}

static int list_worlds(void *context)
{
    const Reading *reading = context;
    Database *database = reading->database;
    ListedWorlds *worlds = reading->result;
    sqlite3_stmt *row = database_start(database, "SELECT id, owner, name, generation, shared FROM worlds", NULL, 0);
    while (database_step(database, row)) {
        StoredWorld world = {.id = sqlite3_column_int64(row, 0),
                             .owner = (uint32_t)column_number(row, 1),
                             .name = column_copy(reading->arena, row, 2).data,
                             .generation = column_number(row, 3),
                             .shared = column_number(row, 4) == 1};
        VEC_PUSH(reading->arena, worlds, {world});
    }
    for (uint32_t i = 0; i < worlds->count && !database_has_failed(database); i++) {
        read_operations(&(Reading){database, reading->arena, &worlds->items[i].world});
        blame_world(reading, &worlds->items[i]);
    }
    if (!database_has_failed(database))
        find_unindexed_operations(reading, worlds);
    return 0;
}

int store_list_worlds(Store *store, Arena *arena, ListedWorlds *worlds, Error *error)
{
    int r = read_locked(store, list_worlds, (Reading){.arena = arena, .result = worlds}, error);
    if (r == STORE_DAMAGED)
        return error_set(error, ERROR_STORE, "%s; " STORE_DAMAGE_ADVICE, error->message);
    return r;
}

/* Reads straight into the arena. A SELECT of the value would put it together in a buffer of SQLite's first. */
static int read_blob(void *context)
{
    const Reading *reading = context;
    Database *database = reading->database;
    Value owner = value_number(reading->world->owner);
    int64_t id = store_find_blob(database, reading->world->owner, reading->digest);
    int64_t size = SQL(database, "SELECT length(data) FROM blobs WHERE id = ? AND owner = ? AND typeof(data) = 'blob'",
                       value_number((uint64_t)id), owner);
    if (!size)
        database_report_damage(database, "blob %s is missing", reading->digest);
    if (database_has_failed(database))
        return 0;

    char *data = arena_reserve(reading->arena, (size_t)size, 1);
    sqlite3_blob *handle = NULL;
    database_check(database, sqlite3_blob_open(database->db, "main", "blobs", "data", id, false, &handle));
    if (handle)
        database_check(database, sqlite3_blob_read(handle, data, (int)size, 0));
    sqlite3_blob_close(handle);
    *(Bytes *)reading->result = (Bytes){data, (size_t)size};
    return 0;
}

int store_read_blob(Store *store, Arena *arena, uint32_t owner, const char *digest, Bytes *blob, Error *error)
{
    *blob = (Bytes){0};
    StoredWorld any_of_owner = {.owner = owner};
    int r = read_locked(store, read_blob, (Reading){.arena = arena, &any_of_owner, digest, blob}, error);
    if (r != 0 || text_equal(pack_digest(arena, *blob), digest))
        return r;
    error_format(error, ERROR_STORE, "%s is damaged (blob %s does not match its digest)", store->database.name, digest);
    return STORE_DAMAGED;
}

int64_t store_find_blob(Database *database, uint32_t owner, const char *digest)
{
    return SQL(database, "SELECT id FROM blobs WHERE owner = ? AND digest = ?", value_number(owner),
               value_text(digest));
}

int store_measure_operations(Store *store, const StoredWorld *world, uint64_t *bytes, Error *error)
{
    Database *database = &store->database;
    pthread_mutex_lock(&store->lock);
    *bytes = (uint64_t)SQL(database, "SELECT sum(length(CAST(body AS BLOB))) FROM operations WHERE world = ?",
                           stored_world_id(world));
    int r = take_outcome(database, error);
    pthread_mutex_unlock(&store->lock);
    return r;
}

uint64_t store_usage_of(Store *store, uint32_t owner)
{
    return (uint64_t)SQL(&store->database, "SELECT bytes FROM users WHERE owner = ?", value_number(owner));
}

int store_read_usage(Store *store, uint32_t owner, uint64_t *bytes, Error *error)
{
    pthread_mutex_lock(&store->lock);
    *bytes = store_usage_of(store, owner);
    int r = store_result(store, error);
    pthread_mutex_unlock(&store->lock);
    return r;
}
