/* A daemon of another release, or one that fails. test_api.py plays it, choosing by the name of the world. */
#include "support.h"

START_TEST(an_unknown_layout_is_named_and_the_socket_still_answers)
{
    objcd_reader *reader;
    objcd_value *answer;
    OK(objcd_register(client, "newer", WORDS("Roots"), 1, NULL, NULL, &error));
    FAILS(objcd_reader_open(client, "newer", &reader, &error), OBJCD_ERROR_VERSION, "layout 9999");
    OK(objcd_call(client, "resolve", WORDS("world", "newer", "query", "-[Leaf root]"), &answer, &error));
    ck_assert_str_eq(text_of(answer, "class"), "Root");
    objcd_value_free(answer);
}
END_TEST

START_TEST(memory_that_could_shrink_or_never_came_is_refused)
{
    objcd_reader *reader;
    FAILS(objcd_reader_open(client, "unsealed", &reader, &error), OBJCD_ERROR_CONNECTION, "not sealed");
    FAILS(objcd_reader_open(client, "no-descriptors", &reader, &error), OBJCD_ERROR_SYSTEM, "did not arrive");
}
END_TEST

START_TEST(a_read_that_gets_no_answer_is_repeated_but_a_write_is_not)
{
    FAILS(objcd_allocate_class(client, "hangs-up-on-write", "Once", NULL, NULL, &error), OBJCD_ERROR_CONNECTION,
          "whole or not at all");
    FAILS(objcd_call(client, "images", WORDS("world", "hangs-up-on-read"), NULL, &error), OBJCD_ERROR_NOT_FOUND,
          "hangs-up-on-read");
}
END_TEST

START_TEST(junk_ends_the_connection_but_not_the_client)
{
    FAILS(objcd_call(client, "images", WORDS("world", "http"), NULL, &error), OBJCD_ERROR_CONNECTION, "not objcd");
    FAILS(objcd_call(client, "images", WORDS("world", "huge"), NULL, &error), OBJCD_ERROR_CONNECTION, "limit");
    OK(objcd_call(client, "status", NULL, NULL, &error));
}
END_TEST

START_TEST(dropped_is_the_last_event)
{
    objcd_subscription *subscription;
    const objcd_event *event;
    OK(objcd_subscribe(client, "behind", &subscription, &error));
    ck_assert_int_eq(objcd_event_next(subscription, -1, &event, &error), 1);
    ck_assert_str_eq(event->kind, "early");
    ck_assert_int_eq(objcd_event_next(subscription, -1, &event, &error), 1);
    ck_assert_str_eq(event->kind, "dropped");
    FAILS(objcd_event_next(subscription, -1, &event, &error), OBJCD_ERROR_CONNECTION, "dropped");
    objcd_unsubscribe(subscription);
}
END_TEST

Suite *strangers_suite(void)
{
    Suite *suite = suite_create("strangers");
    TCase *tests = add_connected_case(suite);
    tcase_add_test(tests, an_unknown_layout_is_named_and_the_socket_still_answers);
    tcase_add_test(tests, memory_that_could_shrink_or_never_came_is_refused);
    tcase_add_test(tests, a_read_that_gets_no_answer_is_repeated_but_a_write_is_not);
    tcase_add_test(tests, junk_ends_the_connection_but_not_the_client);
    tcase_add_test(tests, dropped_is_the_last_event);
    return suite;
}
