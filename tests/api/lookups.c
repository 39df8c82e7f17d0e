/* Snapshots, and every way to look a method up in one. */
#include "support.h"

#include <string.h>

static void check_same(objcd_imp a, objcd_imp b)
{
    ck_assert_mem_eq(&a, &b, sizeof a);
}

START_TEST(a_resolution_says_where_the_method_comes_from)
{
    register_path("Shop.app");
    objcd_reader *reader = open_reader();
    objcd_snapshot *snapshot = take(reader);
    objcd_resolution total = resolved(snapshot, "-[GiftCart total]");
    ck_assert(total.imp.status == OBJCD_FOUND && total.imp.flags == OBJCD_IMP_HAS_ADDRESS && !total.via);
    ck_assert_str_eq(total.class_name, "Cart");
    ck_assert_str_eq(total.category, "Debug");
    ck_assert_str_eq(total.image, "Shop");
    ck_assert_str_eq(total.types, "q16@0:8");
    ck_assert_int_eq(resolved(snapshot, "+[GiftCart sharedCart]").side, OBJCD_CLASS);

    objcd_resolution unknown = resolved(snapshot, "-[CheckoutController absent]");
    ck_assert(unknown.imp.status == OBJCD_UNKNOWN && !unknown.imp.flags && !unknown.class_name);
    ck_assert_str_eq(unknown.via, "UIViewController");
    ck_assert_ptr_nonnull(strstr(unknown.library, "UIKit"));
    ck_assert_int_eq(resolved(snapshot, "-[UITableViewController trackScreen]").imp.status, OBJCD_PROVISIONAL);
    ck_assert_int_eq(resolved(snapshot, "-[Absent total]").imp.status, OBJCD_NOT_FOUND);

    FAILS(objcd_resolve(snapshot, "Cart total", &total, sizeof total, &error), OBJCD_ERROR_INVALID, "not a method");
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_declared_method_is_flagged_and_keeps_the_fields_of_a_provisional_one)
{
    register_path("Shop.app");
    objcd_reader *reader = open_reader();
    objcd_snapshot *snapshot = take(reader);
    const char *selector = "presentViewController:animated:completion:";
    objcd_resolution found = resolved(snapshot, "-[CheckoutController presentViewController:animated:completion:]");
    ck_assert(found.imp.status == OBJCD_PROVISIONAL && found.imp.flags == OBJCD_IMP_DECLARED && !found.imp.address);
    ck_assert_str_eq(found.class_name, "UIViewController");
    ck_assert_str_eq(found.image, "UIKit");
    ck_assert(found.types && found.via);
    ck_assert_uint_eq(found.since, 5 << 16);

    objcd_class cls = objcd_class_find(snapshot, OBJCD_INSTANCE, "CheckoutController");
    check_same(objcd_lookup(snapshot, cls, objcd_selector_find(snapshot, selector)), found.imp);
    check_same(objcd_lookup_name(snapshot, OBJCD_INSTANCE, "CheckoutController", selector), found.imp);
    objcd_imp many;
    objcd_lookup_many(snapshot, &(objcd_message){.class_name = "CheckoutController", .selector = selector}, 1, &many);
    check_same(many, found.imp);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_stale_or_made_up_handle_finds_nothing)
{
    register_path("Wide");
    register_path("Roots");
    objcd_reader *reader = open_reader();
    objcd_snapshot *before = take(reader);
    objcd_class stale = objcd_class_find(before, OBJCD_INSTANCE, "Leaf");
    objcd_selector stale_selector = objcd_selector_find(before, "leaf");
    objcd_snapshot_release(before);
    OK(objcd_unregister(client, NULL, "Wide", NULL, NULL, &error));

    objcd_snapshot *snapshot = take(reader);
    ck_assert_int_eq(objcd_lookup(snapshot, stale, stale_selector).status, OBJCD_NOT_FOUND);

    /* The small numbers cover every offset of the segment, and the others lie far beyond it. */
    objcd_class leaf = objcd_class_find(snapshot, OBJCD_INSTANCE, "Leaf");
    objcd_selector selector = objcd_selector_find(snapshot, "leaf");
    for (uint32_t number = 0; number < 1 << 17; number++) {
        uint32_t handle = number < 1 << 16 ? number : number * UINT32_C(0x9e3779b9);
        objcd_resolution resolution;
        objcd_describe(snapshot, handle, handle, &resolution, sizeof resolution);
        if (objcd_lookup(snapshot, handle, selector).status == OBJCD_FOUND)
            ck_assert_uint_eq(handle, leaf);
        if (objcd_lookup(snapshot, leaf, handle).status == OBJCD_FOUND)
            ck_assert(handle == selector || handle == objcd_selector_find(snapshot, "root") || handle % 2);
    }
    /* Nor has any of them left an entry in the cache that a look-up by name would take for its own. */
    check_same(objcd_lookup_name(snapshot, OBJCD_INSTANCE, "Leaf", "leaf"), resolved(snapshot, "-[Leaf leaf]").imp);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_resolution_fits_the_size_that_the_program_was_built_with)
{
    struct {
        objcd_resolution known;
        uint64_t later;
    } grown;
    register_path("Roots");
    objcd_reader *reader = open_reader();
    objcd_snapshot *snapshot = take(reader);
    objcd_class cls = objcd_class_find(snapshot, OBJCD_CLASS, "Leaf");
    objcd_selector selector = objcd_selector_find(snapshot, "root");
    memset(&grown, 0xff, sizeof grown);
    objcd_describe(snapshot, cls, selector, &grown.known, offsetof(objcd_resolution, category));
    ck_assert_str_eq(grown.known.class_name, "Root");
    ck_assert_uint_eq((uintptr_t)grown.known.category, UINTPTR_MAX);
    objcd_describe(snapshot, cls, selector, &grown.known, sizeof grown);
    ck_assert(grown.known.side == OBJCD_INSTANCE && !grown.later);
    objcd_reader_close(reader);
}
END_TEST

