/* Run-time changes, as readers see them. */
#include "support.h"

static objcd_imp imp_now(objcd_reader *reader, const char *class_name, const char *selector)
{
    objcd_snapshot *snapshot = take(reader);
    objcd_imp imp = objcd_lookup_name(snapshot, OBJCD_INSTANCE, class_name, selector);
    objcd_snapshot_release(snapshot);
    return imp;
}

static void check_class(const char *name, const char *field, const char *expected)
{
    objcd_value *rows;
    OK(objcd_call(client, "class", WORDS("class", name), &rows, &error));
    ck_assert_pstr_eq(text_of(objcd_value_at(rows, 0), field), expected);
    objcd_value_free(rows);
}

START_TEST(a_class_is_allocated_registered_and_disposed_of)
{
    objcd_value *result;
    register_path("Roots");
    objcd_reader *reader = open_reader();
    OK(objcd_allocate_class(client, NULL, "Made", "Leaf", NULL, &error));
    OK(objcd_add_ivar(client, NULL, "Made", "_wide", 16, 4, "{wide=qq}", &result, &error));
    ck_assert_uint_eq(number_of(result, "offset"), 16);
    objcd_value_free(result);
    OK(objcd_add_method(client, NULL, "-[Made own]", 42, "v@:", NULL, &error));
    OK(objcd_add_protocol(client, NULL, "Made", "NSCopying", NULL, &error));
    FAILS(objcd_add_protocol(client, NULL, "Made", "NSCopying", NULL, &error), OBJCD_ERROR_REFUSED, "already");
    ck_assert_int_eq(imp_now(reader, "Made", "own").status, OBJCD_NOT_FOUND);

    OK(objcd_register_class(client, NULL, "Made", NULL, &error));
    FAILS(objcd_add_ivar(client, NULL, "Made", "_late", 1, 0, NULL, NULL, &error), OBJCD_ERROR_REFUSED, "fixed");
    objcd_resolution own = resolved(take(reader), "-[Made own]");
    ck_assert_uint_eq(own.imp.address, 42);
    ck_assert_str_eq(own.image, "<dynamic>");
    ck_assert_str_eq(own.types, "v@:");
    ck_assert_int_eq(imp_now(reader, "Made", "root").status, OBJCD_FOUND);

    OK(objcd_dispose_class(client, NULL, "Made", NULL, &error));
    ck_assert_int_eq(imp_now(reader, "Made", "own").status, OBJCD_NOT_FOUND);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_null_superclass_makes_a_root)
{
    OK(objcd_allocate_class(client, NULL, "Alone", NULL, NULL, &error));
    check_class("Alone", "superclass", NULL);
    FAILS(objcd_allocate_class(client, NULL, "Alone", NULL, NULL, &error), OBJCD_ERROR_REFUSED, "already");
}
END_TEST

START_TEST(any_implementation_comes_back_whole_from_the_cache)
{
    static const uint64_t values[] = {0, 1, (UINT64_C(1) << 48) - 1, UINT64_C(1) << 48, UINT64_MAX};
    register_path("Roots");
    objcd_reader *reader = open_reader();
    uint64_t previous = imp_now(reader, "Leaf", "root").address;
    for (size_t i = 0; i < sizeof values / sizeof *values; previous = values[i++]) {
        objcd_value *result;
        OK(objcd_replace_method(client, NULL, "-[Root root]", values[i], NULL, &result, &error));
        ck_assert_uint_eq(number_of(objcd_value_get(result, "previous"), "address"), previous);
        objcd_value_free(result);
        for (int again = 0; again < 2; again++) {
            objcd_imp imp = imp_now(reader, "Leaf", "root");
            ck_assert_uint_eq(imp.address, values[i]);
            ck_assert_uint_eq(imp.flags, OBJCD_IMP_HAS_ADDRESS | OBJCD_IMP_SWIZZLED);
        }
    }
    objcd_reader_close(reader);
}
END_TEST

START_TEST(an_exchange_swaps_two_implementations)
{
    register_path("Roots");
    objcd_reader *reader = open_reader();
    uint64_t root = imp_now(reader, "Leaf", "root").address, leaf = imp_now(reader, "Leaf", "leaf").address;
    ck_assert_uint_ne(root, leaf);
    OK(objcd_exchange_methods(client, NULL, "-[Leaf root]", "-[Leaf leaf]", NULL, &error));
    ck_assert_uint_eq(imp_now(reader, "Root", "root").address, leaf);
    ck_assert_uint_eq(imp_now(reader, "Leaf", "leaf").address, root);
    FAILS(objcd_exchange_methods(client, NULL, "-[Leaf root]", "-[Leaf no]", NULL, &error), OBJCD_ERROR_NOT_FOUND,
          "no");
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_future_class_is_realized_as_it_is_read)
{
    register_path("Roots");
    check_class("Leaf", "state", "unrealized");
    OK(objcd_realize(client, NULL, "Leaf", NULL, &error));
    check_class("Leaf", "state", "realized");
    OK(objcd_future_class(client, NULL, "Fat", NULL, &error));
    register_path("Fat");
    check_class("Fat", "state", "realized");
    FAILS(objcd_realize(client, NULL, "Absent", NULL, &error), OBJCD_ERROR_NOT_FOUND, "Absent");
}
END_TEST

Suite *changes_suite(void)
{
    Suite *suite = suite_create("changes");
    TCase *tests = add_connected_case(suite);
    tcase_add_test(tests, a_class_is_allocated_registered_and_disposed_of);
    tcase_add_test(tests, a_null_superclass_makes_a_root);
    tcase_add_test(tests, any_implementation_comes_back_whole_from_the_cache);
    tcase_add_test(tests, an_exchange_swaps_two_implementations);
    tcase_add_test(tests, a_future_class_is_realized_as_it_is_read);
    return suite;
}
