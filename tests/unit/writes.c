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
        Snapshot after = snapshot_take(live->mapping.base);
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
