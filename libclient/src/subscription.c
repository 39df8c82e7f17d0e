/* A world's events, on a connection of their own. */
#include "api.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct objcd_subscription {
    Connection connection;
    /* One read can bring several events, so callers poll `ready`, which watches both the socket and `buffered`. */
    int ready, buffered;
    bool signalled, dropped;
    Arena arena;
    Value fields;
    objcd_event event;
};

typedef struct {
    objcd_subscription *subscription;
    const char *world;
    int milliseconds;
    Error error;
} Work;

static void update_readiness(objcd_subscription *subscription)
{
    bool wanted = subscription->dropped || stream_has_event(&subscription->connection.stream);
    eventfd_t count;
    if (wanted && !subscription->signalled)
        eventfd_write(subscription->buffered, 1);
    else if (!wanted && subscription->signalled)
        eventfd_read(subscription->buffered, &count);
    subscription->signalled = wanted;
}

static bool watch(int epoll, int fd)
{
    return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static bool open_descriptors(objcd_subscription *subscription)
{
    subscription->ready = epoll_create1(EPOLL_CLOEXEC);
    if (subscription->ready < 0)
        return false;
    subscription->buffered = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return subscription->buffered >= 0 && watch(subscription->ready, subscription->buffered) &&
           watch(subscription->ready, subscription->connection.stream.fd);
}

static int subscribe(void *context)
{
    Work *work = context;
    objcd_subscription *it = work->subscription;
    Value result;
    Value arguments = MAP_OF({"world", value_text(work->world)});
    int r = connection_call(&it->connection, &it->arena, "subscribe", arguments, &result, &work->error);
    if (r < 0)
        return r;
    if (!open_descriptors(it))
        return error_set_errno(&work->error, ERROR_SYSTEM, "cannot make a descriptor to poll");
    update_readiness(it);
    return 0;
}

int objcd_subscribe(objcd_client *client, const char *world, objcd_subscription **subscription, objcd_error *error)
{
    Work work = {.world = api_world(world)};
    *subscription = NULL;
    if (world_is_temporary(work.world))
        return api_return(error_set(&work.error, ERROR_INVALID,
                                    "%s is a temporary world, which only its own client can use", work.world),
                          &work.error, error);
    objcd_subscription *made = api_allocate(sizeof *made, &work.error);
    if (!made)
        return api_return(-ERROR_SYSTEM, &work.error, error);
    work.subscription = made;
    made->ready = -1;
    made->buffered = -1;
    int r = connection_open_like(&made->connection, &client->connection, &work.error);
    if (r == 0)
        r = arena_run(&made->arena, subscribe, &work, &work.error);
    if (r < 0)
        objcd_unsubscribe(made);
    else
        *subscription = made;
    return api_return(r, &work.error, error);
}

void objcd_unsubscribe(objcd_subscription *subscription)
{
    if (!subscription)
        return;
    if (subscription->ready >= 0)
        close(subscription->ready);
    if (subscription->buffered >= 0)
        close(subscription->buffered);
    connection_close(&subscription->connection);
    arena_free(&subscription->arena);
    free(subscription);
}

int objcd_subscription_fd(const objcd_subscription *subscription)
{
    return subscription->ready;
}

static int read_event(void *context)
{
    Work *work = context;
    objcd_subscription *it = work->subscription;
    if (it->dropped)
        return error_set(&work->error, ERROR_CONNECTION, "objcd dropped this subscription");
    const char *kind = NULL;
    int r = connection_next_event(&it->connection, &it->arena, work->milliseconds, &kind, &it->fields, &work->error);
    if (r <= 0)
        return r;
    it->event = (objcd_event){kind, value_get_number(it->fields, "generation"), value_get_text(it->fields, "image"),
                              &it->fields};
    it->dropped = text_equal(kind, "dropped");
    return r;
}

int objcd_event_next(objcd_subscription *subscription, int milliseconds, const objcd_event **event, objcd_error *error)
{
    Work work = {subscription, .milliseconds = milliseconds};
    arena_reset(&subscription->arena);
    int r = arena_run(&subscription->arena, read_event, &work, &work.error);
    update_readiness(subscription);
    *event = r > 0 ? &subscription->event : NULL;
    return api_return(r, &work.error, error);
}
