/*
 * The order in which a list of operations is applied.
 *
 *   1. Open:   fetch and decode every batch's images, and reserve room for them.
 *   2. Define: write each image's records, as they lie in its file.                       define.c
 *   3. Bind:   find each library, superclass and category's class, as dyld does.          bind.c
 *   4. Then, operation by operation: a batch is read as objc4 reads it,                   map_images.c, load_images.c
 *              and a change is made.                                                      changes.c
 *
 * Steps 2 and 3 run for all the batches before step 4 runs for any. That is how, in a replay, an image can be bound to
 * a library that was registered after it. They make nothing known by name, so an earlier change cannot see a later
 * batch.
 */
#include "steps.h"

typedef struct {
    Operation *operation;
    LoadedBatch *loaded;
} OpenBatch;

typedef VEC(OpenBatch) OpenBatchList;

static int fetch_image(Loader *loader, const char *digest, const PackImage **pack)
{
    LoadRequest *request = loader->request;
    *pack = map_get(&request->decoded, digest).pointer;
    if (*pack)
        return 0;
    assert(request->fetch);
    Bytes blob;
    int r = request->fetch(request->context, &loader->temp, digest, &blob, loader->error);
    if (r < 0)
        return r;
    PackImage *decoded = ARENA_NEW(&loader->temp, PackImage);
    *pack = decoded;
    return pack_image_decode(&loader->temp, blob, decoded, loader->error);
}

static int open_image(Loader *loader, const OpenBatch *batch, const BatchImage *source)
{
    const PackImage *pack;
    int r = fetch_image(loader, source->digest, &pack);
    if (r < 0)
        return error_set(loader->error, -r, "%s: %s", source->key, loader->error->message);
    Arena *arena = &loader->arena;
    LoadedImage *image = ARENA_NEW(arena, LoadedImage);
    *image = (LoadedImage){
        .link.key = arena_strdup(arena, source->key),
        .link.install_name = arena_strdup(arena, pack->install_name),
        .link.batch = batch->loaded->number,
        .link.order = batch->loaded->images.count,
        .digest = arena_strdup(arena, source->digest),
        .sequence = batch->operation->sequence,
        .load_position = source->load_position,
        .init_position = source->init_position,
        .role = source->role,
        .linked = role_is_linked(source->role),
        .weak_defines = pack->flags & PACK_IMAGE_WEAK_DEFINES,
        .no_weak_imports = batch->operation->batch.no_weak_imports,
        .keep_going = batch->operation->batch.keep_going,
        .pack = pack,
        .operation = batch->operation,
        .is_traced = map_get(&loader->request->traced_images, source->key).number,
    };
    if (source->search.size)
        image->search = (Bytes){arena_copy(arena, source->search.data, source->search.size), source->search.size};
    image->search_record = search_record_decode(&loader->temp, source->search);
    linkable_set_origin(&image->link, source->role, image->search_record);
    VEC_EACH (key, &source->resolved)
        VEC_PUSH(arena, &image->resolved, arena_strdup(arena, *key));
    VEC_PUSH(arena, &batch->loaded->images, image);
    batch->loaded->has_dependencies |= source->role == PACK_ROLE_DEPENDENCY;
    return 0;
}

static int open_batches(Loader *loader, OpenBatchList *batches)
{
    VEC_EACH (operation, &loader->request->operations) {
        if (operation->kind != OPERATION_BATCH || operation->skipped)
            continue;
        loader->at_fault = operation;
        OpenBatch batch = {operation, ARENA_NEW(&loader->arena, LoadedBatch)};
        batch.loaded->sequence = operation->sequence;
        batch.loaded->number = DRAFT(loader)->batch_count + batches->count + 1;
        VEC_EACH (image, &operation->batch.images) {
            int r = open_image(loader, &batch, image);
            if (r < 0)
                return r;
        }
        VEC_PUSH(&loader->temp, batches, batch);
    }
    return 0;
}

static size_t estimate_image_bytes(const PackImage *pack)
{
    size_t bytes = 1024;
    bytes += (size_t)pack->strings.count * 64;
    bytes += (size_t)pack->methods.count * 32;
    bytes += ((size_t)pack->classes.count + pack->categories.count + pack->binds.count) * 320;
    bytes += ((size_t)pack->ivars.count + pack->properties.count) * 16;
    VEC_EACH (fact, &pack->fact_data)
        bytes += fact->encoded.size;
    return bytes;
}

/* On the high side: every table may double. If it falls short all the same, the call is tried again with more slack. */
static size_t estimate_bytes(Loader *loader, const OpenBatchList *batches)
{
    const Commit *draft = DRAFT(loader);
    size_t slots = (size_t)draft->gdb_objc_realized_classes.capacity + draft->selectors.capacity +
                   draft->strings.capacity + draft->overrides.capacity + draft->changes.capacity;
    size_t bytes = 512 * 1024 + slots * 2 * sizeof(Word) + (size_t)loader->request->operations.count * 1024;
    VEC_EACH (batch, batches)
        VEC_EACH (image, &batch->loaded->images)
            bytes += estimate_image_bytes((*image)->pack);
    return bytes;
}

static int reserve_room(Loader *loader, const OpenBatchList *batches, unsigned slack)
{
    Writer *writer = &loader->writer;
    int r = writer_reserve(writer, estimate_bytes(loader, batches) << slack, loader->error);
    if (r < 0)
        return r;
    size_t limit = loader->request->byte_limit;
    writer->room = writer->segment->mapping.size;
    if (limit && limit < writer->room)
        writer->room = limit;
    return 0;
}

/* The image that speaks for a batch: its executable, else the first that is linked, else the first. */
static const PackImage *leading_image(const ImageList *images)
{
    const LoadedImage *leader = images->items[0];
    VEC_EACH (image, images)
        if ((*image)->linked && (!leader->linked || (*image)->pack->kind == PACK_KIND_EXECUTABLE))
            leader = *image;
    return leader->pack;
}

