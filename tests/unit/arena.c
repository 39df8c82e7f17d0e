/* shared/base/arena: memory that unwinds rather than returning NULL, and VEC. */
#include "map.h"
#include "unit.h"

#include <stdalign.h>

static const size_t SIZES[] = {1, 15, 17, 3000, 70000};

TEST_EACH(memory_is_zeroed_and_aligned_even_when_reused, COUNT_OF(SIZES))
{
    for (int round = 0; round < 3; round++) {
        arena_strdup(&scratch, "odd");
        unsigned char *memory = arena_alloc(&scratch, SIZES[row], 1);
        ck_assert_uint_eq((uintptr_t)memory % alignof(max_align_t), 0);
        ck_assert(memory[0] == 0 && memcmp(memory, memory + 1, SIZES[row] - 1) == 0);
        memset(memory, 0xff, SIZES[row]);
        arena_reset(&scratch);
    }
}

TEST(resetting_keeps_an_arena_from_growing)
{
    for (int i = 0; i < 10000; i++) {
        arena_alloc(&scratch, 1000, 1);
        arena_reset(&scratch);
    }
    ck_assert_uint_lt(scratch.size, 10000);
}

TEST(copies_end_in_a_nul)
{
    ck_assert_str_eq(arena_copy(&scratch, "abcdef", 3), "abc");
    ck_assert_str_eq(arena_copy(&scratch, NULL, 0), "");
    ck_assert_uint_eq(strlen(arena_printf(&scratch, "%100000d", 1)), 100000);
}

static int allocate_for_ever(void *arena)
{
    while (((Arena *)arena)->size < (size_t)1 << 30)
        arena_alloc(arena, 4096, 1);
    return 0;
}

TEST(passing_the_limit_is_an_error_that_names_it)
{
    scratch.limit = 2 << 20;
    assert_fails(arena_run(&scratch, allocate_for_ever, &scratch, &failure), ERROR_LIMIT, "2 MiB");
    ck_assert_uint_le(scratch.size, scratch.limit);
}

static int overflow_the_size(void *arena)
{
    arena_alloc(arena, SIZE_MAX / 2 + 2, 2);
    return 0;
}

TEST(a_size_that_overflows_is_out_of_memory)
{
    assert_fails(arena_run(&scratch, overflow_the_size, &scratch, &failure), ERROR_SYSTEM, "out of memory");
}

static int fail_inside_then_outside(void *inner_result)
{
    *(int *)inner_result = arena_run(&scratch, overflow_the_size, &scratch, &failure);
    return allocate_for_ever(&scratch);
}

TEST(running_out_unwinds_to_the_innermost_run_only)
{
    int inner = 0;
    scratch.limit = 1 << 20;
    assert_fails(arena_run(&scratch, fail_inside_then_outside, &inner, &failure), ERROR_LIMIT, "limit");
    ck_assert_int_eq(inner, -ERROR_SYSTEM);
    ck_assert_ptr_null(scratch.exit);
}

TEST(two_vecs_keep_their_items_as_they_grow_in_turn)
{
    VEC(uint32_t) up = {0}, down = {0};
    uint32_t intact = 0;
    for (uint32_t i = 0; i < 100000; i++) {
        VEC_PUSH(&scratch, &up, i);
        VEC_PUSH(&scratch, &down, ~i);
    }
    VEC_EACH (item, &up)
        intact += *item == intact && down.items[intact] == ~intact;
    ck_assert_uint_eq(intact, 100000);
}

TEST(a_vec_can_push_its_own_item_while_it_moves)
{
    VEC(uint64_t) numbers = {0};
    VEC_PUSH(&scratch, &numbers, 7);
    while (numbers.count < 40000)
        VEC_PUSH(&scratch, &numbers, numbers.items[numbers.count - 1] + 1);
    ck_assert_uint_eq(numbers.items[39999], 40006);
}

TEST(a_rewind_restores_a_map_and_frees_what_came_after)
{
    Arena arena = {0};
    Map map = {0};
    for (uint64_t key = 1; key <= 5; key++)
        map_at_number(&arena, &map, key)->number = key;
    Map before = map;
    size_t size = arena.size;

    ArenaCheckpoint checkpoint;
    arena_checkpoint(&arena, &checkpoint);
    for (uint64_t key = 1; key <= 10000; key++)
        map_at_number(&arena, &map, key)->number = 77;
    arena_rewind(&arena);

    ck_assert_uint_eq(arena.size, size);
    for (uint64_t key = 1; key <= 10000; key++)
        ck_assert_uint_eq(map_get_number(&before, key).number, key <= 5 ? key : 0);
    arena_free(&arena);
}
