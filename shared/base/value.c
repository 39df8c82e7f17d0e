/* Reads, copies and merges Values. Maps are short, so a field is found by going through them. */
#include "value.h"

Value value_get(Value map, const char *name)
{
    for (uint32_t i = 0; map.type == VALUE_MAP && i < map.count; i++)
        if (strcmp(map.fields[i].name, name) == 0)
            return map.fields[i].value;
    return NIL;
}

const char *value_get_text(Value map, const char *name)
{
    return value_as_text(value_get(map, name));
}

uint64_t value_get_number(Value map, const char *name)
{
    return value_as_number(value_get(map, name));
}

bool value_get_bool(Value map, const char *name)
{
    Value value = value_get(map, name);
    return value.type == VALUE_BOOL && value.number;
}

ValueList value_get_list(Value map, const char *name)
{
    return value_as_list(value_get(map, name));
}

Value value_texts(Arena *arena, const char *const *texts, size_t count)
{
    ValueList list = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, &list, value_text(texts[i]));
    return value_list(list);
}

Value value_keep(Arena *arena, Value map)
{
    return value_map(arena_copy(arena, map.fields, map.count * sizeof(Field)), map.count);
}

Value value_clone(Arena *arena, Value value)
{
    if (value.type == VALUE_TEXT || value.type == VALUE_BYTES) {
        value.text = arena_copy(arena, value.text, value.count);
    } else if (value.type == VALUE_LIST) {
        Value *items = ARENA_ARRAY(arena, Value, value.count);
        for (uint32_t i = 0; i < value.count; i++)
            items[i] = value_clone(arena, value.items[i]);
        value.items = items;
    } else if (value.type == VALUE_MAP) {
        Field *fields = ARENA_ARRAY(arena, Field, value.count);
        for (uint32_t i = 0; i < value.count; i++)
            fields[i] = (Field){arena_strdup(arena, value.fields[i].name), value_clone(arena, value.fields[i].value)};
        value.fields = fields;
    }
    return value;
}

Value value_merge(Arena *arena, Value map, Value changes)
{
    uint32_t count = map.type == VALUE_MAP ? map.count : 0;
    uint32_t added = changes.type == VALUE_MAP ? changes.count : 0;
    Field *fields = ARENA_ARRAY(arena, Field, (size_t)count + added);
    for (uint32_t i = 0; i < count; i++)
        fields[i] = map.fields[i];
    for (uint32_t i = 0; i < added; i++) {
        uint32_t at = 0;
        while (at < count && strcmp(fields[at].name, changes.fields[i].name) != 0)
            at++;
        fields[at] = changes.fields[i];
        count += at == count;
    }
    return value_map(fields, count);
}
