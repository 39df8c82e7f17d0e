/*
 * Work that must not hold up the loop. Jobs wait in lanes, and run on libuv's threads. Each lane has threads of its
 * own, so slow work of one kind never delays another kind.
 */
#pragma once

#include "methods.h"
#include "spool.h"

#include <uv.h>

typedef enum {
    LANE_WRITES,  /* whatever writes to the store: one at a time, in order of arrival */
    LANE_QUERIES, /* questions, and long lists of look-ups */
    LANE_TRIALS,  /* a moment for each query that would have to wait, in case it is a short one */
    LANE_SCANS,   /* objcd-scan, and writes to temporary worlds */
    LANE_LOADS,   /* rebuilding a stored world */
    LANE_COUNT,
} LaneKind;

typedef struct Job Job;
typedef TAILQ_HEAD(, Job) JobList;

typedef struct {
    JobList waiting;
    JobList running;
    unsigned running_count;
} Lane;

typedef struct {
    uv_loop_t *loop;
    Lane of[LANE_COUNT];
    uv_timer_t trial_timer;
    bool closed;   /* jobs that wait are refused in their turn */
    bool have_run; /* a job has ended since the owner last cleared this */
} Lanes;

typedef struct {
    /* On the loop, when its turn comes. If it says no, later jobs go first until lanes_wake(). Optional. */
    bool (*is_ready)(Job *job);
    /* On the loop, just before it runs. Optional. */
    int (*begin)(Job *job);
    /* On a worker, under the job's arena, unless `begin` failed. */
    int (*run)(Job *job);
    /* On the loop, always. Optional. Unless it calls job_continue(), the job is then finished. */
    void (*end)(Job *job);
} JobSteps;

/* The first member of a larger structure, which is allocated with malloc(). */
struct Job {
    TAILQ_ENTRY(Job) link;
    uv_work_t work;
    Lanes *lanes;
    const JobSteps *steps;
    LaneKind lane;
    bool continues;        /* `end` has given it new steps */
    uint64_t started;      /* in the loop's milliseconds */
    atomic_bool cancelled; /* it should stop if it can: it is abandoned, or its trial is over */
    bool abandoned;        /* nobody is left to read the answer */

    User *user; /* whose share of a lane it takes; NULL for the daemon's own */
    bool heavy; /* decoding it takes much memory, so a user has one such job running in a lane */
    Arena arena;
    int outcome;
    Error error;
    int (*before_run)(Job *job); /* on the worker; optional */
    void (*finish)(Job *job);    /* frees it; if NULL, free() does */

    /* The lanes do not look at the rest. All but `server` is for a job that answers a request; see request.h. */
    struct Server *server;
    struct Connection *connection;
    const RpcMethod *method;
    uint64_t id;
    Spool message;   /* a job that waits keeps only this, which is under a budget */
    Value arguments; /* decoded from it again when the job runs */
    Spool result;    /* one value, or with `is_list` the items of one */
    bool is_list;
    uint32_t item_count;
};

/* Before libuv has started its threads. */
void lanes_open(Lanes *lanes, uv_loop_t *loop);
/* Starts the jobs that were not ready and now are. */
void lanes_wake(Lanes *lanes);
/* Asks the running jobs to give up, and refuses the others. */
void lanes_close(Lanes *lanes);

/* A job with no user goes ahead of the rest. */
void job_queue(Lanes *lanes, Job *job, LaneKind lane, const JobSteps *steps);
/*
 * Queues a query so that a short one never waits for long ones. If LANE_QUERIES is busy it gets a trial, and only if it
 * outlasts that is it cancelled, to wait there and run again from the start.
 */
void job_queue_query(Lanes *lanes, Job *job, const JobSteps *steps);
/* From `end`: the job goes on to other steps. */
void job_continue(Job *job, LaneKind lane, const JobSteps *steps);
void job_abandon(Job *job);
