/* The start and the end of a job that reads: holding its worlds' segments, and letting go of them. */
#include "reads.h"

#include "loading.h"

#include <inttypes.h>

/* More than the start of a reply ever takes. */
enum { ENVELOPE_BYTES = 32 };

int read_find_worlds(Request *request, QueryWorlds *worlds)
{
    static const char *const parameters[COUNT_OF(worlds->segments)] = {"world", "other"};
    *worlds = (QueryWorlds){0};
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        const char *name = value_get_text(request->arguments, parameters[i]);
        if (!name)
            continue;
        Hosted *hosted;
        int r = loading_find(request, name, &hosted);
        if (r != 0)
            return r;
        worlds->segments[i] = hosted->segment;
        worlds->snapshots[i] = hosted_snapshot(hosted);
    }
    return 0;
}

int read_make_job(Request *request, const QueryWorlds *worlds, ReadJob **made)
{
    Job *job;
    int r = request_make_job(request, sizeof(ReadJob), &job);
    if (r < 0)
        return r;
    job->is_list = true;
    *made = (ReadJob *)job;
    (*made)->worlds = query_worlds_hold(worlds);
    return 0;
}

int read_begin(Job *job)
{
    if (job->abandoned)
        return error_set(&job->error, ERROR_CONNECTION, "the query was cancelled");
    return 0;
}

void read_end(Job *job)
{
    ReadJob *read = (ReadJob *)job;
    if (read->cursor && job->outcome == 0)
        cursors_keep(&job->server->cursors, read->cursor, uv_now(&job->server->loop));
    else
        cursor_close(read->cursor);
    query_worlds_release(&read->worlds);
}

int read_check_reply(const Spool *spool, size_t start, const char *advice, Error *error)
{
    if (spool_size(spool) - start > LIMIT_MESSAGE_BYTES - ENVELOPE_BYTES)
        return error_set(error, ERROR_LIMIT, "the reply is over the limit of %" PRIu64 " message bytes; %s",
                         LIMIT_MESSAGE_BYTES, advice);
    return spool_check(spool, error);
}

int read_name_memory_limit(Job *job, int outcome)
{
    if (outcome == -ERROR_LIMIT && text_ends_with(job->error.message, "working memory"))
        return quota_refuse(job->server->quotas, QUOTA_REPORT_BYTES, &job->error);
    return outcome;
}
