/* A command's way to objcd: calls, registration, and the shared memory of stored worlds. */
#include "context.h"

#include "base.h"
#include "daemon_status.h"
#include "progress.h"

/* A daemon that a client started has a log that nobody reads, so its users hear from here. */
static int warn_about_daemon(Context *context)
{
    Value status;
    progress_begin("Waiting for objcd");
    int r = connection_call(&context->connection, context->arena, "status", NIL, &status, context->error);
    progress_end();
    if (r < 0)
        return r;
    ValueList warnings = daemon_warnings(context->arena, status);
    VEC_EACH (warning, &warnings)
        print_warning("%s", warning->text);
    return 0;
}

int context_connect(Context *context, unsigned flags)
{
    if (context->connected)
        return 0;
    int r = connection_open(&context->connection, context->socket, flags, context->error);
    if (r < 0)
        return r;
    context->connected = true;
    /* `stop` is the cure for one warning, and must start nothing. */
    return flags & CONNECTION_NO_START ? 0 : warn_about_daemon(context);
}

int context_call(Context *context, const char *method, Value arguments, Value *result)
{
    int r = context_connect(context, 0);
    if (r < 0)
        return r;
    return connection_call(&context->connection, context->arena, method,
                           context_arguments_for(context->arena, method, arguments), result, context->error);
}

int context_call_world(Context *context, const char *method, Value *result)
{
    Value world = MAP_OF({"world", value_text(context->world)});
    return context_call(context, method, value_merge(context->arena, context->arguments, world), result);
}

int context_snapshot(Context *context, const char *world, Snapshot *snapshot)
{
    View view;
    int r = context_connect(context, 0);
    if (r < 0)
        return r;
    r = view_open(&view, &context->connection, context->arena, world, context->error);
    /* A mistyped world is a mistake, and must not pass for an answer of "not found". */
    if (r == -ERROR_NOT_FOUND)
        return error_set(context->error, ERROR_INVALID, "%s", context->error->message);
    if (r < 0)
        return r;
    VEC_PUSH(context->arena, &context->held.views, view);
    *snapshot = view_snapshot(&view);
    return 0;
}

int context_register(Context *context, const char *world, Bytes pack, Value changes, Value *result)
{
    Value options = context_register_options(context, changes);
    int r = context_resolve_base(context, pack, &options);
    if (r == 0)
        r = context_connect(context, 0);
    if (r < 0)
        return r;
    progress_begin("Loading");
    r = connection_register_pack(&context->connection, context->arena, world, pack, options, result, context->error);
    progress_end();
    if (r < 0)
        return r;
    ValueList traces = value_get_list(*result, "traces");
    VEC_EACH (trace, &traces)
        print_trace("objc: %s", format_value(context->arena, *trace, NULL));
    return 0;
}
