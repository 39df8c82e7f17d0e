/* A segment's memfd: objcd makes and seals it, and a reader checks it before trusting its size. */
#pragma once

#include "errors.h"
#include "os.h"
#include "segment.h"

/* Returns a read-only descriptor. The mapping is the only way that there will ever be to write to the memory. */
int sealed_memory_create(const char *name, size_t size, Mapping *mapping, Error *error);
/* Maps it for reading, if it is sealed against shrinking and is at least `least` bytes. */
int sealed_memory_map(int fd, size_t least, Mapping *mapping, Error *error);
/* A descriptor with a file description of its own, to hand to a client; or -1, with errno. */
int sealed_memory_reopen(int fd);

/* Maps a segment for reading, if its layout is this release's. */
int segment_map(int fd, Mapping *mapping, Error *error);
