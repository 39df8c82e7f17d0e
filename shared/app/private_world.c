/* Loads a process of a pack into private memory, and its plug-ins on top of it, one at a time. */
#include "private_world.h"

#include <assert.h>

/* Plans a batch of the process's images that the loader has not loaded yet. It may be empty. */
static int plan_process(Arena *arena, PackSource *source, const Loader *loader, uint32_t process, Operation *operation,
                        Error *error)
{
    Arrival arrival = {arena, loader, source->pack, process, source->options, &source->request};
    int r = arrival_read(&arrival, error);
    if (r < 0)
        return r;
    PlanImageList members = {0};
    source->request.traced_images = (Map){0};
    VEC_EACH (image, &arrival.images) {
        const LoadedImage *known = arrival_known_image(&arrival, *image);
        /* A host can embed a library that only its plug-in links. */
        bool is_first_linked_here = known && !known->linked && role_is_linked((*image)->placement->role);
        if (known && !is_first_linked_here)
            continue;
        VEC_PUSH(arena, &members, *image);
        map_add(arena, &source->request.traced_images, (*image)->link.key);
    }
    *operation = (Operation){.sequence = loader->last_sequence + 1, .kind = OPERATION_BATCH, .required = true};
    return arrival_plan(&arrival, &members, NULL, &operation->batch, error);
}

static int open_system(void *context, const char *digest, System *system, Error *error)
{
    (void)error;
    const PackSource *source = context;
    assert(text_equal(digest, source->options.system_digest));
    *system = source->options.system;
    return 0;
}

static Outcome apply(PackSource *source, Loader *loader, Operation *operations, uint32_t count, Error *error)
{
    source->request.operations = (OperationList){operations, count};
    source->request.generation = count;
    source->request.open_system = open_system;
    source->request.context = source;
    return loader_apply(loader, &source->request, error);
}

int private_world_open(PrivateWorld *world, PackSource *source, uint32_t process, Error *error)
{
    *world = (PrivateWorld){source};
    int r = loader_new(&PRIVATE_SEGMENTS, &world->loader, error);
    if (r == 0)
        r = plan_process(source->request.arena, source, world->loader, process, &world->launch, error);
    if (r < 0)
        return r;
    Outcome outcome = apply(source, world->loader, &world->launch, 1, error);
    if (outcome != OUTCOME_APPLIED)
        return outcome_to_result(outcome, error);
    loader_keep(world->loader);
    world->snapshot = writer_snapshot(&world->loader->writer);
    return 0;
}

void private_world_close(PrivateWorld *world)
{
    loader_free(world->loader);
    *world = (PrivateWorld){0};
}

typedef struct {
    OpenPlugIn *plug_in;
    uint32_t process;
    Error *error;
} Opening;

static int load_plug_in(void *context)
{
    const Opening *opening = context;
    OpenPlugIn *plug_in = opening->plug_in;
    PrivateWorld *host = plug_in->host;
    Error *error = opening->error;
    Operation both[2] = {host->launch};
    int r = plan_process(&plug_in->arena, host->source, host->loader, opening->process, &both[1], error);
    if (r < 0 || !both[1].batch.images.count)
        return r;

    Loader *loader = host->loader;
    Outcome outcome = apply(host->source, loader, &both[1], 1, error);
    if (outcome == OUTCOME_NEEDS_REPLAY) {
        r = loader_new(&PRIVATE_SEGMENTS, &plug_in->replayed, error);
        if (r < 0)
            return r;
        loader = plug_in->replayed;
        outcome = apply(host->source, loader, both, COUNT_OF(both), error);
    }
    if (outcome == OUTCOME_APPLIED)
        plug_in->snapshot = writer_snapshot(&loader->writer);
    return outcome_to_result(outcome, error);
}

int plug_in_open(OpenPlugIn *plug_in, PrivateWorld *host, uint32_t process, Error *error)
{
    assert(!host->loader->undo);
    *plug_in = (OpenPlugIn){host, host->snapshot};
    Arena *arenas[] = {&plug_in->arena, host->source->request.arena};
    return arenas_run(arenas, COUNT_OF(arenas), load_plug_in, &(Opening){plug_in, process, error}, error);
}

void plug_in_close(OpenPlugIn *plug_in)
{
    if (plug_in->host && plug_in->host->loader->undo)
        loader_undo(plug_in->host->loader);
    loader_free(plug_in->replayed);
    arena_free(&plug_in->arena);
    *plug_in = (OpenPlugIn){0};
}
