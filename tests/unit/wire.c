/* proto/wire: Values to and from msgpack. */
#include "unit.h"

#include "wire.h"

static Value decode(Bytes input)
{
    Value value;
    assert_ok(wire_decode(&scratch, input, LIMIT_MESSAGE_ELEMENTS, &value, &failure));
    return value;
}

static void assert_encodes_as(Value value, Bytes expected)
{
    Bytes encoded = wire_encode(&scratch, value);
    ck_assert_uint_eq(encoded.size, expected.size);
    ck_assert_mem_eq(encoded.data, expected.data, expected.size);
}

TEST(every_type_goes_out_and_comes_back_as_standard_msgpack)
{
    Value items[] = {NIL, value_bool(true), value_number(200), value_address(UINT64_MAX),
                     value_bytes((Bytes){"\0", 1})};
    Bytes expected = BYTES("\x82\xa1l\x95\xc0\xc3\xcc\xc8\xcf\xff\xff\xff\xff\xff\xff\xff\xff\xc4\x01\x00\xa1t\xa0");
    assert_encodes_as(MAP_OF({"l", value_list((ValueList){items, COUNT_OF(items)})}, {"t", value_text("")}), expected);
    assert_encodes_as(decode(expected), expected);
}

TEST(a_name_that_is_not_utf8_travels_as_bin)
{
    assert_encodes_as(value_text("\xc3\xa9"), (Bytes)BYTES("\xa2\xc3\xa9"));
    assert_encodes_as(value_text("\xe9"), (Bytes)BYTES("\xc4\x01\xe9"));
    ck_assert_pstr_eq(value_as_text(decode((Bytes)BYTES("\xc4\x01\xe9"))), "\xe9");
}

TEST(a_string_with_a_nul_is_never_cut_down_to_text)
{
    Value value = decode((Bytes)BYTES("\xa3x\0y"));
    ck_assert_ptr_null(value_as_text(value));
    ck_assert_uint_eq(value_as_bytes(value).size, 3);
}

TEST(text_ends_at_its_limit)
{
    const char *text = memset(arena_alloc(&scratch, LIMIT_TEXT_BYTES + 2, 1), 'x', LIMIT_TEXT_BYTES + 1);
    ck_assert_int_eq(decode(wire_encode(&scratch, value_text(text + 1))).type, VALUE_TEXT);
    ck_assert_int_eq(decode(wire_encode(&scratch, value_text(text))).type, VALUE_BYTES);
}

static const Bytes NOT_NUMBERS[] = {BYTES("\xff"), BYTES("\xd0\x80"), BYTES("\xca\x3f\x80\x00\x00"), BYTES("\xd4Tz")};

TEST_EACH(negatives_floats_and_extensions_are_not_taken_for_numbers, COUNT_OF(NOT_NUMBERS))
{
    ck_assert_int_eq(decode(NOT_NUMBERS[row]).type, VALUE_OTHER);
}

TEST(a_positive_number_may_come_in_a_signed_format)
{
    ck_assert_uint_eq(value_as_number(decode((Bytes)BYTES("\xd1\x01\x00"))), 256);
}

TEST(the_input_must_be_exactly_one_value_within_bounds)
{
    Value value;
    assert_fails(wire_decode(&scratch, (Bytes)BYTES(""), 9, &value, &failure), ERROR_INVALID, "truncated");
    assert_fails(wire_decode(&scratch, (Bytes)BYTES("\x92\x01"), 9, &value, &failure), ERROR_INVALID, "truncated");
    assert_fails(wire_decode(&scratch, (Bytes)BYTES("\x01\x02\x03"), 9, &value, &failure), ERROR_INVALID, "2 stray");
    assert_fails(wire_decode(&scratch, (Bytes)BYTES("\x99"), 9, &value, &failure), ERROR_LIMIT, "elements");
}
