/*
 * A saved system. It is read outside the sandbox, and only its header is checked before use. So whatever else the file
 * holds, a world that is loaded against it must answer every question without reading astray.
 *
 * An input is a pack's length in four bytes, the pack, and the system.
 */
#include "fuzz.h"

#include "bounds.h"
#include "methods.h"
#include "private_world.h"
#include "query.h"
#include "resolution.h"
#include "wire.h"

enum { MOST_CLASSES = 12 };

typedef struct {
    Arena arena;
    Error error;
    Bytes pack;
    Bytes system;
    Pack decoded;
    PackSource source;
    PrivateWorld world;
} Run;

/* Encoding a row reads all of it. */
static bool read_row(void *context, Value row)
{
    Run *run = context;
    wire_encode(&run->arena, row);
    return true;
}

/* Each question takes the arguments that it knows, so a new one is fuzzed too. */
static void ask_everything(Run *run, Value arguments)
{
    Arena *arena = &run->arena;
    for (const RpcMethod *method = RPC_METHODS; method < RPC_METHODS + RPC_METHOD_COUNT; method++) {
        Query query = {
            .world = &run->world.snapshot,
            .other = &run->world.snapshot,
            .emit = read_row,
            .context = run,
            .error = &run->error,
            .memory_limit = 64 * MIB,
            .callers_arena = arena,
        };
        Value params = method_params(arena, method, arguments);
        if (method->question && method_arguments(arena, method, params, &query.arguments, &run->error) == 0)
            query_run(method->question, &query);
    }
}

static void ask_about_class(Run *run, SystemClassId number)
{
    Arena *arena = &run->arena;
    const Snapshot *world = &run->world.snapshot;
    SystemClassInfo cls = system_class(&world->system, number);
    SystemMethodInfo method = system_method(&world->system, number);
    Message message = {method.side, bytes_of(cls.name), bytes_of(method.selector)};
    wire_encode(arena, resolution_row(arena, world, &message, true));

    const char *line =
        arena_printf(arena, "-[%s %s]: unrecognized selector sent to instance 0x1", cls.name, method.selector);
    const char *pattern = number % 2 ? arena_printf(arena, "-[%s *]", cls.name) : method.selector;
    Value address = value_number(method.address);
    /* clang-format off */
    ask_everything(run, MAP_OF(
        {"world", value_text("default")},
        {"table", value_text(number % 2 ? "methods" : "ivars")},
        {"class", value_text(cls.name)},
        {"pattern", value_text(pattern)},
        {"words", value_texts(arena, &method.selector, 1)},
        {"line", value_text(line)},
        {"image", value_text(system_library(&world->system, cls.library).name)},
        {"addresses", value_list((ValueList){&address, 1})}));
    /* clang-format on */
}

static int load_and_ask(void *context)
{
    Run *run = context;
    run->source = (PackSource){&run->decoded, .request.arena = &run->arena};
    int r = pack_decode(&run->arena, run->pack, &run->decoded, &run->error);
    if (r < 0)
        return r;
    Value options = MAP_OF({"system", value_bytes(run->system)}, {"keep_going", value_bool(true)});
    r = load_options_read(options, &run->source.options, &run->error);
    if (r < 0)
        return r;
    r = private_world_open(&run->world, &run->source, 0, &run->error);
    if (r < 0)
        return r;
    SystemRange classes = system_classes(&run->world.snapshot.system);
    for (SystemClassId cls = classes.first; cls < classes.end && cls <= MOST_CLASSES; cls++)
        ask_about_class(run, cls);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t pack_size;
    if (size <= sizeof pack_size)
        return -1;
    memcpy(&pack_size, data, sizeof pack_size);
    if (pack_size >= size - sizeof pack_size)
        return -1;

    /* A block of its own is aligned, and lets the sanitizer see a read past the file's end. */
    size_t system_size = size - sizeof pack_size - pack_size;
    void *system = malloc(system_size);
    REQUIRE(system);
    memcpy(system, data + size - system_size, system_size);

    Run run = {.arena.limit = 512 * MIB, .pack = {data + sizeof pack_size, pack_size}, .system = {system, system_size}};
    arena_run(&run.arena, load_and_ask, &run, &run.error);
    private_world_close(&run.world);
    arena_free(&run.arena);
    free(system);
    return 0;
}
