/* Sends a message in few writes, and sorts what arrives into events, which wait in the buffer, and replies. */
#include "stream.h"

#include "methods.h"
#include "wire.h"

#include <errno.h>
#include <poll.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { CHUNK = 8192, KEPT_CAPACITY = 8 * CHUNK };

/* A Frame passes only elements that are really there, so the bytes bound them too. */
static void start_frame(Frame *frame)
{
    frame_start(frame, LIMIT_MESSAGE_BYTES, LIMIT_MESSAGE_BYTES);
}

void stream_open(Stream *stream, int fd)
{
    *stream = (Stream){.open = true, .fd = fd};
    start_frame(&stream->frame);
}

void stream_close_descriptors(Stream *stream)
{
    while (stream->descriptor_count)
        close(stream->descriptors[--stream->descriptor_count]);
}

void stream_close(Stream *stream)
{
    stream_close_descriptors(stream);
    if (stream->open)
        close(stream->fd);
    free(stream->buffer);
    *stream = (Stream){0};
}

typedef struct {
    int fd;
    size_t size;
    char data[CHUNK];
} Output;

static int send_all(int fd, const char *data, size_t size)
{
    while (size) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(fd, data, size, MSG_NOSIGNAL));
        if (sent < 0)
            return -1;
        data += sent;
        size -= (size_t)sent;
    }
    return 0;
}

/* Gathers small pieces; a pack goes out from where it lies. */
static int output_add(void *context, const char *data, size_t size)
{
    Output *output = context;
    if (size > sizeof output->data - output->size) {
        if (send_all(output->fd, output->data, output->size) < 0)
            return -1;
        output->size = 0;
    }
    if (size > sizeof output->data)
        return send_all(output->fd, data, size);
    memcpy(output->data + output->size, data, size);
    output->size += size;
    return 0;
}

int stream_send(Stream *stream, Value message, Error *error)
{
    Output output;
    output.fd = stream->fd;
    output.size = 0;
    if (wire_pack(&(msgpack_packer){&output, output_add}, message) == 0 &&
        send_all(stream->fd, output.data, output.size) == 0)
        return 0;
    if (errno != EPIPE && errno != ECONNRESET)
        return error_set_errno(error, ERROR_CONNECTION, "cannot write to objcd");
    stream->discarded = true;
    return 0;
}

/* Moves what is left to the front of the buffer, and fits the buffer to it: larger, or after a large reply smaller. */
static int make_room(Stream *stream, Error *error)
{
    if (stream->start) {
        memmove(stream->buffer, stream->buffer + stream->start, stream->size - stream->start);
        stream->events -= stream->start;
        stream->framed -= stream->start;
        stream->size -= stream->start;
        stream->start = 0;
    }
    bool oversized = !stream->size && stream->capacity > KEPT_CAPACITY;
    if (stream->capacity - stream->size >= CHUNK / 2 && !oversized)
        return 0;
    size_t capacity = stream->size * 2 + CHUNK;
    char *buffer = realloc(stream->buffer, capacity);
    if (!buffer)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    stream->buffer = buffer;
    stream->capacity = capacity;
    return 0;
}

static void keep_descriptors(Stream *stream, const struct cmsghdr *control)
{
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; at < control->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
        int fd;
        memcpy(&fd, CMSG_DATA(control) + at, sizeof fd);
        if (stream->descriptor_count < STREAM_DESCRIPTORS)
            stream->descriptors[stream->descriptor_count++] = fd;
        else
            close(fd);
    }
}

static int receive(Stream *stream, Error *error)
{
    int r = make_room(stream, error);
    if (r < 0)
        return r;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof stream->descriptors)];
    struct iovec room = {stream->buffer + stream->size, stream->capacity - stream->size};
    struct msghdr header = {
        .msg_iov = &room, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(stream->fd, &header, MSG_CMSG_CLOEXEC));
    if (size < 0 && errno != ECONNRESET)
        return error_set_errno(error, ERROR_CONNECTION, "cannot read from objcd");
    if (size <= 0) {
        stream->ended = true;
        stream->discarded |= size < 0;
        return error_set(error, ERROR_CONNECTION, "objcd closed the connection");
    }
    keep_descriptors(stream, CMSG_FIRSTHDR(&header));
    stream->size += (size_t)size;
    return 0;
}

