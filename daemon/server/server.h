/*
 * The state of the daemon. Its loop thread owns everything here, and answers look-ups itself; slow work goes to a lane.
 * Each file uses only those that are listed below it.
 *
 *     main.c, loop.c                        the process; accepting, ticking and stopping
 *     dispatch.c, pipeline.c                from a message to its handler
 *     service.c, access.c                   the handlers: for the daemon, for getting at a world,
 *     checks.c                              for checking an app,
 *     register.c, sources.c, writes.c       for changing a world,
 *     lookups.c, queries.c, reads.c         and for reading one
 *     lent_pack.c                           a pack that stays in its client's memory
 *     loading.c                             which worlds are in memory
 *     events.c, transition.c                telling subscribers
 *     worlds.c                              names and ownership
 *     request.c, plain_request.c            a request and its reply
 *     connection.c, output.c                bytes in and out
 *     server.c                              this
 *     jobs.c, cursors.c, pins.c, spool.c    lanes; paging; segments that clients hold; bytes that wait
 *     startup.c, detach.c, inheritance.c    the lock and the socket; leaving a starter behind
 *     quotas.c, log.c
 */
#pragma once

#include "bounds.h"
#include "cursors.h"
#include "jobs.h"
#include "pins.h"
#include "startup.h"
#include "store.h"

typedef struct Server {
    Startup *startup;
    Quotas *quotas;
    uv_loop_t loop;
    uv_poll_t listening;
    uv_timer_t tick;
    uv_signal_t signals[2];
    Lanes lanes;
    Cursors cursors;
    Store *store; /* only the write lane writes to it */
    Pins pins;
    Mapping lifeline;
    int lifeline_fd;

    UserList users;
    TAILQ_HEAD(, Connection) connections;
    uint64_t connection_count;
    unsigned refusals; /* of connections, since the last tick */

    TAILQ_HEAD(, Hosted) worlds;
    void *worlds_by_name;    /* a tsearch() tree */
    void *subscribers;       /* the same, of each world's subscribers */
    uint64_t loaded_count;   /* of the worlds that have a segment */
    uint64_t use_clock;      /* goes up with each use of a world */
    uint64_t last_temporary; /* the number in the newest temporary world's name */

    uint64_t started;      /* in the loop's milliseconds */
    uint64_t last_active;  /* likewise: when a connection last ended */
    uint64_t idle_seconds; /* 0 to run for ever */
    bool detached;
    bool stopping;
    bool has_garbage; /* memory has been freed that could go back to the system */

    Arena request; /* is reset after each request */
    Arena row;     /* is reset after each resolution */
    char input[64 * KIB];
} Server;

/* A client's turn on the loop is this short, however costly its world has made each request. */
enum { TURN_MS = 10 };

/* In milliseconds. It is coarse, and so nearly free to read. */
static inline uint64_t turn_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* Takes no more requests, and ends loop_run() once the write in progress is over. `reason` completes "stopping". */
void server_stop(Server *server, const char *reason);
