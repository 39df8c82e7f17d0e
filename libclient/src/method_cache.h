/*
 * A reader's cache of answers, in front of the resolver. It is valid for one commit, and is emptied for the next.
 *
 * A key has one entry that is its home, so that a hit takes one comparison. If that is taken, it may use the others of
 * the same cache line, which are its set. Entries are filled in that order, and never emptied one by one.
 */
#pragma once

#include "resolve.h"

#include <objcd/objcd.h>

enum { CACHED_ADDRESS_BITS = 48 }; /* a client's value that needs more is not cached */

/* Zeroed, it is empty. It then has the key of class 0 and selector 0, and the right answer for them: not found. */
typedef struct {
    uint64_t key;
    uint8_t outcome; /* from outcome_of() */
    uint8_t check;   /* of a look-up by name: more bits of its hash, which spare it reading other names' texts */
    uint64_t address : CACHED_ADDRESS_BITS;
} CacheEntry;

enum { CACHE_ENTRIES = 8192, CACHE_WAYS = 4, CACHE_MASK = (CACHE_ENTRIES - 1) * sizeof(CacheEntry) };
_Static_assert(CACHE_WAYS * sizeof(CacheEntry) == CACHE_LINE, "a set is a cache line");

/* What a snapshot uses: the reader's entries, or else one empty set that is never filled. */
typedef struct {
    CacheEntry *entries;
    size_t mask; /* of a byte offset; 0 for the empty set */
} MethodCache;

static inline uint64_t cache_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint64_t cache_hash(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

/* As a byte offset into the entries. */
static inline size_t cache_home(const MethodCache *cache, uint64_t hash)
{
    return hash >> 47 & cache->mask;
}
_Static_assert(CACHE_ENTRIES * sizeof(CacheEntry) == UINT64_C(1) << (64 - 47), "the offset is a hash's top bits");

/* Way 0 is the home itself. */
static inline CacheEntry *cache_way(const MethodCache *cache, size_t home, size_t way)
{
    return (CacheEntry *)((char *)cache->entries + (home ^ way * sizeof(CacheEntry)));
}

/* The entry of the set that has the key; else an empty one; else the home, whose key will have to go. */
static inline CacheEntry *cache_search(const MethodCache *cache, uint64_t key)
{
    size_t home = cache_home(cache, cache_hash(key));
    for (size_t way = 0; way < CACHE_WAYS; way++) {
        CacheEntry *entry = cache_way(cache, home, way);
        if (entry->key == key || !entry->key)
            return entry;
    }
    return cache_way(cache, home, 0);
}

/* An answer's status and flags in one byte, which is 0 for "not found". */
static inline uint8_t outcome_of(objcd_imp imp)
{
    return (uint8_t)(imp.flags << 2 | (imp.status ^ OBJCD_NOT_FOUND));
}

/* A table takes an outcome apart in one load. A hit is so short that shifts and masks would be a fifth of it. */
static inline objcd_imp imp_of_entry(const CacheEntry *entry)
{
#define WITH_FLAGS(flags)                                                   \
    {OBJCD_NOT_FOUND, flags}, {OBJCD_UNKNOWN, flags}, {OBJCD_FOUND, flags}, \
    {                                                                       \
        OBJCD_PROVISIONAL, flags                                            \
    }
    static const struct {
        uint32_t status, flags;
    } OUTCOMES[] = {WITH_FLAGS(0), WITH_FLAGS(1), WITH_FLAGS(2), WITH_FLAGS(3),
                    WITH_FLAGS(4), WITH_FLAGS(5), WITH_FLAGS(6), WITH_FLAGS(7)};
#undef WITH_FLAGS
    _Static_assert((OBJCD_IMP_HAS_ADDRESS | OBJCD_IMP_SWIZZLED | OBJCD_IMP_DECLARED) == 7, "the table has every flag");
    objcd_imp imp = {entry->address};
    memcpy((char *)&imp + offsetof(objcd_imp, status), &OUTCOMES[entry->outcome], sizeof *OUTCOMES);
    return imp;
}
