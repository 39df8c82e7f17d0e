/* The methods that are about the daemon, the connection, or a world as a whole. */
#include "events.h"
#include "traces.h"

#include <unistd.h>

static const char *const ERROR_NAMES[] = {
    [ERROR_INVALID] = "invalid",       [ERROR_UNKNOWN_METHOD] = "unknown_method",
    [ERROR_NOT_FOUND] = "not_found",   [ERROR_INPUT] = "input",
    [ERROR_FATAL] = "fatal",           [ERROR_REFUSED] = "refused",
    [ERROR_DENIED] = "denied",         [ERROR_LIMIT] = "limit",
    [ERROR_STORE] = "store",           [ERROR_SYSTEM] = "system",
    [ERROR_CONNECTION] = "connection", [ERROR_VERSION] = "version",
};

int serve_api_info(Request *request)
{
    Arena *arena = request->arena;
    ValueList methods = {0}, traces = {0};
    FieldList errors = {0};
    for (size_t i = 0; i < RPC_METHOD_COUNT; i++)
        VEC_PUSH(arena, &methods, method_describe(arena, &RPC_METHODS[i]));
    for (int i = 0; i < TRACE_COUNT; i++)
        VEC_PUSH(arena, &traces,
                 MAP_NEW(arena, {"name", value_text(TRACES[i].variable)}, {"summary", value_text(TRACES[i].summary)}));
    for (size_t code = 1; code < COUNT_OF(ERROR_NAMES); code++)
        VEC_PUSH(arena, &errors, {ERROR_NAMES[code], value_number(code)});
    return reply(request,
                 MAP_OF({"version", value_text(OBJCD_VERSION)}, {"protocol", value_number(PROTOCOL_LEVEL)},
                        {"limits", quotas_describe(arena, request->server->quotas)}, {"methods", value_list(methods)},
                        {"traces", value_list(traces)}, {"errors", value_map(errors.items, errors.count)}));
}

static Value quotas_in_use(Arena *arena, const Server *server, const User *user)
{
    const struct {
        Quota quota;
        uint64_t used;
    } uses[] = {
        {QUOTA_CONNECTIONS, server->connection_count},
        {QUOTA_USER_CONNECTIONS, user->connections},
        {QUOTA_WORLDS, user->worlds},
        {QUOTA_SEGMENT_BYTES, user->segment_bytes},
        {QUOTA_PINNED_BYTES, user->pinned_bytes},
        {QUOTA_STORED_BYTES, user->stored_bytes},
        {QUOTA_SPOOL_BYTES, atomic_load(&user->spooled)},
        {QUOTA_BUFFER_BYTES, atomic_load(&server->quotas->buffered)},
    };
    ValueList rows = {0};
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        VEC_PUSH(arena, &rows,
                 MAP_NEW(arena, {"name", value_text(QUOTAS[uses[i].quota].name)}, {"used", value_number(uses[i].used)},
                         {"limit", value_number(server->quotas->limit[uses[i].quota])}));
    return value_list(rows);
}

typedef VEC(const Hosted *) HostedList;

static HostedList readable_worlds(Request *request)
{
    HostedList worlds = {0};
    const Hosted *hosted;
    TAILQ_FOREACH (hosted, &request->server->worlds, link)
        if (hosted_is_readable(hosted, request->connection))
            VEC_PUSH(request->arena, &worlds, hosted);
    return worlds;
}

static int find_default(Request *request)
{
    Hosted *hosted;
    return worlds_find_readable(request->connection, DEFAULT_WORLD, &hosted, request->error);
}

