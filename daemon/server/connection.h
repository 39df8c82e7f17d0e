/* One client's socket: whole messages in, a queue of bytes out, and a bound on both. */
#pragma once

#include "frame.h"
#include "server.h"
#include "writer.h"

typedef struct Outgoing {
    STAILQ_ENTRY(Outgoing) link;
    Spool spool;
    size_t sent;
    Segment *segment; /* to pass with the first byte */
} Outgoing;

typedef struct Connection {
    TAILQ_ENTRY(Connection) link;
    Server *server;
    User *user;
    pid_t pid;
    int fd;
    uv_poll_t poll;
    uv_timer_t retry; /* no event says that a peer has read everything */
    int polled, open_handles;
    uint64_t retry_delay;

    Frame frame;
    Spool message; /* the part of a message that has passed the frame */
    Spool unread;  /* bytes that have not: a header that is cut off, or requests behind a pause */
    bool has_backlog;
    Job *job;

    STAILQ_HEAD(, Outgoing) output;
    Outgoing *tail;
    size_t queued_before_tail;
    size_t event_bytes; /* no less than those of the events that are queued */
    bool passing;       /* a segment is queued */
    bool has_passed;    /* and may be unread */

    LIST_HEAD(, Subscription) subscriptions;
    unsigned subscription_count;
    bool has_temporary;
    bool ended;  /* nothing more will be read; it closes once its replies are out */
    bool closed; /* it goes once its job has ended */
    bool held;   /* its output waits for the server to close */
} Connection;

/* Takes over the descriptor, whatever happens. */
void connection_accept(Server *server, int fd);
void connection_close(Connection *connection);
/* After its job has been answered. */
void connection_resume(Connection *connection);
/* Closes it if its client has gone while it waits for a job. */
void connection_check(Connection *connection);
/* The message that is being dispatched, to keep. */
Spool connection_take_message(Connection *connection, Bytes message);

/* output.c */
/* Where to write the next message; or NULL, and the connection is closed. */
Spool *output_spool(Connection *connection);
/* The same, for a message that carries a segment and the lifeline. */
Spool *output_spool_with_segment(Connection *connection, Segment *segment);
/* Queues the content of a spool, and takes it. */
void output_attach(Connection *connection, Spool *spool);
size_t output_size(const Connection *connection);
/* Sends what the socket will take, and returns false if the rest waits for more than room in it. */
bool output_flush(Connection *connection);
/* Whether descriptors may still be in the socket, where they count against objcd's own limit. */
bool output_has_descriptors_in_flight(Connection *connection);
void output_discard(Connection *connection);

/* Sends what it can, and waits for whatever the connection needs next. */
void connection_update(Connection *connection);
