/* Writes to a store: one transaction for each write, made durable before it is acknowledged, and the upkeep after. */
#include "store_state.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>

enum { CHECKPOINT_PAGES = 256, CHECKPOINT_FREED_BYTES = 1 << 20 };
/* A smaller pack is stored in less time than it takes to start a thread for it. */
enum { EARLY_START_BYTES = 512 * 1024 };

static bool is_in_transaction(const Store *store)
{
    return !sqlite3_get_autocommit(store->database.db);
}

static void begin(Store *store)
{
    store->growth = 0;
    database_check_pages(&store->database);
    room_measure_reserve(&store->room);
    SQL_PLAIN(&store->database, "BEGIN IMMEDIATE");
}

/* Undoes the transaction in progress, or one whose commit failed. Its failure must have been taken. */
static void roll_back(Store *store)
{
    Database *database = &store->database;
    assert(!database_has_failed(database));
    if (is_in_transaction(store))
        database_run(database, "ROLLBACK");
    database_forget_failure(database);
}

static void give_back_room(Store *store)
{
    room_give_back(&store->room);
    room_fill_reserve(&store->room);
    database_forget_failure(&store->database);
    store->freed = 0;
}

static bool was_put_early(const Store *store, Bytes blob)
{
    if (!store->early.is_written)
        return false;
    VEC_EACH (image, &store->early.pack->images)
        if (image->data == blob.data)
            return true;
    return false;
}

/* A copy that is there already may have been damaged since. The new write must not come to depend on that. */
static void mend_blob(Store *store, int64_t id, Bytes blob)
{
    SQL(&store->database, "UPDATE blobs SET data = ?1 WHERE id = ?2 AND data IS NOT ?1", value_bytes(blob),
        value_number((uint64_t)id));
}

void store_put_blob(Store *store, uint32_t owner, const char *digest, Bytes blob)
{
    Database *database = &store->database;
    if (was_put_early(store, blob))
        return;
    int64_t id = store_find_blob(database, owner, digest);
    if (id) {
        mend_blob(store, id, blob);
        return;
    }
    SQL(database, "INSERT INTO blobs (owner, digest, data) VALUES (?, ?, ?)", value_number(owner), value_text(digest),
        value_bytes(blob));
    SQL_PLAIN(database, "INSERT OR IGNORE INTO doubtful VALUES (last_insert_rowid())");
    store->growth += (int64_t)blob.size;
}

void store_put_operation(Store *store, const StoredWorld *world, StoredOperation operation, PackTexts digests)
{
    Database *database = &store->database;
    Value id = stored_world_id(world);
    Value sequence = value_number(operation.sequence);
    int64_t old_size =
        SQL(database, "SELECT length(body) FROM operations WHERE world = ? AND sequence = ?", id, sequence);
    store->growth += (int64_t)operation.body.size - old_size;
    if (old_size) {
        SQL(database, "DELETE FROM operations WHERE world = ? AND sequence = ?", id, sequence);
        SQL(database, "DELETE FROM uses WHERE world = ? AND sequence = ?", id, sequence);
    }
    if (!operation.body.data)
        return;
    SQL(database, "INSERT INTO operations VALUES (?, ?, ?, ?)", id, sequence,
        value_number(stored_operation_checksum(operation)), value_bytes(operation.body));
    VEC_EACH (digest, &digests) {
        int64_t blob = store_find_blob(database, world->owner, *digest);
        if (!blob)
            database_report_damage(database, "a blob that an operation names is missing");
        SQL(database, "INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", id, sequence, value_number((uint64_t)blob));
    }
}

void store_empty_world(Store *store, const StoredWorld *world, uint64_t operation_bytes)
{
    Database *database = &store->database;
    Value id = stored_world_id(world);
    store->growth -= (int64_t)operation_bytes;
    SQL(database, "DELETE FROM operations WHERE world = ?", id);
    SQL(database, "DELETE FROM uses WHERE world = ?", id);
}

void store_delete_world(Store *store, const StoredWorld *world)
{
    SQL(&store->database, "DELETE FROM worlds WHERE id = ?", stored_world_id(world));
}

/* Puts what the transaction has written on disk, uncommitted, so that its commit has little left to wait for. */
static void sync_so_far(Database *database)
{
    if (!database_has_failed(database))
        database_check(database, sqlite3_db_cacheflush(database->db));
    sqlite3_file *log = database_log(database);
    if (log && log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) != SQLITE_OK)
        database_fail_with_errno(database, errno, "cannot sync its log");
}