int serve_status(Request *request)
{
    Server *server = request->server;
    const User *user = request->connection->user;
    int r = find_default(request);
    if (r < 0)
        return r;
    HostedList worlds = readable_worlds(request);
    ValueList skipped = {0};
    VEC_EACH (hosted, &worlds)
        for (uint32_t i = 0; (*hosted)->name.owner == user && i < (*hosted)->skipped.count; i++)
            VEC_PUSH(request->arena, &skipped, (*hosted)->skipped.items[i]);
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    pins_update(&server->pins);
    return reply(request,
                 MAP_OF({"version", value_text(OBJCD_VERSION)}, {"pid", value_number((uint64_t)getpid())},
                        {"uid", value_number(geteuid())}, {"socket", value_text(server->startup->socket.text)},
                        {"state_dir", value_text(server->startup->state_dir.text)},
                        {"uptime_seconds", value_number((uv_now(&server->loop) - server->started) / 1000)},
                        {"resident_bytes", value_number(resident)},
                        {"connections", value_number(server->connection_count)}, {"worlds", value_number(worlds.count)},
                        {"quotas", quotas_in_use(request->arena, server, user)}, {"skipped", value_list(skipped)}));
}

int serve_stop(Request *request)
{
    uid_t uid = request->connection->user->uid;
    if (uid != geteuid() && uid != 0)
        return error_set(request->error, ERROR_DENIED, "only objcd's own user, uid %u, and root can stop it",
                         geteuid());
    int r = reply(request, MAP_OF({"pid", value_number((uint64_t)getpid())}));
    request->connection->held = true;
    server_stop(request->server, "on request");
    return r;
}

static Value describe_world(Request *request, const Hosted *hosted)
{
    Snapshot now = hosted_snapshot(hosted);
    const Commit *commit = now.commit;
    return MAP_NEW(
        request->arena, {"world", value_text(world_name_for(request->arena, &hosted->name, request->connection->user))},
        {"owner", value_text(hosted->name.owner->name)}, {"generation", value_number(commit->generation)},
        {"arch", value_text(text_at(&now, commit->arch))}, {"platform", value_text(text_at(&now, commit->platform))},
        {"base", value_text(text_at(&now, commit->base))}, {"images", value_number(commit->images.count)},
        {"classes", value_number(commit->allocatedClasses.count)}, {"categories", value_number(commit->category_count)},
        {"methods", value_number(commit->method_count)}, {"bytes", value_number(now.end)},
        {"shared", value_bool(hosted->stored.shared)}, {"temporary", value_bool(hosted->connection)});
}

static int by_world_name(const void *a, const void *b)
{
    return strcmp(value_get_text(*(const Value *)a, "world"), value_get_text(*(const Value *)b, "world"));
}

int serve_worlds(Request *request)
{
    const char *name = value_get_text(request->arguments, "world");
    ValueList rows = {0};
    Hosted *named;
    int r = name ? worlds_find_readable(request->connection, name, &named, request->error) : find_default(request);
    if (r < 0 && r != -ERROR_NOT_FOUND)
        return r;
    if (name && r == 0)
        VEC_PUSH(request->arena, &rows, describe_world(request, named));
    HostedList worlds = name ? (HostedList){0} : readable_worlds(request);
    VEC_EACH (hosted, &worlds)
        VEC_PUSH(request->arena, &rows, describe_world(request, *hosted));
    VEC_SORT(&rows, by_world_name);
    return reply(request, value_list(rows));
}

int serve_open_temporary(Request *request)
{
    Hosted *hosted;
    int r = worlds_add_temporary(request->connection, &hosted, request->error);
    return r < 0 ? r : reply(request, MAP_OF({"world", value_text(hosted->name.text)}));
}

int serve_open_segment(Request *request)
{
    Connection *connection = request->connection;
    Value name = value_get(request->arguments, "world");
    Hosted *hosted;
    pins_update(&request->server->pins);
    int r = worlds_find_readable(connection, name.text, &hosted, request->error);
    if (r < 0 || (r = holding_add(&hosted->holdings, connection->user, request->error)) < 0)
        return r;
    if (!output_spool_with_segment(connection, hosted->segment))
        return 0;
    return reply(request,
                 MAP_OF({"world", name}, {"generation", value_number(hosted_snapshot(hosted).commit->generation)}));
}

int serve_unsubscribe(Request *request)
{
    events_unsubscribe(request->connection);
    return reply(request, value_map(NULL, 0));
}
