/*
 * Lets a reader see that objcd has died, with one plain load. objcd's main thread holds a robust mutex in a page that
 * readers map, and the kernel marks it when that thread ends. There is one page for the daemon rather than a mutex in
 * each segment, because the kernel marks at most 2,048 of a thread's mutexes.
 */
#pragma once

#include "segment_file.h"

#include <linux/futex.h>

/* Returns the page's descriptor. The calling thread must live, and keep the mapping, as long as the process. */
int lifeline_create(Mapping *mapping, Error *error);
int lifeline_map(int fd, Mapping *mapping, Error *error);

/* glibc keeps the futex in a mutex's first word. */
static inline bool lifeline_is_cut(const Mapping *mapping)
{
    return futex_load(mapping->base) & FUTEX_OWNER_DIED;
}
