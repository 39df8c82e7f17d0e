/* What a client sends: a stream of requests, framed, decoded, checked and then carried out on one world. */
#include "fuzz.h"
#include "memory_world.h"
#include "methods.h"
#include "wire.h"

enum { MOST_REQUESTS = 24 };

/* The size of the first value, or 0 if there is none. `step` is how many bytes each read from the socket brings. */
static size_t frame_in_steps(Bytes stream, size_t step)
{
    Frame frame;
    Error error;
    size_t done = 0;
    frame_start(&frame, LIMIT_MESSAGE_BYTES, LIMIT_MESSAGE_ELEMENTS);
    for (size_t arrived = 0, used; !frame.complete && arrived < stream.size; done += used) {
        arrived = stream.size - arrived < step ? stream.size : arrived + step;
        if (frame_feed(&frame, (Bytes){(const char *)stream.data + done, arrived - done}, &used, &error) < 0)
            return 0;
    }
    return frame.complete ? done : 0;
}

static void require_round_trip(Arena *arena, Value value)
{
    Error error;
    Bytes once = wire_encode(arena, value);
    REQUIRE(wire_decode(arena, once, LIMIT_MESSAGE_ELEMENTS, &value, &error) == 0);
    Bytes twice = wire_encode(arena, value);
    REQUIRE(once.size == twice.size && memcmp(once.data, twice.data, once.size) == 0);
}

static void serve(MemoryWorld *memory, ValueList request)
{
    const RpcMethod *method = request.count == 4 ? method_find(value_as_text(request.items[2])) : NULL;
    Value arguments;
    Error error;
    if (!method || method_arguments(&memory->arena, method, request.items[3], &arguments, &error) < 0)
        return;
    if (text_equal(method->signature->name, "register"))
        memory_world_register(memory, value_as_bytes(value_get(value_get(arguments, "source"), "pack")), arguments);
    else if (method->kind == METHOD_WRITE && !text_equal(method->signature->name, "share"))
        memory_world_write(memory, method->signature->name, arguments);
    else if (method->kind == METHOD_QUERY)
        memory_world_query(memory, method->signature->name, arguments);
    else if (method->kind == METHOD_LOOKUP)
        memory_world_resolve(memory, value_get_text(arguments, "query"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MemoryWorld memory;
    memory_world_open(&memory);
    for (size_t count = 0, length = 1; length && count < MOST_REQUESTS; count++, data += length, size -= length) {
        Value request;
        Error error;
        length = frame_in_steps((Bytes){data, size}, size);
        REQUIRE(frame_in_steps((Bytes){data, size}, 1 + size % 61) == length);
        if (!length || wire_decode_framed(&memory.arena, (Bytes){data, length}, &request, &error) < 0)
            break;
        require_round_trip(&memory.arena, request);
        serve(&memory, value_as_list(request));
    }
    memory_world_close(&memory);
    return 0;
}
