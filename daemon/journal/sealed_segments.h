/* The memory that objcd gives its loaders: a sealed memfd, whose read-only descriptor it can pass to any reader. */
#pragma once

#include "segment_file.h"
#include "segment_memory.h"
#include "systems.h"

extern const SegmentHost SEALED_SEGMENTS;
