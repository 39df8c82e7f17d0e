/*
 * What a client sends: a stream of requests, framed, decoded, checked and then carried out on one world. As in objcd,
 * each place in the stream is first offered to the short way for plain look-ups. Whatever that takes, the general way
 * must read as the same requests, and answer with the same bytes.
 */
#include "check_app.h"
#include "fuzz.h"
#include "memory_world.h"
#include "pipeline.h"
#include "resolution.h"
#include "sources.h"
#include "wire.h"
#include "worlds.h"

enum { MOST_REQUESTS = 40 };

/* As much of a daemon as pipeline_serve() needs: one user, connected, whose default world is the fuzzer's. */
typedef struct {
    Quotas quotas;
    User user;
    Server server;
    Connection connection;
    Hosted *hosted;
} Daemon;

static Daemon *the_daemon(void)
{
    static Daemon daemon;
    if (daemon.hosted)
        return &daemon;
    quotas_settle(&daemon.quotas, UINT32_MAX);
    daemon.quotas.limit[QUOTA_BUFFER_BYTES] = UINT32_MAX;
    daemon.user = (User){.name = "user", .quotas = &daemon.quotas};
    daemon.server.quotas = &daemon.quotas;
    TAILQ_INIT(&daemon.server.worlds);
    TAILQ_INIT(&daemon.server.users);
    TAILQ_INSERT_TAIL(&daemon.server.users, &daemon.user, link);
    daemon.connection = (Connection){.server = &daemon.server, .user = &daemon.user};
    Error error;
    REQUIRE(worlds_find_readable(&daemon.connection, DEFAULT_WORLD, &daemon.hosted, &error) == 0);
    return &daemon;
}

/* The size of the first value, or 0 if there is none. `step` is how many bytes each read from the socket brings. */
static size_t frame_in_steps(Bytes stream, size_t step)
{
    Frame frame;
    frame_start(&frame, LIMIT_MESSAGE_BYTES, LIMIT_MESSAGE_ELEMENTS);
    size_t arrived = 0;
    size_t done = 0;
    while (!frame.complete && arrived < stream.size) {
        arrived = stream.size - arrived < step ? stream.size : arrived + step;
        size_t used;
        Error error;
        if (frame_feed(&frame, (Bytes){(const char *)stream.data + done, arrived - done}, &used, &error) < 0)
            return 0;
        done += used;
    }
    return frame.complete ? done : 0;
}

