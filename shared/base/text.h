/* Names from binaries are arbitrary bytes. These helpers keep them text on the way out. */
#pragma once

#include "arena.h"

#include <string.h>

typedef struct {
    const void *data;
    size_t size;
} Bytes;

static inline bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *text_leaf(const char *path);
bool text_is_ascii(const char *text);
bool text_is_utf8(const char *text, size_t size);
/* Writes backslashes, control characters (bidirectional ones too) and invalid bytes as \xNN. May return `text`. */
const char *text_escape(Arena *arena, const char *text);
/* For VEC_SORT of texts. */
int text_compare(const void *a, const void *b);
/* How many bytes must be added, dropped, replaced or swapped with a neighbour to make one text the other. */
size_t text_distance(Arena *arena, const char *a, const char *b);
/* Decimal, or hexadecimal after 0x; nothing else, and no overflow. */
bool text_to_number(const char *text, uint64_t *number);

/* A string under construction. Zeroed, it is empty. */
typedef VEC(char) TextBuilder;

void text_add_bytes(Arena *arena, TextBuilder *builder, const void *data, size_t size);
void text_add(Arena *arena, TextBuilder *builder, const char *text);
/* Adds `separator` first, unless the builder is empty. */
void text_add_item(Arena *arena, TextBuilder *builder, const char *separator, const char *text);

static inline const char *text_of(const TextBuilder *builder)
{
    return builder->items ? builder->items : "";
}
