/* Text as bytes: UTF-8 is checked and escaped here by the same rules in every locale, since libc's follow the host's.
 */
#include "text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_leaf(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* How many bytes a character has that starts with this one; 0 if none can. */
static size_t sequence_length(unsigned char first)
{
    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first > 0xf4)
        return 0;
    if (first < 0xe0)
        return 2;
    return first < 0xf0 ? 3 : 4;
}

/* The length of the character at `text`, or 0 if it is not UTF-8. */
static size_t decode(const unsigned char *text, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = sequence_length(text[0]);
    *code = text[0];
    if (length == 1)
        return 1;
    if (length == 0 || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    bool is_overlong = *code < least[length];
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return is_overlong || is_surrogate || *code > 0x10ffff ? 0 : length;
}

bool text_is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

bool text_is_utf8(const char *text, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t i = 0;
    /* Nearly every name is ASCII, which is passed eight bytes at a time. */
    for (uint64_t word; size - i >= sizeof word; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    while (i < size) {
        uint32_t code;
        size_t length = bytes[i] < 0x80 ? 1 : decode(bytes + i, size - i, &code);
        if (!length)
            return false;
        i += length;
    }
    return true;
}

/* C0 and C1, and the characters that break a line or turn the direction of text. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

const char *text_escape(Arena *arena, const char *text)
{
    TextBuilder escaped = {0};
    size_t size = strlen(text);
    size_t copied = 0;
    for (size_t i = 0; i < size;) {
        /* Nearly all text is printable ASCII, which needs no decoding. */
        if (text[i] >= ' ' && text[i] <= '~' && text[i] != '\\') {
            i++;
            continue;
        }
        uint32_t code;
        size_t length = decode((const unsigned char *)text + i, size - i, &code);
        if (length && code != '\\' && !is_control(code)) {
            i += length;
            continue;
        }
        char hex[sizeof "\\xNN"];
        snprintf(hex, sizeof hex, "\\x%02x", (unsigned char)text[i]);
        text_add_bytes(arena, &escaped, text + copied, i - copied);
        text_add(arena, &escaped, hex);
        copied = ++i;
    }
    if (!copied)
        return text;
    text_add(arena, &escaped, text + copied);
    return text_of(&escaped);
}

int text_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Cell j of row i is the distance between the first i bytes of `a` and the first j of `b`. Three rows are kept. */
size_t text_distance(Arena *arena, const char *a, const char *b)
{
    size_t height = strlen(a) + 1;
    size_t width = strlen(b) + 1;
    size_t *rows = ARENA_ARRAY(arena, size_t, 3 * width);
    for (size_t i = 0; i < height; i++) {
        size_t *row = rows + i % 3 * width;
        const size_t *above = rows + (i + 2) % 3 * width;
        const size_t *two_above = rows + (i + 1) % 3 * width;
        for (size_t j = 0; j < width; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            size_t by_replacing = above[j - 1] + (a[i - 1] != b[j - 1]);
            size_t by_adding_or_dropping = 1 + smaller(above[j], row[j - 1]);
            row[j] = smaller(by_replacing, by_adding_or_dropping);
            bool are_swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (are_swapped)
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[(height - 1) % 3 * width + width - 1];
}

bool text_to_number(const char *text, uint64_t *number)
{
    bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    const char *digits = hex ? text + 2 : text;
    if (!digits[0] || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    errno = 0;
    *number = strtoull(digits, NULL, hex ? 16 : 10);
    return errno == 0;
}

void text_add_bytes(Arena *arena, TextBuilder *builder, const void *data, size_t size)
{
    while (!builder->items || builder->capacity - builder->count <= size)
        builder->items = vec_grow(arena, builder->items, &builder->capacity, 1);
    if (size)
        memcpy(builder->items + builder->count, data, size);
    builder->count += (uint32_t)size;
    builder->items[builder->count] = '\0';
}

void text_add(Arena *arena, TextBuilder *builder, const char *text)
{
    text_add_bytes(arena, builder, text, strlen(text));
}

void text_add_item(Arena *arena, TextBuilder *builder, const char *separator, const char *text)
{
    if (builder->count)
        text_add(arena, builder, separator);
    text_add(arena, builder, text);
}
