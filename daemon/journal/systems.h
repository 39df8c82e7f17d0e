/*
 * The real systems that objcd's worlds use. Each is in memory once, in a sealed memfd, however many worlds and users
 * have it. Readers are passed that descriptor beside a segment's, so they map the same pages.
 *
 * What lasts is the store's copy: a blob, like an image, that the world's batches name by its digest. Any thread may
 * call these functions.
 */
#pragma once

#include "os.h"
#include "system.h"

#include <sys/queue.h>

typedef struct SharedSystem {
    System system;
    char digest[SYSTEM_DIGEST_SIZE]; /* of the whole file, as the store names it */
    Mapping mapping;
    int fd; /* read-only */

    /* Under the lock of systems.c. */
    unsigned references;
    LIST_ENTRY(SharedSystem) link;
} SharedSystem;

/* Gives a reference to the system with this content. If it is new, it is checked whole. `file` need not be aligned. */
int shared_system_get(Arena *arena, Bytes file, SharedSystem **shared, Error *error);
/* These two allow NULL. */
SharedSystem *shared_system_ref(SharedSystem *shared);
void shared_system_unref(SharedSystem *shared);

/* What snapshot_take_with() wants; for NULL, no system. */
static inline System shared_system_view(const SharedSystem *shared)
{
    return shared ? shared->system : (System){0};
}
