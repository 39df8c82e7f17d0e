/* The inside of a Store, for the files that implement store.h. */
#pragma once

#include "database.h"
#include "receipt.h"
#include "room.h"
#include "store.h"

#include <pthread.h>

/* The images of a pack that are being stored while it is loaded. */
typedef struct {
    const Pack *pack; /* NULL if there are none */
    uint32_t owner;
    pthread_t thread;
    bool is_written; /* the open transaction has them all */
} EarlyStart;

struct Store {
    /*
     * Guards `database`, which has no failure kept whenever the lock is free. A transaction that was begun early stays
     * open meanwhile. Readers then see its blobs, which does no harm, since no operation names them yet.
     */
    pthread_mutex_t lock;
    Database database;

    /* The rest is the writer's. */
    int folder; /* a descriptor, or -1 for a store in memory */
    Room room;
    Receipts receipts;
    EarlyStart early;
    int64_t growth; /* of the owner's bytes, in this transaction */
    int64_t freed;  /* bytes, net, since the last checkpoint */
};

/* What a user can do about damage that is not confined to one world. */
#define STORE_DAMAGE_ADVICE "restore a backup, or move the state folder away to start afresh"

static inline Value stored_world_id(const StoredWorld *world)
{
    return value_number((uint64_t)world->id);
}

/* The seed is the sequence number, since the order of the operations decides the answers. */
uint64_t stored_operation_checksum(StoredOperation operation);
/* These two need the lock. A blob that is not there has the id 0. */
int64_t store_find_blob(Database *database, uint32_t owner, const char *digest);
uint64_t store_usage_of(Store *store, uint32_t owner);
/* Hands over the database's failure, with advice if it is damage. */
int store_result(Store *store, Error *error);
