/*
 * Reads the JSON of an .ips report into a Value.
 *
 * A JSON library would not do. Reports are often cut short where they were pasted, and what came before the cut is
 * still wanted. Their registers hold numbers above INT64_MAX, which jansson refuses. And this runs inside libobjcd,
 * which would pass the dependency on to every program.
 */
#pragma once

#include "value.h"

enum {
    JSON_MOST_BYTES = 64 << 20,
    JSON_MOST_VALUES = 1 << 20,
    JSON_MOST_DEPTH = 32,
};

typedef struct {
    Value value;   /* as much as was read. A negative or fractional number is VALUE_OTHER */
    size_t size;   /* of what was read */
    bool complete; /* false if reading stopped at the text's end, at a mistake or at a limit */
} JsonDocument;

/* Reads the value that the text starts with. */
JsonDocument json_read(Arena *arena, Bytes text);
