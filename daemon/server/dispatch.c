#include "dispatch.h"

#include "wire.h"

/* The first bytes of [0, id, method, params] and [1, id, error, result]. */
static const char REQUEST_START[] = {(char)0x94, RPC_REQUEST}, REPLY_START[] = {(char)0x94, RPC_RESPONSE};

void reply_start(Spool *spool, uint64_t id)
{
    spool_write(spool, REPLY_START, sizeof REPLY_START);
    msgpack_pack_uint64(&SPOOL_PACKER(spool), id);
    msgpack_pack_nil(&SPOOL_PACKER(spool));
}

int reply(Request *request, Value result)
{
    Spool *spool = output_spool(request->connection);
    if (!spool)
        return 0;
    reply_start(spool, request->id);
    spool_pack(spool, result);
    return spool_check(spool, request->error);
}

static void pack_error(msgpack_packer *packer, Value id, const Error *error)
{
    Value cause[] = {value_number(error->code), value_text(error->message)};
    Value message[] = {value_number(RPC_RESPONSE), id, value_list((ValueList){cause, COUNT_OF(cause)}), NIL};
    wire_pack(packer, value_list((ValueList){message, COUNT_OF(message)}));
}

void reply_error(Connection *connection, Value id, const Error *error)
{
    Spool *spool = output_spool(connection);
    if (spool)
        pack_error(&SPOOL_PACKER(spool), id, error);
}

void reply_to_stranger(int fd, const Error *error)
{
    msgpack_sbuffer buffer = {0};
    pack_error(&(msgpack_packer){&buffer, msgpack_sbuffer_write}, NIL, error);
    send(fd, buffer.data, buffer.size, 0);
    msgpack_sbuffer_destroy(&buffer);
}

void reply_for_job(Job *job)
{
    if (job->outcome < 0) {
        spool_free(&job->result);
        reply_error(job->connection, value_number(job->id), &job->error);
        return;
    }
    Spool *spool = output_spool(job->connection);
    if (!spool)
        return;
    reply_start(spool, job->id);
    if (job->is_list)
        spool_pack_list_header(spool, job->item_count);
    output_attach(job->connection, &job->result);
}

Value request_peek_id(Bytes first, Bytes second)
{
    uint8_t start[sizeof REQUEST_START + 1 + sizeof(uint64_t)] = {0};
    size_t size = 0;
    for (; size < sizeof start && size < first.size + second.size; size++)
        start[size] =
            size < first.size ? ((const uint8_t *)first.data)[size] : ((const uint8_t *)second.data)[size - first.size];
    if (size <= sizeof REQUEST_START || memcmp(start, REQUEST_START, sizeof REQUEST_START) != 0)
        return NIL;
    uint8_t tag = start[2];
    size_t width = tag >= 0xcc && tag <= 0xcf ? (size_t)1 << (tag - 0xcc) : 0;
    uint64_t id = width ? 0 : tag;
    if ((tag >= 0x80 && !width) || size < 3 + width)
        return NIL;
    for (size_t i = 0; i < width; i++)
        id = id << 8 | start[3 + i];
    return value_number(id);
}

int request_decode_again(Arena *arena, Bytes message, const RpcMethod *method, Value *arguments, Error *error)
{
    Value envelope;
    int r = wire_decode_framed(arena, message, &envelope, error);
    return r < 0 ? r : method_arguments(arena, method, envelope.items[3], arguments, error);
}

static bool is_message(Value envelope, uint64_t type, uint32_t count)
{
    return envelope.type == VALUE_LIST && envelope.count == count && envelope.items[0].type == VALUE_NUMBER &&
           envelope.items[0].number == type;
}

/* In the order of RPC_METHODS, which is made from the same rows. */
static int (*const HANDLERS[])(Request *) = {
#define METHOD(kind, handler, ...) handler,
#include "methods.def"
#define QUESTION(constant) serve_query,
#include "questions.def"
};

static int handle(void *context)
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
    request->id = envelope.items[1].number;
    const char *name = value_as_text(envelope.items[2]);
    if (!name)
        return error_set(error, ERROR_INVALID, "a method's name must be text");
    if (!(request->method = method_find(name)))
        return error_set(error, ERROR_UNKNOWN_METHOD, "no method %s; api_info lists them", name);
    r = method_arguments(request->arena, request->method, envelope.items[3], &request->arguments, error);
    return r < 0 ? r : HANDLERS[request->method - RPC_METHODS](request);
}

void dispatch(Connection *connection, Bytes message)
{
    Server *server = connection->server;
    Error error;
    Request request = {server, connection, message, .arena = &server->request, .error = &error};
    Outgoing *tail = connection->tail;
    size_t mark = tail ? spool_size(&tail->spool) : 0;
    if (arena_run(request.arena, handle, &request, &error) < 0) {
        if (connection->tail && !connection->tail->sent)
            spool_truncate(&connection->tail->spool, connection->tail == tail ? mark : 0);
        reply_error(connection, request.method ? value_number(request.id) : request_peek_id(message, (Bytes){0}),
                    &error);
    }
    arena_reset(request.arena);
}
