/* What libobjcd's functions share: errors, arguments given as words, and the reading of results. */
#include "api.h"

#include <stdio.h>
#include <stdlib.h>

#define SAME_CODE(name) (OBJCD_##name == -(int)(name))
_Static_assert(SAME_CODE(ERROR_INVALID) && SAME_CODE(ERROR_UNKNOWN_METHOD) && SAME_CODE(ERROR_NOT_FOUND) &&
                   SAME_CODE(ERROR_INPUT) && SAME_CODE(ERROR_FATAL) && SAME_CODE(ERROR_REFUSED) &&
                   SAME_CODE(ERROR_DENIED) && SAME_CODE(ERROR_LIMIT) && SAME_CODE(ERROR_STORE) &&
                   SAME_CODE(ERROR_SYSTEM) && SAME_CODE(ERROR_CONNECTION) && SAME_CODE(ERROR_VERSION),
               "the public codes are the internal ones");

const char *objcd_version(void)
{
    return OBJCD_VERSION;
}

int api_return(int r, const Error *failure, objcd_error *error)
{
    if (r < 0 && error) {
        error->code = r;
        snprintf(error->message, sizeof error->message, "%s", failure->message);
    }
    return r;
}

void *api_allocate(size_t size, Error *error)
{
    void *memory = calloc(1, size);
    if (!memory)
        error_format(error, ERROR_SYSTEM, "out of memory");
    return memory;
}

const char *api_world(const char *world)
{
    if (world)
        return world;
    const char *chosen = os_trusted_variable("OBJCD_WORLD");
    return chosen && *chosen ? chosen : "default";
}

const Param *api_find_param(const Param *params, const char *name)
{
    while (params->name && !text_equal(params->name, name))
        params++;
    return params->name ? params : NULL;
}

static int convert_word(const RpcMethod *method, const Param *param, const char *word, Value *value, Error *error)
{
    uint64_t number = 0;
    switch (param->type) {
    case PARAM_FLAG:
        *value = value_bool(text_equal(word, "true"));
        if (value->number || text_equal(word, "false"))
            return 0;
        return error_set(error, ERROR_INVALID, "%s: %s must be true or false, not %s", method->signature->name,
                         param->name, word);
    case PARAM_NUMBER:
    case PARAM_NUMBERS:
        if (!text_to_number(word, &number))
            return error_set(error, ERROR_INVALID, "%s: %s must be a number, not %s", method->signature->name,
                             param->name, word);
        *value = value_number(number);
        return 0;
    case PARAM_MAP:
        return error_set(error, ERROR_INVALID, "%s: %s is not an option of this function", method->signature->name,
                         param->name);
    default:
        *value = value_text(word);
        return 0;
    }
}

/* Gathers every value that the words give for one parameter. */
static int add_param(Arena *arena, const RpcMethod *method, const Param *param, objcd_arguments words, Value *arguments,
                     Error *error)
{
    ValueList values = {0};
    for (; *words; words += 2) {
        if (!text_equal(words[0], param->name))
            continue;
        Value value = NIL;
        int r = convert_word(method, param, words[1], &value, error);
        if (r < 0)
            return r;
        VEC_PUSH(arena, &values, value);
    }
    bool list = param->type == PARAM_TEXTS || param->type == PARAM_NUMBERS;
    if (values.count > 1 && !list)
        return error_set(error, ERROR_INVALID, "%s: %s is given twice", method->signature->name, param->name);
    /* A list that the method requires is empty if no word names it. */
    if (values.count || (list && api_find_param(method->signature->params, param->name)))
        *arguments = value_merge(arena, *arguments, MAP_OF({param->name, list ? value_list(values) : values.items[0]}));
    return 0;
}

int api_arguments(Arena *arena, const RpcMethod *method, objcd_arguments words, Value known, Value *arguments,
                  Error *error)
{
    *arguments = known;
    for (objcd_arguments word = words; word && *word; word += 2) {
        if (!word[1])
            return error_set(error, ERROR_INVALID, "%s: %s has no value", method->signature->name, *word);
        if (value_get(known, *word).type != VALUE_NIL)
            return error_set(error, ERROR_INVALID, "%s: %s is not an option of this function", method->signature->name,
                             *word);
        if (!api_find_param(method->signature->params, *word) && !api_find_param(method->signature->options, *word))
            return error_set(error, ERROR_INVALID, "%s takes no %s; api_info lists what it takes",
                             method->signature->name, *word);
    }
    int r = 0;
    for (const Param *param = method->signature->params; words && r == 0 && param->name; param++)
        r = add_param(arena, method, param, words, arguments, error);
    for (const Param *option = method->signature->options; words && r == 0 && option->name; option++)
        r = add_param(arena, method, option, words, arguments, error);
    return r;
}

objcd_type objcd_value_type(const objcd_value *value)
{
    static const objcd_type types[] = {
        [VALUE_NIL] = OBJCD_TYPE_NIL,        [VALUE_BOOL] = OBJCD_TYPE_BOOL, [VALUE_NUMBER] = OBJCD_TYPE_NUMBER,
        [VALUE_ADDRESS] = OBJCD_TYPE_NUMBER, [VALUE_TEXT] = OBJCD_TYPE_TEXT, [VALUE_BYTES] = OBJCD_TYPE_BYTES,
        [VALUE_LIST] = OBJCD_TYPE_LIST,      [VALUE_MAP] = OBJCD_TYPE_MAP,   [VALUE_OTHER] = OBJCD_TYPE_NIL,
    };
    return value ? types[value->type] : OBJCD_TYPE_NIL;
}

uint64_t objcd_value_number(const objcd_value *value)
{
    if (!value)
        return 0;
    return value->type == VALUE_BOOL ? value->number : value_as_number(*value);
}

const char *objcd_value_text(const objcd_value *value)
{
    return value ? value_as_text(*value) : NULL;
}

const void *objcd_value_bytes(const objcd_value *value, size_t *size)
{
    Bytes bytes = value_as_bytes(value ? *value : NIL);
    *size = bytes.size;
    return bytes.data;
}

size_t objcd_value_count(const objcd_value *value)
{
    return value && (value->type == VALUE_LIST || value->type == VALUE_MAP) ? value->count : 0;
}

const objcd_value *objcd_value_at(const objcd_value *value, size_t index)
{
    if (index >= objcd_value_count(value))
        return NULL;
    return value->type == VALUE_LIST ? &value->items[index] : &value->fields[index].value;
}

const char *objcd_value_name_at(const objcd_value *map, size_t index)
{
    return index < objcd_value_count(map) && map->type == VALUE_MAP ? map->fields[index].name : NULL;
}

const objcd_value *objcd_value_get(const objcd_value *map, const char *name)
{
    for (size_t i = 0; i < objcd_value_count(map); i++)
        if (text_equal(objcd_value_name_at(map, i), name))
            return objcd_value_at(map, i);
    return NULL;
}

void objcd_value_free(objcd_value *result)
{
    if (result)
        arena_free(&((Result *)result)->arena);
    free(result);
}