/*
 * A world's first batch settles its architecture, its platform and what it knows of the OS. They are taken from the
 * images each time, and never stored, so that they follow when an image is unregistered or rebuilt.
 */
static int settle_world(Loader *loader, const OpenBatch *first)
{
    Writer *writer = &loader->writer;
    const Batch *batch = &first->operation->batch;
    /* Placeholders that earlier changes have made know nothing of the OS. */
    if (writer->sealed && DRAFT(loader)->placeholders.count)
        return STEP_NEEDS_REPLAY;
    const PackImage *leader = leading_image(&first->loaded->images);
    DRAFT(loader)->arch = writer_text(writer, leader->arch);
    DRAFT(loader)->platform = writer_text(writer, leader->platform);
    return choose_system(loader, batch, leader);
}

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

/* objc4 reads a batch in the reverse of dyld's load order. The images that nothing links come after, as given. */
static int by_read_order(const void *a, const void *b)
{
    const LoadedImage *first = *(LoadedImage *const *)a;
    const LoadedImage *second = *(LoadedImage *const *)b;
    if (first->linked != second->linked)
        return first->linked ? -1 : 1;
    if (first->linked)
        return compare_numbers(second->load_position, first->load_position);
    return compare_numbers(first->link.order, second->link.order);
}

static int by_initializer_order(const void *a, const void *b)
{
    return compare_numbers((*(LoadedImage *const *)a)->init_position, (*(LoadedImage *const *)b)->init_position);
}

static int define_batch(Loader *loader, const OpenBatch *batch)
{
    LoadedBatch *loaded = batch->loaded;
    assert(loaded->images.count && loaded->number == DRAFT(loader)->batch_count + 1);
    DRAFT(loader)->batch_count++;
    int r = loaded->number == 1 ? settle_world(loader, batch) : 0;
    if (r != 0)
        return r;

    VEC_SORT(&loaded->images, by_read_order);
    VEC_EACH (image, &loaded->images) {
        r = define_image(loader, *image);
        if (r == 0 && (*image)->linked)
            r = bind_add_exports(loader, *image);
        if (r != 0)
            return r;
    }
    const char *inputs = batch->operation->batch.inputs;
    if (inputs)
        map_at(&loader->arena, &loader->batches, arena_strdup(&loader->arena, inputs))->pointer = loaded;
    return 0;
}

static int define_batches(Loader *loader, const OpenBatchList *batches)
{
    VEC_EACH (batch, batches) {
        loader->at_fault = batch->operation;
        int r = define_batch(loader, batch);
        if (r != 0)
            return r;
    }
    return 0;
}

/* A symbol is sought through re-exports, so every image must know its libraries before any class is bound. */
static int bind_batches(Loader *loader, const OpenBatchList *batches)
{
    VEC_EACH (batch, batches)
        VEC_EACH (image, &batch->loaded->images)
            bind_libraries(loader, *image);
    VEC_EACH (batch, batches)
        VEC_EACH (image, &batch->loaded->images) {
            int r = (*image)->linked ? bind_classes(loader, *image) : 0;
            if (r != 0)
                return r;
        }
    return 0;
}

static int read_batch(Loader *loader, const LoadedBatch *batch)
{
    ImageList linked = {0};
    VEC_EACH (image, &batch->images)
        if ((*image)->linked)
            VEC_PUSH(&loader->temp, &linked, *image);
    /* Not sooner: in a replay, a class that was allocated before this batch must keep the layout that it had. */
    if (linked.count)
        DRAFT(loader)->word_size = linked.items[0]->pack->word_size;

    load_system_libraries(loader, &linked);
    int r = map_images(loader, &linked);
    if (r != 0)
        return r;
    VEC_SORT(&linked, by_initializer_order);
    r = load_images(loader, &linked);
    loader->tracing = false;
    return r;
}

/* A stored change may no longer apply, as when a rebuild has taken its class away. It has then written nothing. */
static int make_change(Loader *loader, Operation *operation)
{
    int r = apply_change(loader, operation);
    operation->skipped = NULL;
    if (operation->required)
        return r;
    if (error_is_refusal(r)) {
        operation->skipped = arena_strdup(loader->request->arena, loader->error->message);
        return 0;
    }
    return r == STEP_UNCHANGED ? 0 : r;
}

static int apply_in_order(Loader *loader, const OpenBatchList *batches)
{
    uint32_t next_batch = 0;
    VEC_EACH (operation, &loader->request->operations) {
        assert(operation->sequence > loader->last_sequence);
        int r = 0;
        loader->at_fault = NULL;
        if (operation_is_change(operation))
            r = make_change(loader, operation);
        else if (next_batch < batches->count && batches->items[next_batch].operation == operation)
            r = read_batch(loader, batches->items[next_batch++].loaded);
        else
            assert(operation->skipped);
        if (r != 0)
            return r;
        if (operation->skipped)
            VEC_PUSH(&loader->arena, &loader->skipped,
                     {operation->sequence, arena_strdup(&loader->arena, operation->skipped)});
        loader->last_sequence = operation->sequence;
    }
    return 0;
}

int apply_operations(Loader *loader, unsigned slack)
{
    OpenBatchList batches = {0};
    int r = open_batches(loader, &batches);
    if (r == 0)
        r = reserve_room(loader, &batches, slack);
    if (r == 0)
        r = define_batches(loader, &batches);
    if (r == 0)
        r = bind_batches(loader, &batches);
    if (r == 0)
        r = apply_in_order(loader, &batches);
    if (r == 0)
        writer_seal(&loader->writer, loader->request->generation);
    return r;
}
