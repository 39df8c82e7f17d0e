/* Serves `resolve` and `resolve_many`. The loop answers them at once, unless a list is long enough to delay others. */
#include "lookups.h"

#include "handlers.h"
#include "loading.h"
#include "reads.h"
#include "resolution.h"

#include <assert.h>

/* A longer list goes straight to a worker, and a shorter one goes there if it outlasts its turn. */
enum { MOST_LOOKUPS_ON_THE_LOOP = 2048 };
/* An outcome of look_up_each(). */
enum { OUT_OF_TIME = 1 };

typedef struct {
    const Snapshot *snapshot;
    ValueList queries;
    bool all;
    Arena *arena; /* is reset for each row */
    Spool *spool;
    Error *error;
    uint64_t deadline; /* by turn_clock(); 0 for none */
} Lookups;

void resolve_for_rows(const Snapshot *snapshot, const Message *messages, size_t count, Resolution *resolutions)
{
    /* A single look-up has nothing to overlap with. */
    if (count == 1) {
        *resolutions = resolve_message(snapshot, messages);
        return;
    }
    resolve_group(snapshot, messages, count, resolutions);
    resolutions_prefetch_rows(snapshot, resolutions, count);
}

static int look_up_group(const Lookups *lookups, const Value *queries, size_t count)
{
    assert(count > 0 && count <= RESOLVE_GROUP);
    Message messages[RESOLVE_GROUP];
    for (size_t i = 0; i < count; i++) {
        int r = message_parse(queries[i].text, &messages[i], lookups->error);
        if (r < 0)
            return r;
    }
    Resolution resolutions[RESOLVE_GROUP];
    resolve_for_rows(lookups->snapshot, messages, count, resolutions);
    for (size_t i = 0; i < count; i++) {
        /* Only the list of all definitions can make one row costly. */
        if (lookups->all && lookups->deadline && turn_clock() > lookups->deadline)
            return OUT_OF_TIME;
        Value row = resolved_row(lookups->arena, lookups->snapshot, &messages[i], resolutions[i], lookups->all);
        spool_pack(lookups->spool, row);
        arena_reset(lookups->arena);
    }
    return 0;
}

static int look_up_each(void *context)
{
    const Lookups *lookups = context;
    size_t start = spool_size(lookups->spool);
    for (size_t first = 0; first < lookups->queries.count; first += RESOLVE_GROUP) {
        if (lookups->deadline && turn_clock() > lookups->deadline)
            return OUT_OF_TIME;
        size_t left = lookups->queries.count - first;
        int r = look_up_group(lookups, lookups->queries.items + first, left < RESOLVE_GROUP ? left : RESOLVE_GROUP);
        if (r == 0)
            r = read_check_reply(lookups->spool, start, "ask for less at once", lookups->error);
        if (r != 0)
            return r;
    }
    return 0;
}

static int run_lookups(Job *job)
{
    const ReadJob *read = (ReadJob *)job;
    Arena arena = {.limit = job->server->quotas->limit[QUOTA_REPORT_BYTES], .revoked = &job->cancelled};
    Lookups lookups = {.snapshot = &read->worlds.snapshots[0],
                       .queries = value_get_list(job->arguments, "queries"),
                       .all = value_get_bool(job->arguments, "all"),
                       .arena = &arena,
                       .spool = &job->result,
                       .error = &job->error};
    job->item_count = lookups.queries.count;
    int r = arena_run(&arena, look_up_each, &lookups, &job->error);
    arena_free(&arena);
    return r;
}

/* `asked` is one query, or a list of them. */
static int answer_on_the_loop(Request *request, const Snapshot *snapshot, Value asked)
{
    Spool *spool = output_spool(&request->connection->output);
    if (!spool)
        return 0;
    Lookups lookups = {.snapshot = snapshot,
                       .queries = {&asked, 1},
                       .all = value_get_bool(request->arguments, "all"),
                       .arena = &request->server->row,
                       .spool = spool,
                       .error = request->error};
    size_t mark = spool_size(spool);
    reply_start(spool, request->id);
    if (asked.type == VALUE_LIST) {
        spool_pack_list_header(spool, asked.count);
        lookups.queries = value_as_list(asked);
        lookups.deadline = turn_clock() + TURN_MS;
    }
    int r = arena_run(lookups.arena, look_up_each, &lookups, request->error);
    if (r == OUT_OF_TIME)
        spool_truncate(spool, mark);
    return r;
}

int serve_resolve(Request *request)
{
    Hosted *hosted;
    int r = loading_find(request, value_get_text(request->arguments, "world"), &hosted);
    if (r != 0)
        return r;
    Snapshot snapshot = hosted_snapshot(hosted);
    return answer_on_the_loop(request, &snapshot, value_get(request->arguments, "query"));
}

int serve_resolve_many(Request *request)
{
    static const JobSteps steps = {.begin = read_begin, .run = run_lookups, .end = read_end};
    QueryWorlds worlds;
    int r = read_find_worlds(request, &worlds);
    if (r != 0)
        return r;
    Value queries = value_get(request->arguments, "queries");
    if (queries.count <= MOST_LOOKUPS_ON_THE_LOOP) {
        r = answer_on_the_loop(request, &worlds.snapshots[0], queries);
        if (r != OUT_OF_TIME)
            return r;
    }
    ReadJob *read;
    r = read_make_job(request, &worlds, &read);
    if (r == 0)
        job_queue_query(&request->server->lanes, &read->job, &steps);
    return r;
}