static void check_against_the_socket(const objcd_message *message, objcd_imp imp)
{
    static const char *const statuses[] = {"found", "provisional", "not_found", "unknown"};
    char method[128];
    objcd_value *answer;
    snprintf(method, sizeof method, "%c[%s %s]", message->side ? '+' : '-', message->class_name, message->selector);
    OK(objcd_call(client, "resolve", WORDS("query", method), &answer, &error));
    ck_assert_str_eq(text_of(answer, "status"), statuses[imp.status]);
    ck_assert_uint_eq(number_of(answer, "address"), imp.address);
    ck_assert_int_eq(objcd_value_type(objcd_value_get(answer, "address")) == OBJCD_TYPE_NUMBER,
                     imp.flags & OBJCD_IMP_HAS_ADDRESS);
    objcd_value_free(answer);
}

START_TEST(every_way_to_look_up_agrees_with_the_socket)
{
    static const char *const classes[] = {
        "Cart", "GiftCart", "CheckoutController", "Logger", "Logger@CartKit", "NSObject", "UITableViewController",
        "Root", "Leaf",     "Kit.Swifty",         "Car",    "Carts"};
    static const char *const selectors[] = {"total", "sharedCart", "flush",  "trackScreen", "initialize", "load",
                                            "root",  "leaf",       "swifty", "tota",        "totals"};
    enum { CLASSES = sizeof classes / sizeof *classes, COUNT = CLASSES * (sizeof selectors / sizeof *selectors) * 2 };
    objcd_message messages[COUNT];
    objcd_imp imps[COUNT];
    unsigned statuses_seen = 0;
    for (size_t i = 0; i < COUNT; i++)
        messages[i] = (objcd_message){i % 2, classes[i / 2 % CLASSES], selectors[i / 2 / CLASSES]};
    register_path("Shop.app");
    register_path("Roots");
    objcd_reader *reader = open_reader();
    objcd_snapshot *snapshot = take(reader);
    objcd_lookup_many(snapshot, messages, COUNT, imps);
    for (size_t i = 0; i < COUNT; i++) {
        const objcd_message *message = &messages[i];
        objcd_class cls = objcd_class_find(snapshot, message->side, message->class_name);
        check_same(objcd_lookup(snapshot, cls, objcd_selector_find(snapshot, message->selector)), imps[i]);
        check_same(objcd_lookup_name(snapshot, message->side, message->class_name, message->selector), imps[i]);
        check_against_the_socket(message, imps[i]);
        statuses_seen |= 1U << imps[i].status;
    }
    ck_assert_uint_eq(statuses_seen, 15);
    ck_assert_int_eq(objcd_lookup_name(snapshot, OBJCD_INSTANCE, "Kit.Swifty", "swifty").status, OBJCD_FOUND);
    ck_assert_int_eq(objcd_lookup_name(snapshot, OBJCD_INSTANCE, "", "").status, OBJCD_NOT_FOUND);
    objcd_reader_close(reader);
}
END_TEST

