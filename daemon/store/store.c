#include "database.h"

#include "hash.h"

#include <inttypes.h>

static void wait_for_early_start(Store *store)
{
    if (store->early.pack)
        pthread_join(store->early.thread, NULL);
    store->early.pack = NULL;
}

static Bytes column_bytes(Arena *arena, sqlite3_stmt *row, int column)
{
    const void *data = sqlite3_column_blob(row, column);
    size_t size = (size_t)sqlite3_column_bytes(row, column);
    return (Bytes){arena_copy(arena, data, size), size};
}

static uint64_t column_number(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

static Value id_of(const StoredWorld *world)
{
    return value_number((uint64_t)world->id);
}

/* It covers the sequence number too, since the order of the operations decides the answers. */
static uint64_t checksum_of(StoredOperation operation)
{
    return XXH3_64bits_withSeed(operation.body.data, operation.body.size, operation.sequence);
}

int store_read_worlds(Store *store, Arena *arena, StoredWorldList *worlds, Error *error)
{
    sqlite3_stmt *row = database_start(store, "SELECT id, owner, name, generation, shared FROM worlds", NULL, 0);
    while (database_step(store, row))
        VEC_PUSH(arena, worlds,
                 {sqlite3_column_int64(row, 0), (uint32_t)column_number(row, 1), column_bytes(arena, row, 2).data,
                  column_number(row, 3), column_number(row, 4) == 1});
    return database_result(store, error);
}

int store_read_operations(Store *store, Arena *arena, const StoredWorld *world, StoredOperationList *operations,
                          Error *error)
{
    wait_for_early_start(store);
    sqlite3_stmt *row = SQL_ROWS(
        store, "SELECT sequence, checksum, body FROM operations WHERE world = ? ORDER BY sequence", id_of(world));
    while (database_step(store, row)) {
        StoredOperation operation = {column_number(row, 0), column_bytes(arena, row, 2)};
        if (checksum_of(operation) != column_number(row, 1))
            database_report_damage(
                store, arena_printf(arena, "operation %" PRIu64 " does not match its checksum", operation.sequence));
        VEC_PUSH(arena, operations, operation);
    }
    return database_result(store, error);
}

int store_read_blob(Store *store, Arena *arena, uint32_t owner, const char *digest, Bytes *blob, Error *error)
{
    *blob = (Bytes){0};
    wait_for_early_start(store);
    sqlite3_stmt *row = SQL_ROWS(store, "SELECT data FROM blobs WHERE owner = ? AND digest = ?", value_number(owner),
                                 value_text(digest));
    while (database_step(store, row))
        *blob = column_bytes(arena, row, 0);
    if (!blob->data || !text_equal(pack_digest(arena, *blob), digest))
        database_report_damage(
            store, arena_printf(arena, "blob %s %s", digest, blob->data ? "does not match its digest" : "is missing"));
    return database_result(store, error);
}

static uint64_t usage_of(Store *store, uint32_t owner)
{
    return (uint64_t)SQL(store, "SELECT bytes FROM users WHERE owner = ?", value_number(owner));
}

int store_read_usage(Store *store, uint32_t owner, uint64_t *bytes, Error *error)
{
    *bytes = usage_of(store, owner);
    return database_result(store, error);
}

static void begin(Store *store)
{
    store->growth = 0;
    SQL_PLAIN(store, "BEGIN IMMEDIATE");
}

void store_begin(Store *store)
{
    wait_for_early_start(store);
    if (sqlite3_get_autocommit(store->db))
        begin(store);
}

static void *put_pack(void *context)
{
    Store *store = context;
    const Pack *pack = store->early.pack;
    begin(store);
    for (uint32_t i = 0; i < pack->images.count; i++)
        store_put_blob(store, store->early.owner, pack->digests.items[i], pack->images.items[i]);
    if (store->growth)
        database_sync_so_far(store);
    return NULL;
}

void store_begin_early(Store *store, uint32_t owner, const Pack *pack)
{
    enum { WORTH_A_THREAD = 512 * 1024 };
    size_t bytes = 0;
    VEC_EACH (image, &pack->images)
        bytes += image->size;
    /* Only one process of a pack is registered, so the others' images would be written in vain. */
    if (bytes < WORTH_A_THREAD || pack->processes.count > 1)
        return;
    store->early.owner = owner;
    store->early.pack = pack;
    if (pthread_create(&store->early.thread, NULL, put_pack, store) != 0)
        store->early.pack = NULL;
}

void store_abandon(Store *store)
{
    Error ignored;
    wait_for_early_start(store);
    database_result(store, &ignored);
    database_roll_back(store);
}

void store_put_world(Store *store, StoredWorld *world)
{
    if (world->id)
        SQL(store, "UPDATE worlds SET generation = ?, shared = ? WHERE id = ?", value_number(world->generation),
            value_bool(world->shared), id_of(world));
    else
        world->id = SQL(store, "INSERT INTO worlds (owner, name, generation, shared) VALUES (?, ?, ?, ?) RETURNING id",
                        value_number(world->owner), value_bytes((Bytes){world->name, strlen(world->name)}),
                        value_number(world->generation), value_bool(world->shared));
}

void store_delete_world(Store *store, const StoredWorld *world)
{
    SQL(store, "DELETE FROM worlds WHERE id = ?", id_of(world));
}

static int64_t find_blob(Store *store, uint32_t owner, const char *digest)
{
    return SQL(store, "SELECT id FROM blobs WHERE owner = ? AND digest = ?", value_number(owner), value_text(digest));
}

void store_put_blob(Store *store, uint32_t owner, const char *digest, Bytes blob)
{
    if (find_blob(store, owner, digest))
        return;
    SQL(store, "INSERT INTO blobs (owner, digest, data) VALUES (?, ?, ?)", value_number(owner), value_text(digest),
        value_bytes(blob));
    SQL_PLAIN(store, "INSERT OR IGNORE INTO doubtful VALUES (last_insert_rowid())");
    store->growth += (int64_t)blob.size;
}

void store_put_operation(Store *store, const StoredWorld *world, StoredOperation operation, PackTexts digests)
{
    Value id = id_of(world), sequence = value_number(operation.sequence);
    int64_t old = SQL(store, "SELECT length(body) FROM operations WHERE world = ? AND sequence = ?", id, sequence);
    store->growth += (int64_t)operation.body.size - old;
    if (old) {
        SQL(store, "DELETE FROM operations WHERE world = ? AND sequence = ?", id, sequence);
        SQL(store, "DELETE FROM uses WHERE world = ? AND sequence = ?", id, sequence);
    }
    if (!operation.body.data)
        return;
    SQL(store, "INSERT INTO operations VALUES (?, ?, ?, ?)", id, sequence, value_number(checksum_of(operation)),
        value_bytes(operation.body));
    VEC_EACH (digest, &digests) {
        int64_t blob = find_blob(store, world->owner, *digest);
        if (!blob)
            database_report_damage(store, "a blob that an operation names is missing");
        SQL(store, "INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", id, sequence, value_number((uint64_t)blob));
    }
}

static void delete_unused_blobs(Store *store)
{
    SQL_PLAIN(store, "DELETE FROM doubtful WHERE EXISTS (SELECT 1 FROM uses WHERE uses.blob = doubtful.blob)");
    store->growth -= SQL_PLAIN(store, "SELECT sum(length(data)) FROM blobs WHERE id IN doubtful");
    SQL_PLAIN(store, "DELETE FROM blobs WHERE id IN doubtful");
    SQL_PLAIN(store, "DELETE FROM doubtful");
}

int store_commit(Store *store, uint32_t owner, uint64_t *bytes, uint64_t limit, Error *error)
{
    delete_unused_blobs(store);
    uint64_t usage = usage_of(store, owner) + (uint64_t)store->growth;
    if (!store->failure.code && store->growth > 0 && usage > limit)
        error_format(&store->failure, ERROR_LIMIT,
                     "over the limit stored_bytes, which leaves %" PRIu64 "; drop a world, or raise the limit", limit);
    SQL(store, "INSERT OR REPLACE INTO users VALUES (?, ?)", value_number(owner), value_number(usage));
    database_check_place(store);
    SQL_PLAIN(store, "COMMIT");
    if (store->failure.code) {
        database_roll_back(store);
        return database_result(store, error);
    }
    store->written = true;
    store->freed -= store->growth;
    *bytes = usage;
    return 0;
}
