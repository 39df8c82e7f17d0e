/*
 * The steps that every write takes: wait for its turn, prepare, commit to the store, and then, back on the loop,
 * publish, announce and acknowledge. Everything that can fail comes before the commit.
 */
#pragma once

#include "request.h"
#include "worlds.h"

typedef struct WriteJob WriteJob;

/* What sets one kind of write apart from the others. */
typedef struct {
    /* On the worker: works out the changes, and puts them in the WriteJob. */
    int (*prepare)(WriteJob *task);
    /* On the loop, at the end, if there is something of its own to free. */
    void (*clean_up)(WriteJob *task);
    bool makes_world;     /* if there is none of that name */
    bool moves_images;    /* its events are about images, and not about the request itself */
    bool frees_space;     /* it must work on a full disk */
    bool ignores_content; /* it needs no loaded world, and works on one that is set aside */
} WriteKind;

/* The first member of a larger structure, for a kind that needs more. */
struct WriteJob {
    Job job;
    const WriteKind *kind;
    WorldName name;
    bool has_asked_for_load;
    Hosted *hosted; /* once it has begun */
    uint64_t byte_limit;

    /* The changes. */
    Write write;
    StoredWorld stored;     /* as the write leaves it */
    World emptied;          /* if it has a loader, all of the operations go, and that loader takes over */
    uint64_t emptied_bytes; /* of those operations */
    bool deletes_world;

    bool committed;
    uint64_t stored_bytes; /* its owner's, after the commit */
};

/* The world that the argument `world` names, if the client may write to it. It need not exist. */
int write_find_target(const Request *request, WorldName *name);
int write_make_job(Request *request, const WriteKind *kind, const WorldName *name, size_t size, WriteJob **task);
void write_queue(WriteJob *task);

/* For a job that does something else first. This is its `is_ready`, if it needs the world loaded. */
bool write_is_ready(Job *job);
/* And this is its `end`: if it has succeeded so far, it goes on as a write. */
void write_continue(Job *job);

/* For `prepare`: has the journal work out a request's edits. */
int write_prepare_edits(WriteJob *task, WriteRequest *request);
