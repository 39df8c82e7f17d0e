/* Queries on a snapshot, by the name and arguments of their RPC methods. */
#include "query.h"
#include "reader.h"
#include "resolution.h"

typedef struct {
    const char *name;
    objcd_arguments words;
    objcd_row_handler *handler;
    void *context;
    Query query;
    Arena arena;
    Error error;
} Rows;

static bool emit_row(void *context, Value row)
{
    Rows *rows = context;
    return rows->handler(rows->context, &row) == 0;
}

/* As on the socket, one malformed message refuses them all. */
static int emit_resolutions(Rows *rows)
{
    Value arguments = rows->query.arguments, one = value_get(arguments, "query");
    ValueList texts = one.type == VALUE_TEXT ? (ValueList){&one, 1} : value_get_list(arguments, "queries");
    Message *messages = ARENA_ARRAY(&rows->arena, Message, texts.count);
    for (uint32_t i = 0; i < texts.count; i++) {
        int r = message_parse(texts.items[i].text, &messages[i], &rows->error);
        if (r < 0)
            return r;
    }
    bool all = value_get_bool(arguments, "all");
    for (uint32_t i = 0; i < texts.count; i++)
        if (!emit_row(rows, resolution_row(&rows->arena, rows->query.world, &messages[i], all)))
            break;
    return 0;
}

/* The snapshots stand for the worlds, so the arguments have empty names in their places. */
static int read_arguments(Rows *rows, const RpcMethod *method)
{
    Arena *arena = &rows->arena;
    bool needs_other = api_find_param(method->signature->params, "other");
    if (!rows->query.other && needs_other)
        return error_set(&rows->error, ERROR_INVALID, "%s reads two worlds; use objcd_query_pair()", rows->name);
    if (rows->query.other && !needs_other && !api_find_param(method->signature->options, "other"))
        return error_set(&rows->error, ERROR_INVALID, "%s reads one world; use objcd_query()", rows->name);
    Value given, worlds = MAP_OF({"world", value_text("")}, {"other", value_text("")});
    int r = api_arguments(arena, method, rows->words, worlds, &given, &rows->error);
    if (r < 0)
        return r;
    if (!rows->query.other)
        given = value_merge(arena, given, MAP_OF({"other", NIL}));
    return method_arguments(arena, method, method_params(arena, method, given), &rows->query.arguments, &rows->error);
}

static int run_rows(void *context)
{
    Rows *rows = context;
    const RpcMethod *method = method_find(rows->name);
    if (!method || (method->kind != METHOD_QUERY && method->kind != METHOD_LOOKUP))
        return error_set(&rows->error, ERROR_UNKNOWN_METHOD, "no query %s; api_info lists them", rows->name);
    int r = read_arguments(rows, method);
    if (r < 0)
        return r;
    return method->kind == METHOD_LOOKUP ? emit_resolutions(rows) : query_run(method->question, &rows->query);
}

int objcd_query_pair(const objcd_snapshot *snapshot, const objcd_snapshot *other, const char *name,
                     objcd_arguments arguments, objcd_row_handler *handler, void *context, objcd_error *error)
{
    Rows rows = {name, arguments, handler, context};
    rows.query = (Query){.world = &snapshot->world,
                         .other = other ? &other->world : NULL,
                         .emit = emit_row,
                         .context = &rows,
                         .error = &rows.error};
    int r = arena_run(&rows.arena, run_rows, &rows, &rows.error);
    arena_free(&rows.arena);
    return api_return(r, &rows.error, error);
}

int objcd_query(const objcd_snapshot *snapshot, const char *name, objcd_arguments arguments, objcd_row_handler *handler,
                void *context, objcd_error *error)
{
    return objcd_query_pair(snapshot, NULL, name, arguments, handler, context, error);
}
