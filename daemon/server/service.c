/* Serves the methods that are about the daemon as a whole: api_info, status, stop and backup. */
#include "handlers.h"
#include "log.h"
#include "traces.h"
#include "worlds.h"

#include <inttypes.h>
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
    ValueList methods = {0};
    for (size_t i = 0; i < RPC_METHOD_COUNT; i++)
        VEC_PUSH(arena, &methods, method_describe(arena, &RPC_METHODS[i]));
    ValueList traces = {0};
    for (int i = 0; i < TRACE_COUNT; i++)
        VEC_PUSH(arena, &traces,
                 MAP_NEW(arena, {"name", value_text(TRACES[i].variable)}, {"summary", value_text(TRACES[i].summary)}));
    FieldList errors = {0};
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
        {QUOTA_LOADED_WORLDS, server->loaded_count},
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

/* The operator is told of every user's. */
static Value worlds_set_aside(Request *request)
{
    Arena *arena = request->arena;
    const Connection *connection = request->connection;
    ValueList rows = {0};
    const Hosted *hosted;
    TAILQ_FOREACH (hosted, &request->server->worlds, link) {
        if (!hosted->damage)
            continue;
        if (hosted_is_readable(hosted, connection) || request_is_from_operator(request))
            VEC_PUSH(arena, &rows,
                     MAP_NEW(arena, {"world", value_text(world_name_for(arena, &hosted->name, connection->user))},
                             {"reason", value_text(hosted->damage)}));
    }
    return value_list(rows);
}

int serve_status(Request *request)
{
    Server *server = request->server;
    Arena *arena = request->arena;
    const User *user = request->connection->user;
    int r = worlds_list_default(request->connection, request->error);
    if (r < 0)
        return r;
    uint64_t world_count = 0;
    ValueList skipped = {0};
    const Hosted *hosted;
    TAILQ_FOREACH (hosted, &server->worlds, link) {
        if (!hosted_is_readable(hosted, request->connection))
            continue;
        world_count++;
        ValueList own_skipped = value_as_list(hosted->name.owner == user ? hosted->skipped : NIL);
        VEC_EACH (row, &own_skipped)
            VEC_PUSH(arena, &skipped, *row);
    }
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    pins_update(&server->pins);
    uint64_t uptime = (uv_now(&server->loop) - server->started) / 1000;
    return reply(request, MAP_OF({"version", value_text(OBJCD_VERSION)}, {"protocol", value_number(PROTOCOL_LEVEL)},
                                 {"pid", value_number((uint64_t)getpid())}, {"uid", value_number(geteuid())},
                                 {"socket", value_text(server->startup->socket.text)},
                                 {"state_dir", value_text(server->startup->state_dir.text)},
                                 {"uptime_seconds", value_number(uptime)}, {"resident_bytes", value_number(resident)},
                                 {"connections", value_number(server->connection_count)},
                                 {"worlds", value_number(world_count)}, {"quotas", quotas_in_use(arena, server, user)},
                                 {"skipped", value_list(skipped)}, {"set_aside", worlds_set_aside(request)},
                                 {"lost_writes", value_text(store_lost_writes(server->store))}));
}

static int require_operator(const Request *request, const char *action)
{
    if (request_is_from_operator(request))
        return 0;
    return error_set(request->error, ERROR_DENIED, "only objcd's own user, uid %u, and root can %s", geteuid(), action);
}

int serve_stop(Request *request)
{
    int r = require_operator(request, "stop it");
    if (r < 0)
        return r;
    r = reply(request, MAP_OF({"pid", value_number((uint64_t)getpid())}));
    request->connection->held = true;
    server_stop(request->server, "on request");
    return r;
}

static int run_backup(Job *job)
{
    const char *path = value_get_text(job->arguments, "path");
    uint64_t bytes;
    int r = store_backup(job->server->store, path, &bytes, &job->error);
    if (r < 0)
        return r;
    log_line(LOG_INFO, "wrote a backup of %" PRIu64 " bytes to %s", bytes, path);
    spool_pack(&job->result, MAP_OF({"path", value_text(path)}, {"bytes", value_number(bytes)}));
    return 0;
}

/* It takes its turn among the writes, so the copy has exactly those that came before it. */
int serve_backup(Request *request)
{
    static const JobSteps steps = {.run = run_backup};
    int r = require_operator(request, "make a backup, which holds every user's worlds");
    if (r < 0)
        return r;
    const char *path = value_get_text(request->arguments, "path");
    if (path[0] != '/')
        return error_set(request->error, ERROR_INVALID, "backup: the path \"%s\" must be absolute", path);
    Job *job;
    r = request_make_job(request, sizeof *job, &job);
    if (r == 0)
        job_queue(&request->server->lanes, job, LANE_WRITES, &steps);
    return r;
}
