/*
 * One call of the loader, as a transaction: it tries the operations, and either leaves them applied or undoes them.
 * apply.c has what a try does.
 */
#include "loader.h"

#include "steps.h"

#include <stdlib.h>

typedef struct LoaderUndo {
    Loader before;
    ArenaCheckpoint checkpoint;
} LoaderUndo;

static void write_empty_world(Writer *writer)
{
    Commit *draft = &writer->draft;
    draft->gdb_objc_realized_classes = table_new(writer);
    draft->placeholder_names = table_new(writer);
    draft->protocols = table_new(writer);
    draft->selectors = table_new(writer);
    draft->strings = table_new(writer);
    draft->overrides = table_new(writer);
    draft->changes = table_new(writer);
    draft->display_names = table_new(writer);
    draft->initialize = table_intern(writer, &draft->selectors, "initialize");
    draft->word_size = 8;
}

int loader_new(const SegmentHost *host, Loader **created, Error *error)
{
    Loader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    int r = writer_open(&loader->writer, host, error);
    if (r < 0) {
        free(loader);
        return r;
    }
    write_empty_world(&loader->writer);
    *created = loader;
    return 0;
}

void loader_free(Loader *loader)
{
    if (!loader)
        return;
    if (loader->undo)
        loader_keep(loader);
    writer_close(&loader->writer);
    arena_free(&loader->arena);
    free(loader);
}

static bool loader_begin(Loader *loader)
{
    assert(!loader->undo);
    LoaderUndo *undo = malloc(sizeof *undo);
    if (!undo)
        return false;
    undo->before = *loader;
    arena_checkpoint(&loader->arena, &undo->checkpoint);
    writer_begin(&loader->writer);
    loader->undo = undo;
    return true;
}

void loader_keep(Loader *loader)
{
    assert(loader->undo);
    writer_keep(&loader->writer);
    arena_keep(&loader->arena);
    free(loader->undo);
    loader->undo = NULL;
}

void loader_undo(Loader *loader)
{
    LoaderUndo *undo = loader->undo;
    assert(undo);
    writer_undo(&loader->writer);
    arena_rewind(&loader->arena);

    /* Those two have put themselves back. Older images keep the numbers of searches, so no number may come again. */
    undo->before.writer = loader->writer;
    undo->before.arena = loader->arena;
    undo->before.searches = loader->searches;
    *loader = undo->before;
    free(undo);
}

/* One try at a request. */
typedef struct {
    Loader *loader;
    unsigned slack; /* the room that is reserved is doubled so many times */
    int result;     /* as apply_operations() gives it */
    bool fitted;
} Attempt;

static int apply_all(void *context)
{
    Attempt *attempt = context;
    return apply_operations(attempt->loader, attempt->slack);
}

static int apply_while_it_fits(void *context)
{
    Attempt *attempt = context;
    attempt->fitted = writer_run(&attempt->loader->writer, apply_all, attempt, &attempt->result);
    return 0;
}

static Outcome outcome_of(const Attempt *attempt)
{
    if (!attempt->fitted)
        return OUTCOME_FULL;
    switch (attempt->result) {
    case 0:
        return OUTCOME_APPLIED;
    case STEP_UNCHANGED:
        return OUTCOME_UNCHANGED;
    case STEP_NEEDS_REPLAY:
        return OUTCOME_NEEDS_REPLAY;
    default:
        return error_is_refusal(attempt->result) ? OUTCOME_REFUSED : OUTCOME_FAILED;
    }
}

static Outcome try_once(Loader *loader, LoadRequest *request, unsigned slack, Error *error)
{
    request->traces.count = 0;
    request->result = (ChangeResult){0};
    loader->request = request;
    loader->error = error;
    loader->at_fault = NULL;

    Attempt attempt = {loader, slack};
    Arena *arenas[] = {request->arena, &loader->arena, &loader->temp, &loader->writer.undo.arena};
    int r = arenas_run(arenas, COUNT_OF(arenas), apply_while_it_fits, &attempt, error);
    arena_free(&loader->temp);
    loader->request = NULL;
    loader->error = NULL;
    return r < 0 ? OUTCOME_FAILED : outcome_of(&attempt);
}

/* Whether the write ran out only of the room that was reserved for it. Otherwise, this says which limit it met. */
static bool could_have_more_room(const Writer *writer, size_t byte_limit, Error *error)
{
    if (writer->room == byte_limit)
        error_format(error, ERROR_LIMIT,
                     "over the limit segment_bytes, which leaves %zu for this world; drop a world, or raise the limit",
                     byte_limit);
    else if (writer->room == SEGMENT_MAX_BYTES)
        error_format(error, ERROR_LIMIT, "over the limit of 4 GiB of segment bytes in one world");
    else
        return true;
    return false;
}

Outcome loader_apply(Loader *loader, LoadRequest *request, Error *error)
{
    unsigned slack = 0;
    for (;;) {
        if (!loader_begin(loader)) {
            error_format(error, ERROR_SYSTEM, "out of memory");
            return OUTCOME_FAILED;
        }
        Outcome outcome = try_once(loader, request, slack, error);
        if (outcome == OUTCOME_APPLIED)
            return outcome;
        assert(outcome != OUTCOME_NEEDS_REPLAY || loader->writer.undo.sealed);

        /* Two mishaps are worth another try. Each can happen only so often, so the loop ends. */
        Operation *batch = loader->at_fault;
        bool wants_room = outcome == OUTCOME_FULL && could_have_more_room(&loader->writer, request->byte_limit, error);
        bool can_skip = outcome == OUTCOME_REFUSED && batch && !batch->required;
        loader_undo(loader);
        if (wants_room)
            slack++;
        else if (can_skip)
            batch->skipped = arena_strdup(request->arena, error->message);
        else
            return outcome;
    }
}
