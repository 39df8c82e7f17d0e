/* Edits a world's journal, and has the loader apply the result: by appending if it can, and else by a replay. */
#include "edits.h"

#include "codec.h"

#include <assert.h>

/* No stored operation has this sequence number. */
enum { DELETED = 0 };

void write_report(Write *write, const char *name, Value value)
{
    VEC_PUSH(write->arena, &write->result, {name, value_clone(write->arena, value)});
}

static Map skipped_sequences(Arena *arena, const Loader *loader)
{
    Map sequences = {0};
    VEC_EACH (skipped, &loader->skipped)
        map_add_number(arena, &sequences, skipped->sequence);
    return sequences;
}

int write_read_journal(Write *write, OperationList *journal)
{
    const World *world = write->world;
    EditList stored = {0};
    int r = world->source.read_operations(world->source.context, write->arena, &stored, write->error);
    if (r < 0)
        return r;
    Map skipped = world->loader ? skipped_sequences(write->arena, world->loader) : (Map){0};
    VEC_EACH (row, &stored) {
        Operation operation;
        r = operation_decode(write->arena, row->sequence, row->body, &operation, write->error);
        if (r < 0)
            return r;
        bool is_loaded = world->loader && !map_get_number(&skipped, row->sequence).number;
        operation.required = operation.kind == OPERATION_BATCH && is_loaded;
        VEC_PUSH(write->arena, journal, operation);
    }
    return 0;
}

void write_update(Write *write, const Operation *operation)
{
    assert(operation->sequence != DELETED);
    Edit edit = {
        .sequence = operation->sequence,
        .body = operation_encode(write->arena, operation),
        .digests = operation_blobs(write->arena, operation),
    };
    VEC_PUSH(write->arena, &write->edits, edit);
}

void write_delete(Write *write, Operation *operation)
{
    VEC_PUSH(write->arena, &write->edits, {operation->sequence});
    operation->sequence = DELETED;
}

static Operation as_next(const Write *write, Operation operation)
{
    operation.sequence = write->world->loader->last_sequence + 1;
    operation.required = true;
    return operation;
}

void write_add(Write *write, OperationList *journal, Operation operation)
{
    operation = as_next(write, operation);
    write_update(write, &operation);
    VEC_PUSH(write->arena, journal, operation);
}

static Outcome apply(Write *write, Loader *loader, OperationList operations)
{
    write->load.operations = operations;
    write->load.byte_limit = write->byte_limit;
    return loader_apply(loader, &write->load, write->error);
}

/* Those that were skipped before this write are not its doing, and stay. */
static void delete_newly_skipped(Write *write)
{
    Loader *loader = write->replayed;
    Map before = skipped_sequences(write->arena, write->world->loader);
    uint32_t kept = 0;
    VEC_EACH (skipped, &loader->skipped) {
        if (map_get_number(&before, skipped->sequence).number)
            loader->skipped.items[kept++] = *skipped;
        else
            write_delete(write, &(Operation){skipped->sequence});
    }
    loader->skipped.count = kept;
}

int write_replay(Write *write, const OperationList *journal, SkippedChanges skipped)
{
    assert(!write->replayed);
    OperationList kept = {0};
    VEC_EACH (operation, journal)
        if (operation->sequence != DELETED)
            VEC_PUSH(write->arena, &kept, *operation);
    int r = loader_new(&SEALED_SEGMENTS, &write->replayed, write->error);
    if (r < 0)
        return r;
    Outcome outcome = apply(write, write->replayed, kept);
    if (outcome == OUTCOME_UNCHANGED)
        write->edits.count = 0;
    if (outcome != OUTCOME_APPLIED)
        return outcome_to_result(outcome, write->error);
    /* There is never a need to undo it: a new loader that is not wanted is simply freed. */
    loader_keep(write->replayed);
    if (skipped == DELETE_SKIPPED)
        delete_newly_skipped(write);
    return 0;
}

Outcome write_try_append(Write *write, Operation operation)
{
    Loader *loader = write->world->loader;
    operation = as_next(write, operation);
    Outcome outcome = apply(write, loader, (OperationList){&operation, 1});
    if (outcome == OUTCOME_APPLIED)
        write_update(write, &operation);
    /* What earlier refused writes have left in the segment must not count against this one, and a replay drops it. */
    if (outcome == OUTCOME_FULL && loader->writer.wasted)
        return OUTCOME_NEEDS_REPLAY;
    return outcome;
}

int write_append(Write *write, Operation operation)
{
    Outcome outcome = write_try_append(write, operation);
    if (outcome != OUTCOME_NEEDS_REPLAY)
        return outcome_to_result(outcome, write->error);
    OperationList journal = {0};
    int r = write_read_journal(write, &journal);
    if (r < 0)
        return r;
    write_add(write, &journal, operation);
    return write_replay(write, &journal, KEEP_SKIPPED);
}
