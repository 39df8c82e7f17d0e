#include "plan.h"

typedef struct PlanLink {
    PlanImage *image;
    bool upward;
} PlanLink;

typedef struct {
    Arena *arena;
    uint32_t listed, initialized;
    PlanImageList upward;
} Walk;

static void find_libraries(Arena *arena, const LibraryIndex *world, const LibraryIndex *batch, uint32_t replaced_batch,
                           PlanImage *image, size_t spare)
{
    const PackTexts *resolved = &image->placement->resolved;
    image->libraries = ARENA_ARRAY(arena, PlanLink, image->pack->libraries.count + spare);
    for (uint32_t i = 0; i < image->pack->libraries.count; i++) {
        const PackLibrary *library = &image->pack->libraries.items[i];
        LibrarySearch search = {&image->link, pack_string(image->pack, library->name),
                                i < resolved->count ? resolved->items[i] : NULL, replaced_batch};
        library_search(world, &search);
        const Linkable *elsewhere = search.best;
        search.ignored_batch = 0;
        library_search(batch, &search);
        if (search.best == elsewhere)
            continue;
        PlanImage *found = (PlanImage *)search.best;
        found->linked_by_given |= image->placement->role == PACK_ROLE_GIVEN;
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
static void adopt_unreached(PlanImage *root, const PlanImageList *images)
{
    mark_reached(root);
    uint32_t first = root->library_count;
    VEC_EACH (image, images)
        if (!(*image)->reached && !(*image)->linked_by_given && (*image)->placement->role == PACK_ROLE_GIVEN)
            root->libraries[root->library_count++] = (PlanLink){*image};
    for (uint32_t i = first; i < root->library_count; i++)
        mark_reached(root->libraries[i].image);
    VEC_EACH (image, images)
        if (!(*image)->reached) {
            root->libraries[root->library_count++] = (PlanLink){*image};
            mark_reached(*image);
        }
}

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

int plan_batch(Arena *arena, const LibraryIndex *world, uint32_t replaced_batch, const PlanImageList *images,
               Error *error)
{
    PlanImage imaginary = {.libraries = ARENA_ARRAY(arena, PlanLink, images->count)}, *root = &imaginary;
    LibraryIndex batch = {0};
    VEC_EACH (image, images) {
        library_index_add(arena, &batch, &(*image)->link);
        if ((*image)->pack->kind != PACK_KIND_EXECUTABLE)
            continue;
        if (root != &imaginary)
            return error_set(error, ERROR_INPUT,
                             "two executables: %s and %s. A world is one process; register each in a world of its own "
                             "(-w NAME)",
                             root->link.key, (*image)->link.key);
        root = *image;
    }
    VEC_EACH (image, images)
        find_libraries(arena, world, &batch, replaced_batch, *image, *image == root ? images->count : 0);
    adopt_unreached(root, images);

    Walk walk = {arena};
    list(&walk, root);
    load_dependents(&walk, root);
    run_initializers_bottom_up(&walk, root);
    for (uint32_t i = 0; i < walk.upward.count; i++)
        run_initializers_bottom_up(&walk, walk.upward.items[i]);
    return 0;
}
