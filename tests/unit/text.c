/* shared/base/text and errors: arbitrary bytes must stay text. */
#include "unit.h"

static const struct {
    const char *raw, *escaped;
    bool utf8;
} TEXTS[] = {
    {"", "", true},
    {"caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x9b\x92", "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x9b\x92", true},
    {"a\tb\nc\\", "a\\x09b\\x0ac\\x5c", true},
    {"\x1b[2J\x7f", "\\x1b[2J\\x7f", true},
    {"\xc2\x9b", "\\xc2\\x9b", true},                                     /* the 8-bit CSI */
    {"\xe2\x80\xae\xe2\x80\xac", "\\xe2\\x80\\xae\\xe2\\x80\\xac", true}, /* right-to-left override, and its end */
    {"\xff!", "\\xff!", false},
    {"\x80", "\\x80", false},
    {"x\xe2\x82", "x\\xe2\\x82", false},                 /* cut short */
    {"\xc0\xaf", "\\xc0\\xaf", false},                   /* overlong */
    {"\xe0\x9f\xbf", "\\xe0\\x9f\\xbf", false},          /* overlong */
    {"\xed\xa0\x80", "\\xed\\xa0\\x80", false},          /* a surrogate */
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", false}, /* past U+10FFFF */
};

TEST_EACH(only_well_formed_utf8_is_utf8, COUNT_OF(TEXTS))
{
    ck_assert_int_eq(text_is_utf8(TEXTS[row].raw, strlen(TEXTS[row].raw)), TEXTS[row].utf8);
}

TEST_EACH(escaping_leaves_only_printable_text, COUNT_OF(TEXTS))
{
    ck_assert_str_eq(text_escape(&scratch, TEXTS[row].raw), TEXTS[row].escaped);
}

static const struct {
    const char *text;
    uint64_t number;
} NUMBERS[] = {{"0", 0}, {"010", 10}, {"0x1F", 31}, {"0Xff", 255}, {"18446744073709551615", UINT64_MAX}};

TEST_EACH(numbers_are_decimal_or_hexadecimal, COUNT_OF(NUMBERS))
{
    uint64_t number = 1;
    ck_assert(text_to_number(NUMBERS[row].text, &number));
    ck_assert_uint_eq(number, NUMBERS[row].number);
}

static const char *const NOT_NUMBERS[] = {
    "", "0x", "-1", "+1", " 1", "1 ", "1f", "0x0x1", "1.0", "18446744073709551616", "0x10000000000000000"};

TEST_EACH(anything_else_is_not_a_number, COUNT_OF(NOT_NUMBERS))
{
    uint64_t number;
    ck_assert(!text_to_number(NOT_NUMBERS[row], &number));
}

TEST(a_builder_separates_items_and_always_ends_in_a_nul)
{
    TextBuilder builder = {0};
    ck_assert_str_eq(text_of(&builder), "");
    text_add_item(&scratch, &builder, ", ", "abcd");
    ck_assert_str_eq(text_of(&builder), "abcd");
    text_add_item(&scratch, &builder, ", ", "ef");
    ck_assert_str_eq(text_of(&builder), "abcd, ef");
}

TEST(paths_and_suffixes_cope_with_short_text)
{
    ck_assert_str_eq(text_leaf("/a/b.dylib"), "b.dylib");
    ck_assert_str_eq(text_leaf("b"), "b");
    ck_assert(text_ends_with("a.app", ".app") && !text_ends_with("pp", ".app"));
    ck_assert(!text_equal(NULL, NULL));
}

TEST(an_error_can_put_context_before_its_own_message)
{
    error_format(&failure, ERROR_INVALID, "truncated");
    assert_fails(error_set(&failure, ERROR_INPUT, "Kit: %s", failure.message), ERROR_INPUT, "Kit: truncated");
}
