/* proto/frame: where a value ends, and the bounds that keep declared sizes away from msgpack-c. */
#include "unit.h"

#include "frame.h"

/* One value of each msgpack format. */
static const Bytes VALUES[] = {
    BYTES("\x7f"),
    BYTES("\xe0"),
    BYTES("\xc0"),
    BYTES("\xc2"),
    BYTES("\xc3"),
    BYTES("\x80"),
    BYTES("\x90"),
    BYTES("\xa0"),
    BYTES("\xa2xy"),
    BYTES("\x92\x01\x91\x90"),
    BYTES("\x81\xa1k\x81\x01\x02"),
    BYTES("\xc4\x01x"),
    BYTES("\xc5\x00\x01x"),
    BYTES("\xc6\x00\x00\x00\x01x"),
    BYTES("\xc7\x01Tx"),
    BYTES("\xc8\x00\x01Tx"),
    BYTES("\xc9\x00\x00\x00\x01Tx"),
    BYTES("\xcawxyz"),
    BYTES("\xcbstuvwxyz"),
    BYTES("\xccz"),
    BYTES("\xcdyz"),
    BYTES("\xcewxyz"),
    BYTES("\xcfstuvwxyz"),
    BYTES("\xd0z"),
    BYTES("\xd1yz"),
    BYTES("\xd2wxyz"),
    BYTES("\xd3stuvwxyz"),
    BYTES("\xd4Tz"),
    BYTES("\xd5Tyz"),
    BYTES("\xd6Twxyz"),
    BYTES("\xd7Tstuvwxyz"),
    BYTES("\xd8Tklmnopqrstuvwxyz"),
    BYTES("\xd9\x01x"),
    BYTES("\xda\x00\x01x"),
    BYTES("\xdb\x00\x00\x00\x01x"),
    BYTES("\xdc\x00\x01\xc0"),
    BYTES("\xdd\x00\x00\x00\x01\xc0"),
    BYTES("\xde\x00\x01\x01\x02"),
    BYTES("\xdf\x00\x00\x00\x01\x01\x02"),
};

static int feed(Bytes input, uint64_t max_bytes, uint64_t max_elements, Frame *frame, size_t *used)
{
    frame_start(frame, max_bytes, max_elements);
    return frame_feed(frame, input, used, &failure);
}

TEST_EACH(a_value_ends_at_its_last_byte_wherever_the_stream_is_cut, COUNT_OF(VALUES))
{
    Bytes value = VALUES[row];
    const char *stream = arena_copy(&scratch, value.data, value.size); /* its NUL is the next value */
    for (size_t cut = 0; cut < value.size; cut++) {
        Frame frame;
        size_t first, second;
        assert_ok(feed((Bytes){stream, cut}, 100, 100, &frame, &first));
        ck_assert(!frame.complete);
        assert_ok(frame_feed(&frame, (Bytes){stream + first, value.size + 1 - first}, &second, &failure));
        ck_assert(frame.complete);
        ck_assert_uint_eq(first + second, value.size);
    }
}

static const struct {
    Bytes header;
    const char *limit;
} BOMBS[] = {
    {BYTES("\xdf\xff\xff\xff\xff"), "elements"}, {BYTES("\xdf\x80\x00\x00\x00"), "elements"},
    {BYTES("\xdd\xff\xff\xff\xff"), "elements"}, {BYTES("\xdb\xff\xff\xff\xff"), "bytes"},
    {BYTES("\xc6\xff\xff\xff\xff"), "bytes"},    {BYTES("\xc9\xff\xff\xff\xff"), "bytes"},
};

TEST_EACH(a_huge_size_is_refused_from_its_header_alone, COUNT_OF(BOMBS))
{
    Frame frame;
    size_t used;
    assert_fails(feed(BOMBS[row].header, LIMIT_MESSAGE_BYTES, LIMIT_MESSAGE_ELEMENTS, &frame, &used), ERROR_LIMIT,
                 BOMBS[row].limit);
}

TEST(limits_count_the_whole_message_and_are_exact)
{
    Bytes five_values_in_seven_bytes = BYTES("\x92\x91\xa1x\x91\xa1y");
    Frame frame;
    size_t used;
    assert_ok(feed(five_values_in_seven_bytes, 7, 5, &frame, &used));
    ck_assert(frame.complete);
    assert_fails(feed(five_values_in_seven_bytes, 6, 5, &frame, &used), ERROR_LIMIT, "6 message bytes");
    assert_fails(feed(five_values_in_seven_bytes, 7, 4, &frame, &used), ERROR_LIMIT, "4 message elements");
}

TEST(nesting_stops_at_the_depth_limit)
{
    char nested[LIMIT_MESSAGE_DEPTH + 1] = {0};
    Frame frame;
    size_t used;
    memset(nested, 0x91, LIMIT_MESSAGE_DEPTH);
    assert_ok(feed((Bytes){nested + 1, LIMIT_MESSAGE_DEPTH}, 100, 100, &frame, &used));
    ck_assert(frame.complete);
    assert_fails(feed((Bytes){nested, sizeof nested}, 100, 100, &frame, &used), ERROR_LIMIT, "depth");
}

TEST(the_unused_first_byte_is_not_msgpack)
{
    Frame frame;
    size_t used;
    assert_fails(feed((Bytes)BYTES("\x91\xc1"), 100, 100, &frame, &used), ERROR_INVALID, "not msgpack");
}
