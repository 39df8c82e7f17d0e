/*
 * In a large world a look-up is a chain of cache misses. These are its first steps taken apart, so that a caller can
 * start several loads before it waits for any.
 */
#pragma once

#include "resolve.h"

typedef struct {
    Message message;
    uint32_t class_hash, selector_hash;
} HashedMessage;

/* Also asks for the two table slots. */
static inline HashedMessage message_hash(const Snapshot *world, Message message)
{
    HashedMessage hashed = {message, hash_of_text(world, message.class_name), hash_of_text(world, message.selector)};
    __builtin_prefetch(table_home(world, &world->commit->gdb_objc_realized_classes, hashed.class_hash));
    __builtin_prefetch(table_home(world, &world->commit->selectors, hashed.selector_hash));
    return hashed;
}

static inline void prefetch_name(const Snapshot *world, const Table *table, uint32_t hash, size_t size)
{
    uint32_t slot = slot_for_hash(hash, table->capacity);
    const char *name = world->base + table_probe(world, table, hash, &slot);
    __builtin_prefetch(name);
    __builtin_prefetch(name + size);
}

static inline void message_prefetch_names(const Snapshot *world, const HashedMessage *hashed)
{
    prefetch_name(world, &world->commit->gdb_objc_realized_classes, hashed->class_hash,
                  sizeof(Name) + hashed->message.class_name.size);
    prefetch_name(world, &world->commit->selectors, hashed->selector_hash, hashed->message.selector.size);
}

/* As receiver_find(), whose first choice is the holder of the name. */
static inline Receiver message_receiver(const Snapshot *world, const HashedMessage *hashed)
{
    const Message *message = &hashed->message;
    Ref cls =
        table_find_name(world, &world->commit->gdb_objc_realized_classes, message->class_name, hashed->class_hash);
    return cls ? receiver_of(cls, message->side) : receiver_find(world, message->class_name, message->side);
}

static inline Ref message_selector(const Snapshot *world, const HashedMessage *hashed)
{
    return table_find_text(world, &world->commit->selectors, 0, hashed->message.selector, hashed->selector_hash);
}
