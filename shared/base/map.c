/* Open addressing with linear probing, never more than three quarters full. Nothing is ever removed. */
#include "map.h"

#include "hash.h"

#include <string.h>

/* A number key is stored as its hash, which is a bijection, with this text. */
static const char NUMBER_KEY[] = "";

typedef struct MapSlot {
    uint64_t hash;
    const char *key; /* NULL in an empty slot */
    MapValue value;
} MapSlot;

static uint64_t seed;

/* Names come from strangers' files, so they must not be able to choose their slots. */
__attribute__((constructor)) static void choose_seed(void)
{
    /* If the system has no randomness to give, a map still works, with a seed of 0. */
    os_random(&seed, sizeof seed);
}

static uint64_t hash_text(const char *key)
{
    return XXH3_64bits_withSeed(key, strlen(key), seed);
}

static uint64_t hash_number(uint64_t key)
{
    key = (key ^ seed) * 0x9e3779b97f4a7c15;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93;
    return key ^ key >> 32;
}

static MapSlot *probe(const Map *map, uint64_t hash, const char *key)
{
    for (uint64_t i = hash;; i++) {
        MapSlot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && (slot->key == key || strcmp(slot->key, key) == 0)))
            return slot;
    }
}

static void grow(Arena *arena, Map *map)
{
    if (map->capacity > UINT32_MAX / 4)
        arena_unwind(arena);
    Map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 8};
    grown.slots = ARENA_ARRAY(arena, MapSlot, grown.capacity);
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key)
            *probe(&grown, map->slots[i].hash, map->slots[i].key) = map->slots[i];
    *map = grown;
}

static MapValue *find_or_add(Arena *arena, Map *map, uint64_t hash, const char *key)
{
    if (map->count >= map->capacity / 4 * 3)
        grow(arena, map);
    MapSlot *slot = probe(map, hash, key);
    arena_remember(arena, slot, sizeof *slot);
    if (!slot->key) {
        *slot = (MapSlot){hash, key};
        map->count++;
    }
    return &slot->value;
}

MapValue map_get(const Map *map, const char *key)
{
    return map->count ? probe(map, hash_text(key), key)->value : (MapValue){0};
}

MapValue map_get_number(const Map *map, uint64_t key)
{
    return map->count ? probe(map, hash_number(key), NUMBER_KEY)->value : (MapValue){0};
}

MapValue *map_at(Arena *arena, Map *map, const char *key)
{
    return find_or_add(arena, map, hash_text(key), key);
}

MapValue *map_at_number(Arena *arena, Map *map, uint64_t key)
{
    return find_or_add(arena, map, hash_number(key), NUMBER_KEY);
}

bool map_add(Arena *arena, Map *map, const char *key)
{
    return map_at(arena, map, key)->number++ == 0;
}

bool map_add_number(Arena *arena, Map *map, uint64_t key)
{
    return map_at_number(arena, map, key)->number++ == 0;
}
