/* A connection's queue of replies and events. Small ones share a spool, so that they leave in one write. */
#pragma once

#include "bounds.h"
#include "segment_memory.h"
#include "spool.h"

typedef struct Outgoing {
    STAILQ_ENTRY(Outgoing) link;
    Spool spool;
    size_t sent;
    Segment *segment; /* to pass with the first byte */
} Outgoing;

typedef struct {
    int socket;
    pid_t peer; /* for the log */
    User *user;
    int lifeline_fd; /* goes with each segment */

    STAILQ_HEAD(, Outgoing) queue;
    Outgoing *tail; /* NULL if the queue is empty */
    size_t bytes_before_tail;
    bool passing;    /* a segment is queued */
    bool has_passed; /* one has been sent, and may be unread */
    bool broken;     /* nothing more can be sent */
} Output;

typedef enum {
    OUTPUT_FLOWING,          /* all is sent, or the rest waits only for room in the socket */
    OUTPUT_WAITS_FOR_READER, /* the peer must first read the descriptors that it was sent */
    OUTPUT_BROKEN,
} OutputState;

/* A place in the queue, to go back to. */
typedef struct {
    const Outgoing *tail;
    size_t size;
} OutputMark;

void output_open(Output *output, int socket, pid_t peer, User *user, int lifeline_fd);
/* Discards what is queued, and takes no more. */
void output_close(Output *output);

/* Where to write the next message; or NULL if the output is broken. */
Spool *output_spool(Output *output);
/* The same, for a message that carries a segment and the lifeline. */
Spool *output_spool_with_segment(Output *output, Segment *segment);
/* Queues the content of a spool, and leaves it empty. */
void output_attach(Output *output, Spool *spool);

OutputMark output_mark(const Output *output);
/* Takes back the part of a message that has been written since the mark. */
void output_take_back(Output *output, OutputMark mark);

static inline size_t output_size(const Output *output)
{
    const Outgoing *tail = output->tail;
    return tail ? output->bytes_before_tail + spool_size(&tail->spool) - tail->sent : 0;
}

/* Whether another request's reply may be queued now. */
static inline bool output_has_room(const Output *output)
{
    if (output->broken || output->passing)
        return false;
    return !output->tail || (!output->tail->spool.failure && output_size(output) < LIMIT_QUEUED_REPLY_BYTES);
}

/* Sends what the socket will take. */
OutputState output_flush(Output *output);
/* Whether descriptors may still be in the socket, where they count against objcd's own limit. */
bool output_has_descriptors_in_flight(Output *output);
