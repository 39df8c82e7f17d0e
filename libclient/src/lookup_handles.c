/*
 * An odd handle holds the system's number for the selector, and so leads to its name, by which the world is asked.
 *
 * A guessed selector has many spellings, and the system does not know which one the program used. So its handle also
 * holds the top bits of that spelling's hash. They lead to a short stretch of the world's table of selectors, in which
 * to look for one that the system takes for the same.
 */
#include "lookup_handles.h"

enum {
    HANDLE_SYSTEM = 1 << 0,
    HANDLE_GUESSED = 1 << 1,
    NUMBER_SHIFT = 2,
    GUESSED_NUMBER_BITS = 17,
    BELOW_HASH = (1 << (NUMBER_SHIFT + GUESSED_NUMBER_BITS)) - 1, /* the bits of a guessed handle that are no hash */
};

uint32_t handle_of_system_selector(const Snapshot *world, Bytes name)
{
    SystemSelectorId number = system_find_selector(&world->system, name);
    if (!number)
        return 0;
    uint32_t handle = number << NUMBER_SHIFT | HANDLE_SYSTEM;
    if (!system_selector(&world->system, number).guessed || handle > BELOW_HASH)
        return handle;
    return (hash_of_text(world, name) & ~(uint32_t)BELOW_HASH) | handle | HANDLE_GUESSED;
}

/* The world's selector with such a hash that is a spelling of the system's; or 0. */
static Ref find_spelling(const Snapshot *world, SystemSelectorId number, uint32_t lowest_hash)
{
    const Table *table = &world->commit->selectors;
    uint32_t slot = slot_for_hash(lowest_hash, table->capacity);
    uint32_t homes = slot_for_hash(lowest_hash | BELOW_HASH, table->capacity) - slot + 1;
    /* An entry can lie beyond its home slot, but not beyond the next empty one. */
    for (uint32_t passed = 0;; passed++) {
        uint64_t bits = word_load(AT(Word, world, table->slots) + slot);
        Ref ref = (Ref)bits;
        bool is_empty = !ref || ref >= world->end;
        if (is_empty && passed >= homes)
            return 0;
        bool has_hash = !is_empty && (bits >> 32 & ~(uint32_t)BELOW_HASH) == lowest_hash;
        if (has_hash && system_find_selector(&world->system, bytes_of(AT(char, world, ref))) == number)
            return ref;
        slot = slot_after(slot, table->capacity);
    }
}

Selector selector_of_handle(const Snapshot *world, uint32_t handle)
{
    /* Whatever lies below the commit ends in a NUL at the latest there, since no generation fills its eight bytes. */
    if (!(handle & HANDLE_SYSTEM))
        return (Selector){handle < ref_of(world, world->commit) ? handle : 0};

    bool guessed = handle & HANDLE_GUESSED;
    SystemSelectorId number = (guessed ? handle & BELOW_HASH : handle) >> NUMBER_SHIFT;
    Bytes name = bytes_of(system_selector(&world->system, number).name);
    if (!guessed)
        return selector_named(world, name);
    return (Selector){find_spelling(world, number, handle & ~(uint32_t)BELOW_HASH), name};
}