/* Class N of Wide has the selectors sN_0 to sN_9, and inherits from class N - 1 unless N ends in 0. */
START_TEST(answers_stay_right_when_the_cache_overflows)
{
    enum { CLASSES = 50, SELECTORS = CLASSES * 10 };
    register_path("Wide");
    objcd_reader *reader = open_reader();
    objcd_snapshot *snapshot = take(reader);
    int wrong = 0;
    for (int i = 0; i < 2 * CLASSES * SELECTORS; i++) {
        int cls = i % CLASSES, owner = i / CLASSES % SELECTORS / 10;
        char class_name[32], selector[32];
        snprintf(class_name, sizeof class_name, "Wide%d", cls);
        snprintf(selector, sizeof selector, "s%d_%d", owner, i / CLASSES % 10);
        objcd_resolution uncached;
        objcd_describe(snapshot, objcd_class_find(snapshot, OBJCD_INSTANCE, class_name),
                       objcd_selector_find(snapshot, selector), &uncached, sizeof uncached);
        objcd_imp imp = objcd_lookup_name(snapshot, OBJCD_INSTANCE, class_name, selector);
        bool inherited = owner <= cls && owner / 10 == cls / 10;
        wrong += imp.address != uncached.imp.address || imp.status != (inherited ? OBJCD_FOUND : OBJCD_UNKNOWN);
    }
    ck_assert_int_eq(wrong, 0);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_held_snapshot_keeps_its_answers_beside_a_later_one)
{
    register_path(CART_KIT);
    objcd_reader *reader = open_reader();
    objcd_snapshot *before = take(reader);
    objcd_class cart = objcd_class_find(before, OBJCD_INSTANCE, "Cart");
    objcd_selector total = objcd_selector_find(before, "total");
    objcd_imp own = objcd_lookup(before, cart, total);
    register_path("Shop.app");
    objcd_snapshot *after = take(reader);
    ck_assert_uint_eq(objcd_snapshot_generation(after), objcd_snapshot_generation(before) + 1);
    ck_assert_uint_eq(objcd_snapshot_segment(after), objcd_snapshot_segment(before));
    objcd_imp debug = resolved(after, "-[Cart total]").imp;
    ck_assert_uint_ne(debug.address, own.address);
    for (int again = 0; again < 2; again++) {
        check_same(objcd_lookup(after, cart, total), debug);
        check_same(objcd_lookup(before, cart, total), own);
    }
    ck_assert_uint_eq(objcd_class_find(before, OBJCD_INSTANCE, "GiftCart"), 0);
    objcd_reader_close(reader);
}
END_TEST

static int count_mapped_segments(void)
{
    int count = 0;
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:objcd") && !strstr(line, "lifeline");
    if (maps)
        fclose(maps);
    return count;
}

