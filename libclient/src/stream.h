/* Whole msgpack-rpc messages over a socket, and the descriptors that come with them. A zeroed Stream is closed. */
#pragma once

#include "frame.h"
#include "value.h"

enum { STREAM_DESCRIPTORS = 3 };

typedef struct {
    bool open;
    int fd;
    bool ended;     /* objcd has closed its side */
    bool discarded; /* and did so with bytes of ours unread, so it did not act on the last request */

    /* Received bytes: taken up to `start`, then whole events up to `events`, then a message framed up to `framed`. */
    char *buffer;
    size_t start;
    size_t events;
    size_t framed;
    size_t size;
    size_t capacity;
    Frame frame;

    int descriptors[STREAM_DESCRIPTORS];
    unsigned descriptor_count;
} Stream;

/* Takes over a connected socket. */
void stream_open(Stream *stream, int fd);
void stream_close(Stream *stream);
void stream_close_descriptors(Stream *stream);

/* If objcd has closed its side, this succeeds: what it said last, or that it has gone, is there to be read. */
int stream_send(Stream *stream, Value message, Error *error);
/* Waits for the next message that is not an event. The events before it are kept. */
int stream_next_reply(Stream *stream, Arena *arena, Value *message, Error *error);
/* Returns 1, or 0 if none came in time. */
int stream_next_event(Stream *stream, Arena *arena, int milliseconds, Value *message, Error *error);
/* Whether a whole event waits in the buffer, where polling the socket would miss it. */
bool stream_has_event(Stream *stream);
