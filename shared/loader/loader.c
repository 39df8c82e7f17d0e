#include "steps.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int loader_new(Loader **created, Error *error)
{
    Loader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    int r = writer_open(&loader->writer, &loader->temp, error);
    if (r < 0) {
        free(loader);
        return r;
    }
    *created = loader;
    return 0;
}

void loader_free(Loader *loader)
{
    if (!loader)
        return;
    writer_close(&loader->writer);
    arena_free(&loader->arena);
    free(loader);
}

bool loader_is_spoiled(const Loader *loader)
{
    return loader->writer.used != loader->writer.sealed || loader->writer.full;
}

bool loader_error_is_lasting(int result)
{
    return result < 0 && result != -ERROR_SYSTEM && result != -ERROR_STORE && result != -ERROR_LIMIT;
}

void loader_trace(Loader *loader, Trace trace, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    Arena *arena = loader->call->arena;
    VEC_PUSH(arena, &loader->call->traces, value_text(arena_printf(arena, "%s: %s", TRACES[trace].prefix, line)));
}

void loader_add_fault(Loader *loader, const LoadedImage *image, const char *subject, const char *message)
{
    Writer *writer = &loader->writer;
    Ref fault = WRITER_ADD(Fault, writer, 0, image->ref, writer_text(writer, subject), writer_text(writer, message));
    writer_chain(&DRAFT(loader)->faults, fault, &EDIT(Fault, writer, fault)->next);
}

int loader_fatal(Loader *loader, const LoadedImage *image, const char *subject, const char *message)
{
    if (!image->keep_going) {
        loader->call->failed = image->operation;
        return error_set(loader->error, ERROR_FATAL, "%s: %s", image_label(VIEW(loader), image->ref), message);
    }
    loader_add_fault(loader, image, subject, message);
    return 0;
}

void loader_request_replay(Loader *loader)
{
    loader->call->needs_replay = true;
    arena_unwind(&loader->temp);
}

void *loader_edit(Loader *loader, Ref ref)
{
    if (ref < loader->writer.sealed)
        loader_request_replay(loader);
    return EDIT(void, &loader->writer, ref);
}

const char *loader_class_name(Loader *loader, Ref cls)
{
    return text_at(VIEW(loader), class_at(loader, cls)->name) ?: "(unnamed)";
}

typedef struct {
    Operation *operation;
    ImageList images; /* in the order of the inputs */
} Batch;

typedef VEC(Batch) BatchList;

static int fetch_image(Loader *loader, const char *digest, const PackImage **pack)
{
    Application *call = loader->call;
    if ((*pack = map_get(&call->decoded, digest).pointer))
        return 0;
    Bytes blob;
    PackImage *decoded = ARENA_NEW(&loader->temp, PackImage);
    *pack = decoded;
    int r = call->fetch(call->context, &loader->temp, digest, &blob, loader->error);
    return r < 0 ? r : pack_image_decode(&loader->temp, blob, decoded, loader->error);
}

static int open_image(Loader *loader, Batch *batch, Value entry, uint32_t number)
{
    const char *key = value_get_text(entry, "key"), *digest = value_get_text(entry, "digest");
    PackRole role;
    const PackImage *pack;
    if (!key || !digest || !pack_role_from_name(value_get_text(entry, "role"), &role))
        return error_set(loader->error, ERROR_INVALID, "a stored image is of a kind that this release does not know");
    int r = fetch_image(loader, digest, &pack);
    if (r < 0)
        return error_set(loader->error, -r, "%s: %s", key, loader->error->message);
    Arena *arena = &loader->arena;
    LoadedImage *image = ARENA_NEW(arena, LoadedImage);
    *image = (LoadedImage){
        .link = {arena_strdup(arena, key), arena_strdup(arena, pack->install_name), number, batch->images.count},
        .digest = arena_strdup(arena, digest),
        .sequence = batch->operation->sequence,
        .load_position = (uint32_t)value_get_number(entry, "load"),
        .init_position = (uint32_t)value_get_number(entry, "init"),
        .role = role,
        .linked = role == PACK_ROLE_GIVEN || role == PACK_ROLE_DEPENDENCY,
        .weak_defines = pack->flags & PACK_IMAGE_WEAK_DEFINES,
        .no_weak_imports = value_get_bool(batch->operation->body, "no_weak_imports"),
        .keep_going = value_get_bool(batch->operation->body, "keep_going"),
        .pack = pack,
        .resolved = value_get_list(entry, "resolved"),
        .operation = batch->operation,
        .fresh = map_get(&loader->call->fresh, key).number,
    };
    VEC_PUSH(&loader->temp, &batch->images, image);
    return 0;
}

