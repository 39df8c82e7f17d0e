/* dyld's two orders for one batch. They are worked out once, when it is registered, and stored with it. */
#pragma once

#include "libraries.h"
#include "pack.h"

typedef struct PlanImage {
    Linkable link;
    const PackPlacement *placement;
    const PackImage *pack;
    const char *digest;
    uint32_t load_position, init_position;

    /* For plan_batch() alone. */
    const SearchRecord *search_record;
    struct PlanLink *libraries; /* those in this batch, in load-command order */
    uint32_t library_count;
    bool linked_by_given, reached, listed, visited, initialized;
} PlanImage;

typedef VEC(PlanImage *) PlanImageList;

/*
 * Fills in the positions of the batch's linked images, given in the order of the inputs. `world` has the images of the
 * other batches, which both walks skip; `replaced_batch`, if not 0, is the one that this batch takes the place of.
 */
int plan_batch(Arena *arena, const LibraryIndex *world, uint32_t replaced_batch, const PlanImageList *images,
               Error *error);
