#include "connection.h"

#include "dispatch.h"
#include "events.h"
#include "log.h"
#include "worlds.h"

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
    if (--connection->open_handles)
        return;
    Server *server = connection->server;
    events_unsubscribe(connection);
    worlds_close_temporary(server, connection);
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
    if (!connection->server->stopping && output_has_descriptors_in_flight(connection)) {
        retry_later(connection);
        return;
    }
    uv_close((uv_handle_t *)&connection->poll, on_handle_closed);
    uv_close((uv_handle_t *)&connection->retry, on_handle_closed);
}

/* The memory goes on a later turn of the loop, so this is safe anywhere. */
void connection_close(Connection *connection)
{
    if (!connection->closed) {
        connection->closed = true;
        uv_poll_stop(&connection->poll);
        shutdown(connection->fd, SHUT_RDWR);
        output_discard(connection);
    }
    if (connection->job)
        atomic_store(&connection->job->cancelled, true);
    release(connection);
}

void connection_check(Connection *connection)
{
    if (connection->job && poll(&(struct pollfd){.fd = connection->fd}, 1, 0) > 0)
        connection_close(connection);
}

static bool takes_requests(const Connection *connection)
{
    return !connection->job && !connection->ended && !connection->closed && !connection->passing &&
           !connection->server->stopping && !(connection->tail && connection->tail->spool.failure) &&
           output_size(connection) < LIMIT_QUEUED_REPLY_BYTES;
}

void connection_update(Connection *connection)
{
    if (connection->held)
        return;
    bool waits_for_room = output_flush(connection);
    if (connection->closed || (connection->ended && !connection->job && !connection->tail)) {
        connection_close(connection);
        return;
    }
    if (waits_for_room)
        connection->retry_delay = 0;
    else
        retry_later(connection);
    int wanted = connection->tail && waits_for_room ? UV_WRITABLE : 0;
    if (takes_requests(connection))
        wanted |= connection->has_backlog ? UV_WRITABLE : UV_READABLE;
    /* A backlog needs no new bytes, only another turn: at once if the socket has room, and otherwise soon. */
    if (takes_requests(connection) && connection->has_backlog)
        uv_timer_start(&connection->retry, on_retry, 1, 0);
    if (wanted != connection->polled)
        uv_poll_start(&connection->poll, connection->polled = wanted, on_poll);
}

Spool connection_take_message(Connection *connection, Bytes message)
{
    if (!spool_size(&connection->message))
        spool_write(&connection->message, message.data, message.size);
    return spool_take(&connection->message);
}

/* After this the stream cannot be followed, so the refusal is the last reply. */
static void refuse_stream(Connection *connection, Bytes latest, const Error *error)
{
    Bytes start = {0};
    spool_truncate(&connection->message, spool_size(&connection->message));
    Error ignored;
    spool_view(&connection->message, &start, &ignored);
    reply_error(connection, request_peek_id(start, latest), error);
    spool_free(&connection->message);
    connection->ended = true;
    log_line(LOG_NOTICE, "closed the connection of %s, pid %d: %s", connection->user->name, connection->pid,
             error->message);
}

/* Takes bytes as far as the end of one message, or of a run of look-ups, and says how many. */
static size_t take_message(Connection *connection, Bytes input)
{
    Error error;
    size_t used = connection->frame.bytes ? 0 : serve_pipelined(connection, input);
    if (used)
        return used;
    int r = frame_feed(&connection->frame, input, &used, &error);
    Bytes message = {input.data, used};
    bool complete = connection->frame.complete, pieced = !complete || spool_size(&connection->message);
    if (r == 0 && pieced) {
        spool_write(&connection->message, input.data, used);
        r = complete ? spool_view(&connection->message, &message, &error) : spool_check(&connection->message, &error);
    }
    if (r < 0) {
        refuse_stream(connection, input, &error);
        return input.size;
    }
    if (complete) {
        dispatch(connection, message);
        if (pieced)
            spool_free(&connection->message);
        frame_start(&connection->frame, LIMIT_MESSAGE_BYTES, LIMIT_MESSAGE_ELEMENTS);
    }
    return used;
}

static void take_input(Connection *connection, const char *input, size_t size)
{
    size_t at = 0;
    size_t used = 1;
    for (uint64_t end = turn_clock() + TURN_MS; used && at < size && takes_requests(connection); at += used) {
        if (at && turn_clock() > end)
            break;
        used = take_message(connection, (Bytes){input + at, size - at});
    }
    connection->has_backlog = at < size && used;
    spool_write(&connection->unread, input + at, size - at);
}

/* There is no control buffer, so the kernel closes any descriptors that a client sends. */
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
    for (int reads = 0; reads < READS_IN_A_TURN && takes_requests(connection) && read_once(connection);)
        reads++;
    connection_update(connection);
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    Connection *connection = poll->data;
    if (status < 0)
        connection_close(connection);
    else if (events & UV_READABLE || connection->has_backlog)
        serve(connection);
    else
        connection_update(connection);
}

void connection_resume(Connection *connection)
{
    connection->job = NULL;
    if (connection->has_backlog)
        serve(connection);
    else
        connection_update(connection);
}

static int admit(Server *server, int fd, Connection **admitted, Error *error)
{
    struct ucred peer;
    User *user;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot identify the client");
    if (server->connection_count >= server->quotas->limit[QUOTA_CONNECTIONS])
        return quota_refuse(server->quotas, QUOTA_CONNECTIONS, error);
    int r = user_get(&server->users, server->quotas, peer.uid, &user, error);
    if (r < 0)
        return r;
    if (user->connections >= server->quotas->limit[QUOTA_USER_CONNECTIONS])
        return quota_refuse(server->quotas, QUOTA_USER_CONNECTIONS, error);
    Connection *connection = calloc(1, sizeof *connection);
    if (!connection || uv_poll_init(&server->loop, &connection->poll, fd) < 0) {
        free(connection);
        return error_set(error, ERROR_SYSTEM, "out of memory");
    }
    connection->user = user;
    connection->pid = peer.pid;
    *admitted = connection;
    return 0;
}

void connection_accept(Server *server, int fd)
{
    Connection *connection = NULL;
    Error error;
    if (admit(server, fd, &connection, &error) < 0 || !connection) {
        if (!server->refusals++)
            log_line(LOG_WARNING, "refused a connection: %s", error.message);
        reply_to_stranger(fd, &error);
        close(fd);
        return;
    }
    uv_timer_init(&server->loop, &connection->retry);
    connection->poll.data = connection->retry.data = connection;
    connection->open_handles = 2;
    connection->server = server;
    connection->fd = fd;
    connection->message = connection->unread = SPOOL_OF(connection->user);
    STAILQ_INIT(&connection->output);
    frame_start(&connection->frame, LIMIT_MESSAGE_BYTES, LIMIT_MESSAGE_ELEMENTS);
    TAILQ_INSERT_TAIL(&server->connections, connection, link);
    server->connection_count++;
    connection->user->connections++;
    connection_update(connection);
}