static bool same_bytes(Bytes a, Bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/* Takes the first message off the stream, if it is whole and is msgpack. */
static bool take_message(Arena *arena, Bytes *stream, Value *message)
{
    size_t length = frame_in_steps(*stream, stream->size);
    REQUIRE(frame_in_steps(*stream, 1 + stream->size % 61) == length);
    Error error;
    if (!length || wire_decode_framed(arena, (Bytes){stream->data, length}, message, &error) < 0)
        return false;
    *stream = (Bytes){(const char *)stream->data + length, stream->size - length};

    Bytes once = wire_encode(arena, *message);
    Value again;
    REQUIRE(wire_decode(arena, once, LIMIT_MESSAGE_ELEMENTS, &again, &error) == 0);
    REQUIRE(same_bytes(once, wire_encode(arena, again)));
    return true;
}

/* NULL unless it is a request that objcd would pass to a handler. */
static const RpcMethod *read_request(Arena *arena, Value message, Value *arguments)
{
    ValueList parts = value_as_list(message);
    const RpcMethod *method = parts.count == 4 ? method_find(value_as_text(parts.items[2])) : NULL;
    Error error;
    if (!method || method_arguments(arena, method, parts.items[3], arguments, &error) < 0)
        return NULL;
    return method;
}

/* What the general way replies to a run of `resolve` requests. */
static Bytes expected_replies(Arena *arena, const Snapshot *world, Bytes requests)
{
    TextBuilder replies = {0};
    while (requests.size) {
        Value request;
        Value arguments = NIL;
        REQUIRE(take_message(arena, &requests, &request));
        REQUIRE(read_request(arena, request, &arguments) == method_find("resolve"));
        REQUIRE(text_ends_with(value_get_text(arguments, "world"), DEFAULT_WORLD));
        Message message;
        Error error;
        REQUIRE(message_parse(value_get_text(arguments, "query"), &message, &error) == 0);
        Value parts[] = {value_number(RPC_RESPONSE), request.items[1], NIL,
                         resolution_row(arena, world, &message, false)};
        Bytes reply = wire_encode(arena, value_list((ValueList){parts, COUNT_OF(parts)}));
        text_add_bytes(arena, &replies, reply.data, reply.size);
    }
    return (Bytes){replies.items, replies.count};
}

/* Says how many bytes the short way took. */
static size_t serve_pipelined(MemoryWorld *memory, Bytes input)
{
    Daemon *daemon = the_daemon();
    Error error;
    REQUIRE(world_restore(&memory->world, &error) == 0);
    daemon->hosted->segment = world_publish(&memory->world);
    Snapshot world = hosted_snapshot(daemon->hosted);
    Output *output = &daemon->connection.output;
    output_open(output, -1, 0, &daemon->user, -1);

    size_t used = pipeline_serve(&daemon->connection, input);
    REQUIRE(used <= input.size);
    Bytes replies = {0};
    if (output->tail)
        REQUIRE(spool_view(&output->tail->spool, &replies, &error) == 0);
    REQUIRE(same_bytes(replies, expected_replies(&memory->arena, &world, (Bytes){input.data, used})));
    output_close(output);
    return used;
}

/* A read from the socket can end anywhere. The copy has the exact size, so that reading past it is caught. */
static void serve_cut_off(MemoryWorld *memory, Bytes stream)
{
    size_t size = 1 + stream.size % 97;
    if (size >= stream.size)
        return;
    void *start = malloc(size);
    REQUIRE(start);
    memcpy(start, stream.data, size);
    serve_pipelined(memory, (Bytes){start, size});
    free(start);
}

/* Only with a pack: the fuzzer must not have files scanned. */
static void check_app(MemoryWorld *memory, Value arguments)
{
    CheckApp check = {&memory->arena, {.options = arguments}, source_pack(arguments), 256 * MIB};
    Value result;
    Error error;
    if (check.pack.data && check_app_run(&check, &result, &error) == 0)
        wire_encode(&memory->arena, result);
}

static void look_up(MemoryWorld *memory, Value arguments)
{
    memory_world_resolve(memory, value_get_text(arguments, "query"));
    ValueList queries = value_get_list(arguments, "queries");
    VEC_EACH (query, &queries)
        memory_world_resolve(memory, query->text);
}

static void serve(MemoryWorld *memory, Value message)
{
    Value arguments;
    const RpcMethod *method = read_request(&memory->arena, message, &arguments);
    if (!method)
        return;
    const char *name = method->signature->name;
    if (text_equal(name, "register"))
        memory_world_register(memory, source_pack(arguments), arguments);
    else if (text_equal(name, "check_app"))
        check_app(memory, arguments);
    else if (method->kind == METHOD_WRITE && !text_equal(name, "share"))
        memory_world_write(memory, name, arguments);
    else if (method->kind == METHOD_QUERY)
        memory_world_query(memory, name, arguments);
    else if (method->kind == METHOD_LOOKUP)
        look_up(memory, arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MemoryWorld memory;
    memory_world_open(&memory);
    Bytes stream = {data, size};
    for (int count = 0; count < MOST_REQUESTS && stream.size; count++) {
        serve_cut_off(&memory, stream);
        size_t used = serve_pipelined(&memory, stream);
        stream = (Bytes){(const char *)stream.data + used, stream.size - used};
        if (used)
            continue;
        Value message;
        if (!take_message(&memory.arena, &stream, &message))
            break;
        serve(&memory, message);
    }
    memory_world_close(&memory);
    return 0;
}
