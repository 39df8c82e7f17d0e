/*
 * Work that must not hold up the loop. Jobs wait in lanes, and run on libuv's threads. A connection reads nothing more
 * while it has a job, so its replies stay in order and reflect its own writes.
 */
#pragma once

#include "methods.h"
#include "spool.h"

#include <uv.h>

typedef enum {
    LANE_WRITES,  /* whatever touches the store: one at a time, in order of arrival */
    LANE_REPORTS, /* queries */
    LANE_SCANS,   /* objcd-scan, and writes to temporary worlds */
    LANE_COUNT,
} LaneKind;

typedef struct Job Job;
typedef TAILQ_HEAD(, Job) JobList;

typedef struct {
    JobList waiting, running;
    unsigned running_count;
} Lane;

typedef struct {
    /* On the loop, when its turn comes. Optional. */
    int (*begin)(Job *job);
    /* On a worker, under the job's arena, unless `begin` failed. */
    int (*run)(Job *job);
    /* On the loop, always. Optional. Unless it sets `next`, the job is then answered and freed. */
    void (*end)(Job *job);
} JobSteps;

/* The first member of a larger structure. */
struct Job {
    TAILQ_ENTRY(Job) link;
    uv_work_t work;
    const JobSteps *steps, *next;
    LaneKind lane, next_lane;
    atomic_bool cancelled; /* nobody is left to read the answer */

    struct Server *server;
    struct Connection *connection; /* NULL for the daemon's own */
    User *user;
    const RpcMethod *method;
    uint64_t id;
    /* A job that waits keeps only the message, which is under a budget, and decodes it again when it runs. */
    Spool message;
    bool heavy; /* decoding it takes much memory, so a user has one such job running in a lane */
    Value arguments;
    Arena arena;

    int outcome;
    Error error;
    Spool result; /* one value, or with `is_list` the items of one */
    bool is_list;
    uint32_t item_count;
};

struct Request;

/* Before libuv has started its threads. */
void lanes_open(Lane lanes[LANE_COUNT]);
/* A zeroed job of `size` bytes that will answer the request; or NULL, with the request's error set. */
Job *job_new(struct Request *request, size_t size);
void job_queue(Job *job, LaneKind lane, const JobSteps *steps);
/* Queues work of the daemon's own, ahead of the rest. */
void job_queue_upkeep(struct Server *server, LaneKind lane, const JobSteps *steps);
/* Asks the running jobs to give up. Once the server is stopping, those that wait are refused in their turn. */
void lanes_cancel(struct Server *server);