START_TEST(a_retired_segment_lasts_as_long_as_its_snapshots)
{
    register_path("Shop.app");
    objcd_reader *reader = open_reader();
    objcd_snapshot *before = take(reader);
    objcd_imp debug = objcd_lookup_name(before, OBJCD_INSTANCE, "Cart", "total");
    OK(objcd_unregister(client, NULL, "Shop", NULL, NULL, &error));
    objcd_snapshot *after = take(reader);
    ck_assert_uint_ne(objcd_snapshot_segment(after), objcd_snapshot_segment(before));
    check_same(objcd_lookup_name(after, OBJCD_INSTANCE, "Cart", "total"), resolved(after, "-[Cart total]").imp);
    check_same(objcd_lookup_name(before, OBJCD_INSTANCE, "Cart", "total"), debug);
    ck_assert_str_eq(resolved(after, "-[Cart total]").image, "Analytics");
    ck_assert_int_eq(count_mapped_segments(), 2);
    objcd_snapshot_release(before);
    ck_assert_int_eq(count_mapped_segments(), 1);
    objcd_reader_close(reader);
    ck_assert_int_eq(count_mapped_segments(), 0);
}
END_TEST

START_TEST(a_reader_holds_its_limit_of_snapshots_each_of_another_segment)
{
    objcd_snapshot *held[OBJCD_SNAPSHOT_LIMIT], *extra;
    char world[OBJCD_TEMPORARY_NAME_SIZE];
    OK(objcd_open_temporary(client, world, &error));
    setenv("OBJCD_WORLD", world, 1);
    objcd_reader *reader = open_reader();
    for (int i = 0; i < OBJCD_SNAPSHOT_LIMIT; i++) {
        OK(objcd_allocate_class(client, NULL, "Made", NULL, NULL, &error));
        held[i] = take(reader);
        OK(objcd_dispose_class(client, NULL, "Made", NULL, &error));
    }
    ck_assert_int_eq(count_mapped_segments(), OBJCD_SNAPSHOT_LIMIT);
    FAILS(objcd_snapshot_take(reader, &extra, &error), OBJCD_ERROR_LIMIT, "64 snapshots");
    objcd_snapshot_release(extra);
    objcd_snapshot_release(held[0]);
    ck_assert_uint_eq(objcd_snapshot_generation(take(reader)), 2 * OBJCD_SNAPSHOT_LIMIT);
    ck_assert_uint_eq(objcd_snapshot_generation(held[1]), 3);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_reader_recovers_when_its_world_comes_back)
{
    objcd_reader *reader;
    objcd_snapshot *snapshot;
    FAILS(objcd_reader_open(client, NULL, &reader, &error), OBJCD_ERROR_NOT_FOUND, getenv("OBJCD_WORLD"));
    ck_assert_ptr_null(reader);
    register_path("Roots");
    reader = open_reader();
    OK(objcd_drop(client, NULL, &error));
    FAILS(objcd_snapshot_take(reader, &snapshot, &error), OBJCD_ERROR_NOT_FOUND, getenv("OBJCD_WORLD"));
    register_path(CART_KIT);
    objcd_disconnect(client);
    client = NULL;
    ck_assert_str_eq(resolved(take(reader), "-[Cart total]").image, "CartKit");
    objcd_reader_close(reader);
}
END_TEST

Suite *lookups_suite(void)
{
    Suite *suite = suite_create("lookups");
    TCase *tests = add_connected_case(suite);
    tcase_add_test(tests, a_resolution_says_where_the_method_comes_from);
    tcase_add_test(tests, a_declared_method_is_flagged_and_keeps_the_fields_of_a_provisional_one);
    tcase_add_test(tests, a_stale_or_made_up_handle_finds_nothing);
    tcase_add_test(tests, a_resolution_fits_the_size_that_the_program_was_built_with);
    tcase_add_test(tests, every_way_to_look_up_agrees_with_the_socket);
    tcase_add_test(tests, answers_stay_right_when_the_cache_overflows);
    tcase_add_test(tests, a_held_snapshot_keeps_its_answers_beside_a_later_one);
    tcase_add_test(tests, a_retired_segment_lasts_as_long_as_its_snapshots);
    tcase_add_test(tests, a_reader_holds_its_limit_of_snapshots_each_of_another_segment);
    tcase_add_test(tests, a_reader_recovers_when_its_world_comes_back);
    return suite;
}
