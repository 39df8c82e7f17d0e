/*
 * What a request has to work with, inside world_prepare(). The *journal* is a world's list of stored operations.
 *
 * A request either appends one operation, or reads the journal, edits it, and replays it. Each edit is noted in the
 * Write, for the store, and made in the list, for the replay.
 */
#pragma once

#include "write.h"

/* The loader that has the write's result so far: the new one after a replay, else the world's. */
static inline const Loader *write_loader(const Write *write)
{
    return write->replayed ? write->replayed : write->world->loader;
}

static inline const Snapshot *write_view(const Write *write)
{
    return &write_loader(write)->writer.view;
}

/* Adds a field to the request's result. */
void write_report(Write *write, const char *name, Value value);

/* The batches that the world has today are marked as required: an edit must not make one of them fail. */
int write_read_journal(Write *write, OperationList *journal);
/* Stores an operation of the journal that the caller has changed. */
void write_update(Write *write, const Operation *operation);
void write_delete(Write *write, Operation *operation);
/* Adds an operation to the end of the journal, as a required one. */
void write_add(Write *write, OperationList *journal, Operation operation);

typedef enum {
    KEEP_SKIPPED,   /* a change that no longer applies stays stored, as a later rebuild may let it apply again */
    DELETE_SKIPPED, /* it goes, since what it needs has been removed for good */
} SkippedChanges;

/* Applies the journal with a new loader, in a new segment. */
int write_replay(Write *write, const OperationList *journal, SkippedChanges skipped);
/* Tries one more operation on the live loader. If it is applied, it is added to the edits. */
Outcome write_try_append(Write *write, Operation operation);
/* The same, but by a replay where that is what it takes. */
int write_append(Write *write, Operation operation);
