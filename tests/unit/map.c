/* shared/base/map. */
#include "unit.h"

#include "map.h"

enum { KEYS = 20000 };

TEST(an_absent_key_gives_zero_and_is_not_added)
{
    Map map = {0};
    ck_assert_ptr_null(map_get(&map, "key").pointer);
    map_at(&scratch, &map, "key")->number = 1;
    ck_assert_uint_eq(map_get(&map, "ke").number, 0);
    ck_assert_uint_eq(map.count, 1);
}

TEST(text_keys_match_by_content_through_growth)
{
    Map map = {0};
    uint32_t right = 0;
    for (uint32_t i = 0; i < KEYS; i++)
        map_at(&scratch, &map, arena_printf(&scratch, "%u", i))->number = i + 1;
    for (uint32_t i = 0; i < 2 * KEYS; i++)
        right += map_get(&map, arena_printf(&scratch, "%u", i)).number == (i < KEYS ? i + 1 : 0);
    ck_assert_uint_eq(right, 2 * KEYS);
}

TEST(number_keys_use_all_64_bits)
{
    Map map = {0};
    uint32_t right = 0;
    for (uint64_t i = 0; i < KEYS; i++)
        map_at_number(&scratch, &map, i << 40)->number = i + 1;
    for (uint64_t i = 0; i < KEYS; i++)
        right += map_get_number(&map, i << 40).number == i + 1;
    ck_assert_uint_eq(right, KEYS);
}

TEST(a_set_admits_each_key_once_even_zero_and_empty)
{
    Map texts = {0}, numbers = {0};
    ck_assert(map_add(&scratch, &texts, "") && map_add_number(&scratch, &numbers, 0));
    ck_assert(!map_add(&scratch, &texts, "") && !map_add_number(&scratch, &numbers, 0));
}
