/* Subscriptions, and the descriptor that says when to read them. */
#include "support.h"

#include <poll.h>

static bool is_readable(const objcd_subscription *subscription, int milliseconds)
{
    return poll(&(struct pollfd){objcd_subscription_fd(subscription), POLLIN}, 1, milliseconds) == 1;
}

/* Polls first, as an event loop would; so an event that was read ahead must still wake it. */
static const objcd_event *expect(objcd_subscription *subscription, const char *kind, const char *image)
{
    const objcd_event *event;
    ck_assert(is_readable(subscription, 60000));
    ck_assert_int_eq(objcd_event_next(subscription, -1, &event, &error), 1);
    ck_assert_str_eq(event->kind, kind);
    ck_assert_pstr_eq(event->image, image);
    return event;
}

START_TEST(a_subscriber_hears_the_past_and_then_each_write)
{
    objcd_subscription *subscription;
    const objcd_event *event;
    register_path("Roots");
    OK(objcd_subscribe(client, NULL, &subscription, &error));
    register_path(CART_KIT);
    OK(objcd_add_method(client, NULL, "-[Leaf added]", 1, NULL, NULL, &error));
    OK(objcd_unregister(client, NULL, "CartKit", NULL, NULL, &error));

    ck_assert_str_eq(text_of(expect(subscription, "map", "Roots")->fields, "world"), getenv("OBJCD_WORLD"));
    expect(subscription, "load", "Roots");
    ck_assert_uint_eq(expect(subscription, "map", "CartKit")->generation, 2);
    expect(subscription, "load", "CartKit");
    ck_assert_str_eq(text_of(expect(subscription, "change", NULL)->fields, "operation"), "add_method");
    ck_assert_uint_eq(expect(subscription, "unmap", "CartKit")->generation, 4);

    ck_assert(!is_readable(subscription, 0));
    ck_assert_int_eq(objcd_event_next(subscription, 5, &event, &error), 0);
    ck_assert_ptr_null(event);
    objcd_unsubscribe(subscription);
}
END_TEST

START_TEST(many_waiting_events_arrive_in_order)
{
    enum { CHANGES = 200 };
    objcd_subscription *subscription;
    OK(objcd_subscribe(client, NULL, &subscription, &error));
    for (int i = 0; i < CHANGES; i++) {
        char name[32];
        snprintf(name, sizeof name, "Made%d", i);
        OK(objcd_allocate_class(client, NULL, name, NULL, NULL, &error));
    }
    for (int i = 0; i < CHANGES; i++)
        ck_assert_uint_eq(expect(subscription, "change", NULL)->generation, i + 1);
    objcd_unsubscribe(subscription);
}
END_TEST

START_TEST(a_temporary_world_has_no_subscribers)
{
    char world[OBJCD_TEMPORARY_NAME_SIZE];
    objcd_subscription *subscription;
    OK(objcd_open_temporary(client, world, &error));
    FAILS(objcd_subscribe(client, world, &subscription, &error), OBJCD_ERROR_INVALID, "temporary");
    ck_assert_ptr_null(subscription);
}
END_TEST

Suite *events_suite(void)
{
    Suite *suite = suite_create("events");
    TCase *tests = add_connected_case(suite);
    tcase_add_test(tests, a_subscriber_hears_the_past_and_then_each_write);
    tcase_add_test(tests, many_waiting_events_arrive_in_order);
    tcase_add_test(tests, a_temporary_world_has_no_subscribers);
    return suite;
}
