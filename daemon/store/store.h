/*
 * What survives a restart: each world's operations, and the blobs that they name by digest. The store does not look
 * inside either. docs/formats.md has the schema.
 *
 *     store.c     opening and reading         transaction.c  writing          backup.c  a consistent copy
 *     database.c  SQLite's statements         room.c         the disk's space receipt.c noticing lost writes
 *
 * Any thread may read at any time. Everything else is for one thread at a time, the writer.
 */
#pragma once

#include "pack.h"
#include "stored_world.h"

/* What a read gives, with the Error filled in, if the rows that it wanted are damaged. Other rows may be sound. */
enum { STORE_DAMAGED = 1 };

typedef struct Store Store;

typedef struct {
    uint64_t sequence;
    Bytes body;
} StoredOperation;

typedef struct {
    StoredWorld world;
    const char *damage; /* what is wrong with its operations, or NULL */
} ListedWorld;

typedef VEC(ListedWorld) ListedWorlds;
typedef VEC(StoredOperation) StoredOperationList;

/*
 * Opens the store of a state folder; a NULL folder gives a store in memory. A file that is foreign, newer or damaged as
 * a whole is refused and left as it is.
 */
int store_open(const char *folder, Store **opened, Error *error);
void store_close(Store *store);
/* A message if the store has been found to lack acknowledged writes, until the user dismisses it; else NULL. */
const char *store_lost_writes(const Store *store);

/* Lists the worlds and checks their operations, which are small. A blob is checked only when it is read. */
int store_list_worlds(Store *store, Arena *arena, ListedWorlds *worlds, Error *error);
/* These two check what they give, and may give STORE_DAMAGED. */
int store_read_operations(Store *store, Arena *arena, const StoredWorld *world, StoredOperationList *operations,
                          Error *error);
int store_read_blob(Store *store, Arena *arena, uint32_t owner, const char *digest, Bytes *blob, Error *error);
/* The bytes of a world's operations, unchecked. If a row cannot even be measured, it gives STORE_DAMAGED and 0. */
int store_measure_operations(Store *store, const StoredWorld *world, uint64_t *bytes, Error *error);
/* The bytes of a user's operations and blobs. */
int store_read_usage(Store *store, uint32_t owner, uint64_t *bytes, Error *error);

/* One write to one world. */
typedef struct {
    StoredWorld world; /* as the write leaves it; a new one gets its id when the write succeeds */
    /*
     * Makes the changes, with the functions below. They report nothing, since the first failure fails the transaction.
     * It may be called a second time, and must not allocate from an arena.
     */
    void (*make_changes)(Store *store, const StoredWorld *world, void *context);
    void *context;
    bool frees_space; /* so it may use the room that is set aside for that on a full disk */
    uint64_t limit;   /* it is refused if it takes the owner's usage upward past this */
    uint64_t usage;   /* set to that usage when the write succeeds */
} Transaction;

/* Makes it all durable, and deletes the blobs that nothing names any more; or fails, and nothing has changed. */
int store_commit(Store *store, Transaction *transaction, Error *error);

/* Blobs are not shared between users, since a digest can be forged. */
void store_put_blob(Store *store, uint32_t owner, const char *digest, Bytes blob);
/* Replaces the operation with that sequence number; a body with no data deletes it. */
void store_put_operation(Store *store, const StoredWorld *world, StoredOperation operation, PackTexts digests);
/* Deletes all of a world's operations, which have been measured. It does not read them, so they may be damaged. */
void store_empty_world(Store *store, const StoredWorld *world, uint64_t operation_bytes);
/* The world must be empty. */
void store_delete_world(Store *store, const StoredWorld *world);

/*
 * Begins the next transaction early, and puts a large pack's images on disk from another thread while the caller loads
 * them. The pack must last until store_commit() or store_abandon().
 */
void store_begin_early(Store *store, uint32_t owner, const Pack *pack);
/* Ends a transaction that was begun early and is not to be committed, if there is one. */
void store_abandon(Store *store);

/* Upkeep that a writer need not wait for: moving the log into the main file, and giving back free pages. */
bool store_wants_checkpoint(const Store *store);
int store_checkpoint(Store *store, Error *error);

/* Writes a copy of the store to an absolute path, whole or not at all. It replaces only an earlier copy. */
int store_backup(Store *store, const char *path, uint64_t *bytes, Error *error);
