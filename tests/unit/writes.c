/* daemon/journal/world: what a write costs, and what one that fails leaves behind. */
#include "test_world.h"

#include "bounds.h"

static TestWorld test;

static void open_with_a_class(void)
{
    test_world_open(&test);
    assert_ok(test_world_register_class(&test, "/Kit", "Cart", 1));
}

static int register_category(const char *key, uint64_t address)
{
    PackImage *image = test_image();
    test_image_add_category(image, "Cart", address);
    return test_world_register(&test, 1, &key, &image);
}

TEST(a_write_that_only_adds_stays_in_the_segment_at_its_own_size)
{
    open_with_a_class();
    Snapshot before = test_world_snapshot(&test);
    assert_ok(register_category("/Extra", 2));
    Snapshot after = test_world_snapshot(&test);
    ck_assert_ptr_eq(after.base, before.base);
    ck_assert_uint_lt(after.end - before.end, 2 * KIB);
    ck_assert_uint_eq(address_of(&before, "-[Cart value]"), 1);
    ck_assert_uint_eq(address_of(&after, "-[Cart value]"), 2);
    world_close(&test.world);
}

TEST(a_write_that_the_store_refuses_never_shows)
{
    open_with_a_class();
    Segment *live = segment_ref(world_publish(&test.world));
    test.store_is_full = true;
    assert_fails(register_category("/Refused", 2), ERROR_STORE, "full");
    test.store_is_full = false;
    assert_ok(test_world_register_class(&test, "/Other", "Till", 3));

    Snapshot old = snapshot_take(live->mapping.base), next = test_world_snapshot(&test);
    ck_assert_uint_eq(address_of(&old, "-[Cart value]"), 1);
    ck_assert_uint_eq(address_of(&next, "-[Cart value]"), 1);
    ck_assert_uint_eq(address_of(&next, "-[Till value]"), 3);
    ck_assert_uint_eq(next.commit->generation, 2);
    segment_unref(live);
    world_close(&test.world);
}

TEST(a_batch_that_meets_the_quota_at_any_byte_leaves_nothing)
{
    open_with_a_class();
    for (size_t room = 0;; room += 16) {
        Snapshot before = test_world_snapshot(&test);
        Segment *live = segment_ref(world_publish(&test.world));
        test.byte_limit = before.end + room;
        int r = register_category("/Extra", 2);
        Snapshot after = r < 0 ? snapshot_take(live->mapping.base) : test_world_snapshot(&test);
        ck_assert_uint_eq(address_of(&after, "-[Cart value]"), r < 0 ? 1 : 2);
        segment_unref(live);
        if (r == 0) {
            ck_assert_uint_gt(room, 0);
            break;
        }
        assert_fails(r, ERROR_LIMIT, "segment_bytes");
    }
    world_close(&test.world);
}

/* Its class is its own superclass, which the loader finds only once it has written the image's records. */
static int register_cycle(void)
{
    PackImage *image = test_image();
    test_image_add_class(image, "Loop", 9);
    image->classes.items[0].superclass = pack_link_to_class(0);
    return test_world_register(&test, 1, &(const char *){"/Elsewhere/Kit"}, &image);
}

TEST(a_refused_batch_is_undone_and_costs_no_replay)
{
    open_with_a_class();
    Snapshot before = test_world_snapshot(&test);
    for (int i = 0; i < 3; i++)
        assert_fails(register_cycle(), ERROR_FATAL, "its own ancestor");
    assert_ok(test_world_register_class(&test, "/Loop", "Loop", 3));

    Snapshot after = test_world_snapshot(&test);
    ck_assert_ptr_eq(after.base, before.base);
    ck_assert_uint_eq(after.commit->images.count, 2);
    ck_assert_uint_eq(address_of(&after, "-[Loop value]"), 3);
    const Class *cart = class_find_named(&after, bytes_of("Cart"));
    ck_assert_str_eq(image_label(&after, cart->image), "Kit");
    world_close(&test.world);
}

TEST(a_batch_that_the_store_refuses_costs_no_replay)
{
    open_with_a_class();
    Snapshot before = test_world_snapshot(&test);
    test.store_is_full = true;
    assert_fails(register_category("/Extra", 2), ERROR_STORE, "full");
    test.store_is_full = false;
    assert_ok(register_category("/Extra", 4));

    Snapshot after = test_world_snapshot(&test);
    ck_assert_ptr_eq(after.base, before.base);
    DefinitionList all = resolve_all(&scratch, &after, receiver_find(&after, bytes_of("Cart"), SIDE_INSTANCE),
                                     selector_find(&after, bytes_of("value")));
    ck_assert_uint_eq(all.count, 2);
    ck_assert_uint_eq(address_of(&after, "-[Cart value]"), 4);
    world_close(&test.world);
}

TEST(refused_writes_cannot_fill_the_segment)
{
    open_with_a_class();
    test.store_is_full = true;
    for (int i = 0; i < 5000; i++)
        assert_fails(register_category("/Extra", 2), ERROR_STORE, "full");
    test.store_is_full = false;
    assert_ok(register_category("/Extra", 2));
    ck_assert_uint_lt(test_world_snapshot(&test).end, MIB + 64 * KIB);
    world_close(&test.world);
}

TEST(a_world_over_its_quota_can_still_shrink)
{
    open_with_a_class();
    assert_ok(register_category("/Extra", 2));
    test.byte_limit = 1;
    assert_ok(test_world_change(&test, "unregister", MAP_OF({"image", value_text("Extra")})));
    Snapshot world = test_world_snapshot(&test);
    ck_assert_uint_eq(address_of(&world, "-[Cart value]"), 1);
    world_close(&test.world);
}

TEST(an_operation_that_this_release_cannot_apply_is_kept_and_skipped)
{
    open_with_a_class();
    VEC_PUSH(&scratch, &test.store.operations, {2, BYTES("\x81\xa2op\xa8teleport")});
    world_close(&test.world);
    assert_ok(register_category("/Extra", 2));
    assert_ok(test_world_change(&test, "unregister", MAP_OF({"image", value_text("Extra")})));
    ck_assert_uint_eq(test.world.loader->skipped.count, 1);
    ck_assert_ptr_nonnull(strstr(test.world.loader->skipped.items[0].reason, "teleport"));
    ck_assert_ptr_nonnull(test.store.operations.items[1].body.data);
    world_close(&test.world);
}
