/* Loads a stored world by replaying its operations, serves the requests that waited for it, and makes room. */
#include "loading.h"

#include "events.h"
#include "log.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    Job job;
    Hosted *hosted;
} LoadJob;

static int run_load(Job *job)
{
    Hosted *hosted = ((LoadJob *)job)->hosted;
    return world_restore(&hosted->world, &job->error);
}

static void log_skipped_operations(const Hosted *hosted)
{
    ValueList skipped = value_as_list(hosted->skipped);
    VEC_EACH (row, &skipped)
        log_line(LOG_WARNING, "%s/%s: skipped operation %" PRIu64 ": %s", hosted->name.owner->name, hosted->name.text,
                 value_get_number(*row, "operation"), value_get_text(*row, "reason"));
}

static void end_load(Job *job)
{
    Server *server = job->server;
    Hosted *hosted = ((LoadJob *)job)->hosted;
    hosted->busy = false;
    hosted->cancelled = NULL;
    if (job->outcome == 0) {
        hosted_publish(server, hosted);
        log_skipped_operations(hosted);
    } else {
        hosted_note_failure(hosted, &job->error);
    }

    /* Each request has its own answer to a world that is set aside. After any other failure it would only try again. */
    bool has_failed = job->outcome < 0 && !hosted->damage;
    if (has_failed) {
        error_format(&job->error, job->error.code, "cannot load world %s: %s", hosted->name.text, job->error.message);
        log_line(LOG_ERR, "%s: %s", hosted->name.owner->name, job->error.message);
    }
    requests_resume(&hosted->postponed, has_failed ? &job->error : NULL);
    lanes_wake(&server->lanes);
    loading_trim(server);
}

int loading_start(Server *server, Hosted *hosted, Error *error)
{
    static const JobSteps steps = {.run = run_load, .end = end_load};
    assert(!hosted->segment && !hosted->busy);
    LoadJob *load = calloc(1, sizeof *load);
    if (!load)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    load->job.server = server;
    load->job.user = hosted->name.owner;
    load->hosted = hosted;
    hosted->busy = true;
    hosted->cancelled = &load->job.cancelled;
    job_queue(&server->lanes, &load->job, LANE_LOADS, &steps);
    return 0;
}

int loading_wait(Request *request, Hosted *hosted)
{
    if (hosted->damage)
        return hosted_refuse_damaged(hosted, request->error);
    int r = hosted->busy ? 0 : loading_start(request->server, hosted, request->error);
    if (r == 0)
        r = request_postpone(request, &hosted->postponed);
    return r < 0 ? r : REQUEST_POSTPONED;
}

int loading_find(Request *request, const char *name, Hosted **hosted)
{
    int r = worlds_find_readable(request->connection, name, hosted, request->error);
    if (r < 0 || (*hosted)->segment)
        return r;
    return loading_wait(request, *hosted);
}

/* Events are worked out from the snapshot before a write, so a world with subscribers stays. */
static bool can_be_unloaded(const Server *server, const Hosted *hosted)
{
    if (!hosted->segment || hosted->busy || world_name_is_temporary(&hosted->name))
        return false;
    return !events_has_subscribers(server, &hosted->name);
}

static Hosted *least_recently_used(const Server *server)
{
    Hosted *oldest = NULL;
    Hosted *hosted;
    TAILQ_FOREACH (hosted, &server->worlds, link) {
        bool is_older = !oldest || hosted->last_use < oldest->last_use;
        if (is_older && can_be_unloaded(server, hosted))
            oldest = hosted;
    }
    return oldest;
}

void loading_trim(Server *server)
{
    /* A query may need two worlds at once. It would never run if loading each one always pushed the other out. */
    enum { KEPT_USES = 2 };
    while (server->loaded_count > server->quotas->limit[QUOTA_LOADED_WORLDS]) {
        Hosted *oldest = least_recently_used(server);
        if (!oldest || server->use_clock - oldest->last_use < KEPT_USES)
            return;
        hosted_unload(server, oldest);
    }
}
