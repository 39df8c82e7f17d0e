#include "methods.h"

#include "bounds.h"

/* clang-format off */
#define WORLD {"world", PARAM_TEXT}
#define CLASS {"class", PARAM_TEXT}
#define PAGING {"offset", PARAM_NUMBER}, {"limit", PARAM_NUMBER}

/* The look-ups come first, since method_find() searches in order. */
const RpcMethod RPC_METHODS[] = {
    {"resolve", METHOD_LOOKUP, "Which method a message reaches",
     {WORLD, {"query", PARAM_TEXT}}, {{"all", PARAM_FLAG}}},
    {"resolve_many", METHOD_LOOKUP, "The same for a list, all from one generation",
     {WORLD, {"queries", PARAM_TEXTS}}, {{"all", PARAM_FLAG}}},

    {"api_info", METHOD_SERVICE, "The protocol level, limits and methods"},
    {"status", METHOD_SERVICE, "The daemon's memory, clients and quotas"},
    {"stop", METHOD_SERVICE, "Stop the daemon"},
    {"worlds", METHOD_SERVICE, "The worlds that the caller can read", {{0}}, {{"world", PARAM_TEXT}}},
    {"open_temporary", METHOD_SERVICE, "Make a world that belongs to this connection and is never stored"},
    {"open_segment", METHOD_SERVICE, "Pass a world's shared memory, for libobjcd", {WORLD}},
    {"subscribe", METHOD_SERVICE, "Receive a world's events on this connection", {WORLD}},
    {"unsubscribe", METHOD_SERVICE, "Receive no more events"},

    {"register", METHOD_WRITE, "Register images as one atomic batch",
     {WORLD, {"source", PARAM_MAP}},
     {{"arch", PARAM_TEXT}, {"platform", PARAM_TEXT}, {"base", PARAM_TEXT}, {"no_deps", PARAM_FLAG},
      {"no_weak_imports", PARAM_FLAG}, {"search", PARAM_TEXTS}, {"every_process", PARAM_FLAG},
      {"process", PARAM_NUMBER}, {"keep_going", PARAM_FLAG}, {"trace", PARAM_TEXTS}}},
    {"unregister", METHOD_WRITE, "Remove an image, as if it had never been read",
     {WORLD, {"image", PARAM_TEXT}}, {{"cascade", PARAM_FLAG}}},
    {"drop", METHOD_WRITE, "Delete a world", {WORLD}},
    {"share", METHOD_WRITE, "Let other users read a world, or stop them", {WORLD, {"shared", PARAM_FLAG}}},
    {"realize", METHOD_WRITE, "Realize a class, attaching its waiting categories", {WORLD, CLASS}},
    {"future_class", METHOD_WRITE, "Reserve a name for a class that a later image defines", {WORLD, CLASS}},
    {"allocate_class", METHOD_WRITE, "Allocate a class pair", {WORLD, CLASS}, {{"superclass", PARAM_TEXT}}},
    {"register_class", METHOD_WRITE, "Give an allocated class its name", {WORLD, CLASS}},
    {"dispose_class", METHOD_WRITE, "Dispose of an allocated class", {WORLD, CLASS}},
    {"add_ivar", METHOD_WRITE, "Add an ivar to a class that is allocated but not registered",
     {WORLD, CLASS, {"name", PARAM_TEXT}, {"size", PARAM_NUMBER}},
     {{"alignment", PARAM_NUMBER}, {"types", PARAM_TEXT}}},
    {"add_method", METHOD_WRITE, "Add a method that the class itself does not have",
     {WORLD, {"method", PARAM_TEXT}, {"implementation", PARAM_NUMBER}}, {{"types", PARAM_TEXT}}},
    {"add_protocol", METHOD_WRITE, "Make a class conform to a protocol", {WORLD, CLASS, {"protocol", PARAM_TEXT}}},
    {"replace_method", METHOD_WRITE, "Replace the class's own implementation, or add one",
     {WORLD, {"method", PARAM_TEXT}, {"implementation", PARAM_NUMBER}}, {{"types", PARAM_TEXT}}},
    {"exchange_methods", METHOD_WRITE, "Exchange the implementations that two messages reach",
     {WORLD, {"first", PARAM_TEXT}, {"second", PARAM_TEXT}}},

    {"images", METHOD_QUERY, "The images, in read order", {WORLD}, {PAGING}},
    {"class", METHOD_QUERY, "A class and its duplicates", {WORLD, CLASS}, {PAGING}},
    {"loads", METHOD_QUERY, "Each +load and static initializer, in call order", {WORLD}, {PAGING}},
    {"tables", METHOD_QUERY, "The runtime's three tables", {WORLD}, {{"summary", PARAM_FLAG}, PAGING}},
    {"dump", METHOD_QUERY, "One of the seven flat tables", {WORLD, {"table", PARAM_TEXT}}, {PAGING}},
    {"decode_isa", METHOD_QUERY, "The fields of an isa word",
     {WORLD, {"word", PARAM_NUMBER}},
     {{"arch", PARAM_TEXT}, {"platform", PARAM_TEXT}, {"image", PARAM_TEXT}, {"load_address", PARAM_NUMBER}}},
    {"decode_tagged", METHOD_QUERY, "The tag and payload of a tagged pointer",
     {WORLD, {"word", PARAM_NUMBER}},
     {{"arch", PARAM_TEXT}, {"platform", PARAM_TEXT}, {"obfuscator", PARAM_NUMBER}, {"permutation", PARAM_NUMBERS}}},

    {"check", METHOD_QUERY, "What is wrong with the process, with the cause and the cure", {WORLD}, {PAGING}},
    {"why", METHOD_QUERY, "The causes of an unrecognized selector; `other` is a world of more images to look in",
     {WORLD, {"line", PARAM_TEXT}}, {{"other", PARAM_TEXT}, PAGING}},
    {"diff", METHOD_QUERY, "How the behaviour of `other`, a newer build, differs",
     {WORLD, {"other", PARAM_TEXT}}, {PAGING}},
    {"addr", METHOD_QUERY, "The methods that addresses lie in",
     {WORLD, {"image", PARAM_TEXT}, {"addresses", PARAM_NUMBERS}}, {{"load_address", PARAM_NUMBER}}},
    {"impls", METHOD_QUERY, "Who implements a selector or glob", {WORLD, {"pattern", PARAM_TEXT}}, {PAGING}},
    {"header", METHOD_QUERY, "A class and its categories as Objective-C", {WORLD, CLASS}, {PAGING}},
    {"tree", METHOD_QUERY, "The class hierarchy, or one class's part of it", {WORLD}, {CLASS, PAGING}},
};
/* clang-format on */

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
};
/* NOLINTNEXTLINE(misc-redundant-expression) */
_Static_assert(LIMIT_TEXT_BYTES == 64 * KIB, "the messages above name the limit");

