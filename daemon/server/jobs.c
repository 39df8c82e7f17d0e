/* The lanes: who may start next, and a job's way from the loop to a worker and back. */
#include "jobs.h"

#include <assert.h>
#include <stdlib.h>

enum { TRIAL_MS = 50, TRIAL_CHECK_MS = 10 };

/* One user's jobs leave a thread of each shared lane to the others. */
static const struct {
    unsigned threads;
    unsigned user_threads;
} WIDTHS[LANE_COUNT] = {
    [LANE_WRITES] = {1, 1}, [LANE_QUERIES] = {4, 3}, [LANE_TRIALS] = {3, 2},
    [LANE_SCANS] = {5, 4},  [LANE_LOADS] = {4, 3},
};

static void start_waiting_jobs(Lanes *lanes, LaneKind kind);

void lanes_open(Lanes *lanes, uv_loop_t *loop)
{
    *lanes = (Lanes){loop};
    uv_timer_init(loop, &lanes->trial_timer);
    lanes->trial_timer.data = lanes;
    unsigned threads = 0;
    for (int i = 0; i < LANE_COUNT; i++) {
        TAILQ_INIT(&lanes->of[i].waiting);
        TAILQ_INIT(&lanes->of[i].running);
        threads += WIDTHS[i].threads;
    }
    char digits[16];
    snprintf(digits, sizeof digits, "%u", threads);
    setenv("UV_THREADPOOL_SIZE", digits, 1);
}

static void enter_lane(Job *job)
{
    Lane *lane = &job->lanes->of[job->lane];
    if (job->user)
        TAILQ_INSERT_TAIL(&lane->waiting, job, link);
    else
        TAILQ_INSERT_HEAD(&lane->waiting, job, link);
    start_waiting_jobs(job->lanes, job->lane);
}

static int run_steps(void *context)
{
    Job *job = context;
    int r = job->before_run ? job->before_run(job) : 0;
    return r < 0 ? r : job->steps->run(job);
}

static void run_on_worker(uv_work_t *work)
{
    Job *job = work->data;
    if (job->outcome == 0)
        job->outcome = arena_run(&job->arena, run_steps, job, &job->error);
}

static bool outlasted_its_trial(Job *job)
{
    return job->lane == LANE_TRIALS && job->outcome < 0 && atomic_load(&job->cancelled) && !job->abandoned;
}

static void end(Job *job)
{
    job->continues = false;
    if (outlasted_its_trial(job)) {
        atomic_store(&job->cancelled, false);
        job->outcome = 0;
        job_continue(job, LANE_QUERIES, job->steps);
    } else if (job->steps->end) {
        job->steps->end(job);
    }
    arena_free(&job->arena);
    if (job->continues)
        enter_lane(job);
    else if (job->finish)
        job->finish(job);
    else
        free(job);
}

static void return_to_loop(uv_work_t *work, int status)
{
    (void)status;
    Job *job = work->data;
    Lanes *lanes = job->lanes;
    LaneKind kind = job->lane;
    Lane *lane = &lanes->of[kind];
    TAILQ_REMOVE(&lane->running, job, link);
    /* The job keeps its thread's place while it ends, so that no write begins before this one is published. */
    end(job);
    lane->running_count--;
    lanes->have_run = true;
    start_waiting_jobs(lanes, kind);
}

static bool has_room_for(const Lanes *lanes, LaneKind kind, const Job *job)
{
    const Lane *lane = &lanes->of[kind];
    if (lane->running_count >= WIDTHS[kind].threads)
        return false;
    unsigned own = 0;
    const Job *running;
    TAILQ_FOREACH (running, &lane->running, link) {
        if (running->user != job->user)
            continue;
        if (running->heavy && job->heavy)
            return false;
        own++;
    }
    return own < WIDTHS[kind].user_threads;
}

static void end_long_trials(uv_timer_t *timer)
{
    Lanes *lanes = timer->data;
    Job *job;
    TAILQ_FOREACH (job, &lanes->of[LANE_TRIALS].running, link)
        if (uv_now(lanes->loop) - job->started >= TRIAL_MS)
            atomic_store(&job->cancelled, true);
    if (!lanes->of[LANE_TRIALS].running_count)
        uv_timer_stop(timer);
}

static void start(Lanes *lanes, Job *job)
{
    Lane *lane = &lanes->of[job->lane];
    TAILQ_REMOVE(&lane->waiting, job, link);
    TAILQ_INSERT_TAIL(&lane->running, job, link);
    lane->running_count++;
    job->started = uv_now(lanes->loop);
    if (job->lane == LANE_TRIALS && !uv_is_active((uv_handle_t *)&lanes->trial_timer))
        uv_timer_start(&lanes->trial_timer, end_long_trials, TRIAL_CHECK_MS, TRIAL_CHECK_MS);

    if (lanes->closed)
        job->outcome = error_set(&job->error, ERROR_CONNECTION, "objcd is stopping");
    else if (job->steps->begin)
        job->outcome = job->steps->begin(job);
    job->work.data = job;
    uv_queue_work(lanes->loop, &job->work, run_on_worker, return_to_loop);
}

static bool is_ready(const Lanes *lanes, Job *job)
{
    return lanes->closed || !job->steps->is_ready || job->steps->is_ready(job);
}

static void start_waiting_jobs(Lanes *lanes, LaneKind kind)
{
    Lane *lane = &lanes->of[kind];
    Job *job = TAILQ_FIRST(&lane->waiting);
    while (job && lane->running_count < WIDTHS[kind].threads) {
        Job *next = TAILQ_NEXT(job, link);
        if (has_room_for(lanes, kind, job) && is_ready(lanes, job))
            start(lanes, job);
        job = next;
    }
}

void lanes_wake(Lanes *lanes)
{
    for (int i = 0; i < LANE_COUNT; i++)
        start_waiting_jobs(lanes, i);
}

void lanes_close(Lanes *lanes)
{
    lanes->closed = true;
    for (int i = 0; i < LANE_COUNT; i++) {
        Job *job;
        TAILQ_FOREACH (job, &lanes->of[i].running, link)
            job_abandon(job);
    }
    lanes_wake(lanes);
}

void job_queue(Lanes *lanes, Job *job, LaneKind lane, const JobSteps *steps)
{
    assert(steps->run);
    job->lanes = lanes;
    job->steps = steps;
    job->lane = lane;
    enter_lane(job);
}

void job_queue_query(Lanes *lanes, Job *job, const JobSteps *steps)
{
    job_queue(lanes, job, has_room_for(lanes, LANE_QUERIES, job) ? LANE_QUERIES : LANE_TRIALS, steps);
}

void job_continue(Job *job, LaneKind lane, const JobSteps *steps)
{
    job->continues = true;
    job->lane = lane;
    job->steps = steps;
}

void job_abandon(Job *job)
{
    job->abandoned = true;
    atomic_store(&job->cancelled, true);
}
