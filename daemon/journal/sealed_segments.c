/* Joins the loader's need for memory to the memfds of proto/segment_file.h. */
#include "sealed_segments.h"

#include <unistd.h>

static int create_sealed(size_t size, Segment *segment, Error *error)
{
    segment->fd = sealed_memory_create("objcd-world", size, &segment->mapping, error);
    return segment->fd < 0 ? segment->fd : 0;
}

static void destroy_sealed(Segment *segment)
{
    mapping_close(&segment->mapping);
    close(segment->fd);
    shared_system_unref(segment->system);
}

const SegmentHost SEALED_SEGMENTS = {create_sealed, destroy_sealed, .has_readers = true};
