/* Queues a connection's outgoing bytes, and sends them with the descriptors that belong to them. */
#include "output.h"

#include "log.h"
#include "segment_file.h"
#include "systems.h"

#include <errno.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* A larger result is queued as it is, and not copied behind the start of its reply. */
enum { COPIED_BYTES = 8 * 1024 };
enum { MOST_DESCRIPTORS = 3 }; /* the segment, the lifeline, and a real system if the world has one */

void output_open(Output *output, int socket, pid_t peer, User *user, int lifeline_fd)
{
    *output = (Output){socket, peer, user, lifeline_fd};
    STAILQ_INIT(&output->queue);
}

static Outgoing *add_outgoing(Output *output)
{
    Outgoing *outgoing = output->broken ? NULL : malloc(sizeof *outgoing);
    if (!outgoing) {
        output->broken = true;
        return NULL;
    }
    *outgoing = (Outgoing){.spool = SPOOL_OF(output->user)};
    output->bytes_before_tail = output_size(output);
    output->tail = outgoing;
    STAILQ_INSERT_TAIL(&output->queue, outgoing, link);
    return outgoing;
}

static void remove_first(Output *output)
{
    Outgoing *first = STAILQ_FIRST(&output->queue);
    STAILQ_REMOVE_HEAD(&output->queue, link);
    if (first == output->tail)
        output->tail = NULL;
    else
        output->bytes_before_tail -= spool_size(&first->spool) - first->sent;
    segment_unref(first->segment);
    spool_free(&first->spool);
    free(first);
}

void output_close(Output *output)
{
    output->broken = true;
    while (output->tail)
        remove_first(output);
}

/* A spool that has begun to leave takes no more, or a reader that never quite caught up would make it grow for ever. */
static bool tail_takes_more(const Output *output)
{
    return output->tail && !output->tail->sent;
}

Spool *output_spool(Output *output)
{
    Outgoing *outgoing = tail_takes_more(output) ? output->tail : add_outgoing(output);
    return outgoing ? &outgoing->spool : NULL;
}

Spool *output_spool_with_segment(Output *output, Segment *segment)
{
    Outgoing *outgoing = add_outgoing(output);
    if (!outgoing)
        return NULL;
    outgoing->segment = segment_ref(segment);
    output->passing = true;
    return &outgoing->spool;
}

void output_attach(Output *output, Spool *spool)
{
    bool is_small = !spool->filed && spool_size(spool) <= COPIED_BYTES;
    if (is_small && tail_takes_more(output)) {
        spool_write(&output->tail->spool, spool->data, spool->buffered);
    } else {
        Outgoing *outgoing = add_outgoing(output);
        if (outgoing)
            outgoing->spool = spool_take(spool);
    }
    spool_free(spool);
}

OutputMark output_mark(const Output *output)
{
    return (OutputMark){output->tail, output->tail ? spool_size(&output->tail->spool) : 0};
}

void output_take_back(Output *output, OutputMark mark)
{
    if (tail_takes_more(output))
        spool_truncate(&output->tail->spool, output->tail == mark.tail ? mark.size : 0);
}

bool output_has_descriptors_in_flight(Output *output)
{
    if (!output->has_passed)
        return false;
    int unread_bytes = 0;
    ioctl(output->socket, SIOCOUTQ, &unread_bytes);
    output->has_passed = unread_bytes > 0;
    return output->has_passed;
}

/* As send(). */
static ssize_t send_with_descriptors(int socket, Bytes bytes, const int *fds, size_t count)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(MOST_DESCRIPTORS * sizeof *fds)];
    } control = {.bytes = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(count * sizeof *fds), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), fds, count * sizeof *fds);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes.data, bytes.size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(count * sizeof *fds)};
    return sendmsg(socket, &message, 0);
}

/* Each client gets file descriptions of its own, so that none can move another's offset or change its flags. */
static ssize_t send_with_segment(Output *output, Outgoing *outgoing)
{
    const SharedSystem *system = outgoing->segment->system;
    const int originals[MOST_DESCRIPTORS] = {outgoing->segment->fd, output->lifeline_fd, system ? system->fd : -1};
    size_t count = system ? MOST_DESCRIPTORS : MOST_DESCRIPTORS - 1;
    int fds[MOST_DESCRIPTORS];
    size_t opened = 0;
    for (; opened < count; opened++) {
        fds[opened] = sealed_memory_reopen(originals[opened]);
        if (fds[opened] < 0)
            break;
    }
    Bytes bytes = {outgoing->spool.data, outgoing->spool.buffered};
    ssize_t sent = opened == count ? send_with_descriptors(output->socket, bytes, fds, count) : -1;
    int cause = errno;
    if (sent < 0 && cause != EAGAIN && cause != EPIPE)
        log_line(LOG_WARNING, "cannot pass a segment to pid %d: %m", output->peer);
    for (size_t i = 0; i < opened; i++)
        close(fds[i]);
    if (sent > 0) {
        segment_unref(outgoing->segment);
        outgoing->segment = NULL;
        output->passing = false;
        output->has_passed = true;
    }
    errno = cause;
    return sent;
}

/* A spool that failed ends in part of a message, so the stream cannot go on. */
static bool has_failed_spool(const Output *output)
{
    Error error;
    if (spool_check(&STAILQ_FIRST(&output->queue)->spool, &error) == 0 &&
        spool_check(&output->tail->spool, &error) == 0)
        return false;
    log_line(LOG_WARNING, "closed the connection of pid %d: %s", output->peer, error.message);
    return true;
}

OutputState output_flush(Output *output)
{
    while (output->tail && !output->broken) {
        Outgoing *first = STAILQ_FIRST(&output->queue);
        if (has_failed_spool(output)) {
            output->broken = true;
            break;
        }
        if (first->sent == spool_size(&first->spool)) {
            remove_first(output);
            continue;
        }
        if (first->segment && output_has_descriptors_in_flight(output))
            return OUTPUT_WAITS_FOR_READER;
        ssize_t sent =
            first->segment ? send_with_segment(output, first) : spool_send(&first->spool, first->sent, output->socket);
        if (sent <= 0) {
            output->broken = sent == 0 || errno != EAGAIN;
            break;
        }
        first->sent += (size_t)sent;
        if (first != output->tail)
            output->bytes_before_tail -= (size_t)sent;
    }
    return output->broken ? OUTPUT_BROKEN : OUTPUT_FLOWING;
}
