/* proto/methods: one table checks every request's parameters. */
#include "unit.h"

#include "map.h"
#include "methods.h"

#define LIST_OF(...) ((Value){VALUE_LIST, COUNT_OF(((Value[]){__VA_ARGS__})), .items = (Value[]){__VA_ARGS__}})
#define WORLD value_text("default")

static Value arguments;

static int check(const char *method, Value params)
{
    return method_arguments(&scratch, method_find(method), params, &arguments, &failure);
}

TEST(parameters_and_options_become_one_map_and_back)
{
    assert_ok(check("resolve", LIST_OF(WORLD, value_text("-[A b]"), MAP_NEW(&scratch, {"all", value_bool(true)}))));
    ck_assert_pstr_eq(value_get_text(arguments, "world"), "default");
    ck_assert_pstr_eq(value_get_text(arguments, "query"), "-[A b]");
    ck_assert(value_get_bool(arguments, "all"));

    Value params = method_params(&scratch, method_find("resolve"), arguments);
    ck_assert_uint_eq(params.count, 3);
    ck_assert_pstr_eq(value_as_text(params.items[1]), "-[A b]");
    ck_assert(value_get_bool(params.items[2], "all"));
}

TEST(a_wrong_count_names_the_parameters)
{
    assert_fails(check("resolve", LIST_OF(WORLD)), ERROR_INVALID, "world, query");
    assert_fails(check("resolve", LIST_OF(WORLD, WORLD, NIL, NIL)), ERROR_INVALID, "world, query");
    assert_fails(check("resolve", NIL), ERROR_INVALID, "world, query");
}

TEST(a_wrong_type_names_the_parameter)
{
    Value mixed = LIST_OF(WORLD, value_number(1)), options = MAP_OF({"all", value_number(1)});
    assert_fails(check("resolve", LIST_OF(WORLD, NIL)), ERROR_INVALID, "query must be text");
    assert_fails(check("resolve_many", LIST_OF(WORLD, mixed)), ERROR_INVALID, "queries must be a list of texts");
    assert_fails(check("resolve_many", LIST_OF(WORLD, WORLD)), ERROR_INVALID, "queries must be a list of texts");
    assert_fails(check("resolve", LIST_OF(WORLD, WORLD, options)), ERROR_INVALID, "all must be true or false");
    assert_fails(check("resolve", LIST_OF(WORLD, WORLD, WORLD)), ERROR_INVALID, "options must be a map");
}

TEST(a_misspelt_option_is_refused_with_the_real_ones)
{
    Value options = MAP_OF({"cascde", value_bool(true)});
    assert_fails(check("unregister", LIST_OF(WORLD, WORLD, options)), ERROR_INVALID,
                 "cascde; its options are: cascade");
}

TEST(nil_and_an_empty_list_mean_no_options)
{
    Value none[] = {NIL, value_list((ValueList){0}), MAP_OF({"all", NIL})};
    for (size_t i = 0; i < COUNT_OF(none); i++) {
        assert_ok(check("resolve", LIST_OF(WORLD, WORLD, none[i])));
        ck_assert_uint_eq(arguments.count, 2);
    }
}

TEST(no_row_of_the_table_hides_a_name_or_overfills_a_list)
{
    for (const RpcMethod *method = RPC_METHODS; method < RPC_METHODS + RPC_METHOD_COUNT; method++) {
        Map names = {0};
        ck_assert_ptr_eq(method_find(method->signature->name), method);
        ck_assert_ptr_null(method->signature->params[COUNT_OF(method->signature->params) - 1].name);
        ck_assert_ptr_null(method->signature->options[COUNT_OF(method->signature->options) - 1].name);
        for (const Param *param = method->signature->params; param->name; param++)
            ck_assert_msg(map_add(&scratch, &names, param->name), "%s repeats %s", method->signature->name,
                          param->name);
        for (const Param *option = method->signature->options; option->name; option++)
            ck_assert_msg(map_add(&scratch, &names, option->name), "%s repeats %s", method->signature->name,
                          option->name);
    }
    ck_assert_ptr_null(method_find("resolv"));
}
