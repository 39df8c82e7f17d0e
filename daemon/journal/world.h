/*
 * A world is a pure function of its stored operations. This is the loader's face to the server: it turns a request
 * into edits of those operations and a sealed Commit, and does no I/O of its own.
 *
 *     world_prepare()  ->  the caller stores the edits  ->  world_accept() or world_abandon()  ->  world_publish()
 *
 * Readers see nothing until the last step, which cannot fail. So a write is never seen before it is stored.
 * One thread at a time may use a world.
 */
#pragma once

#include "loader.h"
#include "sealed_segments.h"
#include "value.h"

typedef struct {
    uint64_t sequence;
    Bytes body;        /* no data means delete */
    PackTexts digests; /* of the blobs that it needs */
} Edit;

typedef VEC(Edit) EditList;

typedef struct {
    const char *digest;
    Bytes data;
} Blob;

/* Where the stored operations, in order, and the blobs come from. */
typedef struct {
    int (*read_operations)(void *context, Arena *arena, EditList *operations, Error *error);
    int (*read_blob)(void *context, Arena *arena, const char *digest, Bytes *blob, Error *error);
    void *context;
} WorldSource;

typedef struct World {
    WorldSource source;
    uint64_t generation;
    Loader *loader;       /* NULL until it is restored, or once it has been let go */
    SharedSystem *system; /* the real OS that the loader uses, or NULL */
} World;

typedef struct Write {
    Arena *arena;
    const char *method; /* an RPC method of kind METHOD_WRITE, but for `share` */
    Value arguments;
    const Pack *pack;  /* for `register`; from pack_decode() */
    size_t byte_limit; /* on the world's segment, for a write that adds; 0 for none */

    /* What world_prepare() gives. With no edits, nothing changed. */
    EditList edits;
    VEC(Blob) blobs;
    FieldList result;

    /* For the journal itself. */
    World *world;
    int (*request)(struct Write *write);
    Error *error;
    LoadRequest load;
    Loader *replayed;     /* takes over if the write is accepted */
    SharedSystem *system; /* the real OS that the request brought, or that a replay has opened; or NULL */
} Write;

/* Replays the stored operations, unless the world has a loader. */
int world_restore(World *world, Error *error);
void world_close(World *world);

/* Works out the edits that one kind of request makes. */
typedef int WriteRequest(Write *write);
WriteRequest request_register, request_unregister, request_change;

/* On failure, the write has been abandoned. */
int world_prepare(World *world, WriteRequest *request, Write *write, Error *error);
void world_accept(Write *write);
void world_abandon(Write *write);
/* Makes the last accepted state visible in its segment, which is returned and may be a new one; NULL with no loader. */
Segment *world_publish(World *world);
