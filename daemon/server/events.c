#include "events.h"

#include "log.h"
#include "map.h"
#include "names.h"

#include <search.h>
#include <stdlib.h>

/* By name, so that it can come before its world and outlast a drop. */
typedef struct {
    WorldName world;
    LIST_HEAD(, Subscription) subscriptions; /* never empty */
} Audience;

typedef struct Subscription {
    LIST_ENTRY(Subscription) in_audience, in_connection;
    Audience *audience;
    Connection *connection;
} Subscription;

typedef struct {
    const char *kind;
    Value fields;
} Event;

typedef VEC(Event) EventList;
typedef VEC(const Image *) Images;

/* In read order. */
static Images linked_images(Arena *arena, const Snapshot *snapshot)
{
    Images images = {0};
    RefList all = CHAIN_IN_ORDER(Image, arena, snapshot, snapshot->commit->images.head);
    VEC_EACH (ref, &all)
        if (!(AT(Image, snapshot, *ref)->flags & IMAGE_UNLINKED))
            VEC_PUSH(arena, &images, AT(Image, snapshot, *ref));
    return images;
}

/* A rebuilt image is another image. */
static Images images_only_in(Arena *arena, const Snapshot *snapshot, const Snapshot *other)
{
    if (!other)
        return linked_images(arena, snapshot);
    Images own = linked_images(arena, snapshot), others = linked_images(arena, other), only = {0};
    Map digests = {0};
    VEC_EACH (image, &others)
        map_at(arena, &digests, AT(char, other, (*image)->key))->number = (*image)->digest;
    VEC_EACH (image, &own) {
        Ref digest = (Ref)map_get(&digests, AT(char, snapshot, (*image)->key)).number;
        if (!digest || !text_equal(text_at(other, digest), text_at(snapshot, (*image)->digest)))
            VEC_PUSH(arena, &only, *image);
    }
    return only;
}

static Event image_event(Arena *arena, const char *kind, const Snapshot *snapshot, const Image *image)
{
    return (Event){kind, MAP_NEW(arena, {"image", value_text(image_label(snapshot, ref_of(snapshot, image)))},
                                 {"key", value_text(text_at(snapshot, image->key))},
                                 {"uuid", value_text(text_at(snapshot, image->uuid))})};
}

static int by_initializer_order(const void *a, const void *b)
{
    uint32_t first = (*(const Image *const *)a)->init_position, second = (*(const Image *const *)b)->init_position;
    return (first > second) - (first < second);
}

/* As dyld does it: all of a batch is mapped, and then each image is loaded. Returns the number of new images. */
static uint32_t list_events(Arena *arena, const Transition *transition, EventList *events)
{
    if (transition->operation) {
        VEC_PUSH(arena, events,
                 {"change", MAP_NEW(arena, {"operation", value_text(transition->operation)},
                                    {"arguments", transition->arguments})});
        return 0;
    }
    Images gone = transition->before ? images_only_in(arena, transition->before, transition->after) : (Images){0};
    Images come = images_only_in(arena, transition->after, transition->before);
    for (uint32_t i = gone.count; i > 0; i--)
        VEC_PUSH(arena, events, image_event(arena, "unmap", transition->before, gone.items[i - 1]));
    for (uint32_t start = 0, end = 0; start < come.count; start = end) {
        for (; end < come.count && come.items[end]->batch == come.items[start]->batch; end++)
            VEC_PUSH(arena, events, image_event(arena, "map", transition->after, come.items[end]));
        vec_sort(come.items + start, end - start, sizeof *come.items, by_initializer_order);
        for (uint32_t i = start; i < end; i++)
            VEC_PUSH(arena, events, image_event(arena, "load", transition->after, come.items[i]));
    }
    return come.count;
}

/* It takes nothing from an arena, so that a subscriber can always be told that it was dropped. */
static void send_event(const Subscription *subscription, uint64_t generation, Event event)
{
    Connection *connection = subscription->connection;
    const WorldName *world = &subscription->audience->world;
    Spool *spool = output_spool(connection);
    if (!spool)
        return;
    char name[2 * sizeof world->text];
    bool own = world->owner == connection->user;
    snprintf(name, sizeof name, "%s%s%s", own ? "" : world->owner->name, own ? "" : "/", world->text);
    Field fields[8] = {{"world", value_text(name)}, {"generation", value_number(generation)}};
    memcpy(fields + 2, event.fields.fields, event.fields.count * sizeof(Field));
    Value params = value_map(fields, 2 + event.fields.count);
    Value message[] = {value_number(RPC_NOTIFICATION), value_text(event.kind), value_list((ValueList){&params, 1})};
    size_t before = spool_size(spool);
    spool_pack(spool, value_list((ValueList){message, COUNT_OF(message)}));
    connection->event_bytes += spool_size(spool) - before;
}

static Subscription *first_subscription(const Server *server, const WorldName *world)
{
    Audience *const *found = tfind(world, &server->audiences, world_name_compare);
    return found ? LIST_FIRST(&(*found)->subscriptions) : NULL;
}

static Audience *audience_of(Server *server, const WorldName *world)
{
    const Subscription *first = first_subscription(server, world);
    if (first)
        return first->audience;
    Audience *audience = malloc(sizeof *audience);
    if (audience)
        *audience = (Audience){*world};
    if (audience && tsearch(audience, &server->audiences, world_name_compare))
        return audience;
    free(audience);
    return NULL;
}