/* If this fails it leaves no trace. The transaction proper then meets the same failure, and reports it. */
static void *put_pack_early(void *context)
{
    Store *store = context;
    Database *database = &store->database;
    const Pack *pack = store->early.pack;
    pthread_mutex_lock(&store->lock);
    begin(store);
    for (uint32_t i = 0; i < pack->images.count; i++)
        store_put_blob(store, store->early.owner, pack->digests.items[i], pack->images.items[i]);
    if (store->growth) {
        room_claim(&store->room);
        sync_so_far(database);
    }
    store->early.is_written = !database_has_failed(database);
    database_forget_failure(database);
    if (!store->early.is_written)
        roll_back(store);
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

void store_begin_early(Store *store, uint32_t owner, const Pack *pack)
{
    assert(!store->early.pack);
    size_t bytes = 0;
    VEC_EACH (image, &pack->images)
        bytes += image->size;
    /* Only one process of a pack is registered, so the others' images would be written in vain. */
    if (bytes < EARLY_START_BYTES || pack->processes.count > 1)
        return;
    store->early = (EarlyStart){pack, owner};
    if (pthread_create(&store->early.thread, NULL, put_pack_early, store) != 0)
        store->early.pack = NULL;
}

void store_abandon(Store *store)
{
    if (!store->early.pack)
        return;
    pthread_join(store->early.thread, NULL);
    pthread_mutex_lock(&store->lock);
    bool took_room = store->growth > 0;
    roll_back(store);
    if (took_room)
        give_back_room(store);
    store->early = (EarlyStart){0};
    pthread_mutex_unlock(&store->lock);
}

static void put_world(Database *database, StoredWorld *world)
{
    Value generation = value_number(world->generation);
    Value shared = value_bool(world->shared);
    if (world->id)
        SQL(database, "UPDATE worlds SET generation = ?, shared = ? WHERE id = ?", generation, shared,
            stored_world_id(world));
    else
        world->id =
            SQL(database, "INSERT INTO worlds (owner, name, generation, shared) VALUES (?, ?, ?, ?) RETURNING id",
                value_number(world->owner), value_bytes((Bytes){world->name, strlen(world->name)}), generation, shared);
}

static void delete_unused_blobs(Store *store)
{
    Database *database = &store->database;
    SQL_PLAIN(database, "DELETE FROM doubtful WHERE EXISTS (SELECT 1 FROM uses WHERE uses.blob = doubtful.blob)");
    store->growth -= SQL_PLAIN(database, "SELECT sum(length(data)) FROM blobs WHERE id IN doubtful");
    SQL_PLAIN(database, "DELETE FROM blobs WHERE id IN doubtful");
    SQL_PLAIN(database, "DELETE FROM doubtful");
}

/* Adds the transaction's growth to what the owner is charged, and gives the sum. */
static uint64_t charge_owner(Store *store, uint32_t owner, uint64_t limit)
{
    Database *database = &store->database;
    int64_t sum = (int64_t)store_usage_of(store, owner) + store->growth;
    /* A damaged row can seem larger than it was when it was charged. */
    uint64_t usage = sum < 0 ? 0 : (uint64_t)sum;
    if (store->growth > 0 && usage > limit && !database_has_failed(database))
        error_format(&database->failure, ERROR_LIMIT,
                     "over the limit stored_bytes, which leaves %" PRIu64 "; drop a world, or raise the limit", limit);
    SQL(database, "INSERT OR REPLACE INTO users VALUES (?, ?)", value_number(owner), value_number(usage));
    return usage;
}

/* One attempt at a transaction. If it fails, the failure is kept and the transaction may still be open. */
static void try_to_commit(Store *store, Transaction *transaction)
{
    Database *database = &store->database;
    StoredWorld world = transaction->world;
    if (!is_in_transaction(store)) {
        store->early.is_written = false;
        begin(store);
    }
    if (!transaction->frees_space)
        room_fill_reserve(&store->room);
    put_world(database, &world);
    transaction->make_changes(store, &world, transaction->context);
    delete_unused_blobs(store);
    uint64_t usage = charge_owner(store, world.owner, transaction->limit);
    receipts_count_write(&store->receipts);
    if (database->format < STORE_FORMAT)
        database_set_format(database, STORE_FORMAT);
    if (!transaction->frees_space)
        room_claim(&store->room);
    database_check_place(database);
    SQL_PLAIN(database, "COMMIT");
    if (database_has_failed(database))
        return;

    database->format = STORE_FORMAT;
    receipts_issue(&store->receipts, &world);
    /* Only a store that has taken a write is tidied, so that one that was only read stays as it was. */
    database->tidy_on_close = true;
    store->freed -= store->growth;
    transaction->world = world;
    transaction->usage = usage;
}

static int commit_locked(Store *store, Transaction *transaction, Error *error)
{
    Database *database = &store->database;
    try_to_commit(store, transaction);
    bool was_full = database_failed_with(database, FAILURE_NO_ROOM);
    if (was_full) {
        database_forget_failure(database);
        roll_back(store);
        room_give_back(&store->room);
        if (transaction->frees_space)
            room_spend_reserve(&store->room);
        try_to_commit(store, transaction);
    }

    bool is_full = database_failed_with(database, FAILURE_NO_ROOM);
    int r = store_result(store, error);
    if (r < 0)
        roll_back(store);
    /*
     * A commit whose sync failed is whole in the log, where a recovery would find it. Giving back room seals the log,
     * which spoils that commit whether or not the seal can be synced. A store that may be damaged is not written to.
     */
    if ((r < 0 || was_full) && database->known_sound)
        give_back_room(store);
    if (is_full)
        return error_set(error, ERROR_STORE, "%s; free some space, or drop a world", error->message);
    return r;
}

int store_commit(Store *store, Transaction *transaction, Error *error)
{
    if (store->early.pack)
        pthread_join(store->early.thread, NULL);
    pthread_mutex_lock(&store->lock);
    int r = commit_locked(store, transaction, error);
    store->early = (EarlyStart){0};
    pthread_mutex_unlock(&store->lock);
    return r;
}

bool store_wants_checkpoint(const Store *store)
{
    return store->database.log_pages >= CHECKPOINT_PAGES || store->freed >= CHECKPOINT_FREED_BYTES;
}

int store_checkpoint(Store *store, Error *error)
{
    Database *database = &store->database;
    pthread_mutex_lock(&store->lock);
    database_run(database, "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(RESTART)");
    /* The log is spent. If it stayed readable and were damaged, a recovery would lay its first half over newer pages.
     */
    database_seal_log(database);
    room_review_reserve(&store->room);
    room_fill_reserve(&store->room);
    if (database_failed_with(database, FAILURE_NO_ROOM)) {
        database_forget_failure(database);
        give_back_room(store);
    }
    database->log_pages = 0;
    store->freed = 0;
    int r = store_result(store, error);
    pthread_mutex_unlock(&store->lock);
    return r;
}
