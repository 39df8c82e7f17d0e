/*
 * Works out the two orders of a batch, by walking its links as dyld does.
 *
 * The *load list* is breadth-first at each image, and the runtime reads it backwards. The *initializer order* is
 * depth-first, and runs an image after the libraries that it links. docs/runtime.md says what follows from each.
 */
#include "plan.h"

#include <assert.h>

typedef struct PlanLink {
    PlanImage *image;
    bool upward;
} PlanLink;

typedef struct {
    Arena *arena;
    uint32_t listed, initialized; /* how many positions have been given out */
    PlanImageList upward;         /* the targets of upward links, which are still to run */
} Walk;

/* `spare` is room for the further libraries that a root may be given. */
static void find_libraries(Arena *arena, const LibraryIndex *world, const LibraryIndex *batch, uint32_t replaced_batch,
                           PlanImage *image, size_t spare)
{
    const PackTexts *resolved = &image->placement->resolved;
    image->libraries = ARENA_ARRAY(arena, PlanLink, image->pack->libraries.count + spare);
    for (uint32_t i = 0; i < image->pack->libraries.count; i++) {
        const PackLibrary *library = &image->pack->libraries.items[i];
        if (library->flags & PACK_LIBRARY_LAZY)
            continue;
        LibrarySearch search = {
            .from = &image->link,
            .name = pack_string(image->pack, library->name),
            .resolved = i < resolved->count ? resolved->items[i] : NULL,
            .ignored_batch = replaced_batch,
        };
        library_search(world, &search);
        const Linkable *elsewhere = search.best;
        search.ignored_batch = 0;
        library_search(batch, &search);
        if (search.best == elsewhere) /* it is absent, or another batch's */
            continue;

        PlanImage *found = (PlanImage *)search.best;
        found->linked_by_given |= image->link.given;
        image->libraries[image->library_count++] = (PlanLink){found, library->flags & PACK_LIBRARY_UPWARD};
    }
}

static void mark_reached(PlanImage *image)
{
    if (image->reached)
        return;
    image->reached = true;
    for (uint32_t i = 0; i < image->library_count; i++)
        mark_reached(image->libraries[i].image);
}

/* Given files that nothing leads to become further libraries of the root. So does one image of whatever is left. */
static void adopt_unreached(PlanImage *root, const PlanImageList *inserted, const PlanImageList *images)
{
    mark_reached(root);
    VEC_EACH (image, inserted)
        mark_reached(*image);
    uint32_t first = root->library_count;
    VEC_EACH (image, images)
        if (!(*image)->reached && !(*image)->linked_by_given && (*image)->link.given)
            root->libraries[root->library_count++] = (PlanLink){*image};
    for (uint32_t i = first; i < root->library_count; i++)
        mark_reached(root->libraries[i].image);

    /* What is left are given files that link each other in a circle, and libraries that only other batches lead to. */
    VEC_EACH (image, images)
        if (!(*image)->reached) {
            root->libraries[root->library_count++] = (PlanLink){*image};
            mark_reached(*image);
        }
}

/* The imaginary executable takes no position. */
static void list(Walk *walk, PlanImage *image)
{
    if (!image->listed && image->pack)
        image->load_position = walk->listed++;
    image->listed = true;
}

/* All of an image's direct libraries are listed before any of them is visited. */
static void load_dependents(Walk *walk, PlanImage *image)
{
    if (image->visited)
        return;
    image->visited = true;
    for (uint32_t i = 0; i < image->library_count; i++)
        list(walk, image->libraries[i].image);
    for (uint32_t i = 0; i < image->library_count; i++)
        load_dependents(walk, image->libraries[i].image);
}

static void run_initializers_bottom_up(Walk *walk, PlanImage *image)
{
    if (image->initialized)
        return;
    image->initialized = true;
    for (uint32_t i = 0; i < image->library_count; i++)
        if (image->libraries[i].upward)
            VEC_PUSH(walk->arena, &walk->upward, image->libraries[i].image);
        else
            run_initializers_bottom_up(walk, image->libraries[i].image);
    if (image->pack)
        image->init_position = walk->initialized++;
}

/* An upward link does not wait for its target, which runs once the image that began the walk has. */
static void run_initializers(Walk *walk, PlanImage *image)
{
    walk->upward.count = 0;
    run_initializers_bottom_up(walk, image);
    for (uint32_t i = 0; i < walk->upward.count; i++)
        run_initializers_bottom_up(walk, walk->upward.items[i]);
}

/* What the executable's DYLD_INSERT_LIBRARIES brings into this batch. */
static PlanImageList find_inserted(Arena *arena, const LibraryIndex *batch, const PlanImage *root)
{
    PlanImageList inserted = {0};
    if (!root->search_record)
        return inserted;
    VEC_EACH (link, &root->search_record->inserted) {
        PlanImage *image = map_get(&batch->by_key, pack_strings_at(&root->search_record->strings, link->key)).pointer;
        if (image)
            VEC_PUSH(arena, &inserted, image);
    }
    return inserted;
}

/* Inserted libraries stand before the executable and run before it, but its own libraries are loaded first. */
static void walk_batch(Arena *arena, PlanImage *root, const PlanImageList *inserted)
{
    Walk walk = {arena};
    VEC_EACH (image, inserted)
        list(&walk, *image);
    list(&walk, root);
    load_dependents(&walk, root);
    VEC_EACH (image, inserted)
        load_dependents(&walk, *image);

    VEC_EACH (image, inserted)
        run_initializers(&walk, *image);
    run_initializers(&walk, root);
}

int plan_batch(Arena *arena, const LibraryIndex *world, uint32_t replaced_batch, const PlanImageList *images,
               Error *error)
{
    PlanImage imaginary = {.libraries = ARENA_ARRAY(arena, PlanLink, images->count)};
    PlanImage *root = &imaginary;
    LibraryIndex batch = {0};
    VEC_EACH (each, images) {
        PlanImage *image = *each;
        image->search_record = search_record_decode(arena, image->placement->search);
        linkable_set_origin(&image->link, image->placement->role, image->search_record);
        library_index_add(arena, &batch, &image->link);
        if (image->pack->kind != PACK_KIND_EXECUTABLE)
            continue;
        if (root != &imaginary)
            return error_set(error, ERROR_INPUT,
                             "two executables: %s and %s. A world is one process; register each in a world of its own "
                             "(-w NAME)",
                             root->link.key, image->link.key);
        root = image;
    }
    VEC_EACH (image, images)
        find_libraries(arena, world, &batch, replaced_batch, *image, *image == root ? images->count : 0);

    PlanImageList inserted = find_inserted(arena, &batch, root);
    adopt_unreached(root, &inserted, images);
    walk_batch(arena, root, &inserted);
    VEC_EACH (image, images)
        assert((*image)->listed && (*image)->initialized);
    return 0;
}
