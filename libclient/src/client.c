/* The public calls that go through the socket. */
#include "api.h"
#include "traces.h"

#include <stdio.h>
#include <stdlib.h>

#define SAME_TRACE(name) (OBJCD_##name == 1 << (name))
_Static_assert(SAME_TRACE(TRACE_IMAGES) && SAME_TRACE(TRACE_CLASS_SETUP) && SAME_TRACE(TRACE_LOAD_METHODS) &&
                   SAME_TRACE(TRACE_REPLACED_METHODS) && SAME_TRACE(TRACE_PROTOCOL_SETUP) &&
                   SAME_TRACE(TRACE_FUTURE_CLASSES),
               "each public bit is a Trace");

int objcd_connect(const char *socket, unsigned flags, objcd_client **client, objcd_error *error)
{
    Error failure;
    *client = NULL;
    if (flags & ~(unsigned)OBJCD_NO_START)
        return api_return(error_set(&failure, ERROR_INVALID, "unknown flags %#x", flags), &failure, error);
    objcd_client *made = api_allocate(sizeof *made, &failure);
    int r =
        made ? connection_open(&made->connection, socket, flags ? CONNECTION_NO_START : 0, &failure) : -ERROR_SYSTEM;
    if (r < 0)
        objcd_disconnect(made);
    else
        *client = made;
    return api_return(r, &failure, error);
}

void objcd_disconnect(objcd_client *client)
{
    if (client)
        connection_close(&client->connection);
    free(client);
}

void objcd_set_trace_handler(objcd_client *client, unsigned traces, objcd_handler *handler, void *context)
{
    client->traces = handler ? traces : 0;
    client->trace = (Handler){handler, context};
}

void objcd_set_fatal_handler(objcd_client *client, objcd_handler *handler, void *context)
{
    client->fatal = (Handler){handler, context};
}

typedef struct {
    objcd_client *client;
    const Call *call;
    Result *result;
    Error error;
} Attempt;

static Value with_traces(Arena *arena, Value options, unsigned traces)
{
    ValueList names = {0}, given = value_get_list(options, "trace");
    VEC_EACH (name, &given)
        VEC_PUSH(arena, &names, *name);
    for (unsigned trace = 0; trace < TRACE_COUNT; trace++)
        if (traces & 1U << trace)
            VEC_PUSH(arena, &names, value_text(TRACES[trace].variable));
    return names.count ? value_merge(arena, options, MAP_OF({"trace", value_list(names)})) : options;
}

static int send_registration(Attempt *attempt, Value arguments)
{
    Connection *connection = &attempt->client->connection;
    Arena *arena = &attempt->result->arena;
    const char *world = value_get_text(arguments, "world");
    Value options = with_traces(arena, arguments, attempt->client->traces), *result = &attempt->result->value;
    if (!attempt->call->scan)
        return connection_register_pack(connection, arena, world, attempt->call->pack, options, result,
                                        &attempt->error);
    Scan scan = *attempt->call->scan;
    scan.options = options;
    return connection_register(connection, arena, world, &scan, result, &attempt->error);
}

static int run_attempt(void *context)
{
    Attempt *attempt = context;
    const Call *call = attempt->call;
    Arena *arena = &attempt->result->arena;
    const RpcMethod *method = method_find(call->method);
    if (!method)
        return error_set(&attempt->error, ERROR_UNKNOWN_METHOD, "no method %s; api_info lists them", call->method);
    Value arguments;
    int r = api_arguments(arena, method, call->words, call->known, &arguments, &attempt->error);
    if (r < 0)
        return r;
    if (text_equal(method->signature->params[0].name, "world"))
        arguments =
            value_merge(arena, arguments, MAP_OF({"world", value_text(api_world(value_get_text(arguments, "world")))}));
    if (text_equal(call->method, "register"))
        return send_registration(attempt, arguments);
    return connection_call(&attempt->client->connection, arena, call->method, arguments, &attempt->result->value,
                           &attempt->error);
}

static void tell(const Handler *handler, const char *line)
{
    if (handler->function && line)
        handler->function(handler->context, line);
}

int api_call(objcd_client *client, const Call *call, objcd_value **result, objcd_error *error)
{
    Attempt attempt = {client, call};
    attempt.result = api_allocate(sizeof(Result), &attempt.error);
    int r = attempt.result ? arena_run(&attempt.result->arena, run_attempt, &attempt, &attempt.error) : -ERROR_SYSTEM;
    if (r == -ERROR_FATAL)
        tell(&client->fatal, attempt.error.message);
    ValueList traces = r == 0 ? value_get_list(attempt.result->value, "traces") : (ValueList){0};
    VEC_EACH (line, &traces)
        tell(&client->trace, value_as_text(*line));
    if (result)
        *result = r == 0 ? &attempt.result->value : NULL;
    if (!result || r != 0)
        objcd_value_free((objcd_value *)attempt.result);
    return api_return(r, &attempt.error, error);
}

static int refuse(const char *reason, objcd_value **result, objcd_error *error)
{
    Error failure;
    if (result)
        *result = NULL;
    return api_return(error_set(&failure, ERROR_INVALID, "%s", reason), &failure, error);
}

int objcd_call(objcd_client *client, const char *method, objcd_arguments arguments, objcd_value **result,
               objcd_error *error)
{
    if (text_equal(method, "register"))
        return refuse("use objcd_register() for register", result, error);
    if (text_equal(method, "subscribe"))
        return refuse("use objcd_subscribe() for subscribe", result, error);
    if (text_equal(method, "open_segment"))
        return refuse("use objcd_reader_open() for open_segment", result, error);
    return api_call(client, &(Call){method, NIL, arguments}, result, error);
}

