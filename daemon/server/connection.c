/* Reads a client's bytes, cuts them into messages, and pauses while the client is owed too much or waits for a job. */
#include "connection.h"

#include "log.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { READS_IN_A_TURN = 16, LONGEST_RETRY_MS = 1024 };

static void on_poll(uv_poll_t *poll, int status, int events);
static void serve(Connection *connection);

static void on_handle_closed(uv_handle_t *handle)
{
    Connection *connection = handle->data;
    connection->open_handles--;
    if (connection->open_handles)
        return;
    assert(!connection->job);
    Server *server = connection->server;
    connection->handlers->forget(connection);
    spool_free(&connection->message);
    spool_free(&connection->unread);
    close(connection->fd);
    TAILQ_REMOVE(&server->connections, connection, link);
    server->connection_count--;
    server->last_active = uv_now(&server->loop);
    server->has_garbage = true;
    connection->user->connections--;
    free(connection);
}

static void on_retry(uv_timer_t *timer)
{
    serve(timer->data);
}

static void retry_later(Connection *connection)
{
    if (connection->retry_delay < LONGEST_RETRY_MS)
        connection->retry_delay = connection->retry_delay ? 2 * connection->retry_delay : 1;
    uv_timer_start(&connection->retry, on_retry, connection->retry_delay, 0);
}

/* A client that keeps our descriptors unread in its socket keeps paying for the connection. */
static void release(Connection *connection)
{
    if (connection->job || uv_is_closing((uv_handle_t *)&connection->poll))
        return;
    if (!connection->server->stopping && output_has_descriptors_in_flight(&connection->output)) {
        retry_later(connection);
        return;
    }
    uv_close((uv_handle_t *)&connection->poll, on_handle_closed);
    uv_close((uv_handle_t *)&connection->retry, on_handle_closed);
}

void connection_close(Connection *connection)
{
    if (!connection->closed) {
        connection->closed = true;
        uv_poll_stop(&connection->poll);
        shutdown(connection->fd, SHUT_RDWR);
        output_close(&connection->output);
    }
    if (connection->job)
        job_abandon(connection->job);
    release(connection);
}

/* With no events asked for, poll() reports only that both directions are closed. */
void connection_check(Connection *connection)
{
    if (connection->job && poll(&(struct pollfd){.fd = connection->fd}, 1, 0) > 0)
        connection_close(connection);
}

static bool takes_requests(const Connection *connection)
{
    if (connection->job || connection->ended || connection->server->stopping)
        return false;
    return output_has_room(&connection->output);
}

static int wanted_events(const Connection *connection, OutputState output)
{
    int events = 0;
    if (connection->output.tail && output == OUTPUT_FLOWING)
        events |= UV_WRITABLE;
    /* A backlog needs no new bytes, only another turn, which comes at once if the socket has room. */
    if (takes_requests(connection))
        events |= connection->has_backlog ? UV_WRITABLE : UV_READABLE;
    /* So that a job is cancelled as soon as its client leaves. */
    if (connection->job && !connection->peer_is_done)
        events |= UV_DISCONNECT;
    return events;
}

void connection_update(Connection *connection)
{
    if (connection->held)
        return;
    OutputState output = output_flush(&connection->output);
    bool is_finished = connection->ended && !connection->job && !connection->output.tail;
    if (output == OUTPUT_BROKEN || is_finished) {
        connection_close(connection);
        return;
    }
    if (output == OUTPUT_WAITS_FOR_READER)
        retry_later(connection);
    else
        connection->retry_delay = 0;
    /* If the socket has no room, the backlog's turn comes by this. */
    if (connection->has_backlog && takes_requests(connection))
        uv_timer_start(&connection->retry, on_retry, 1, 0);

    int events = wanted_events(connection, output);
    if (events != connection->polled_events) {
        connection->polled_events = events;
        uv_poll_start(&connection->poll, events, on_poll);
    }
}

Spool connection_take_message(Connection *connection, Bytes message)
{
    /* A message that arrived in one piece is still in the server's buffer. */
    if (!spool_size(&connection->message))
        spool_write(&connection->message, message.data, message.size);
    return spool_take(&connection->message);
}

/* After this the stream cannot be followed, so the refusal is the last reply. */
static void refuse_stream(Connection *connection, Bytes latest, const Error *error)
{
    Bytes start = {0};
    Error ignored;
    spool_forget_failure(&connection->message);
    spool_view(&connection->message, &start, &ignored);
    connection->handlers->refuse_message(connection, start, latest, error);
    spool_free(&connection->message);
    connection->ended = true;
    log_line(LOG_NOTICE, "closed the connection of %s, pid %d: %s", connection->user->name, connection->pid,
             error->message);
}

static void start_frame(Connection *connection)
{
    frame_start(&connection->frame, LIMIT_MESSAGE_BYTES, LIMIT_MESSAGE_ELEMENTS);
}

/* Adds a piece to a message that arrives in several. If it is the last, `piece` becomes the whole. */
static int gather(Connection *connection, Bytes *piece, Error *error)
{
    spool_write(&connection->message, piece->data, piece->size);
    if (connection->frame.complete)
        return spool_view(&connection->message, piece, error);
    return spool_check(&connection->message, error);
}

