/* How a request becomes edits. These run inside world_prepare(). */
#pragma once

#include "world.h"

/* world.c */
static inline const Snapshot *write_view(const Write *write)
{
    return &(write->replayed ? write->replayed : write->world->loader)->writer.view;
}

void write_report(Write *write, const char *name, Value value);
/* The stored operations, with the batches that can be applied today marked as required. */
int write_read_journal(Write *write, OperationList *journal);
/* Gives an operation of the journal a new body, or with nil deletes it. */
void write_edit(Write *write, Operation *operation, Value body);
/* Adds an operation to the end of the journal. */
void write_add(Write *write, OperationList *journal, Value body);
/* Applies the journal in a new segment. With `prune`, changes that no longer apply are deleted rather than kept. */
int write_replay(Write *write, OperationList *journal, bool prune);
/* Adds one operation: in the live segment if it can, else by a replay. */
int write_append(Write *write, Value body);