/* The arguments of a call on a world. */
#define IN_WORLD(...) MAP_OF({"world", value_text(api_world(world))}, __VA_ARGS__)

int objcd_register(objcd_client *client, const char *world, const char *const *paths, size_t count,
                   objcd_arguments options, objcd_value **result, objcd_error *error)
{
    if (count > LIMIT_BATCH_IMAGES)
        return refuse("more paths than the limit of images in a batch", result, error);
    Error failure;
    Value *texts = api_allocate((count + 1) * sizeof *texts, &failure);
    if (result)
        *result = NULL;
    if (!texts)
        return api_return(-ERROR_SYSTEM, &failure, error);
    for (size_t i = 0; i < count; i++)
        texts[i] = value_text(paths[i]);
    Scan scan = {.paths = {texts, (uint32_t)count}};
    int r = api_call(client, &(Call){"register", IN_WORLD(), options, &scan}, result, error);
    free(texts);
    return r;
}

int objcd_register_data(objcd_client *client, const char *world, const char *name, const void *data, size_t size,
                        objcd_arguments options, objcd_value **result, objcd_error *error)
{
    Scan scan = {.data = {data, size}, .name = name};
    return api_call(client, &(Call){"register", IN_WORLD(), options, &scan}, result, error);
}

int objcd_register_pack(objcd_client *client, const char *world, const void *pack, size_t size, objcd_arguments options,
                        objcd_value **result, objcd_error *error)
{
    return api_call(client, &(Call){"register", IN_WORLD(), options, .pack = {pack, size}}, result, error);
}

int objcd_unregister(objcd_client *client, const char *world, const char *image, objcd_arguments options,
                     objcd_value **result, objcd_error *error)
{
    return api_call(client, &(Call){"unregister", IN_WORLD({"image", value_text(image)}), options}, result, error);
}

int objcd_drop(objcd_client *client, const char *world, objcd_error *error)
{
    return api_call(client, &(Call){"drop", IN_WORLD()}, NULL, error);
}

int objcd_share(objcd_client *client, const char *world, int shared, objcd_error *error)
{
    return api_call(client, &(Call){"share", IN_WORLD({"shared", value_bool(shared)})}, NULL, error);
}

int objcd_open_temporary(objcd_client *client, char name[OBJCD_TEMPORARY_NAME_SIZE], objcd_error *error)
{
    objcd_value *result;
    int r = api_call(client, &(Call){"open_temporary"}, &result, error);
    snprintf(name, OBJCD_TEMPORARY_NAME_SIZE, "%s", objcd_value_text(objcd_value_get(result, "world")) ?: "");
    objcd_value_free(result);
    return r;
}

static int change_class(objcd_client *client, const char *method, const char *world, const char *class_name,
                        objcd_value **result, objcd_error *error)
{
    return api_call(client, &(Call){method, IN_WORLD({"class", value_text(class_name)})}, result, error);
}

int objcd_realize(objcd_client *client, const char *world, const char *class_name, objcd_value **result,
                  objcd_error *error)
{
    return change_class(client, "realize", world, class_name, result, error);
}

int objcd_future_class(objcd_client *client, const char *world, const char *class_name, objcd_value **result,
                       objcd_error *error)
{
    return change_class(client, "future_class", world, class_name, result, error);
}

int objcd_allocate_class(objcd_client *client, const char *world, const char *class_name, const char *superclass,
                         objcd_value **result, objcd_error *error)
{
    Value known = IN_WORLD({"class", value_text(class_name)}, {"superclass", value_text(superclass)});
    return api_call(client, &(Call){"allocate_class", known}, result, error);
}

int objcd_register_class(objcd_client *client, const char *world, const char *class_name, objcd_value **result,
                         objcd_error *error)
{
    return change_class(client, "register_class", world, class_name, result, error);
}

int objcd_dispose_class(objcd_client *client, const char *world, const char *class_name, objcd_value **result,
                        objcd_error *error)
{
    return change_class(client, "dispose_class", world, class_name, result, error);
}

int objcd_add_ivar(objcd_client *client, const char *world, const char *class_name, const char *name, uint64_t size,
                   unsigned alignment, const char *types, objcd_value **result, objcd_error *error)
{
    Value known = IN_WORLD({"class", value_text(class_name)}, {"name", value_text(name)}, {"size", value_number(size)},
                           {"alignment", value_number(alignment)}, {"types", value_text(types)});
    return api_call(client, &(Call){"add_ivar", known}, result, error);
}

int objcd_add_protocol(objcd_client *client, const char *world, const char *class_name, const char *protocol,
                       objcd_value **result, objcd_error *error)
{
    Value known = IN_WORLD({"class", value_text(class_name)}, {"protocol", value_text(protocol)});
    return api_call(client, &(Call){"add_protocol", known}, result, error);
}

int objcd_add_method(objcd_client *client, const char *world, const char *method, uint64_t implementation,
                     const char *types, objcd_value **result, objcd_error *error)
{
    Value known = IN_WORLD({"method", value_text(method)}, {"implementation", value_number(implementation)},
                           {"types", value_text(types)});
    return api_call(client, &(Call){"add_method", known}, result, error);
}

int objcd_replace_method(objcd_client *client, const char *world, const char *method, uint64_t implementation,
                         const char *types, objcd_value **result, objcd_error *error)
{
    Value known = IN_WORLD({"method", value_text(method)}, {"implementation", value_number(implementation)},
                           {"types", value_text(types)});
    return api_call(client, &(Call){"replace_method", known}, result, error);
}

int objcd_exchange_methods(objcd_client *client, const char *world, const char *first, const char *second,
                           objcd_value **result, objcd_error *error)
{
    Value known = IN_WORLD({"first", value_text(first)}, {"second", value_text(second)});
    return api_call(client, &(Call){"exchange_methods", known}, result, error);
}
