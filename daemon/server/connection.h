/*
 * One client's socket: whole messages in, a queue of bytes out, and a bound on both. A connection reads nothing more
 * while it has a job, so its replies stay in order and reflect its own writes.
 */
#pragma once

#include "frame.h"
#include "output.h"
#include "server.h"

typedef struct Connection Connection;

/* What a connection does with its input. It knows where a message ends, but not what it means. */
typedef struct {
    /* May answer several requests that the input starts with, and says how many bytes they were. */
    size_t (*serve_run)(Connection *connection, Bytes input);
    void (*serve_message)(Connection *connection, Bytes message);
    /* Answers a message that cannot be read to its end. Its start is known, in two pieces. */
    void (*refuse_message)(Connection *connection, Bytes first, Bytes second, const Error *error);
    /* Just before the connection is freed. */
    void (*forget)(Connection *connection);
} ConnectionHandlers;

struct Connection {
    TAILQ_ENTRY(Connection) link;
    Server *server;
    const ConnectionHandlers *handlers;
    User *user;
    pid_t pid;
    int fd;

    uv_poll_t poll;
    int polled_events;
    uv_timer_t retry; /* no event says that a peer has read everything */
    uint64_t retry_delay;
    int open_handles; /* of those two */

    Frame frame;
    Spool message;    /* the part of a message that has passed the frame */
    Spool unread;     /* bytes that have not: a header that is cut off, or requests behind a pause */
    bool has_backlog; /* `unread` can be served without more bytes */
    Job *job;
    Output output;

    LIST_HEAD(, Subscription) subscriptions;
    unsigned subscription_count;
    size_t event_bytes; /* no less than those of the events that are queued */
    bool has_temporary; /* it has made a temporary world */

    bool peer_is_done; /* the client has shut down its writing side, and may still read */
    bool ended;        /* nothing more will be read; it closes once its replies are out */
    bool closed;       /* it goes once its job has ended */
    bool held;         /* its output waits for the server to close */
};

/* On success the connection owns the descriptor. */
int connection_accept(Server *server, int fd, const ConnectionHandlers *handlers, Error *error);
/* Abandons its job. The memory goes on a later turn of the loop, so this is safe anywhere. */
void connection_close(Connection *connection);
/* Sends what it can, and waits for whatever the connection needs next. */
void connection_update(Connection *connection);
/* After its job has been answered: goes on with the requests that have waited. */
void connection_resume(Connection *connection);
/* Closes it if its client has gone while it waits for a job. */
void connection_check(Connection *connection);
/* The message that is being served, to keep. */
Spool connection_take_message(Connection *connection, Bytes message);
