/*
 * The one private hash map. A zeroed Map is empty. One map has either text keys, which it does not copy, or number
 * keys. Its seed differs in each process, so it offers no iteration: an order would leak into results.
 */
#pragma once

#include "arena.h"

typedef union {
    void *pointer;
    uint64_t number;
} MapValue;

typedef struct Map {
    struct MapSlot *slots;
    uint32_t count, capacity;
} Map;

/* A zeroed value if the key is absent. */
MapValue map_get(const Map *map, const char *key);
MapValue map_get_number(const Map *map, uint64_t key);

/* The key's value, added as zero if it was absent. The pointer is good until the next addition. */
__attribute__((returns_nonnull)) MapValue *map_at(Arena *arena, Map *map, const char *key);
__attribute__((returns_nonnull)) MapValue *map_at_number(Arena *arena, Map *map, uint64_t key);

/* For a map used as a set: adds the key, and says whether it is new. */
bool map_add(Arena *arena, Map *map, const char *key);
bool map_add_number(Arena *arena, Map *map, uint64_t key);
