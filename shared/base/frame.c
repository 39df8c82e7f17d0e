#include "frame.h"

#include <inttypes.h>

typedef struct {
    uint8_t length_bytes; /* of the big-endian length after the first byte */
    uint8_t fixed_bytes;  /* of payload, whatever the length */
    uint8_t children;     /* values for each unit of length; 0 if it counts bytes */
} Shape;

/* For first bytes 0xc0 to 0xdf. */
static const Shape SHAPES[32] = {
    {0, 0}, {0, 0}, {0, 0},  {0, 0}, {1, 0}, {2, 0}, {4, 0},    {1, 1},    {2, 1},    {4, 1},    {0, 4},
    {0, 8}, {0, 1}, {0, 2},  {0, 4}, {0, 8}, {0, 1}, {0, 2},    {0, 4},    {0, 8},    {0, 2},    {0, 3},
    {0, 5}, {0, 9}, {0, 17}, {1, 0}, {2, 0}, {4, 0}, {2, 0, 1}, {4, 0, 1}, {2, 0, 2}, {4, 0, 2},
};

void frame_start(Frame *frame, uint64_t max_bytes, uint64_t max_elements)
{
    frame->max_bytes = max_bytes;
    frame->max_elements = max_elements;
    frame->bytes = frame->skip = 0;
    frame->elements = frame->depth = frame->open[0] = 1;
    frame->complete = false;
}

static Shape shape_of(uint8_t first, uint64_t *length)
{
    *length = 0;
    if (first < 0x80 || first >= 0xe0)
        return (Shape){0};
    if (first >= 0xc0)
        return SHAPES[first - 0xc0];
    *length = first & (first >= 0xa0 ? 0x1f : 0x0f);
    return (Shape){.children = first >= 0xa0 ? 0 : first >= 0x90 ? 1 : 2};
}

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
        if (bytes[*used] == 0xc1)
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
