/* Counts the references to a segment's memory, and has the host that gives private pages. */
#include "segment_memory.h"

#include "segment.h"

#include <assert.h>
#include <stdlib.h>

static int create_private(size_t size, Segment *segment, Error *error)
{
    if (!os_map_private(size, &segment->mapping))
        return error_set_errno(error, ERROR_SYSTEM, "cannot map %zu bytes of memory", size);
    os_prefer_huge_pages(segment->mapping.base, size);
    return 0;
}

static void destroy_private(Segment *segment)
{
    mapping_close(&segment->mapping);
}

const SegmentHost PRIVATE_SEGMENTS = {create_private, destroy_private, .has_readers = false};

int segment_create(const SegmentHost *host, size_t size, Segment **created, Error *error)
{
    Segment *segment = calloc(1, sizeof *segment);
    if (!segment)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    int r = host->create(size, segment, error);
    if (r < 0) {
        free(segment);
        return r;
    }
    segment->host = host;
    atomic_init(&segment->references, 1);
    *created = segment;
    return 0;
}

Segment *segment_ref(Segment *segment)
{
    unsigned before = atomic_fetch_add(&segment->references, 1);
    assert(before > 0);
    return segment;
}

void segment_unref(Segment *segment)
{
    if (!segment || atomic_fetch_sub(&segment->references, 1) > 1)
        return;
    segment->host->destroy(segment);
    free(segment);
}

void segment_retire(Segment *segment)
{
    link_store(&((SegmentHeader *)segment->mapping.base)->retired, 1);
}
