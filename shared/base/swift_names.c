/*
 * Decodes the names that Swift gives the Objective-C runtime. They still use Swift's first mangling, which puts the
 * kinds first, innermost first, and the names after them, outermost first:
 *
 *     name     = "_Tt" type  |  "_TtP" context member "_"          a class, or a protocol
 *     type     = ("C" | "V" | "O") context member                  a class, a struct or an enum
 *     context  = module  |  type  |  "E" module context            "E" is an extension, in that module
 *     member   = word  |  "P" word word                            "P" is private: a hash of the file, then the name
 *     word     = its length in decimal, then its bytes
 */
#include "swift_names.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_PARTS = 16 };

typedef struct {
    const char *at;
    Bytes parts[MOST_PARTS]; /* of the display name: the module, then each type from the outermost in */
    uint32_t count;
} Decoder;

static bool is_word_character(char character)
{
    unsigned char byte = (unsigned char)character;
    return byte >= 0x80 || isalnum(byte) || byte == '_' || byte == '$';
}

static bool take(Decoder *decoder, const char *wanted)
{
    if (!text_starts_with(decoder->at, wanted))
        return false;
    decoder->at += strlen(wanted);
    return true;
}

static bool add_part(Decoder *decoder, Bytes part)
{
    if (!part.data || decoder->count == MOST_PARTS)
        return false;
    decoder->parts[decoder->count++] = part;
    return true;
}

/* No data if there is no word here. One with a dot in it is refused, since it would read as two. */
static Bytes read_word(Decoder *decoder)
{
    enum { MOST_DIGITS = 4 };
    size_t digits = strspn(decoder->at, "0123456789");
    if (!digits || digits > MOST_DIGITS || *decoder->at == '0')
        return (Bytes){0};
    size_t size = 0;
    for (size_t i = 0; i < digits; i++)
        size = size * 10 + (size_t)(decoder->at[i] - '0');

    const char *word = decoder->at + digits;
    for (size_t i = 0; i < size; i++)
        if (!is_word_character(word[i]))
            return (Bytes){0};
    decoder->at = word + size;
    return (Bytes){word, size};
}

static Bytes literal(const char *text)
{
    return (Bytes){text, strlen(text)};
}

static Bytes read_module(Decoder *decoder)
{
    if (take(decoder, "s") || take(decoder, "Ss"))
        return literal("Swift");
    if (take(decoder, "So"))
        return literal("__C");
    return read_word(decoder);
}

static bool read_member(Decoder *decoder)
{
    if (take(decoder, "P") && !read_word(decoder).data)
        return false;
    return add_part(decoder, read_word(decoder));
}

/* The commonest types of the standard library have two letters of their own. */
static Bytes read_standard_type(Decoder *decoder)
{
    static const char *const types[][2] = {{"Sa", "Array"}, {"Sb", "Bool"},     {"Sd", "Double"}, {"Sf", "Float"},
                                           {"Si", "Int"},   {"Sq", "Optional"}, {"SS", "String"}, {"Su", "UInt"}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (take(decoder, types[i][0]))
            return literal(types[i][1]);
    return (Bytes){0};
}

static bool read_context(Decoder *decoder, uint32_t depth)
{
    if (depth == MOST_PARTS)
        return false;
    if (take(decoder, "C") || take(decoder, "V") || take(decoder, "O"))
        return read_context(decoder, depth + 1) && read_member(decoder);
    if (take(decoder, "E")) {
        /* What an extension declares belongs to the extension's module, not to that of the type that it extends. */
        Bytes module = read_module(decoder);
        if (!module.data || !read_context(decoder, depth + 1))
            return false;
        decoder->parts[0] = module;
        return true;
    }
    Bytes standard = read_standard_type(decoder);
    if (standard.data)
        return add_part(decoder, literal("Swift")) && add_part(decoder, standard);
    return add_part(decoder, read_module(decoder));
}

/* Reads the name at the start of a text, and leaves `at` behind it. */
static bool decode(Decoder *decoder, const char *text)
{
    decoder->at = text;
    decoder->count = 0;
    bool is_protocol = take(decoder, "_TtP");
    if (!is_protocol && !take(decoder, "_TtC"))
        return false;
    if (!read_context(decoder, 0) || !read_member(decoder))
        return false;
    if (is_protocol && !take(decoder, "_"))
        return false;
    return !is_word_character(*decoder->at);
}

/* Where the first name in the text starts, with the decoder behind it; or NULL. */
static const char *decode_first(Decoder *decoder, const char *text)
{
    for (const char *start = strstr(text, "_Tt"); start; start = strstr(start + 1, "_Tt")) {
        bool stands_alone = start == text || (!is_word_character(start[-1]) && start[-1] != '/');
        if (stands_alone && decode(decoder, start))
            return start;
    }
    return NULL;
}

Bytes swift_find_name(const char *text)
{
    Decoder decoder;
    const char *start = decode_first(&decoder, text);
    return start ? (Bytes){start, (size_t)(decoder.at - start)} : (Bytes){0};
}

const char *swift_readable(Arena *arena, const char *text)
{
    Decoder decoder;
    const char *start = text ? decode_first(&decoder, text) : NULL;
    if (!start)
        return text;

    TextBuilder readable = {0};
    while (start) {
        text_add_bytes(arena, &readable, text, (size_t)(start - text));
        for (uint32_t i = 0; i < decoder.count; i++) {
            if (i)
                text_add(arena, &readable, ".");
            text_add_bytes(arena, &readable, decoder.parts[i].data, decoder.parts[i].size);
        }
        text = decoder.at;
        start = decode_first(&decoder, text);
    }
    text_add(arena, &readable, text);
    return text_of(&readable);
}

size_t swift_write_display_name(const char *stored, char *buffer, size_t capacity)
{
    Decoder decoder;
    if (!decode(&decoder, stored) || *decoder.at)
        return (size_t)snprintf(buffer, capacity, "%s", stored);
    size_t length = 0;
    for (uint32_t i = 0; i < decoder.count; i++) {
        size_t room = length < capacity ? capacity - length : 0;
        Bytes part = decoder.parts[i];
        length += (size_t)snprintf(room ? buffer + length : NULL, room, "%s%.*s", i ? "." : "", (int)part.size,
                                   (const char *)part.data);
    }
    return length;
}

bool swift_name_displays_as(const char *stored, Bytes display)
{
    Decoder decoder;
    if (!decode(&decoder, stored) || *decoder.at)
        return false;

    const char *text = display.data;
    size_t matched = 0;
    for (uint32_t i = 0; i < decoder.count; i++) {
        if (i && (matched == display.size || text[matched] != '.'))
            return false;
        matched += i > 0;
        Bytes part = decoder.parts[i];
        if (part.size > display.size - matched || memcmp(text + matched, part.data, part.size) != 0)
            return false;
        matched += part.size;
    }
    return matched == display.size;
}
