#include "requests.h"

#include "wire.h"

#include <inttypes.h>

static int fetch_blob(void *context, Arena *arena, const char *digest, Bytes *blob, Error *error)
{
    const Write *write = context;
    VEC_EACH (known, &write->blobs)
        if (text_equal(known->digest, digest)) {
            *blob = known->data;
            return 0;
        }
    return write->world->source.read_blob(write->world->source.context, arena, digest, blob, error);
}

static void write_start(Write *write, World *world, uint64_t generation, Error *error)
{
    write->world = world;
    write->error = error;
    write->call = (Application){.arena = write->arena, .generation = generation, .fetch = fetch_blob, .context = write};
}

void write_report(Write *write, const char *name, Value value)
{
    VEC_PUSH(write->arena, &write->result, {name, value_clone(write->arena, value)});
}

static bool is_batch(Value body)
{
    return text_equal(value_get_text(body, "op"), "batch");
}

static bool was_skipped(const Loader *loader, uint64_t sequence)
{
    VEC_EACH (skipped, &loader->skipped)
        if (skipped->sequence == sequence)
            return true;
    return false;
}

int write_read_journal(Write *write, OperationList *journal)
{
    const World *world = write->world;
    EditList stored = {0};
    int r = world->source.read_operations(world->source.context, write->arena, &stored, write->error);
    for (uint32_t i = 0; r == 0 && i < stored.count; i++) {
        Operation operation = {stored.items[i].sequence};
        r = wire_decode(write->arena, stored.items[i].body, LIMIT_PACK_ELEMENTS, &operation.body, write->error);
        if (r < 0 && r != -ERROR_SYSTEM)
            return error_set(write->error, ERROR_STORE, "stored operation %" PRIu64 " is damaged: %s",
                             operation.sequence, write->error->message);
        operation.required =
            world->loader && is_batch(operation.body) && !was_skipped(world->loader, operation.sequence);
        VEC_PUSH(write->arena, journal, operation);
    }
    return r;
}

void write_edit(Write *write, Operation *operation, Value body)
{
    Edit edit = {operation->sequence, body.type == VALUE_NIL ? (Bytes){0} : wire_encode(write->arena, body)};
    ValueList images = value_get_list(body, "images");
    VEC_EACH (image, &images)
        VEC_PUSH(write->arena, &edit.digests, value_get_text(*image, "digest"));
    if (value_get_text(body, "system"))
        VEC_PUSH(write->arena, &edit.digests, value_get_text(body, "system"));
    VEC_PUSH(write->arena, &write->edits, edit);
    operation->body = body;
}

void write_add(Write *write, OperationList *journal, Value body)
{
    Operation operation = {write->world->loader->last_sequence + 1, .required = true};
    write_edit(write, &operation, body);
    VEC_PUSH(write->arena, journal, operation);
}

static int apply(Write *write, Loader *loader, OperationList operations)
{
    Application *call = &write->call;
    call->operations = operations;
    call->byte_limit = write->byte_limit;
    call->traces.count = call->result.count = 0;
    call->failed = NULL;
    call->needs_replay = call->unchanged = false;
    int r = loader_apply(loader, call, write->error);
    const Writer *writer = &loader->writer;
    if (!writer->full)
        return r;
    if (writer->room == write->byte_limit)
        return error_set(
            write->error, ERROR_LIMIT,
            "over the limit segment_bytes, which leaves %zu for this world; drop a world, or raise the limit",
            write->byte_limit);
    if (writer->room == SEGMENT_MAX_BYTES)
        return error_set(write->error, ERROR_LIMIT, "over the limit of 4 GiB of segment bytes in one world");
    call->slack++;
    call->needs_replay = true;
    return r;
}

static int replay(Write *write, const OperationList *journal)
{
    OperationList kept = {0};
    VEC_EACH (operation, journal)
        if (operation->body.type != VALUE_NIL)
            VEC_PUSH(write->arena, &kept, *operation);
    for (;;) {
        loader_free(write->replayed);
        write->replayed = NULL;
        int r = loader_new(&write->replayed, write->error);
        if (r < 0 || (r = apply(write, write->replayed, kept)) == 0)
            return r;
        /* A stored batch that this release cannot apply is kept, and skipped. */
        Operation *failed = write->call.failed;
        if (loader_error_is_lasting(r) && failed && !failed->required && !failed->skipped)
            failed->skipped = arena_strdup(write->arena, write->error->message);
        else if (!write->call.needs_replay)
            return r;
    }
}

int write_replay(Write *write, OperationList *journal, bool prune)
{
    int r = replay(write, journal);
    if (r < 0 || !prune)
        return r;
    Loader *loader = write->replayed;
    uint32_t kept = 0;
    VEC_EACH (skipped, &loader->skipped)
        if (was_skipped(write->world->loader, skipped->sequence))
            loader->skipped.items[kept++] = *skipped;
        else
            write_edit(write, &(Operation){skipped->sequence}, NIL);
    loader->skipped.count = kept;
    return 0;
}

int write_append(Write *write, Value body)
{
    Loader *loader = write->world->loader;
    OperationList added = {0}, journal = {0};
    write_add(write, &added, body);
    write->appended = true;
    int r = apply(write, loader, added);
    if (r == 0 && write->call.unchanged)
        write->edits.count = 0;
    /* A change that is refused, or was so already, has left the loader as it was. */
    if (!is_batch(body) && !loader_is_spoiled(loader) && (loader_error_is_lasting(r) || write->call.unchanged))
        write->appended = false;
    if (!write->call.needs_replay)
        return r;
    if ((r = write_read_journal(write, &journal)) < 0)
        return r;
    VEC_PUSH(write->arena, &journal, added.items[0]);
    return write_replay(write, &journal, false);
}

static int restore(void *context)
{
    OperationList journal = {0};
    int r = write_read_journal(context, &journal);
    return r < 0 ? r : replay(context, &journal);
}

int world_restore(World *world, Error *error)
{
    if (world->loader)
        return 0;
    Arena arena = {0};
    Write write = {.arena = &arena};
    write_start(&write, world, world->generation, error);
    int r = arena_run(&arena, restore, &write, error);
    if (r == 0)
        world->loader = write.replayed;
    else
        loader_free(write.replayed);
    arena_free(&arena);
    return r;
}

void world_close(World *world)
{
    loader_free(world->loader);
    world->loader = NULL;
}

static int prepare(void *context)
{
    Write *write = context;
    int r = write->request(write);
    write_report(write, "generation", value_number(write->world->generation + (write->edits.count != 0)));
    write_report(write, "changed", value_bool(write->edits.count));
    return r;
}

int world_prepare(World *world, WriteRequest *request, Write *write, Error *error)
{
    write->request = request;
    write_start(write, world, world->generation + 1, error);
    int r = world_restore(world, error);
    if (r < 0 || (r = arena_run(write->arena, prepare, write, error)) < 0)
        world_abandon(write);
    return r;
}

void world_accept(Write *write)
{
    World *world = write->world;
    if (!write->edits.count) {
        world_abandon(write);
        return;
    }
    if (write->replayed) {
        loader_free(world->loader);
        world->loader = write->replayed;
        write->replayed = NULL;
    }
    world->generation++;
}

void world_abandon(Write *write)
{
    loader_free(write->replayed);
    write->replayed = NULL;
    if (write->appended)
        world_close(write->world);
    write->appended = false;
}

Segment *world_publish(World *world)
{
    if (!world->loader)
        return NULL;
    writer_publish(&world->loader->writer);
    return world->loader->writer.segment;
}
