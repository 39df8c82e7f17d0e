/* The life of a stored world: restoring it from its journal, and the steps of a write. world.h has their order. */
#include "world.h"

#include "bounds.h"
#include "edits.h"

#include <assert.h>

/* The write's own blobs are not in the store yet. */
static int fetch_blob(void *context, Arena *arena, const char *digest, Bytes *blob, Error *error)
{
    const Write *write = context;
    VEC_EACH (known, &write->blobs)
        if (text_equal(known->digest, digest)) {
            *blob = known->data;
            return 0;
        }
    return write->world->source.read_blob(write->world->source.context, arena, digest, blob, error);
}

/* Only a replay asks for a system, and then once. */
static int open_system(void *context, const char *digest, System *system, Error *error)
{
    Write *write = context;
    const World *world = write->world;
    if (!write->system)
        write->system = shared_system_ref(world->system);
    if (!write->system) {
        Bytes blob;
        int r = world->source.read_blob(world->source.context, write->arena, digest, &blob, error);
        if (r == 0)
            r = shared_system_get(write->arena, blob, &write->system, error);
        if (r < 0)
            return r;
    }
    if (!text_equal(write->system->digest, digest))
        return error_set(error, ERROR_STORE, "the world's batches name different systems");
    *system = write->system->system;
    return 0;
}

/* The replayed loader takes over, with its system. */
static void take_replayed(Write *write)
{
    World *world = write->world;
    bool uses_system = world_system_digest(&write->replayed->writer.view);
    world_close(world);
    world->loader = write->replayed;
    world->system = uses_system ? shared_system_ref(write->system) : NULL;
    write->replayed = NULL;
}

static void write_end(Write *write)
{
    loader_free(write->replayed);
    write->replayed = NULL;
    shared_system_unref(write->system);
    write->system = NULL;
}

static void write_start(Write *write, World *world, uint64_t generation, Error *error)
{
    write->world = world;
    write->error = error;
    write->load = (LoadRequest){.arena = write->arena,
                                .generation = generation,
                                .fetch = fetch_blob,
                                .open_system = open_system,
                                .context = write};
}

static int restore(void *context)
{
    Write *write = context;
    OperationList journal = {0};
    int r = write_read_journal(write, &journal);
    return r < 0 ? r : write_replay(write, &journal, KEEP_SKIPPED);
}

int world_restore(World *world, Error *error)
{
    if (world->loader)
        return 0;
    Arena arena = {0};
    Write write = {.arena = &arena};
    write_start(&write, world, world->generation, error);
    int r = arena_run(&arena, restore, &write, error);
    if (r == 0)
        take_replayed(&write);
    write_end(&write);
    arena_free(&arena);
    return r;
}

void world_close(World *world)
{
    loader_free(world->loader);
    world->loader = NULL;
    shared_system_unref(world->system);
    world->system = NULL;
}

static int prepare(void *context)
{
    Write *write = context;
    int r = write->request(write);
    bool changed = write->edits.count > 0;
    write_report(write, "generation", value_number(write->world->generation + changed));
    write_report(write, "changed", value_bool(changed));
    return r;
}

int world_prepare(World *world, WriteRequest *request, Write *write, Error *error)
{
    write->request = request;
    write_start(write, world, world->generation + 1, error);
    int r = world_restore(world, error);
    if (r == 0)
        r = arena_run(write->arena, prepare, write, error);
    if (r < 0)
        world_abandon(write);
    return r;
}

void world_accept(Write *write)
{
    World *world = write->world;
    if (!write->edits.count) {
        world_abandon(write);
        return;
    }
    if (write->replayed) {
        assert(!world->loader->undo);
        take_replayed(write);
    } else {
        loader_keep(world->loader);
    }
    write_end(write);
    world->generation++;
}

/*
 * An undone write can leave dead records in the segment (writer_undo() says when). Once they are half of it, the loader
 * is let go, and the next write replays. By then the refused writes have cost as much as that replay does.
 */
static bool is_mostly_waste(const Writer *writer)
{
    return writer->wasted > MIB && writer->wasted > writer->used / 2;
}

void world_abandon(Write *write)
{
    write_end(write);
    Loader *live = write->world->loader;
    if (live && live->undo)
        loader_undo(live);
    if (live && is_mostly_waste(&live->writer))
        world_close(write->world);
}

Segment *world_publish(World *world)
{
    if (!world->loader)
        return NULL;
    Segment *segment = world->loader->writer.segment;
    if (world->system && !segment->system)
        segment->system = shared_system_ref(world->system);
    writer_publish(&world->loader->writer);
    return segment;
}
