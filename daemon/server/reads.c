/* Look-ups, which the loop answers at once, and queries, which a worker answers from a snapshot. */
#include "dispatch.h"
#include "query.h"
#include "resolution.h"
#include "worlds.h"

#include <inttypes.h>

/* A longer list goes straight to a worker, and a shorter one goes there if it outlasts its turn. */
enum { MOST_LOOKUPS_ON_THE_LOOP = 2048, ENVELOPE_BYTES = 32, OUT_OF_TIME = 1 };

typedef struct {
    Job job;
    Segment *segments[2]; /* of `world`, and of `other` if there is one */
    Snapshot snapshots[2];
} ReadJob;

typedef struct {
    const Snapshot *snapshot;
    Value arguments;
    ValueList queries;
    Arena *arena; /* is reset for each row */
    Spool *spool;
    Error *error;
    uint64_t deadline; /* by turn_clock(); 0 for none */
} Lookups;

static int check_reply(const Spool *spool, size_t start, const char *advice, Error *error)
{
    if (spool_size(spool) - start > LIMIT_MESSAGE_BYTES - ENVELOPE_BYTES)
        return error_set(error, ERROR_LIMIT, "the reply is over the limit of %" PRIu64 " message bytes; %s",
                         LIMIT_MESSAGE_BYTES, advice);
    return spool_check(spool, error);
}

typedef struct {
    Message messages[RESOLVE_GROUP];
    Resolution resolutions[RESOLVE_GROUP];
} Group;

void resolve_for_rows(const Snapshot *snapshot, const Message *messages, size_t count, Resolution *resolutions)
{
    if (count == 1) {
        *resolutions = resolve_message(snapshot, messages);
        return;
    }
    resolve_group(snapshot, messages, count, resolutions);
    resolutions_prefetch_rows(snapshot, resolutions, count);
}

static int start_group(const Lookups *lookups, size_t first, Group *group)
{
    size_t count = 0;
    for (; count < RESOLVE_GROUP && first + count < lookups->queries.count; count++) {
        int r = message_parse(lookups->queries.items[first + count].text, &group->messages[count], lookups->error);
        if (r < 0)
            return r;
    }
    resolve_for_rows(lookups->snapshot, group->messages, count, group->resolutions);
    return 0;
}

static int look_up_each(void *context)
{
    const Lookups *lookups = context;
    bool all = value_get_bool(lookups->arguments, "all");
    size_t start = spool_size(lookups->spool);
    Group group;
    for (size_t i = 0; i < lookups->queries.count; i++) {
        if (lookups->deadline && turn_clock() > lookups->deadline)
            return OUT_OF_TIME;
        size_t at = i % RESOLVE_GROUP;
        int r = at ? 0 : start_group(lookups, i, &group);
        if (r < 0)
            return r;
        spool_pack(lookups->spool,
                   resolved_row(lookups->arena, lookups->snapshot, &group.messages[at], group.resolutions[at], all));
        arena_reset(lookups->arena);
        if ((r = check_reply(lookups->spool, start, "ask for less at once", lookups->error)) < 0)
            return r;
    }
    return 0;
}

static int run_lookups(Job *job)
{
    Arena arena = {.limit = job->server->quotas->limit[QUOTA_REPORT_BYTES]};
    Lookups lookups = {((ReadJob *)job)->snapshots,
                       job->arguments,
                       value_get_list(job->arguments, "queries"),
                       &arena,
                       &job->result,
                       &job->error};
    job->item_count = lookups.queries.count;
    int r = arena_run(&arena, look_up_each, &lookups, &job->error);
    arena_free(&arena);
    return r;
}

static int check_wanted(Job *job)
{
    return atomic_load(&job->cancelled) ? error_set(&job->error, ERROR_CONNECTION, "the query was cancelled") : 0;
}

static bool add_row(void *context, Value row)
{
    Job *job = context;
    spool_pack(&job->result, row);
    job->item_count++;
    return check_wanted(job) == 0 && check_reply(&job->result, 0, "page it with offset and limit", &job->error) == 0;
}

static int run_query(Job *job)
{
    ReadJob *read = (ReadJob *)job;
    Query query = {.world = &read->snapshots[0],
                   .other = read->segments[1] ? &read->snapshots[1] : NULL,
                   .arguments = job->arguments,
                   .emit = add_row,
                   .context = job,
                   .error = &job->error,
                   .memory_limit = job->server->quotas->limit[QUOTA_REPORT_BYTES]};
    int r = query_run(job->method->question, &query);
    if (r == -ERROR_LIMIT && text_ends_with(job->error.message, "working memory"))
        return quota_refuse(job->server->quotas, QUOTA_REPORT_BYTES, &job->error);
    return r;
}

static void end_read(Job *job)
{
    segment_unref(((ReadJob *)job)->segments[0]);
    segment_unref(((ReadJob *)job)->segments[1]);
}

static int queue_read(Request *request, const JobSteps *steps)
{
    static const char *const parameters[] = {"world", "other"};
    Hosted *worlds[COUNT_OF(parameters)] = {0};
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        const char *name = value_get_text(request->arguments, parameters[i]);
        int r = name ? worlds_find_readable(request->connection, name, &worlds[i], request->error) : 0;
        if (r < 0)
            return r;
    }
    ReadJob *read = (ReadJob *)job_new(request, sizeof *read);
    if (!read)
        return -(int)request->error->code;
    for (size_t i = 0; i < COUNT_OF(parameters) && worlds[i]; i++) {
        read->segments[i] = segment_ref(worlds[i]->segment);
        read->snapshots[i] = hosted_snapshot(worlds[i]);
    }
    read->job.is_list = true;
    job_queue(&read->job, LANE_REPORTS, steps);
    return 0;
}

int serve_query(Request *request)
{
    static const JobSteps steps = {check_wanted, run_query, end_read};
    return queue_read(request, &steps);
}

int serve_lookup(Request *request)
{
    static const JobSteps steps = {check_wanted, run_lookups, end_read};
    Value world = request->arguments.fields[0].value, asked = request->arguments.fields[1].value;
    bool many = asked.type == VALUE_LIST;
    if (many && asked.count > MOST_LOOKUPS_ON_THE_LOOP)
        return queue_read(request, &steps);
    Hosted *hosted;
    int r = worlds_find_readable(request->connection, world.text, &hosted, request->error);
    Spool *spool = r < 0 ? NULL : output_spool(request->connection);
    if (!spool)
        return r;
    Snapshot snapshot = hosted_snapshot(hosted);
    Lookups lookups = {
        &snapshot, request->arguments, many ? value_as_list(asked) : (ValueList){&asked, 1}, &request->server->row,
        spool,     request->error};
    size_t mark = spool_size(spool);
    reply_start(spool, request->id);
    if (many) {
        spool_pack_list_header(spool, asked.count);
        lookups.deadline = turn_clock() + TURN_MS;
    }
    if ((r = arena_run(lookups.arena, look_up_each, &lookups, request->error)) != OUT_OF_TIME)
        return r;
    spool_truncate(spool, mark);
    return queue_read(request, &steps);
}
