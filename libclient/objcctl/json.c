/* Prints a Value as one line of JSON. A number above 2^63, and every address, is a string in hexadecimal. */
#include "output.h"

#include <inttypes.h>
#include <jansson.h>

static Arena row_memory; /* all that jansson allocates for one row; it is reset after each */

/* JSON holds only Unicode. Other text is escaped, as is text that looks escaped, so \xNN always stands for a byte. */
static const char *json_text(const char *text)
{
    return text_is_utf8(text, strlen(text)) && !strstr(text, "\\x") ? text : text_escape(&row_memory, text);
}

static json_t *json_of(Value value)
{
    json_t *json;
    switch (value.type) {
    case VALUE_BOOL:
        return json_boolean(value.number);
    case VALUE_NUMBER:
        if (value.number <= INT64_MAX)
            return json_integer((json_int_t)value.number);
        __attribute__((fallthrough));
    case VALUE_ADDRESS:
        return json_sprintf("0x%" PRIx64, value.number);
    case VALUE_TEXT:
        return json_string_nocheck(json_text(value.text));
    case VALUE_BYTES: /* text that was too long for the wire to pass as such */
        return json_string_nocheck(json_text(arena_copy(&row_memory, value.text, value.count)));
    case VALUE_LIST:
        json = json_array();
        for (uint32_t i = 0; i < value.count; i++)
            json_array_append_new(json, json_of(value.items[i]));
        return json;
    case VALUE_MAP:
        json = json_object();
        for (uint32_t i = 0; i < value.count; i++)
            json_object_set_new_nocheck(json, json_text(value.fields[i].name), json_of(value.fields[i].value));
        return json;
    default:
        return json_null();
    }
}

static void *json_allocate(size_t size)
{
    return arena_alloc(&row_memory, 1, size);
}

static void json_release(void *memory)
{
    (void)memory;
}

/* ASCII only, which keeps C1 and bidirectional controls from the terminal. */
static const char *dump_json(Value value)
{
    json_set_alloc_funcs(json_allocate, json_release);
    return json_dumps(json_of(value), JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
}

void print_json(Value row)
{
    print_escaped(STYLE_PLAIN, dump_json(row));
    print_newline();
    arena_reset(&row_memory);
}

const char *format_json(Arena *arena, Value value)
{
    const char *text = arena_strdup(arena, dump_json(value));
    arena_reset(&row_memory);
    return text;
}