static bool is_batch(const Operation *operation)
{
    return text_equal(value_get_text(operation->body, "op"), "batch");
}

static int open_batches(Loader *loader, BatchList *batches)
{
    VEC_EACH (operation, &loader->call->operations) {
        if (!is_batch(operation) || operation->skipped)
            continue;
        Batch batch = {operation};
        ValueList entries = value_get_list(operation->body, "images");
        loader->call->failed = operation;
        VEC_EACH (entry, &entries) {
            int r = open_image(loader, &batch, *entry, DRAFT(loader)->batch_count + batches->count + 1);
            if (r < 0)
                return r;
        }
        VEC_PUSH(&loader->temp, batches, batch);
    }
    return 0;
}

/* On the high side. If it falls short all the same, the write is tried again with more slack. */
static size_t estimate_bytes(Loader *loader, const BatchList *batches)
{
    const Commit *draft = DRAFT(loader);
    size_t slots = (size_t)draft->gdb_objc_realized_classes.capacity + draft->selectors.capacity +
                   draft->strings.capacity + draft->overrides.capacity + draft->changes.capacity;
    size_t bytes = 512 * 1024 + slots * 2 * sizeof(Word) + (size_t)loader->call->operations.count * 1024;
    VEC_EACH (batch, batches)
        VEC_EACH (image, &batch->images) {
            const PackImage *pack = (*image)->pack;
            bytes += 1024 + (size_t)pack->strings.count * 64 + (size_t)pack->methods.count * 32 +
                     ((size_t)pack->classes.count + pack->categories.count + pack->binds.count) * 320 +
                     ((size_t)pack->ivars.count + pack->properties.count) * 16;
            VEC_EACH (fact, &pack->fact_data)
                bytes += fact->encoded.size;
        }
    return bytes << loader->call->slack;
}

/* A world's first batch fixes its architecture and its table of system classes. */
static int settle_world(Loader *loader, Value batch)
{
    Writer *writer = &loader->writer;
    const char *digest = value_get_text(batch, "system");
    if (writer->sealed && DRAFT(loader)->placeholders.count)
        loader_request_replay(loader);
    DRAFT(loader)->arch = writer_text(writer, value_get_text(batch, "arch"));
    DRAFT(loader)->platform = writer_text(writer, value_get_text(batch, "platform"));
    DRAFT(loader)->base = writer_text(writer, digest ? "builtin" : "none");
    if (!digest)
        return 0;
    Bytes table;
    loader->system_digest = arena_strdup(&loader->arena, digest);
    int r = loader->call->fetch(loader->call->context, &loader->temp, digest, &table, loader->error);
    return r < 0 ? r : system_classes_install(loader, table);
}

static int by_read_order(const void *a, const void *b)
{
    const LoadedImage *first = *(LoadedImage *const *)a, *second = *(LoadedImage *const *)b;
    if (first->linked != second->linked)
        return first->linked ? -1 : 1;
    if (first->linked)
        return (first->load_position < second->load_position) - (first->load_position > second->load_position);
    return (first->link.order > second->link.order) - (first->link.order < second->link.order);
}

static int by_initializer_order(const void *a, const void *b)
{
    uint32_t first = (*(LoadedImage *const *)a)->init_position, second = (*(LoadedImage *const *)b)->init_position;
    return (first > second) - (first < second);
}

