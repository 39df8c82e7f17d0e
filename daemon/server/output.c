/* A connection's queue of replies and events. Small ones share a spool, so that they leave in one write. */
#include "connection.h"

#include "log.h"
#include "segment_file.h"

#include <errno.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { COPIED_BYTES = 8 * 1024 };

static Outgoing *add_outgoing(Connection *connection)
{
    Outgoing *outgoing = connection->closed ? NULL : malloc(sizeof *outgoing);
    if (!outgoing) {
        connection_close(connection);
        return NULL;
    }
    *outgoing = (Outgoing){.spool = SPOOL_OF(connection->user)};
    connection->queued_before_tail = output_size(connection);
    connection->tail = outgoing;
    STAILQ_INSERT_TAIL(&connection->output, outgoing, link);
    return outgoing;
}

static void remove_first(Connection *connection)
{
    Outgoing *first = STAILQ_FIRST(&connection->output);
    STAILQ_REMOVE_HEAD(&connection->output, link);
    if (first == connection->tail)
        connection->tail = NULL;
    else
        connection->queued_before_tail -= spool_size(&first->spool) - first->sent;
    segment_unref(first->segment);
    spool_free(&first->spool);
    free(first);
}

size_t output_size(const Connection *connection)
{
    const Outgoing *tail = connection->tail;
    return tail ? connection->queued_before_tail + spool_size(&tail->spool) - tail->sent : 0;
}

/* A spool that has begun to leave takes no more, or a reader that never quite caught up would make it grow for ever. */
Spool *output_spool(Connection *connection)
{
    Outgoing *tail = connection->tail;
    if (!tail || tail->sent)
        tail = add_outgoing(connection);
    return tail ? &tail->spool : NULL;
}

Spool *output_spool_with_segment(Connection *connection, Segment *segment)
{
    Outgoing *outgoing = add_outgoing(connection);
    if (!outgoing)
        return NULL;
    outgoing->segment = segment_ref(segment);
    connection->passing = true;
    return &outgoing->spool;
}

void output_attach(Connection *connection, Spool *spool)
{
    Outgoing *tail = connection->tail;
    if (tail && !tail->sent && spool_size(spool) <= COPIED_BYTES && !spool->filed)
        spool_write(&tail->spool, spool->data, spool->buffered);
    else if ((tail = add_outgoing(connection)))
        tail->spool = spool_take(spool);
    spool_free(spool);
}

void output_discard(Connection *connection)
{
    while (connection->tail)
        remove_first(connection);
}

bool output_has_descriptors_in_flight(Connection *connection)
{
    int unread = 0;
    if (connection->has_passed && (ioctl(connection->fd, SIOCOUTQ, &unread) < 0 || !unread))
        connection->has_passed = false;
    return connection->has_passed;
}

/* Each client gets file descriptions of its own, so that none can move another's offset or change its flags. */
static ssize_t send_with_descriptors(Connection *connection, Outgoing *outgoing)
{
    int fds[] = {sealed_memory_reopen(outgoing->segment->fd), sealed_memory_reopen(connection->server->lifeline_fd)};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fds)];
    } control = {.bytes = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof fds), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), fds, sizeof fds);
    struct msghdr message = {.msg_iov = &(struct iovec){outgoing->spool.data, outgoing->spool.buffered},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t sent = fds[0] < 0 || fds[1] < 0 ? -1 : sendmsg(connection->fd, &message, 0);
    int cause = errno;
    if (sent < 0 && cause != EAGAIN && cause != EPIPE)
        log_line(LOG_WARNING, "cannot pass a segment to pid %d: %m", connection->pid);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    if (sent > 0) {
        segment_unref(outgoing->segment);
        outgoing->segment = NULL;
        connection->passing = false;
        connection->has_passed = true;
    }
    errno = cause;
    return sent;
}

/* A spool that failed ends in part of a message, so the stream cannot go on. */
bool output_flush(Connection *connection)
{
    while (connection->tail) {
        Outgoing *first = STAILQ_FIRST(&connection->output);
        Error error;
        if (spool_check(&first->spool, &error) < 0 || spool_check(&connection->tail->spool, &error) < 0) {
            log_line(LOG_WARNING, "closed the connection of pid %d: %s", connection->pid, error.message);
            connection_close(connection);
            break;
        }
        if (first->sent == spool_size(&first->spool)) {
            remove_first(connection);
            continue;
        }
        if (first->segment && output_has_descriptors_in_flight(connection))
            return false;
        ssize_t sent = first->segment ? send_with_descriptors(connection, first)
                                      : spool_send(&first->spool, first->sent, connection->fd);
        if (sent <= 0) {
            if (sent == 0 || errno != EAGAIN)
                connection_close(connection);
            break;
        }
        first->sent += (size_t)sent;
        if (first != connection->tail)
            connection->queued_before_tail -= (size_t)sent;
    }
    return true;
}
