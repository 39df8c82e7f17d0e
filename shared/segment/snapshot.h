/* A world as of one commit. Reading it takes no lock, makes no system call, and allocates nothing. */
#pragma once

#include "hash.h"
#include "segment.h"
#include "system.h"
#include "text.h"

typedef struct Snapshot {
    const char *base;
    const Commit *commit;
    uint64_t seed;
    Ref end; /* records at or above this are too new */
    System system;
} Snapshot;

/* The system that a commit names. `mapped` is the file of its `system_digest`, if it has one and the host has that. */
System commit_system(const char *base, const Commit *commit, System mapped);

static inline Snapshot snapshot_take_with(const char *base, System mapped)
{
    const SegmentHeader *header = (const SegmentHeader *)base;
    Ref ref = link_load(&header->commit);
    const Commit *commit = (const Commit *)(base + ref);
    return (Snapshot){base, commit, header->seed, ref + (Ref)sizeof(Commit), commit_system(base, commit, mapped)};
}

/* For a world that needs no mapped system. */
static inline Snapshot snapshot_take(const char *base)
{
    return snapshot_take_with(base, (System){0});
}

/* For a Ref that is known not to be null. */
#define AT(Type, snapshot, ref) ((const Type *)((snapshot)->base + (ref)))
/* NULL for a null Ref. */
#define MAYBE(Type, snapshot, ref) ((const Type *)snapshot_pointer((snapshot), (ref)))
#define ITEMS(Type, snapshot, array) AT(Type, snapshot, (array).items)

static inline const void *snapshot_pointer(const Snapshot *snapshot, Ref ref)
{
    return ref ? snapshot->base + ref : NULL;
}

static inline const char *text_at(const Snapshot *snapshot, Ref text)
{
    return snapshot_pointer(snapshot, text);
}

/* The digest of the system file that a host must map for this world; NULL if it needs none. */
static inline const char *world_system_digest(const Snapshot *snapshot)
{
    return text_at(snapshot, snapshot->commit->system_digest);
}

static inline Ref ref_of(const Snapshot *snapshot, const void *record)
{
    return record ? (Ref)((const char *)record - snapshot->base) : 0;
}

/* Subtracting 1 turns an unset stamp, 0, into the largest number, so one comparison finds it or a stamp too new. */
static inline bool stamp_is_set(const Snapshot *snapshot, const Link *stamp)
{
    return link_load(stamp) - 1 < snapshot->end - 1;
}

/* The newest record of a chain that the snapshot can see. The records must start with `next`. */
static inline Ref chain_head(const Snapshot *snapshot, const Link *link)
{
    Ref ref = link_load(link);
    while (ref >= snapshot->end)
        ref = *AT(Ref, snapshot, ref);
    return ref;
}

/* Newest first. */
#define CHAIN_EACH(Type, item, snapshot, head) /* NOLINTNEXTLINE(*-macro-parentheses) */ \
    for (const Type *item = MAYBE(Type, snapshot, head); item; (item) = MAYBE(Type, snapshot, (item)->next))

typedef VEC(Ref) RefList;

RefList chain_collect(Arena *arena, const Snapshot *snapshot, Ref head, size_t next_offset);
/* The records of a chain, oldest first. */
#define CHAIN_IN_ORDER(Type, arena, snapshot, head) chain_collect((arena), (snapshot), (head), offsetof(Type, next))

static inline uint32_t hash_of_text(const Snapshot *snapshot, Bytes text)
{
    return (uint32_t)XXH3_64bits_withSeed(text.data, text.size, snapshot->seed);
}

static inline uint32_t hash_of_pair(const Snapshot *snapshot, uint32_t a, uint32_t b)
{
    uint32_t pair[] = {a, b};
    return hash_of_text(snapshot, (Bytes){pair, sizeof pair});
}

static inline Bytes bytes_of(const char *text)
{
    return (Bytes){text, strlen(text)};
}

static inline const Word *table_home(const Snapshot *snapshot, const Table *table, uint32_t hash)
{
    return AT(Word, snapshot, table->slots) + slot_for_hash(hash, table->capacity);
}

/* The next record with this hash, from `*slot` on. A slot that is too new was empty at the snapshot, so it ends the
 * run. */
