/* Serves every question of shared/query: a worker answers it from a snapshot, and its rows become the reply. */
#include "handlers.h"
#include "reads.h"

static int add_row(void *context, Value row, Error *error)
{
    Job *job = context;
    spool_pack(&job->result, row);
    job->item_count++;
    return read_check_reply(&job->result, 0, "page it with offset and limit", error);
}

static int run_query(Job *job)
{
    ReadJob *read = (ReadJob *)job;
    PageRequest page = {.user = job->user->uid,
                        .question = job->method->question,
                        .worlds = &read->worlds,
                        .arguments = job->arguments,
                        .memory_limit = job->server->quotas->limit[QUOTA_REPORT_BYTES],
                        .cancelled = &job->cancelled,
                        .add_row = add_row,
                        .context = job};
    return read_name_memory_limit(job, page_read(&page, &read->cursor, &job->error));
}

int serve_query(Request *request)
{
    static const JobSteps steps = {.begin = read_begin, .run = run_query, .end = read_end};
    Server *server = request->server;
    QueryWorlds worlds;
    int r = read_find_worlds(request, &worlds);
    if (r != 0)
        return r;
    PageRequest page = {request->connection->user->uid, request->method->question, &worlds, request->arguments};
    Cursor *cursor = cursors_take(&server->cursors, request->arena, &page);
    ReadJob *read;
    r = read_make_job(request, &worlds, &read);
    if (r < 0) {
        cursor_close(cursor);
        return r;
    }
    read->cursor = cursor;
    /* A trial that ran out would throw the cursor's work away. */
    if (cursor)
        job_queue(&server->lanes, &read->job, LANE_QUERIES, &steps);
    else
        job_queue_query(&server->lanes, &read->job, &steps);
    return 0;
}
