/*
 * The memory that a segment lies in. The loader does not make it, but asks its *host*, the program that it runs in.
 * objcctl gives private pages, and objcd a sealed file that it can pass to readers.
 */
#pragma once

#include "errors.h"
#include "os.h"

#include <stdatomic.h>

struct Segment;

typedef struct {
    /* Fills in the segment's `mapping`, with zeroed memory, and its `fd`. */
    int (*create)(size_t size, struct Segment *segment, Error *error);
    void (*destroy)(struct Segment *segment);
    bool has_readers; /* other threads or processes may read while the loader writes */
} SegmentHost;

/* It lasts until its writer, its host and every query in progress have let go of it. */
typedef struct Segment {
    atomic_uint references;
    const SegmentHost *host;
    Mapping mapping;

    /* The host's own business: how it passes the memory on, and the real system that goes with it, if any. */
    int fd;
    struct SharedSystem *system;
} Segment;

/* For a world that only one thread of this process ever sees. */
extern const SegmentHost PRIVATE_SEGMENTS;

int segment_create(const SegmentHost *host, size_t size, Segment **created, Error *error);
Segment *segment_ref(Segment *segment);
/* NULL is allowed. */
void segment_unref(Segment *segment);
/* Tells readers to ask for the world's segment again. */
void segment_retire(Segment *segment);
