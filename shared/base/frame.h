/*
 * Finds where a msgpack value ends, without allocating. msgpack-c believes any size that a header declares, so
 * nothing reaches it before it has passed here.
 */
#pragma once

#include "bounds.h"
#include "text.h"

typedef struct {
    uint64_t max_bytes, max_elements;
    uint64_t bytes, elements;           /* declared so far */
    uint64_t skip;                      /* bytes left of a string or number */
    uint32_t open[LIMIT_MESSAGE_DEPTH]; /* values left in each unfinished container */
    uint32_t depth;
    bool complete;
} Frame;

void frame_start(Frame *frame, uint64_t max_bytes, uint64_t max_elements);

/*
 * Continues with the next bytes of the stream, and stops after the value, setting `complete`. `*used` is how many
 * belong to it; a header that is cut off is left unused, so offer those bytes again with more.
 */
int frame_feed(Frame *frame, Bytes input, size_t *used, Error *error);
