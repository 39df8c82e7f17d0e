/* Keeps the subscribers of each world, sends them its events, and drops those who fall too far behind. */
#include "events.h"

#include "log.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>

/* Those of one world. They are kept by its name, so that they can come before the world and outlast a drop. */
typedef struct {
    WorldName world;
    LIST_HEAD(, Subscription) subscriptions; /* never empty */
} Subscribers;

typedef struct Subscription {
    LIST_ENTRY(Subscription) of_world;
    LIST_ENTRY(Subscription) of_connection;
    Subscribers *subscribers;
    Connection *connection;
} Subscription;

/* It takes nothing from an arena, so that a subscriber can always be told that it was dropped. */
static void send_event(const Subscription *subscription, uint64_t generation, Event event)
{
    Connection *connection = subscription->connection;
    Spool *spool = output_spool(&connection->output);
    if (!spool)
        return;
    const WorldName *world = &subscription->subscribers->world;
    char name[2 * sizeof world->text];
    if (world->owner == connection->user)
        snprintf(name, sizeof name, "%s", world->text);
    else
        snprintf(name, sizeof name, "%s/%s", world->owner->name, world->text);

    enum { COMMON_FIELDS = 2 };
    Field fields[8] = {{"world", value_text(name)}, {"generation", value_number(generation)}};
    assert(COMMON_FIELDS + event.fields.count <= COUNT_OF(fields));
    memcpy(fields + COMMON_FIELDS, event.fields.fields, event.fields.count * sizeof(Field));
    Value params = value_map(fields, COMMON_FIELDS + event.fields.count);
    Value message[] = {value_number(RPC_NOTIFICATION), value_text(event.kind), value_list((ValueList){&params, 1})};
    size_t before = spool_size(spool);
    spool_pack(spool, value_list((ValueList){message, COUNT_OF(message)}));
    connection->event_bytes += spool_size(spool) - before;
}

static Subscribers *find_subscribers(const Server *server, const WorldName *world)
{
    Subscribers *const *found = tfind(world, &server->subscribers, world_name_compare);
    return found ? *found : NULL;
}

static Subscription *first_subscription(const Server *server, const WorldName *world)
{
    const Subscribers *subscribers = find_subscribers(server, world);
    return subscribers ? LIST_FIRST(&subscribers->subscriptions) : NULL;
}

bool events_has_subscribers(const Server *server, const WorldName *world)
{
    return find_subscribers(server, world) != NULL;
}

/* NULL if memory has run out. */
static Subscribers *find_or_add_subscribers(Server *server, const WorldName *world)
{
    Subscribers *subscribers = find_subscribers(server, world);
    if (subscribers)
        return subscribers;
    subscribers = malloc(sizeof *subscribers);
    if (!subscribers)
        return NULL;
    *subscribers = (Subscribers){*world};
    if (tsearch(subscribers, &server->subscribers, world_name_compare))
        return subscribers;
    free(subscribers);
    return NULL;
}

static Subscription *add_subscription(Connection *connection, const WorldName *world)
{
    Subscription *subscription = malloc(sizeof *subscription);
    if (!subscription)
        return NULL;
    Subscribers *subscribers = find_or_add_subscribers(connection->server, world);
    if (!subscribers) {
        free(subscription);
        return NULL;
    }
    *subscription = (Subscription){.subscribers = subscribers, .connection = connection};
    LIST_INSERT_HEAD(&subscribers->subscriptions, subscription, of_world);
    LIST_INSERT_HEAD(&connection->subscriptions, subscription, of_connection);
    connection->subscription_count++;
    return subscription;
}

static void remove_subscription(Subscription *subscription)
{
    Connection *connection = subscription->connection;
    Subscribers *subscribers = subscription->subscribers;
    connection->subscription_count--;
    LIST_REMOVE(subscription, of_world);
    LIST_REMOVE(subscription, of_connection);
    free(subscription);
    if (LIST_EMPTY(&subscribers->subscriptions)) {
        tdelete(subscribers, &connection->server->subscribers, world_name_compare);
        free(subscribers);
    }
}

