/*
 * The one tree of data: a query's rows, a call's arguments and results, a stored operation. A Value owns nothing.
 * The getters accept any value, and give an empty answer where it has another type or lacks the key.
 */
#pragma once

#include "text.h"

typedef enum {
    VALUE_NIL,
    VALUE_BOOL,
    VALUE_NUMBER,  /* unsigned; nothing here is negative */
    VALUE_ADDRESS, /* a number that people read in hexadecimal */
    VALUE_TEXT,    /* ends at its first NUL; not always UTF-8 */
    VALUE_BYTES,
    VALUE_LIST,
    VALUE_MAP,
    VALUE_OTHER, /* a msgpack value that objcd has no use for: negative, float, extension */
} ValueType;

typedef struct objcd_value {
    ValueType type;
    uint32_t count; /* of bytes, items or fields */
    union {
        uint64_t number;
        const char *text;
        const struct objcd_value *items;
        const struct Field *fields;
    };
} Value;

typedef struct Field {
    const char *name;
    Value value;
} Field;

typedef VEC(Value) ValueList;
typedef VEC(Field) FieldList;

#define NIL ((Value){VALUE_NIL})

/* A map that lives until the end of the enclosing block: MAP_OF({"class", value_text(name)}, ...). */
#define MAP_OF(...) value_map((const Field[]){__VA_ARGS__}, sizeof((const Field[]){__VA_ARGS__}) / sizeof(Field))
/* The same, copied into an arena. */
#define MAP_NEW(arena, ...) value_keep((arena), MAP_OF(__VA_ARGS__))

static inline Value value_bool(bool truth)
{
    return (Value){VALUE_BOOL, .number = truth};
}

static inline Value value_number(uint64_t number)
{
    return (Value){VALUE_NUMBER, .number = number};
}

static inline Value value_address(uint64_t address)
{
    return (Value){VALUE_ADDRESS, .number = address};
}

/* NULL gives nil. */
static inline Value value_text(const char *text)
{
    return text ? (Value){VALUE_TEXT, (uint32_t)strlen(text), .text = text} : NIL;
}

static inline Value value_bytes(Bytes bytes)
{
    return (Value){VALUE_BYTES, (uint32_t)bytes.size, .text = bytes.data};
}

static inline Value value_list(ValueList list)
{
    return (Value){VALUE_LIST, list.count, .items = list.items};
}

static inline Value value_map(const Field *fields, size_t count)
{
    return (Value){VALUE_MAP, (uint32_t)count, .fields = fields};
}

static inline const char *value_as_text(Value value)
{
    return value.type == VALUE_TEXT ? value.text : NULL;
}

static inline Bytes value_as_bytes(Value value)
{
    return value.type == VALUE_TEXT || value.type == VALUE_BYTES ? (Bytes){value.text, value.count} : (Bytes){0};
}

static inline uint64_t value_as_number(Value value)
{
    return value.type == VALUE_NUMBER || value.type == VALUE_ADDRESS ? value.number : 0;
}

/* A view to read with VEC_EACH. */
static inline ValueList value_as_list(Value value)
{
    return value.type == VALUE_LIST ? (ValueList){(Value *)value.items, value.count, value.count} : (ValueList){0};
}

Value value_get(Value map, const char *name);
const char *value_get_text(Value map, const char *name);
uint64_t value_get_number(Value map, const char *name);
bool value_get_bool(Value map, const char *name);
ValueList value_get_list(Value map, const char *name);

/* A list of texts, which are not copied. */
Value value_texts(Arena *arena, const char *const *texts, size_t count);
/* Copies a map's own fields, and nothing below them. */
Value value_keep(Arena *arena, Value map);
/* Copies everything. */
Value value_clone(Arena *arena, Value value);
/* The fields of both maps; where they share a name, `changes` gives the value. */
Value value_merge(Arena *arena, Value map, Value changes);
