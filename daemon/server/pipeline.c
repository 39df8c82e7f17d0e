/*
 * A run of `resolve` requests is read where it lies and resolved as a group, so that the waits for memory overlap.
 * Whatever is unusual in a request, or fails, is left to the general way, which gives the same replies.
 */
#include "pipeline.h"

#include "lookups.h"
#include "plain_request.h"
#include "request.h"
#include "resolution.h"
#include "worlds.h"

typedef struct {
    size_t count;
    char world[PLAIN_TEXT_ROOM];
    uint64_t ids[RESOLVE_GROUP];
    char queries[RESOLVE_GROUP][PLAIN_TEXT_ROOM];
    Message messages[RESOLVE_GROUP]; /* point into the queries */

    Snapshot snapshot;
    Arena *arena;
    Spool *spool;
} Run;

/* Reads [0, id, "resolve", [world, query]], if it is about the same world as the rest of the run. */
static bool add_request(Run *run, Bytes *rest)
{
    static const char method[] = "\xa7resolve\x92";
    size_t index = run->count;
    if (!plain_request_read_id(rest, &run->ids[index]) || !plain_request_read_literal(rest, method, sizeof method - 1))
        return false;
    char later_world[PLAIN_TEXT_ROOM];
    if (!plain_request_read_text(rest, index ? later_world : run->world))
        return false;
    if (index && !text_equal(later_world, run->world))
        return false;
    Error ignored;
    char *query = run->queries[index];
    if (!plain_request_read_text(rest, query) || message_parse(query, &run->messages[index], &ignored) < 0)
        return false;
    run->count++;
    return true;
}

static int answer(void *context)
{
    Run *run = context;
    Resolution resolutions[RESOLVE_GROUP];
    resolve_for_rows(&run->snapshot, run->messages, run->count, resolutions);
    for (size_t i = 0; i < run->count; i++) {
        reply_start(run->spool, run->ids[i]);
        spool_pack(run->spool, resolved_row(run->arena, &run->snapshot, &run->messages[i], resolutions[i], false));
        arena_reset(run->arena);
    }
    return 0;
}

size_t pipeline_serve(Connection *connection, Bytes input)
{
    Run run; /* too large to be zeroed for each request */
    run.count = 0;
    size_t used = 0;
    Bytes rest = input;
    while (run.count < RESOLVE_GROUP && add_request(&run, &rest))
        used = input.size - rest.size;
    if (!used)
        return 0;

    Error ignored;
    Hosted *hosted;
    if (worlds_find_readable(connection, run.world, &hosted, &ignored) < 0 || !hosted->segment)
        return 0;
    run.snapshot = hosted_snapshot(hosted);
    run.arena = &connection->server->row;
    run.spool = output_spool(&connection->output);
    if (!run.spool)
        return 0;
    size_t mark = spool_size(run.spool);
    if (arena_run(run.arena, answer, &run, &ignored) == 0 && spool_check(run.spool, &ignored) == 0)
        return used;
    spool_truncate(run.spool, mark);
    return 0;
}
