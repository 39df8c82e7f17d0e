#include "jobs.h"

#include "dispatch.h"

#include <stdlib.h>

/* One user's jobs leave a thread of each shared lane to the others. */
static const struct {
    unsigned threads, user_threads;
} WIDTHS[LANE_COUNT] = {[LANE_WRITES] = {1, 1}, [LANE_REPORTS] = {4, 3}, [LANE_SCANS] = {5, 4}};

void lanes_open(Lane lanes[LANE_COUNT])
{
    unsigned threads = 0;
    for (int i = 0; i < LANE_COUNT; i++) {
        TAILQ_INIT(&lanes[i].waiting);
        TAILQ_INIT(&lanes[i].running);
        threads += WIDTHS[i].threads;
    }
    char digits[16];
    snprintf(digits, sizeof digits, "%u", threads);
    setenv("UV_THREADPOOL_SIZE", digits, 1);
}

Job *job_new(Request *request, size_t size)
{
    Connection *connection = request->connection;
    Spool message = connection_take_message(connection, request->message);
    if (spool_check(&message, request->error) < 0) {
        spool_free(&message);
        return NULL;
    }
    Job *job = calloc(1, size);
    if (!job) {
        spool_free(&message);
        error_format(request->error, ERROR_SYSTEM, "out of memory");
        return NULL;
    }
    job->server = request->server;
    job->connection = connection;
    job->user = connection->user;
    job->method = request->method;
    job->id = request->id;
    job->message = message;
    job->heavy = request->arena->size > MIB;
    job->result = SPOOL_OF(job->user);
    connection->job = job;
    return job;
}

static int decode_and_run(void *context)
{
    Job *job = context;
    if (job->connection) {
        Bytes bytes;
        int r = spool_view(&job->message, &bytes, &job->error);
        if (r < 0 || (r = request_decode_again(&job->arena, bytes, job->method, &job->arguments, &job->error)) < 0)
            return r;
    }
    int r = job->steps->run(job);
    return r < 0 ? r : spool_check(&job->result, &job->error);
}

static void run_on_worker(uv_work_t *work)
{
    Job *job = work->data;
    if (job->outcome == 0)
        job->outcome = arena_run(&job->arena, decode_and_run, job, &job->error);
}

static void end(Job *job)
{
    Connection *connection = job->connection;
    job->server->has_garbage = true;
    if (job->steps->end)
        job->steps->end(job);
    arena_free(&job->arena);
    if (job->next) {
        job_queue(job, job->next_lane, job->next);
        return;
    }
    if (connection)
        reply_for_job(job);
    spool_free(&job->message);
    spool_free(&job->result);
    free(job);
    if (connection)
        connection_resume(connection);
}

static void start_waiting_jobs(Server *server, LaneKind kind);

static void return_to_loop(uv_work_t *work, int status)
{
    (void)status;
    Job *job = work->data;
    Server *server = job->server;
    LaneKind kind = job->lane;
    Lane *lane = &server->lanes[kind];
    TAILQ_REMOVE(&lane->running, job, link);
    /* The job keeps its thread's place while it ends, so that no write begins before this one is published. */
    end(job);
    lane->running_count--;
    start_waiting_jobs(server, kind);
}

static bool may_start(const Lane *lane, const Job *job)
{
    unsigned own = 0;
    const Job *running;
    TAILQ_FOREACH (running, &lane->running, link) {
        own += running->user == job->user;
        if (running->user == job->user && running->heavy && job->heavy)
            return false;
    }
    return own < WIDTHS[job->lane].user_threads;
}

static void start(Lane *lane, Job *job)
{
    TAILQ_REMOVE(&lane->waiting, job, link);
    TAILQ_INSERT_TAIL(&lane->running, job, link);
    lane->running_count++;
    if (job->server->stopping)
        job->outcome = error_set(&job->error, ERROR_CONNECTION, "objcd is stopping");
    else if (job->steps->begin)
        job->outcome = job->steps->begin(job);
    job->work.data = job;
    uv_queue_work(&job->server->loop, &job->work, run_on_worker, return_to_loop);
}

static void start_waiting_jobs(Server *server, LaneKind kind)
{
    Lane *lane = &server->lanes[kind];
    Job *job = TAILQ_FIRST(&lane->waiting);
    for (Job *next; job && lane->running_count < WIDTHS[kind].threads; job = next) {
        next = TAILQ_NEXT(job, link);
        if (may_start(lane, job))
            start(lane, job);
    }
}

void job_queue(Job *job, LaneKind lane, const JobSteps *steps)
{
    job->steps = steps;
    job->lane = lane;
    job->next = NULL;
    if (job->connection)
        TAILQ_INSERT_TAIL(&job->server->lanes[lane].waiting, job, link);
    else
        TAILQ_INSERT_HEAD(&job->server->lanes[lane].waiting, job, link);
    start_waiting_jobs(job->server, lane);
}

void job_queue_upkeep(Server *server, LaneKind lane, const JobSteps *steps)
{
    Job *job = calloc(1, sizeof *job);
    if (!job)
        return;
    job->server = server;
    job_queue(job, lane, steps);
}

void lanes_cancel(Server *server)
{
    for (int i = 0; i < LANE_COUNT; i++) {
        Job *job;
        TAILQ_FOREACH (job, &server->lanes[i].running, link)
            atomic_store(&job->cancelled, true);
    }
}
