/*
 * What survives a restart: each world's operations, and the blobs that they name by digest. The store does not look
 * inside either. docs/formats.md has the schema. One thread at a time may use a store.
 */
#pragma once

#include "pack.h"

enum { STORE_FORMAT = 1 };

typedef struct Store Store;

typedef struct {
    int64_t id; /* 0 until it is stored */
    uint32_t owner;
    const char *name;
    uint64_t generation;
    bool shared;
} StoredWorld;

typedef struct {
    uint64_t sequence;
    Bytes body;
} StoredOperation;

typedef VEC(StoredWorld) StoredWorldList;
typedef VEC(StoredOperation) StoredOperationList;

/* A NULL path gives a store in memory. A file that is damaged, foreign or newer is refused and left as it is. */
int store_open(const char *path, Store **opened, Error *error);
void store_close(Store *store);

/* These may unwind the arena. What they give has been checked against its digest. */
int store_read_worlds(Store *store, Arena *arena, StoredWorldList *worlds, Error *error);
int store_read_operations(Store *store, Arena *arena, const StoredWorld *world, StoredOperationList *operations,
                          Error *error);
int store_read_blob(Store *store, Arena *arena, uint32_t owner, const char *digest, Bytes *blob, Error *error);
/* The bytes of a user's operations and blobs. */
int store_read_usage(Store *store, uint32_t owner, uint64_t *bytes, Error *error);

/*
 * A transaction. Its steps do not allocate from an arena, and their first failure is kept for store_commit().
 * Blobs are not shared between users, since a digest can be forged.
 */
void store_begin(Store *store);
/*
 * Begins the transaction ahead of store_begin(), and puts a large pack's images on disk from another thread while the
 * caller loads them. The pack must last until store_commit() or store_abandon(). Reads wait for that thread.
 */
void store_begin_early(Store *store, uint32_t owner, const Pack *pack);
/* Ends a transaction that is not to be committed, if there is one. */
void store_abandon(Store *store);
/* Gives a new world its id. */
void store_put_world(Store *store, StoredWorld *world);
/* Its operations must have been deleted. */
void store_delete_world(Store *store, const StoredWorld *world);
void store_put_blob(Store *store, uint32_t owner, const char *digest, Bytes blob);
/* Replaces the operation with that sequence number; a body with no data deletes it. */
void store_put_operation(Store *store, const StoredWorld *world, StoredOperation operation, PackTexts digests);
/*
 * Deletes the blobs that nothing names any more, and makes it all durable; or fails, and nothing has changed. It is
 * refused if it takes the owner's usage upward past `limit`. On success `*bytes` is that usage.
 */
int store_commit(Store *store, uint32_t owner, uint64_t *bytes, uint64_t limit, Error *error);

/* Upkeep that a writer need not wait for: moving the log into the main file, and giving back free pages. */
bool store_wants_checkpoint(const Store *store);
int store_checkpoint(Store *store, Error *error);
