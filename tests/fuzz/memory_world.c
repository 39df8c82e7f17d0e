/* Drives the journal and the questions over a store in memory, for the fuzz targets. */
#include "memory_world.h"

#include "fuzz.h"
#include "methods.h"
#include "query.h"
#include "resolution.h"
#include "wire.h"

enum { MOST_ROWS = 200 };

void memory_world_open(MemoryWorld *memory)
{
    *memory = (MemoryWorld){.world.source = memory_store_source(&memory->store)};
}

/* NULL for a write that the server makes without the journal. */
static WriteRequest *request_named(const char *method)
{
    if (text_equal(method, "register"))
        return request_register;
    if (text_equal(method, "unregister"))
        return request_unregister;
    return operation_kind_named(method) == OPERATION_UNKNOWN ? NULL : request_change;
}

static void run_write(MemoryWorld *memory, Write write)
{
    Error error;
    write.arena = &memory->arena;
    write.byte_limit = 64 * MIB;
    WriteRequest *request = request_named(write.method);
    if (!request || world_prepare(&memory->world, request, &write, &error) < 0)
        return;
    memory_store_commit(&memory->store, &write);
    if (memory->world.loader && !memory->first_segment) {
        memory->first_segment = segment_ref(world_publish(&memory->world));
        memory->first = snapshot_take(memory->first_segment->mapping.base);
    }
    wire_encode(write.arena, value_map(write.result.items, write.result.count));
}

void memory_world_write(MemoryWorld *memory, const char *method, Value arguments)
{
    run_write(memory, (Write){.method = method, .arguments = arguments});
}

/* Otherwise no change to an image would get past pack_decode(). */
static Bytes repair_digests(Arena *arena, Bytes pack)
{
    Value map;
    Error error;
    if (wire_decode(arena, pack, LIMIT_PACK_ELEMENTS, &map, &error) < 0)
        return pack;
    ValueList images = value_get_list(map, "images");
    VEC_EACH (image, &images) {
        const char *digest = pack_digest(arena, value_as_bytes(value_get(*image, "data")));
        *image = MAP_NEW(arena, {"digest", value_text(digest)}, {"data", value_get(*image, "data")});
    }
    return wire_encode(arena, map);
}

void memory_world_register(MemoryWorld *memory, Bytes pack, Value arguments)
{
    Pack decoded;
    Error error;
    if (pack_decode(&memory->arena, repair_digests(&memory->arena, pack), &decoded, &error) == 0)
        run_write(memory, (Write){.method = "register", .arguments = arguments, .pack = &decoded});
}

static Snapshot take_snapshot(MemoryWorld *memory)
{
    Error error;
    REQUIRE(world_restore(&memory->world, &error) == 0);
    return snapshot_take(world_publish(&memory->world)->mapping.base);
}

void memory_world_resolve(MemoryWorld *memory, const char *message)
{
    Snapshot snapshot = take_snapshot(memory);
    Message parsed;
    Error error;
    if (message && message_parse(message, &parsed, &error) == 0)
        wire_encode(&memory->arena, resolution_row(&memory->arena, &snapshot, &parsed, true));
}

typedef struct {
    Arena *arena;
    ValueList rows;
} Rows;

static bool keep_row(void *context, Value row)
{
    Rows *kept = context;
    VEC_PUSH(kept->arena, &kept->rows, value_clone(kept->arena, row));
    wire_encode(kept->arena, row);
    return kept->rows.count < MOST_ROWS;
}

ValueList memory_world_query(MemoryWorld *memory, const char *method, Value arguments)
{
    Snapshot snapshot = take_snapshot(memory);
    Rows kept = {&memory->arena};
    Error error;
    Query query = {.world = &snapshot,
                   .other = memory->first_segment ? &memory->first : &snapshot,
                   .arguments = arguments,
                   .emit = keep_row,
                   .context = &kept,
                   .error = &error,
                   .memory_limit = 256 * MIB};
    query_run(method_find(method)->question, &query);
    return kept.rows;
}

static Bytes dump_tables(MemoryWorld *memory)
{
    static const char *const TABLES[] = {"classes", "methods",  "loads",     "unattached",
                                         "ivars",   "conforms", "properties"};
    ValueList dumps = {0};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        VEC_PUSH(&memory->arena, &dumps,
                 value_list(memory_world_query(memory, "dump", MAP_OF({"table", value_text(TABLES[i])}))));
    return wire_encode(&memory->arena, value_list(dumps));
}

void memory_world_close(MemoryWorld *memory)
{
    if (memory->store.operations.count) {
        Bytes live = dump_tables(memory);
        world_close(&memory->world);
        Bytes replayed = dump_tables(memory);
        REQUIRE(live.size == replayed.size && memcmp(live.data, replayed.data, live.size) == 0);
    }
    world_close(&memory->world);
    if (memory->first_segment)
        segment_unref(memory->first_segment);
    arena_free(&memory->arena);
}