const RpcMethod *method_find(const char *name)
{
    for (size_t i = 0; i < RPC_METHOD_COUNT; i++)
        if (text_equal(name, RPC_METHODS[i].name))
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
        [PARAM_TEXTS] = VALUE_TEXT, [PARAM_NUMBERS] = VALUE_NUMBER, [PARAM_MAP] = VALUE_MAP};
    bool list = param->type == PARAM_TEXTS || param->type == PARAM_NUMBERS;
    if (list ? is_list_of(value, wanted[param->type]) : value.type == wanted[param->type])
        return 0;
    return error_set(error, ERROR_INVALID, "%s: %s must be %s", method->name, param->name, TYPES[param->type].wanted);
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
        return error_set(error, ERROR_INVALID, "%s: the options must be a map", method->name);
    for (uint32_t i = 0; i < options.count; i++) {
        const Field *given = &options.fields[i];
        const Param *option = method->options;
        while (option->name && !text_equal(option->name, given->name))
            option++;
        if (!option->name)
            return error_set(error, ERROR_INVALID, "%s: no option %s; its options are: %s", method->name, given->name,
                             list_names(arena, method->options));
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
    uint32_t count = count_params(method->params);
    if (params.type != VALUE_LIST || params.count < count || params.count > count + 1)
        return error_set(error, ERROR_INVALID, "%s takes a list of its parameters (%s), then a map of options if any",
                         method->name, list_names(arena, method->params));
    int r = 0;
    for (uint32_t i = 0; r == 0 && i < count; i++) {
        r = check_type(method, &method->params[i], params.items[i], error);
        VEC_PUSH(arena, &fields, {method->params[i].name, params.items[i]});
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
    for (const Param *param = method->params; param->name; param++)
        VEC_PUSH(arena, &params, value_get(arguments, param->name));
    for (const Param *option = method->options; option->name; option++)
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
    return MAP_NEW(arena, {"name", value_text(method->name)}, {"kind", value_text(kinds[method->kind])},
                   {"summary", value_text(method->summary)}, {"params", describe_params(arena, method->params)},
                   {"options", describe_params(arena, method->options)});
}