static inline Ref table_probe(const Snapshot *snapshot, const Table *table, uint32_t hash, uint32_t *slot)
{
    for (;;) {
        uint64_t bits = word_load(AT(Word, snapshot, table->slots) + *slot);
        if ((Ref)bits - 1 >= snapshot->end - 1)
            return 0;
        *slot = slot_after(*slot, table->capacity);
        if (bits >> 32 == hash)
            return (Ref)bits;
    }
}

/* Finds the record whose text, `offset` bytes into it, is `text`. */
static inline Ref table_find_text(const Snapshot *snapshot, const Table *table, size_t offset, Bytes text,
                                  uint32_t hash)
{
    uint32_t slot = slot_for_hash(hash, table->capacity);
    for (;;) {
        Ref ref = table_probe(snapshot, table, hash, &slot);
        if (!ref)
            return 0;
        const char *stored = snapshot->base + ref + offset;
        if (strncmp(stored, text.data, text.size) == 0 && !stored[text.size])
            return ref;
    }
}

/* The target of a table of Names. */
static inline Ref table_find_name(const Snapshot *snapshot, const Table *table, Bytes text, uint32_t hash)
{
    Ref name = table_find_text(snapshot, table, offsetof(Name, text), text, hash);
    return name ? AT(Name, snapshot, name)->target : 0;
}

static inline const Bucket *table_find_bucket(const Snapshot *snapshot, const Table *table, uint32_t a, uint32_t b)
{
    uint32_t hash = hash_of_pair(snapshot, a, b);
    uint32_t slot = slot_for_hash(hash, table->capacity);
    for (;;) {
        const Bucket *bucket = MAYBE(Bucket, snapshot, table_probe(snapshot, table, hash, &slot));
        if (!bucket || (bucket->key[0] == a && bucket->key[1] == b))
            return bucket;
    }
}

/* 0 if no image mentions it. */
static inline Ref selector_find(const Snapshot *snapshot, Bytes name)
{
    return table_find_text(snapshot, &snapshot->commit->selectors, 0, name, hash_of_text(snapshot, name));
}

/*
 * A Class carries a hash of its own offset, keyed with its segment's random seed; each Side has 24 bits of it. Other
 * bytes, of this segment or another, have the right 48 bits by a chance too small to matter.
 */
static inline uint32_t class_seal(const Snapshot *snapshot, Ref cls, int side)
{
    uint64_t hash = XXH3_64bits_withSeed(&cls, sizeof cls, snapshot->seed);
    return (uint32_t)(hash >> (side == SIDE_CLASS ? 24 : 0)) & 0xffffff;
}

static inline bool class_is_realized(const Snapshot *snapshot, const Class *cls)
{
    return stamp_is_set(snapshot, &cls->realized);
}

static inline bool class_holds_name(const Snapshot *snapshot, const Class *cls)
{
    return stamp_is_set(snapshot, &cls->named);
}

static inline const char *side_sign(int side)
{
    return side == SIDE_CLASS ? "+" : "-";
}

/* realized, unrealized, ignored or placeholder. */
const char *class_state(const Snapshot *snapshot, const Class *cls);
/* Whether this side has needed its class_rw_ext_t. */
bool class_is_extended(const Snapshot *snapshot, const Class *cls, int side);
uint32_t class_instance_size(const Snapshot *snapshot, const Class *cls);
/* Its categories and run-time additions, newest first, then its own Body if it has one. */
RefList class_bodies(Arena *arena, const Snapshot *snapshot, const Class *cls);
/* The categories that wait under a side, oldest first; none once the class is realized. */
RefList class_waiting_categories(Arena *arena, const Snapshot *snapshot, const Class *cls, int side);
/* Its own ivars, in order. */
RefList class_ivars(Arena *arena, const Snapshot *snapshot, const Class *cls);
/* A side's MethodLists in search order: the top of the stack first, its own list last. */
RefList class_method_lists(Arena *arena, const Snapshot *snapshot, const Class *cls, int side);
/* The classes that can receive messages: allocatedClasses in read order, then the placeholders. */
RefList snapshot_classes(Arena *arena, const Snapshot *snapshot);