/* Whether the message that has just been framed is an event. */
static bool is_event(const Stream *stream)
{
    static const uint8_t start[] = {0x93, RPC_NOTIFICATION};
    return stream->frame.bytes >= sizeof start && memcmp(stream->buffer + stream->events, start, sizeof start) == 0;
}

/* Passes over whole events, and stops at a whole reply or the end of the bytes. */
static int advance(Stream *stream, Error *error)
{
    while (!stream->frame.complete && stream->framed < stream->size) {
        size_t used;
        Bytes fresh = {stream->buffer + stream->framed, stream->size - stream->framed};
        if (frame_feed(&stream->frame, fresh, &used, error) < 0)
            return error_set(error, ERROR_CONNECTION, "cannot read objcd's reply: %s", error->message);
        stream->framed += used;
        if (!stream->frame.complete || !is_event(stream))
            break;
        stream->events = stream->framed;
        start_frame(&stream->frame);
    }
    return 0;
}

static int wait_for_reply(Stream *stream, Error *error)
{
    for (;;) {
        int r = advance(stream, error);
        if (r < 0 || stream->frame.complete)
            return r;
        r = receive(stream, error);
        if (r < 0)
            return r;
    }
}

int stream_next_reply(Stream *stream, Arena *arena, Value *message, Error *error)
{
    int r = wait_for_reply(stream, error);
    if (r < 0)
        return r;
    /* The reply is cut out from between the events before it and the bytes after it. */
    size_t size = stream->framed - stream->events;
    Bytes reply = {arena_copy(arena, stream->buffer + stream->events, size), size};
    memmove(stream->buffer + stream->events, stream->buffer + stream->framed, stream->size - stream->framed);
    stream->size -= size;
    stream->framed = stream->events;
    start_frame(&stream->frame);
    return wire_decode_framed(arena, reply, message, error);
}

bool stream_has_event(Stream *stream)
{
    Error ignored;
    advance(stream, &ignored);
    return stream->start < stream->events;
}

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Returns 1 once there is a whole event, and 0 if time runs out or a signal arrives. */
static int wait_for_event(Stream *stream, int milliseconds, Error *error)
{
    int64_t deadline = milliseconds_now() + milliseconds;
    for (;;) {
        int r = advance(stream, error);
        if (stream->start < stream->events)
            return 1;
        if (r < 0)
            return r;
        if (stream->frame.complete)
            return error_set(error, ERROR_CONNECTION, "objcd sent a reply to no request");
        int64_t left = deadline - milliseconds_now();
        if (left < 0)
            left = 0;
        int ready = poll(&(struct pollfd){stream->fd, POLLIN}, 1, milliseconds < 0 ? -1 : (int)left);
        if (ready < 0 && errno != EINTR)
            return error_set_errno(error, ERROR_SYSTEM, "cannot wait for objcd");
        if (ready <= 0)
            return 0;
        r = receive(stream, error);
        if (r < 0)
            return r;
    }
}

int stream_next_event(Stream *stream, Arena *arena, int milliseconds, Value *message, Error *error)
{
    int r = wait_for_event(stream, milliseconds, error);
    if (r <= 0)
        return r;
    Frame frame;
    size_t size;
    start_frame(&frame);
    Bytes events = {stream->buffer + stream->start, stream->events - stream->start};
    r = frame_feed(&frame, events, &size, error);
    if (r < 0)
        return r;
    Bytes event = {arena_copy(arena, stream->buffer + stream->start, size), size};
    stream->start += size;
    r = wire_decode_framed(arena, event, message, error);
    return r < 0 ? r : 1;
}
