/*
 * A reader maps a world's segment and hands out snapshots of it, from a pool. When objcd moves the world to another
 * segment, the reader fetches that one, and keeps the old one for as long as a snapshot holds it.
 */
#include "reader.h"

#include <stdlib.h>

static void segment_let_go(HeldSegment *segment)
{
    if (!segment)
        return;
    segment->holders--;
    if (!segment->holders)
        view_close(&segment->view);
}

/* Snapshots that are held keep their answers, but look them up afresh. */
static void give_cache_to(objcd_reader *reader, const Commit *commit)
{
    for (size_t i = 0; i < COUNT_OF(reader->snapshots); i++)
        reader->snapshots[i].cache = (MethodCache){reader->no_cache};
    if (reader->cache_is_used)
        memset(reader->cache, 0, sizeof reader->cache);
    reader->cache_is_used = false;
    reader->cached = commit;
}

typedef struct {
    objcd_reader *reader;
    View *view;
    Arena arena;
    Error error;
} Fetch;

static int open_view(void *context)
{
    Fetch *fetch = context;
    return view_open(fetch->view, fetch->reader->connection, &fetch->arena, fetch->reader->world, &fetch->error);
}

/* Lets go of the old segment first, since objcd may be short of the memory. */
__attribute__((noinline)) static int fetch_segment(objcd_reader *reader, objcd_error *error)
{
    segment_let_go(reader->latest);
    reader->latest = NULL;
    reader->cached = NULL;
    HeldSegment *segment = reader->segments;
    while (segment->holders)
        segment++;
    Fetch fetch = {reader, &segment->view};
    int r = arena_run(&fetch.arena, open_view, &fetch, &fetch.error);
    arena_free(&fetch.arena);
    if (r < 0)
        return api_return(r, &fetch.error, error);
    segment->holders = 1;
    segment->number = ++reader->segments_fetched;
    reader->latest = segment;
    return 0;
}

static int start_reader(objcd_reader *reader, objcd_client *client, const char *world, Error *error)
{
    for (size_t i = COUNT_OF(reader->snapshots); i-- > 0;) {
        reader->snapshots[i] = (objcd_snapshot){.reader = reader, .next_free = reader->first_free};
        reader->first_free = &reader->snapshots[i];
    }
    reader->world = strdup(world);
    if (!reader->world)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    bool temporary = world_is_temporary(world);
    reader->connection = temporary ? &client->connection : &reader->own;
    return temporary ? 0 : connection_open_like(&reader->own, &client->connection, error);
}

int objcd_reader_open(objcd_client *client, const char *world, objcd_reader **reader, objcd_error *error)
{
    Error failure;
    objcd_reader *made = aligned_alloc(alignof(objcd_reader), sizeof *made);
    *reader = NULL;
    if (!made)
        return api_return(error_set(&failure, ERROR_SYSTEM, "out of memory"), &failure, error);
    memset(made, 0, sizeof *made);
    int r = api_return(start_reader(made, client, api_world(world), &failure), &failure, error);
    if (r == 0)
        r = fetch_segment(made, error);
    if (r < 0)
        objcd_reader_close(made);
    else
        *reader = made;
    return r;
}

void objcd_reader_close(objcd_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < COUNT_OF(reader->segments); i++)
        view_close(&reader->segments[i].view);
    connection_close(&reader->own);
    free(reader->world);
    free(reader);
}

__attribute__((noinline)) static int refuse_snapshot(objcd_error *error)
{
    Error failure;
    int r = error_set(&failure, ERROR_LIMIT, "a reader can hold at most %d snapshots", OBJCD_SNAPSHOT_LIMIT);
    return api_return(r, &failure, error);
}

int objcd_snapshot_take(objcd_reader *reader, objcd_snapshot **snapshot, objcd_error *error)
{
    objcd_snapshot *taken = reader->first_free;
    *snapshot = NULL;
    if (!taken)
        return refuse_snapshot(error);
    int r = reader->latest && view_is_live(&reader->latest->view) ? 0 : fetch_segment(reader, error);
    if (r < 0)
        return r;
    reader->first_free = taken->next_free;
    taken->segment = reader->latest;
    taken->segment->holders++;
    taken->world = view_snapshot(&taken->segment->view);
    if (taken->world.commit != reader->cached)
        give_cache_to(reader, taken->world.commit);
    taken->cache = (MethodCache){reader->cache, CACHE_MASK};
    *snapshot = taken;
    return 0;
}

void objcd_snapshot_release(objcd_snapshot *snapshot)
{
    if (!snapshot)
        return;
    segment_let_go(snapshot->segment);
    snapshot->segment = NULL;
    snapshot->next_free = snapshot->reader->first_free;
    snapshot->reader->first_free = snapshot;
}

uint64_t objcd_snapshot_generation(const objcd_snapshot *snapshot)
{
    return snapshot->world.commit->generation;
}

uint64_t objcd_snapshot_segment(const objcd_snapshot *snapshot)
{
    return snapshot->segment->number;
}
