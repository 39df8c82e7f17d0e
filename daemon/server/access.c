/* Serves the methods by which a client finds worlds and gets at them: listing, mapping, subscribing, making a
 * temporary. */
#include "events.h"
#include "handlers.h"
#include "loading.h"

/* A world's counts come from loading it, and are remembered after it has been unloaded. */
static bool must_load_to_describe(const Hosted *hosted)
{
    return hosted->summary.type == VALUE_NIL && !hosted->segment && !hosted->damage;
}

static Value describe_world(Request *request, const Hosted *hosted)
{
    static const Field unknown[] = {{"arch"},    {"platform"},   {"base"},    {"images"},
                                    {"classes"}, {"categories"}, {"methods"}, {"bytes"}};
    Arena *arena = request->arena;
    Value identity = MAP_OF({"world", value_text(world_name_for(arena, &hosted->name, request->connection->user))},
                            {"owner", value_text(hosted->name.owner->name)},
                            {"generation", value_number(hosted->stored.generation)});
    Value summary = hosted->summary.type == VALUE_NIL ? value_map(unknown, COUNT_OF(unknown)) : hosted->summary;
    Value standing = MAP_OF({"shared", value_bool(hosted->stored.shared)},
                            {"temporary", value_bool(world_name_is_temporary(&hosted->name))});
    Value row = value_merge(arena, value_merge(arena, identity, summary), standing);
    if (hosted->damage)
        return value_merge(arena, row, MAP_OF({"set_aside", value_text(hosted->damage)}));
    return row;
}

static int by_world_name(const void *a, const void *b)
{
    return strcmp(value_get_text(*(const Value *)a, "world"), value_get_text(*(const Value *)b, "world"));
}

typedef VEC(Hosted *) HostedList;

static int list_named_world(Request *request, const char *name, HostedList *worlds)
{
    Hosted *hosted;
    int r = worlds_find_readable(request->connection, name, &hosted, request->error);
    if (r == 0)
        VEC_PUSH(request->arena, worlds, hosted);
    return r == -ERROR_NOT_FOUND ? 0 : r;
}

static int list_readable_worlds(Request *request, HostedList *worlds)
{
    int r = worlds_list_default(request->connection, request->error);
    Hosted *hosted;
    TAILQ_FOREACH (hosted, &request->server->worlds, link)
        if (hosted_is_readable(hosted, request->connection))
            VEC_PUSH(request->arena, worlds, hosted);
    return r;
}

int serve_worlds(Request *request)
{
    const char *name = value_get_text(request->arguments, "world");
    HostedList worlds = {0};
    int r = name ? list_named_world(request, name, &worlds) : list_readable_worlds(request, &worlds);
    if (r < 0)
        return r;
    VEC_EACH (hosted, &worlds)
        if (must_load_to_describe(*hosted))
            return loading_wait(request, *hosted);
    ValueList rows = {0};
    VEC_EACH (hosted, &worlds)
        VEC_PUSH(request->arena, &rows, describe_world(request, *hosted));
    VEC_SORT(&rows, by_world_name);
    return reply(request, value_list(rows));
}

int serve_open_temporary(Request *request)
{
    Hosted *hosted;
    int r = worlds_add_temporary(request->connection, &hosted, request->error);
    if (r < 0)
        return r;
    loading_trim(request->server);
    return reply(request, MAP_OF({"world", value_text(hosted->name.text)}));
}

int serve_open_segment(Request *request)
{
    Connection *connection = request->connection;
    Value name = value_get(request->arguments, "world");
    Hosted *hosted;
    int r = loading_find(request, name.text, &hosted);
    if (r != 0)
        return r;
    pins_update(&request->server->pins);
    r = holding_add(&hosted->holdings, connection->user, request->error);
    if (r < 0)
        return r;
    if (!output_spool_with_segment(&connection->output, hosted->segment))
        return 0;
    return reply(request, MAP_OF({"world", name}, {"generation", value_number(hosted->stored.generation)}));
}

int serve_subscribe(Request *request)
{
    const char *text = value_get_text(request->arguments, "world");
    WorldName name;
    int r = world_name_parse(request->connection, text, &name, request->error);
    if (r < 0)
        return r;
    Hosted *hosted;
    r = loading_find(request, text, &hosted);
    /* A user may wait for a stored world of their own to be made. */
    if (r == -ERROR_NOT_FOUND && !world_name_is_temporary(&name))
        return events_subscribe(request, &name, NULL);
    if (r != 0)
        return r;
    Snapshot now = hosted_snapshot(hosted);
    return events_subscribe(request, &name, &now);
}

int serve_unsubscribe(Request *request)
{
    events_unsubscribe(request->connection);
    return reply(request, value_map(NULL, 0));
}
