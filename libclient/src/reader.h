/* A reader has all that its snapshots and look-ups will ever need from the start, so that they allocate nothing. */
#pragma once

#include "api.h"
#include "method_cache.h"

/* The live segment, or one that snapshots still hold. */
typedef struct {
    View view;
    uint64_t number;
    unsigned holders; /* its snapshots, and the reader if it is the latest */
} HeldSegment;

struct objcd_snapshot {
    MethodCache cache; /* the reader's serves only the latest commit that was taken */
    Snapshot world;
    objcd_reader *reader;
    HeldSegment *segment; /* NULL while it is in the pool */
    objcd_snapshot *next_free;
};

struct objcd_reader {
    alignas(64) CacheEntry cache[CACHE_ENTRIES];
    CacheEntry no_cache[CACHE_WAYS];
    const Commit *cached; /* in `latest` */
    bool cache_is_used;

    HeldSegment *latest; /* NULL after a failure to fetch it */
    uint64_t segments_fetched;
    objcd_snapshot *first_free;
    objcd_snapshot snapshots[OBJCD_SNAPSHOT_LIMIT];
    HeldSegment segments[OBJCD_SNAPSHOT_LIMIT + 1];

    Connection *connection; /* `own`, or for a temporary world the client's */
    Connection own;
    char *world;
};

_Static_assert(sizeof(objcd_reader) < 192 * KIB, "a reader promises to stay small");

static inline objcd_imp imp_of(const Snapshot *world, Resolution resolution)
{
    objcd_imp imp = {.status = resolution.status};
    if (resolution.system_method) {
        imp.address = system_method(&world->system, resolution.system_method).address;
        imp.flags = imp.address ? OBJCD_IMP_HAS_ADDRESS : 0;
        imp.flags |= system_is_complete(&world->system) ? 0 : OBJCD_IMP_DECLARED;
    }
    if (!resolution.winner.list)
        return imp;
    Implementation implementation = definition_implementation(world, resolution.winner);
    imp.address = implementation.address;
    imp.flags = (implementation_has_address(world, implementation) ? OBJCD_IMP_HAS_ADDRESS : 0) |
                (implementation.change ? OBJCD_IMP_SWIZZLED : 0);
    return imp;
}
