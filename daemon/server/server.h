/*
 * The daemon. Its loop thread owns everything here, and answers look-ups itself; slow work goes to a lane (jobs.h).
 *
 *     connection.c  bytes in and out       dispatch.c  a request to its handler     service.c  status and the like
 *     worlds.c      names and ownership    writes.c    the write queue              reads.c    look-ups and queries
 *     events.c      subscriptions          pins.c      segments that clients hold   startup.c  the lock and the socket
 */
#pragma once

#include "bounds.h"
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
    Lane lanes[LANE_COUNT];
    Store *store; /* the write lane's, once the loop runs */
    Pins pins;
    Mapping lifeline;
    int lifeline_fd;

    UserList users;
    TAILQ_HEAD(, Connection) connections;
    TAILQ_HEAD(, Hosted) worlds;
    void *worlds_by_name; /* a tsearch() tree */
    void *audiences;      /* the subscribers of each world, in a tree by its name */

    uint64_t connection_count, temporary_count;
    uint64_t started, last_active; /* in the loop's milliseconds */
    uint64_t idle_seconds;         /* 0 to run for ever */
    unsigned refusals;             /* of connections, since the last tick */
    bool detached, stopping, has_garbage;

    Arena request, row; /* reset for each request, and for each resolution */
    char input[64 * KIB];
} Server;

/* A client's turn on the loop is short, however costly its world has made each request. This clock is nearly free. */
static inline uint64_t turn_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

enum { TURN_MS = 10 };

/* Restores every world. A server is opened once, and what it holds goes with the process. */
int server_open(Server *server, Error *error);
/* Serves until it is stopped, and gives up the state folder. Returns false if a scan or query would not stop. */
bool server_run(Server *server);
/* Takes no more requests, and ends server_run() once the write in progress is over. */
void server_stop(Server *server, const char *reason);
