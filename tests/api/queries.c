/* A query on a snapshot gives the rows that the socket gives. */
#include "support.h"

#include <string.h>

static bool values_equal(const objcd_value *a, const objcd_value *b)
{
    size_t a_size, b_size;
    const void *a_bytes = objcd_value_bytes(a, &a_size), *b_bytes = objcd_value_bytes(b, &b_size);
    bool equal = objcd_value_type(a) == objcd_value_type(b) && objcd_value_number(a) == objcd_value_number(b) &&
                 objcd_value_count(a) == objcd_value_count(b) && a_size == b_size &&
                 (!a_size || memcmp(a_bytes, b_bytes, a_size) == 0);
    for (size_t i = 0; equal && i < objcd_value_count(a); i++) {
        const char *name = objcd_value_name_at(a, i);
        equal = values_equal(objcd_value_at(a, i), name ? objcd_value_get(b, name) : objcd_value_at(b, i));
    }
    return equal;
}

typedef struct {
    const objcd_value *expected;
    size_t seen;
} Comparison;

static int compare_row(void *context, const objcd_value *row)
{
    Comparison *comparison = context;
    ck_assert(values_equal(row, objcd_value_at(comparison->expected, comparison->seen++)));
    return 0;
}

static const struct {
    const char *name, *arguments[8];
} QUERIES[] = {
    {"resolve_many", {"queries", "-[Cart total]", "queries", "+[Absent new]", "all", "true"}},
    {"images"},
    {"images", {"offset", "1", "limit", "0x1"}},
    {"class", {"class", "Logger"}},
    {"loads"},
    {"tables"},
    {"dump", {"table", "methods"}},
    {"decode_isa", {"word", "0x011d8001000083d1", "arch", "x86_64"}},
    {"check"},
    {"why", {"line", "-[Logger flush]: unrecognized selector sent to instance 0x1"}},
    {"addr", {"image", "Shop", "addresses", "0x100004000", "addresses", "4"}},
    {"impls", {"pattern", "t*"}},
    {"header", {"class", "Cart"}},
    {"tree"},
    {"decode_tagged", {"word", "0x8000000000000013"}},
};

START_TEST(rows_are_those_of_the_socket)
{
    objcd_value *expected;
    register_path("Shop.app");
    objcd_reader *reader = open_reader();
    OK(objcd_call(client, QUERIES[_i].name, QUERIES[_i].arguments, &expected, &error));
    Comparison comparison = {expected};
    OK(objcd_query(take(reader), QUERIES[_i].name, QUERIES[_i].arguments, compare_row, &comparison, &error));
    ck_assert_uint_gt(comparison.seen, 0);
    ck_assert_uint_eq(comparison.seen, objcd_value_count(expected));
    objcd_value_free(expected);
    objcd_reader_close(reader);
}
END_TEST

static int check_shadowed(void *calls, const objcd_value *row)
{
    const objcd_value *shadowed = objcd_value_get(row, "shadowed");
    ck_assert_str_eq(text_of(row, "image"), "Shop");
    ck_assert_str_eq(text_of(objcd_value_at(shadowed, 0), "image"), "Analytics");
    ck_assert_str_eq(text_of(objcd_value_at(shadowed, 1), "image"), "CartKit");
    ++*(int *)calls;
    return 0;
}

static int stop_at_once(void *calls, const objcd_value *row)
{
    ++*(int *)calls;
    return row != NULL;
}

START_TEST(a_query_shows_what_is_shadowed_and_can_be_stopped)
{
    int calls = 0;
    register_path("Shop.app");
    objcd_reader *reader = open_reader();
    objcd_snapshot *snapshot = take(reader);
    OK(objcd_query(snapshot, "resolve", WORDS("query", "-[Cart total]", "all", "true"), check_shadowed, &calls,
                   &error));
    OK(objcd_query(snapshot, "images", NULL, stop_at_once, &calls, &error));
    ck_assert_int_eq(calls, 2);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(two_snapshots_of_one_world_can_be_compared)
{
    objcd_value *expected;
    const char *world = getenv("OBJCD_WORLD");
    OK(objcd_register(client, "older", WORDS(CART_KIT), 1, NULL, NULL, &error));
    register_path(CART_KIT);
    objcd_reader *reader = open_reader();
    objcd_snapshot *older = take(reader);
    register_path("Shop.app");
    OK(objcd_call(client, "diff", WORDS("world", "older", "other", world), &expected, &error));
    Comparison comparison = {expected};
    FAILS(objcd_query(older, "diff", NULL, compare_row, &comparison, &error), OBJCD_ERROR_INVALID, "two worlds");
    OK(objcd_query_pair(older, take(reader), "diff", NULL, compare_row, &comparison, &error));
    ck_assert(comparison.seen && comparison.seen == objcd_value_count(expected));
    objcd_value_free(expected);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_wrong_query_says_why_and_gives_no_rows)
{
    int calls = 0;
    register_path("Roots");
    objcd_reader *reader = open_reader();
    objcd_snapshot *it = take(reader);
    FAILS(objcd_query(it, "drop", NULL, stop_at_once, &calls, &error), OBJCD_ERROR_UNKNOWN_METHOD, "no query drop");
    FAILS(objcd_query(it, "class", NULL, stop_at_once, &calls, &error), OBJCD_ERROR_INVALID, "class must be");
    FAILS(objcd_query(it, "class", WORDS("class", "No"), stop_at_once, &calls, &error), OBJCD_ERROR_NOT_FOUND, "No");
    FAILS(objcd_query(it, "images", WORDS("world", "w"), stop_at_once, &calls, &error), OBJCD_ERROR_INVALID, "world");
    FAILS(objcd_query(it, "resolve_many", WORDS("queries", "-[Leaf leaf]", "queries", "leaf"), stop_at_once, &calls,
                      &error),
          OBJCD_ERROR_INVALID, "not a method");
    FAILS(objcd_query_pair(it, it, "images", NULL, stop_at_once, &calls, &error), OBJCD_ERROR_INVALID, "objcd_query()");
    ck_assert_int_eq(calls, 0);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(an_app_is_checked_with_no_world)
{
    objcd_value *report;
    OK(objcd_check_app(WORDS("Shop.app"), 1, NULL, &report, &error));
    ck_assert_str_eq(text_of(objcd_value_at(objcd_value_get(report, "findings"), 0), "rule"), "duplicate-class");
    ck_assert_str_eq(objcd_value_text(objcd_value_at(objcd_value_get(report, "processes"), 0)), "Shop.app");
    ck_assert_uint_eq(number_of(report, "images"), 3);
    objcd_value_free(report);
    FAILS(objcd_check_app(WORDS("Absent.app"), 1, NULL, &report, &error), OBJCD_ERROR_INPUT, "Absent.app");
    FAILS(objcd_check_app(WORDS("Shop.app"), 1, WORDS("colour", "red"), &report, &error), OBJCD_ERROR_INVALID,
          "colour");
    ck_assert_ptr_null(report);
}
END_TEST

Suite *queries_suite(void)
{
    Suite *suite = suite_create("queries");
    TCase *tests = add_connected_case(suite);
    tcase_add_loop_test(tests, rows_are_those_of_the_socket, 0, sizeof QUERIES / sizeof *QUERIES);
    tcase_add_test(tests, a_query_shows_what_is_shadowed_and_can_be_stopped);
    tcase_add_test(tests, two_snapshots_of_one_world_can_be_compared);
    tcase_add_test(tests, a_wrong_query_says_why_and_gives_no_rows);
    tcase_add_test(tests, an_app_is_checked_with_no_world);
    return suite;
}
