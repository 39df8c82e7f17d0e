/*
 * Walks the headers of a msgpack value as its bytes arrive. A value's first byte gives its shape, and so how many bytes
 * to skip, or how many values it contains. `open` counts the values that each unfinished container still lacks.
 */
#include "frame.h"

#include <inttypes.h>

typedef struct {
    uint8_t length_bytes; /* of the big-endian length after the first byte */
    uint8_t fixed_bytes;  /* of payload, whatever the length */
    uint8_t children;     /* values for each unit of length; 0 if it counts bytes */
} Shape;

enum { FIXMAP = 0x80, FIXARRAY = 0x90, FIXSTR = 0xa0, FIRST_TYPED = 0xc0, NEVER_USED = 0xc1, NEGATIVE_FIXINT = 0xe0 };

/* clang-format off */
/* For first bytes from FIRST_TYPED on, in the order of msgpack's specification. */
static const Shape SHAPES[NEGATIVE_FIXINT - FIRST_TYPED] = {
    {0, 0}, {0, 0}, {0, 0}, {0, 0},          /* nil, never used, false, true */
    {1, 0}, {2, 0}, {4, 0},                  /* bin */
    {1, 1}, {2, 1}, {4, 1},                  /* ext */
    {0, 4}, {0, 8},                          /* float */
    {0, 1}, {0, 2}, {0, 4}, {0, 8},          /* uint */
    {0, 1}, {0, 2}, {0, 4}, {0, 8},          /* int */
    {0, 2}, {0, 3}, {0, 5}, {0, 9}, {0, 17}, /* fixext */
    {1, 0}, {2, 0}, {4, 0},                  /* str */
    {2, 0, 1}, {4, 0, 1},                    /* array */
    {2, 0, 2}, {4, 0, 2},                    /* map */
};
/* clang-format on */

void frame_start(Frame *frame, uint64_t max_bytes, uint64_t max_elements)
{
    frame->max_bytes = max_bytes;
    frame->max_elements = max_elements;
    frame->bytes = 0;
    frame->skip = 0;
    /* The whole value counts as the one item of an outer container. */
    frame->elements = 1;
    frame->depth = 1;
    frame->open[0] = 1;
    frame->complete = false;
}

/* `length` is set if the first byte holds it, and is 0 otherwise. */
static Shape shape_of(uint8_t first, uint64_t *length)
{
    *length = 0;
    if (first < FIXMAP || first >= NEGATIVE_FIXINT)
        return (Shape){0};
    if (first >= FIRST_TYPED)
        return SHAPES[first - FIRST_TYPED];
    if (first >= FIXSTR) {
        *length = first - FIXSTR;
        return (Shape){0};
    }
    *length = first & 0x0f;
    return (Shape){.children = first >= FIXARRAY ? 1 : 2};
}

/* Counts a value whose header has been read against the limits, and closes the containers that it completes. */
static int enter(Frame *frame, Shape shape, uint64_t length, Error *error)
{
    uint64_t children = length * shape.children;
    frame->skip = shape.children ? 0 : length + shape.fixed_bytes;
    frame->bytes += 1 + shape.length_bytes + frame->skip;
    frame->elements += children;
    frame->open[frame->depth - 1]--;
    if (frame->bytes > frame->max_bytes)
        return error_set(error, ERROR_LIMIT, "over the limit of %" PRIu64 " message bytes", frame->max_bytes);
    if (frame->elements > frame->max_elements)
        return error_set(error, ERROR_LIMIT, "over the limit of %" PRIu64 " message elements", frame->max_elements);
    if (children && frame->depth == LIMIT_MESSAGE_DEPTH)
        return error_set(error, ERROR_LIMIT, "over the limit of %d levels of message depth", LIMIT_MESSAGE_DEPTH);
    if (children)
        frame->open[frame->depth++] = (uint32_t)children;
    while (frame->depth && !frame->open[frame->depth - 1])
        frame->depth--;
    return 0;
}

int frame_feed(Frame *frame, Bytes input, size_t *used, Error *error)
{
    const uint8_t *bytes = input.data;
    for (*used = 0;;) {
        size_t skipped = frame->skip < input.size - *used ? frame->skip : input.size - *used;
        frame->skip -= skipped;
        *used += skipped;
        frame->complete = !frame->skip && !frame->depth;
        if (frame->complete || *used == input.size)
            return 0;
        if (bytes[*used] == NEVER_USED)
            return error_set(error, ERROR_INVALID, "not msgpack");
        uint64_t length;
        Shape shape = shape_of(bytes[*used], &length);
        if (input.size - *used <= shape.length_bytes)
            return 0;
        for (int i = 1; i <= shape.length_bytes; i++)
            length = length << 8 | bytes[*used + i];
        *used += 1U + shape.length_bytes;
        int r = enter(frame, shape, length, error);
        if (r < 0)
            return r;
    }
}
