/* shared/base/value. */
#include "unit.h"

#include "value.h"

TEST(getters_give_an_empty_answer_for_the_wrong_type)
{
    Value map = MAP_OF({"text", value_text("1")}, {"number", value_number(1)});
    ck_assert_ptr_null(value_get_text(map, "number"));
    ck_assert_uint_eq(value_get_number(map, "text"), 0);
    ck_assert_uint_eq(value_get_list(map, "text").count, 0);
    ck_assert_int_eq(value_get(map, "absent").type, VALUE_NIL);
    ck_assert_int_eq(value_get(value_text("text"), "text").type, VALUE_NIL);
}

TEST(a_clone_shares_nothing_with_its_source)
{
    char name[] = "key", text[] = "old";
    Value items[] = {value_text(text)};
    Value clone = value_clone(&scratch, MAP_OF({name, value_list((ValueList){items, 1, 1})}));
    name[0] = text[0] = 'X';
    items[0] = NIL;
    ValueList list = value_get_list(clone, "key");
    ck_assert_uint_eq(list.count, 1);
    ck_assert_pstr_eq(value_as_text(list.items[0]), "old");
}

TEST(merging_replaces_shared_fields_and_adds_the_others)
{
    Value old = MAP_OF({"a", value_number(1)}, {"b", value_number(2)});
    Value merged = value_merge(&scratch, old, MAP_OF({"b", value_number(3)}, {"c", value_number(4)}));
    ck_assert_uint_eq(merged.count, 3);
    ck_assert_uint_eq(value_get_number(merged, "a"), 1);
    ck_assert_uint_eq(value_get_number(merged, "b"), 3);
    ck_assert_uint_eq(value_get_number(merged, "c"), 4);
    ck_assert_uint_eq(value_get_number(old, "b"), 2);
}
