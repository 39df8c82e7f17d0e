/* Decodes a message, checks it against its method's signature, calls the handler, and turns a failure into a reply. */
#include "dispatch.h"

#include "events.h"
#include "handlers.h"
#include "pipeline.h"
#include "plain_request.h"
#include "wire.h"
#include "worlds.h"

/* In the order of RPC_METHODS, which is made from the same rows. */
static int (*const HANDLERS[])(Request *) = {
#define METHOD(kind, handler, ...) handler,
#include "methods.def"
#define QUESTION(constant) serve_query,
#include "questions.def"
};

/* Refuses a request of which only the start is known, with its id if that can be read. */
static void refuse_message(Connection *connection, Bytes first, Bytes second, const Error *error)
{
    uint8_t start[PLAIN_REQUEST_ID_ROOM];
    size_t size = 0;
    const Bytes pieces[] = {first, second};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        size_t taken = pieces[i].size < sizeof start - size ? pieces[i].size : sizeof start - size;
        if (taken)
            memcpy(start + size, pieces[i].data, taken);
        size += taken;
    }
    uint64_t id;
    bool has_id = plain_request_read_id(&(Bytes){start, size}, &id);
    reply_error(connection, has_id ? value_number(id) : NIL, error);
}

static bool is_message(Value envelope, uint64_t type, uint32_t count)
{
    if (envelope.type != VALUE_LIST || envelope.count != count)
        return false;
    return envelope.items[0].type == VALUE_NUMBER && envelope.items[0].number == type;
}

static int call_handler(Request *request, Value envelope)
{
    Error *error = request->error;
    request->id = envelope.items[1].number;
    const char *name = value_as_text(envelope.items[2]);
    if (!name)
        return error_set(error, ERROR_INVALID, "a method's name must be text");
    request->method = method_find(name);
    if (!request->method)
        return error_set(error, ERROR_UNKNOWN_METHOD, "no method %s; api_info lists them", name);
    int r = method_arguments(request->arena, request->method, envelope.items[3], &request->arguments, error);
    if (r < 0)
        return r;
    return HANDLERS[request->method - RPC_METHODS](request);
}

static int decode_and_serve(void *context)
{
    Request *request = context;
    Error *error = request->error;
    Value envelope;
    int r = wire_decode_framed(request->arena, request->message, &envelope, error);
    if (r == -ERROR_LIMIT)
        return error_set(error, ERROR_LIMIT, "%s (request_memory); send it in parts", error->message);
    if (r < 0 || is_message(envelope, RPC_NOTIFICATION, 3))
        return r;
    if (!is_message(envelope, RPC_REQUEST, 4) || envelope.items[1].type != VALUE_NUMBER) {
        request->connection->ended = true;
        return error_set(error, ERROR_INVALID, "a request is [0, id, method, params], with an unsigned integer id");
    }
    return call_handler(request, envelope);
}

static void serve_message(Connection *connection, Bytes message)
{
    Server *server = connection->server;
    Error error;
    Request request = {server, connection, message, .arena = &server->request, .error = &error};
    OutputMark mark = output_mark(&connection->output);
    if (arena_run(request.arena, decode_and_serve, &request, &error) < 0) {
        output_take_back(&connection->output, mark);
        if (request.method)
            reply_error(connection, value_number(request.id), &error);
        else
            refuse_message(connection, message, (Bytes){0}, &error);
    }
    arena_reset(request.arena);
}

static void forget(Connection *connection)
{
    events_unsubscribe(connection);
    worlds_close_temporary(connection->server, connection);
}

const ConnectionHandlers RPC_HANDLERS = {pipeline_serve, serve_message, refuse_message, forget};
