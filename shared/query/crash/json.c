/* A recursive-descent reader of JSON. At the first mistake it stops, and each open list or map keeps what it has. */
#include "json.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    Arena *arena;
    const char *at, *end;
    uint32_t values;
    bool stopped;
} Parser;

static Value read_value(Parser *parser, int depth);

static Value stop(Parser *parser)
{
    parser->stopped = true;
    return NIL;
}

static bool take(Parser *parser, const char *expected)
{
    size_t size = strlen(expected);
    if ((size_t)(parser->end - parser->at) < size || memcmp(parser->at, expected, size) != 0)
        return false;
    parser->at += size;
    return true;
}

/* A web page turns indentation into no-break spaces. */
static void skip_blanks(Parser *parser)
{
    while (parser->at < parser->end) {
        if ((unsigned char)*parser->at <= ' ')
            parser->at++;
        else if (!take(parser, "\u00a0"))
            return;
    }
}

static bool take_sign(Parser *parser, const char *sign)
{
    skip_blanks(parser);
    return take(parser, sign);
}

/* The four digits after \u. */
static uint32_t take_code_unit(Parser *parser)
{
    char digits[5] = "";
    for (int i = 0; i < 4 && parser->at < parser->end && isxdigit((unsigned char)*parser->at); i++)
        digits[i] = *parser->at++;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static void add_unicode_escape(Parser *parser, TextBuilder *text)
{
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    uint32_t code = take_code_unit(parser);
    bool is_high_surrogate = (code & 0xfc00) == 0xd800;
    if (is_high_surrogate && take(parser, "\\u"))
        code = 0x10000 + ((code & 0x3ff) << 10) + (take_code_unit(parser) & 0x3ff);

    int followers = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t bytes[4] = {(uint8_t)(LEADS[followers] | code >> 6 * followers)};
    for (int i = 1; i <= followers; i++)
        bytes[i] = 0x80 | (code >> 6 * (followers - i) & 0x3f);
    if (code)
        text_add_bytes(parser->arena, text, bytes, (size_t)followers + 1);
}

/* After a backslash. Only a line break matters among the control characters, so the others become spaces. */
static void add_escape(Parser *parser, TextBuilder *text)
{
    if (parser->at == parser->end)
        return;
    char letter = *parser->at++;
    if (letter == 'u')
        add_unicode_escape(parser, text);
    else if (letter == 'n' || letter == 'r')
        text_add(parser->arena, text, "\n");
    else if (letter == '"' || letter == '\\' || letter == '/')
        text_add_bytes(parser->arena, text, &letter, 1);
    else
        text_add(parser->arena, text, " ");
}

/* After the opening quote. */
static Value read_string(Parser *parser)
{
    TextBuilder text = {0};
    for (;;) {
        const char *start = parser->at;
        while (parser->at < parser->end && *parser->at != '"' && *parser->at != '\\' && *parser->at != '\n')
            parser->at++;
        text_add_bytes(parser->arena, &text, start, (size_t)(parser->at - start));
        if (take(parser, "\""))
            return value_text(text_of(&text));
        if (!take(parser, "\\"))
            return stop(parser);
        add_escape(parser, &text);
    }
}

static Value read_number(Parser *parser)
{
    const char *start = parser->at;
    while (parser->at < parser->end && *parser->at && strchr("0123456789+-.eE", *parser->at))
        parser->at++;

    /* A number that runs to the text's end may have lost digits. */
    if (parser->at == start || parser->at == parser->end)
        return stop(parser);
    uint64_t number;
    if (text_to_number(arena_copy(parser->arena, start, (size_t)(parser->at - start)), &number))
        return value_number(number);
    return (Value){VALUE_OTHER};
}

/* After an item or a field: whether another follows. */
static bool goes_on(Parser *parser, const char *closer)
{
    if (parser->stopped || take_sign(parser, closer))
        return false;
    parser->stopped = !take(parser, ",");
    return !parser->stopped;
}

static Value read_list(Parser *parser, int depth)
{
    ValueList items = {0};
    for (bool more = !take_sign(parser, "]"); more; more = goes_on(parser, "]"))
        VEC_PUSH(parser->arena, &items, read_value(parser, depth + 1));
    return value_list(items);
}

static Value read_map(Parser *parser, int depth)
{
    FieldList fields = {0};
    for (bool more = !take_sign(parser, "}"); more; more = goes_on(parser, "}")) {
        Value name = take_sign(parser, "\"") ? read_string(parser) : stop(parser);
        if (parser->stopped || !take_sign(parser, ":"))
            stop(parser);
        else
            VEC_PUSH(parser->arena, &fields, {name.text, read_value(parser, depth + 1)});
    }
    return value_map(fields.items, fields.count);
}

static Value read_value(Parser *parser, int depth)
{
    parser->values++;
    if (depth > JSON_MOST_DEPTH || parser->values > JSON_MOST_VALUES)
        return stop(parser);
    skip_blanks(parser);
    if (take(parser, "\""))
        return read_string(parser);
    if (take(parser, "{"))
        return read_map(parser, depth);
    if (take(parser, "["))
        return read_list(parser, depth);
    if (take(parser, "true"))
        return value_bool(true);
    if (take(parser, "false"))
        return value_bool(false);
    if (take(parser, "null"))
        return NIL;
    return read_number(parser);
}

JsonDocument json_read(Arena *arena, Bytes text)
{
    const char *start = text.data;
    Parser parser = {arena, start, start + (text.size < JSON_MOST_BYTES ? text.size : JSON_MOST_BYTES)};
    Value value = read_value(&parser, 0);
    return (JsonDocument){value, (size_t)(parser.at - start), !parser.stopped};
}