static int define_batch(Loader *loader, Batch *batch)
{
    Value body = batch->operation->body;
    LoadedBatch *loaded = ARENA_NEW(&loader->arena, LoadedBatch);
    *loaded = (LoadedBatch){batch->operation->sequence, ++DRAFT(loader)->batch_count};
    int r = loaded->number == 1 ? settle_world(loader, body) : 0;
    VEC_SORT(&batch->images, by_read_order);
    for (uint32_t i = 0; r == 0 && i < batch->images.count; i++) {
        LoadedImage *image = batch->images.items[i];
        loaded->has_dependencies |= image->role == PACK_ROLE_DEPENDENCY;
        if ((r = define_image(loader, image)) == 0 && image->linked)
            bind_add_exports(loader, image);
    }
    const char *inputs = value_get_text(body, "inputs");
    if (inputs)
        map_at(&loader->arena, &loader->batches, arena_strdup(&loader->arena, inputs))->pointer = loaded;
    return r;
}

static int read_batch(Loader *loader, const Batch *batch)
{
    ImageList linked = {0};
    VEC_EACH (image, &batch->images)
        if ((*image)->linked)
            VEC_PUSH(&loader->temp, &linked, *image);
    map_images(loader, &linked);
    VEC_SORT(&linked, by_initializer_order);
    return load_images(loader, &linked);
}

/* Every batch is defined before any is bound, so that a bind that finds nothing can be tried against later ones. */
static int link_batches(Loader *loader, BatchList *batches)
{
    int r = 0;
    for (uint32_t i = 0; r == 0 && i < batches->count; i++) {
        loader->call->failed = batches->items[i].operation;
        r = define_batch(loader, &batches->items[i]);
    }
    if (r < 0)
        return r;
    VEC_EACH (batch, batches)
        VEC_EACH (image, &batch->images)
            bind_libraries(loader, *image);
    VEC_EACH (batch, batches)
        VEC_EACH (image, &batch->images)
            if ((*image)->linked && (r = bind_classes(loader, *image)) < 0)
                return r;
    return 0;
}

static int apply_in_order(Loader *loader, const BatchList *batches)
{
    uint32_t next_batch = 0;
    loader->call->failed = NULL;
    VEC_EACH (operation, &loader->call->operations) {
        int r = 0;
        if (next_batch < batches->count && batches->items[next_batch].operation == operation) {
            r = read_batch(loader, &batches->items[next_batch++]);
            loader->tracing = false;
        } else if (!is_batch(operation)) {
            r = apply_change(loader, operation);
            bool skip = loader_error_is_lasting(r) && !operation->required;
            operation->skipped = skip ? arena_strdup(loader->call->arena, loader->error->message) : NULL;
            r = skip ? 0 : r;
        }
        if (r < 0)
            return r;
        if (operation->skipped)
            VEC_PUSH(&loader->arena, &loader->skipped,
                     {operation->sequence, arena_strdup(&loader->arena, operation->skipped)});
        loader->last_sequence = operation->sequence;
    }
    return 0;
}

static int apply(void *context)
{
    Loader *loader = context;
    Writer *writer = &loader->writer;
    Application *call = loader->call;
    BatchList batches = {0};
    int r = open_batches(loader, &batches);
    if (r < 0 || (r = writer_reserve(writer, estimate_bytes(loader, &batches), loader->error)) < 0)
        return r;
    size_t size = writer->segment->mapping.size;
    writer->room = call->byte_limit && call->byte_limit < size ? call->byte_limit : size;
    if ((r = link_batches(loader, &batches)) < 0 || (r = apply_in_order(loader, &batches)) < 0)
        return r;
    if (!call->unchanged || !writer->sealed)
        writer_seal(writer, call->generation);
    return 0;
}

int loader_apply(Loader *loader, Application *call, Error *error)
{
    loader->call = call;
    loader->error = error;
    Arena *arenas[] = {call->arena, &loader->arena, &loader->temp};
    int r = arenas_run(arenas, COUNT_OF(arenas), apply, loader, error);
    arena_free(&loader->temp);
    loader->call = NULL;
    loader->error = NULL;
    return r;
}