static void drop(Subscription *subscription, uint64_t generation, const char *reason)
{
    Connection *connection = subscription->connection;
    send_event(subscription, generation, (Event){"dropped", MAP_OF({"reason", value_text(reason)})});
    log_line(LOG_NOTICE, "dropped the subscription of %s, pid %d: %s", connection->user->name, connection->pid, reason);
    remove_subscription(subscription);
}

static int check_new_subscription(Request *request, const WorldName *world)
{
    const Connection *connection = request->connection;
    const Subscription *subscription;
    LIST_FOREACH (subscription, &connection->subscriptions, of_connection)
        if (world_name_compare(&subscription->subscribers->world, world) == 0)
            return error_set(request->error, ERROR_REFUSED, "this connection has subscribed to %s already",
                             world_name_for(request->arena, world, connection->user));
    if (connection->subscription_count == LIMIT_SUBSCRIPTIONS)
        return error_set(request->error, ERROR_LIMIT, "over the limit of %d subscriptions on one connection",
                         LIMIT_SUBSCRIPTIONS);
    return 0;
}

int events_subscribe(Request *request, const WorldName *world, const Snapshot *now)
{
    Connection *connection = request->connection;
    int r = check_new_subscription(request, world);
    if (r < 0)
        return r;
    uint64_t generation = now ? now->commit->generation : 0;
    EventList events = transition_events(request->arena, &(Transition){.after = now});
    uint32_t images = events.count / 2; /* each is mapped, and loaded */
    r = reply(request, MAP_OF({"world", value_text(world_name_for(request->arena, world, connection->user))},
                              {"generation", value_number(generation)}, {"images", value_number(images)}));
    if (r < 0)
        return r;
    Subscription *subscription = add_subscription(connection, world);
    if (!subscription)
        return error_set(request->error, ERROR_SYSTEM, "out of memory");
    VEC_EACH (event, &events)
        send_event(subscription, generation, *event);
    return 0;
}

void events_unsubscribe(Connection *connection)
{
    Subscription *subscription = LIST_FIRST(&connection->subscriptions);
    while (subscription) {
        Subscription *next = LIST_NEXT(subscription, of_connection);
        remove_subscription(subscription);
        subscription = next;
    }
}

typedef struct {
    const Transition *transition;
    Arena arena;
    EventList events;
} Announcement;

static int list_events(void *context)
{
    Announcement *announcement = context;
    announcement->events = transition_events(&announcement->arena, announcement->transition);
    return 0;
}

/* This is asked before a write's events are queued, so that no single write, however large, drops anyone. */
static bool is_behind(Connection *connection)
{
    size_t queued = output_size(&connection->output);
    if (connection->event_bytes > queued)
        connection->event_bytes = queued;
    return connection->event_bytes > connection->server->quotas->limit[QUOTA_EVENT_BYTES];
}

void events_announce(Server *server, const WorldName *world, const Transition *transition)
{
    Subscription *subscription = first_subscription(server, world);
    if (!subscription)
        return;
    Announcement announcement = {transition};
    Error error;
    bool is_listed = arena_run(&announcement.arena, list_events, &announcement, &error) == 0;
    while (subscription) {
        Subscription *next = LIST_NEXT(subscription, of_world);
        Connection *connection = subscription->connection;
        if (!is_listed) {
            drop(subscription, transition->generation, error.message);
        } else if (is_behind(connection)) {
            quota_refuse(server->quotas, QUOTA_EVENT_BYTES, &error);
            drop(subscription, transition->generation, error.message);
        } else {
            VEC_EACH (event, &announcement.events)
                send_event(subscription, transition->generation, *event);
        }
        connection_update(connection);
        subscription = next;
    }
    arena_free(&announcement.arena);
}

void events_withdraw(Server *server, const WorldName *world, uint64_t generation)
{
    Subscription *subscription = first_subscription(server, world);
    while (subscription) {
        Subscription *next = LIST_NEXT(subscription, of_world);
        Connection *connection = subscription->connection;
        if (connection->user != world->owner) {
            drop(subscription, generation, "the world is no longer shared");
            connection_update(connection);
        }
        subscription = next;
    }
}