/* Takes bytes as far as the end of one message, or of a run of look-ups, and says how many. */
static size_t take_message(Connection *connection, Bytes input)
{
    bool is_between_messages = !connection->frame.bytes;
    size_t used = is_between_messages ? connection->handlers->serve_run(connection, input) : 0;
    if (used)
        return used;

    Error error;
    int r = frame_feed(&connection->frame, input, &used, &error);
    Bytes message = {input.data, used};
    bool is_in_pieces = !connection->frame.complete || spool_size(&connection->message);
    if (r == 0 && is_in_pieces)
        r = gather(connection, &message, &error);
    if (r < 0) {
        refuse_stream(connection, input, &error);
        return input.size;
    }
    if (connection->frame.complete) {
        connection->handlers->serve_message(connection, message);
        if (is_in_pieces)
            spool_free(&connection->message);
        start_frame(connection);
    }
    return used;
}

/* Serves messages until the input ends, the connection pauses or its turn is over, and keeps the rest. */
static void take_input(Connection *connection, const char *input, size_t size)
{
    uint64_t end_of_turn = turn_clock() + TURN_MS;
    size_t at = 0;
    bool needs_more_bytes = false;
    while (at < size && !needs_more_bytes && takes_requests(connection)) {
        if (at && turn_clock() > end_of_turn)
            break;
        size_t used = take_message(connection, (Bytes){input + at, size - at});
        needs_more_bytes = !used;
        at += used;
    }
    connection->has_backlog = at < size && !needs_more_bytes;
    spool_write(&connection->unread, input + at, size - at);
}

/*
 * Serves what is unread and one read's worth more, and says whether a large message is arriving. There is no control
 * buffer, so the kernel closes any descriptors that a client sends.
 */
static bool read_once(Connection *connection)
{
    char *input = connection->server->input;
    const size_t room = sizeof connection->server->input;
    Bytes unread = {0};
    Error error;
    if (spool_view(&connection->unread, &unread, &error) < 0) {
        refuse_stream(connection, (Bytes){0}, &error);
        return false;
    }
    size_t size = unread.size;
    assert(size <= room);
    if (size) {
        memcpy(input, unread.data, size);
        spool_free(&connection->unread);
    }
    if (!connection->has_backlog) {
        ssize_t got = recv(connection->fd, input + size, room - size, 0);
        if (got > 0)
            size += (size_t)got;
        else if (got == 0 || errno != EAGAIN)
            connection->ended = true;
    }
    take_input(connection, input, size);
    return size == room && spool_size(&connection->message) >= room;
}

static void serve(Connection *connection)
{
    for (int reads = 0; reads < READS_IN_A_TURN && takes_requests(connection); reads++)
        if (!read_once(connection))
            break;
    connection_update(connection);
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    Connection *connection = poll->data;
    if (status < 0) {
        connection_close(connection);
        return;
    }
    /* This event also comes from a client that has only finished writing. The tick looks after that one from now on. */
    if (events & UV_DISCONNECT) {
        connection->peer_is_done = true;
        connection_check(connection);
    }
    if (events & UV_READABLE || connection->has_backlog)
        serve(connection);
    else
        connection_update(connection);
}

void connection_resume(Connection *connection)
{
    if (connection->has_backlog)
        serve(connection);
    else
        connection_update(connection);
}

static int identify(Server *server, int fd, pid_t *pid, User **user, Error *error)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot identify the client");
    *pid = peer.pid;
    return user_get(&server->users, server->quotas, peer.uid, user, error);
}

int connection_accept(Server *server, int fd, const ConnectionHandlers *handlers, Error *error)
{
    if (server->connection_count >= server->quotas->limit[QUOTA_CONNECTIONS])
        return quota_refuse(server->quotas, QUOTA_CONNECTIONS, error);
    pid_t pid;
    User *user;
    int r = identify(server, fd, &pid, &user, error);
    if (r < 0)
        return r;
    if (user->connections >= server->quotas->limit[QUOTA_USER_CONNECTIONS])
        return quota_refuse(server->quotas, QUOTA_USER_CONNECTIONS, error);

    Connection *connection = malloc(sizeof *connection);
    if (!connection)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    *connection = (Connection){.server = server, handlers, user, pid, fd, .open_handles = 2};
    r = uv_poll_init(&server->loop, &connection->poll, fd);
    if (r < 0) {
        free(connection);
        return error_set(error, ERROR_SYSTEM, "cannot watch a connection: %s", uv_strerror(r));
    }
    uv_timer_init(&server->loop, &connection->retry);
    connection->poll.data = connection;
    connection->retry.data = connection;
    connection->message = SPOOL_OF(user);
    connection->unread = SPOOL_OF(user);
    output_open(&connection->output, fd, pid, user, server->lifeline_fd);
    start_frame(connection);

    TAILQ_INSERT_TAIL(&server->connections, connection, link);
    server->connection_count++;
    user->connections++;
    connection_update(connection);
    return 0;
}
