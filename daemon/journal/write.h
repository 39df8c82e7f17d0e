/* A stored world, and one write to it. world.h has the steps of a write, and edits.h what a request does in them. */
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