static Subscription *add_subscription(Connection *connection, const WorldName *world)
{
    Subscription *subscription = malloc(sizeof *subscription);
    Audience *audience = subscription ? audience_of(connection->server, world) : NULL;
    if (!audience) {
        free(subscription);
        return NULL;
    }
    *subscription = (Subscription){.audience = audience, .connection = connection};
    LIST_INSERT_HEAD(&audience->subscriptions, subscription, in_audience);
    LIST_INSERT_HEAD(&connection->subscriptions, subscription, in_connection);
    connection->subscription_count++;
    return subscription;
}

static void remove_subscription(Subscription *subscription)
{
    Connection *connection = subscription->connection;
    Audience *audience = subscription->audience;
    connection->subscription_count--;
    LIST_REMOVE(subscription, in_audience);
    LIST_REMOVE(subscription, in_connection);
    free(subscription);
    if (LIST_EMPTY(&audience->subscriptions)) {
        tdelete(audience, &connection->server->audiences, world_name_compare);
        free(audience);
    }
}

static void drop(Subscription *subscription, uint64_t generation, const char *reason)
{
    Connection *connection = subscription->connection;
    send_event(subscription, generation, (Event){"dropped", MAP_OF({"reason", value_text(reason)})});
    log_line(LOG_NOTICE, "dropped the subscription of %s, pid %d: %s", connection->user->name, connection->pid, reason);
    remove_subscription(subscription);
}

int serve_subscribe(Request *request)
{
    Connection *connection = request->connection;
    const char *text = value_get_text(request->arguments, "world");
    WorldName name;
    Hosted *hosted = NULL;
    int r = world_name_parse(connection, text, &name, request->error);
    if (r < 0)
        return r;
    if ((r = worlds_find_readable(connection, text, &hosted, request->error)) < 0 &&
        (r != -ERROR_NOT_FOUND || text[0] == '/'))
        return r;
    Snapshot now = r == 0 ? hosted_snapshot(hosted) : (Snapshot){0};
    uint64_t generation = now.commit ? now.commit->generation : 0;

    Subscription *subscription;
    LIST_FOREACH (subscription, &connection->subscriptions, in_connection)
        if (world_name_compare(&subscription->audience->world, &name) == 0)
            return error_set(request->error, ERROR_REFUSED, "this connection has subscribed to %s already", text);
    if (connection->subscription_count == LIMIT_SUBSCRIPTIONS)
        return error_set(request->error, ERROR_LIMIT, "over the limit of %d subscriptions on one connection",
                         LIMIT_SUBSCRIPTIONS);
    EventList events = {0};
    uint32_t images = now.commit ? list_events(request->arena, &(Transition){.after = &now}, &events) : 0;
    r = reply(request, MAP_OF({"world", value_text(world_name_for(request->arena, &name, connection->user))},
                              {"generation", value_number(generation)}, {"images", value_number(images)}));
    if (r < 0)
        return r;
    if (!(subscription = add_subscription(connection, &name)))
        return error_set(request->error, ERROR_SYSTEM, "out of memory");
    VEC_EACH (event, &events)
        send_event(subscription, generation, *event);
    return 0;
}

void events_unsubscribe(Connection *connection)
{
    for (Subscription *subscription = LIST_FIRST(&connection->subscriptions), *next; subscription;
         subscription = next) {
        next = LIST_NEXT(subscription, in_connection);
        remove_subscription(subscription);
    }
}

typedef struct {
    const Transition *transition;
    Arena arena;
    EventList events;
    Error error;
} Announcement;

static int prepare_announcement(void *context)
{
    Announcement *announcement = context;
    list_events(&announcement->arena, announcement->transition, &announcement->events);
    return 1;
}

/* This is asked before a write's events are queued, so that no single write, however large, drops anyone. */
static bool is_behind(Connection *connection)
{
    if (connection->event_bytes > output_size(connection))
        connection->event_bytes = output_size(connection);
    return connection->event_bytes > connection->server->quotas->limit[QUOTA_EVENT_BYTES];
}

void events_announce(Server *server, const Transition *transition)
{
    Announcement announcement = {transition};
    int prepared = 0;
    Subscription *subscription = first_subscription(server, transition->world);
    for (Subscription *next; subscription; subscription = next) {
        next = LIST_NEXT(subscription, in_audience);
        Connection *connection = subscription->connection;
        if (!prepared)
            prepared = arena_run(&announcement.arena, prepare_announcement, &announcement, &announcement.error);
        if (prepared < 0) {
            drop(subscription, transition->generation, announcement.error.message);
        } else if (is_behind(connection)) {
            quota_refuse(server->quotas, QUOTA_EVENT_BYTES, &announcement.error);
            drop(subscription, transition->generation, announcement.error.message);
        } else {
            VEC_EACH (event, &announcement.events)
                send_event(subscription, transition->generation, *event);
        }
        connection_update(connection);
    }
    arena_free(&announcement.arena);
}

void events_withdraw(Server *server, const WorldName *world, uint64_t generation)
{
    for (Subscription *subscription = first_subscription(server, world), *next; subscription; subscription = next) {
        next = LIST_NEXT(subscription, in_audience);
        Connection *connection = subscription->connection;
        if (connection->user == world->owner)
            continue;
        drop(subscription, generation, "the world is no longer shared");
        connection_update(connection);
    }
}
