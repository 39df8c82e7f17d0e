/* Finds a method in the table, and checks a request against its signature. */
#include "methods.h"

#include "bounds.h"

const RpcMethod RPC_METHODS[] = {
#define METHOD(kind, handler, ...) {kind, &(const Signature){__VA_ARGS__}},
#include "methods.def"
#define QUESTION(constant) {METHOD_QUERY, &(constant).signature, &(constant)},
#include "questions.def"
};

const size_t RPC_METHOD_COUNT = COUNT_OF(RPC_METHODS);

static const struct {
    const char *name, *wanted;
} TYPES[] = {
    [PARAM_TEXT] = {"text", "text of at most 64 KiB with no NUL"},
    [PARAM_NUMBER] = {"number", "an integer that is not negative"},
    [PARAM_FLAG] = {"flag", "true or false"},
    [PARAM_TEXTS] = {"texts", "a list of texts of at most 64 KiB with no NUL"},
    [PARAM_NUMBERS] = {"numbers", "a list of integers that are not negative"},
    [PARAM_MAP] = {"map", "a map"},
    [PARAM_DATA] = {"data", "text or binary data"},
};
/* NOLINTNEXTLINE(misc-redundant-expression) */
_Static_assert(LIMIT_TEXT_BYTES == 64 * KIB, "the messages above name the limit");

const RpcMethod *method_find(const char *name)
{
    for (size_t i = 0; i < RPC_METHOD_COUNT; i++)
        if (text_equal(name, RPC_METHODS[i].signature->name))
            return &RPC_METHODS[i];
    return NULL;
}

static uint32_t count_params(const Param *params)
{
    uint32_t count = 0;
    while (params[count].name)
        count++;
    return count;
}

static bool is_list_of(Value list, ValueType type)
{
    ValueList items = value_as_list(list);
    VEC_EACH (item, &items)
        if (item->type != type)
            return false;
    return list.type == VALUE_LIST;
}

static int check_type(const RpcMethod *method, const Param *param, Value value, Error *error)
{
    static const ValueType wanted[] = {
        [PARAM_TEXT] = VALUE_TEXT,  [PARAM_NUMBER] = VALUE_NUMBER,  [PARAM_FLAG] = VALUE_BOOL,
        [PARAM_TEXTS] = VALUE_TEXT, [PARAM_NUMBERS] = VALUE_NUMBER, [PARAM_MAP] = VALUE_MAP,
        [PARAM_DATA] = VALUE_BYTES};
    if (param->type == PARAM_DATA && value.type == VALUE_TEXT)
        return 0;
    bool list = param->type == PARAM_TEXTS || param->type == PARAM_NUMBERS;
    if (list ? is_list_of(value, wanted[param->type]) : value.type == wanted[param->type])
        return 0;
    return error_set(error, ERROR_INVALID, "%s: %s must be %s", method->signature->name, param->name,
                     TYPES[param->type].wanted);
}

static const char *list_names(Arena *arena, const Param *params)
{
    TextBuilder names = {0};
    for (; params->name; params++)
        text_add_item(arena, &names, ", ", params->name);
    return names.count ? names.items : "none";
}

static int add_options(Arena *arena, const RpcMethod *method, Value options, FieldList *fields, Error *error)
{
    /* Some languages cannot tell an empty map from an empty list. */
    if (options.type != VALUE_MAP && options.type != VALUE_NIL && (options.type != VALUE_LIST || options.count))
        return error_set(error, ERROR_INVALID, "%s: the options must be a map", method->signature->name);
    for (uint32_t i = 0; i < options.count; i++) {
        const Field *given = &options.fields[i];
        const Param *option = method->signature->options;
        while (option->name && !text_equal(option->name, given->name))
            option++;
        if (!option->name)
            return error_set(error, ERROR_INVALID, "%s: no option %s; its options are: %s", method->signature->name,
                             given->name, list_names(arena, method->signature->options));
        if (given->value.type == VALUE_NIL)
            continue;
        int r = check_type(method, option, given->value, error);
        if (r < 0)
            return r;
        VEC_PUSH(arena, fields, *given);
    }
    return 0;
}

int method_arguments(Arena *arena, const RpcMethod *method, Value params, Value *arguments, Error *error)
{
    FieldList fields = {0};
    uint32_t count = count_params(method->signature->params);
    if (params.type != VALUE_LIST || params.count < count || params.count > count + 1)
        return error_set(error, ERROR_INVALID, "%s takes a list of its parameters (%s), then a map of options if any",
                         method->signature->name, list_names(arena, method->signature->params));
    int r = 0;
    for (uint32_t i = 0; r == 0 && i < count; i++) {
        r = check_type(method, &method->signature->params[i], params.items[i], error);
        VEC_PUSH(arena, &fields, {method->signature->params[i].name, params.items[i]});
    }
    if (r == 0 && params.count > count)
        r = add_options(arena, method, params.items[count], &fields, error);
    *arguments = value_map(fields.items, fields.count);
    return r;
}

Value method_params(Arena *arena, const RpcMethod *method, Value arguments)
{
    ValueList params = {0};
    FieldList options = {0};
    for (const Param *param = method->signature->params; param->name; param++)
        VEC_PUSH(arena, &params, value_get(arguments, param->name));
    for (const Param *option = method->signature->options; option->name; option++)
        if (value_get(arguments, option->name).type != VALUE_NIL)
            VEC_PUSH(arena, &options, {option->name, value_get(arguments, option->name)});
    if (options.count)
        VEC_PUSH(arena, &params, value_map(options.items, options.count));
    return value_list(params);
}

static Value describe_params(Arena *arena, const Param *params)
{
    ValueList list = {0};
    for (; params->name; params++)
        VEC_PUSH(arena, &list,
                 MAP_NEW(arena, {"name", value_text(params->name)}, {"type", value_text(TYPES[params->type].name)}));
    return value_list(list);
}

Value method_describe(Arena *arena, const RpcMethod *method)
{
    static const char *const kinds[] = {"service", "lookup", "query", "write"};
    return MAP_NEW(arena, {"name", value_text(method->signature->name)}, {"kind", value_text(kinds[method->kind])},
                   {"summary", value_text(method->signature->summary)},
                   {"params", describe_params(arena, method->signature->params)},
                   {"options", describe_params(arena, method->signature->options)});
}
