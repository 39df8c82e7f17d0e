/*
 * In a large world a look-up is a chain of cache misses. These are its first steps taken apart, so that a caller can
 * start several loads before it waits for any.
 */
#pragma once

#include "resolve.h"

typedef struct {
    Message message;
    uint32_t class_hash;
    uint32_t selector_hash;
    /* From message_probe(): the first record with each hash, which is nearly always the one; or 0. */
    Ref likely_name;
    Ref likely_selector;
} HashedMessage;

static inline HashedMessage message_hash(const Snapshot *world, Message message)
{
    return (HashedMessage){message, hash_of_text(world, message.class_name), hash_of_text(world, message.selector)};
}

/* Step 1 asks for the two names' table slots. */
static inline void message_prefetch_slots(const Snapshot *world, const HashedMessage *hashed)
{
    __builtin_prefetch(table_home(world, &world->commit->gdb_objc_realized_classes, hashed->class_hash));
    __builtin_prefetch(table_home(world, &world->commit->selectors, hashed->selector_hash));
}

static inline Ref probe_and_prefetch(const Snapshot *world, const Table *table, uint32_t hash, size_t size)
{
    uint32_t slot = slot_for_hash(hash, table->capacity);
    Ref record = table_probe(world, table, hash, &slot);
    __builtin_prefetch(world->base + record);
    __builtin_prefetch(world->base + record + size);
    return record;
}

/* Step 2 reads the slots, and asks for the texts that they point to. */
static inline void message_probe(const Snapshot *world, HashedMessage *hashed)
{
    const Commit *commit = world->commit;
    hashed->likely_name = probe_and_prefetch(world, &commit->gdb_objc_realized_classes, hashed->class_hash,
                                             sizeof(Name) + hashed->message.class_name.size);
    hashed->likely_selector =
        probe_and_prefetch(world, &commit->selectors, hashed->selector_hash, hashed->message.selector.size);
}

static inline uint64_t eight_bytes_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/*
 * Whether the stored text is `text`, which has no NUL. Names are short, so comparing them here a word at a time is
 * faster than a call. That can read past a shorter stored text, though never past the snapshot's end; so it
 * is not for the writer's view, which has none.
 */
static inline bool text_at_is(const Snapshot *snapshot, Ref ref, Bytes text)
{
    const char *stored = AT(char, snapshot, ref);
    const char *wanted = text.data;
    if (text.size < sizeof(uint64_t) || ref + text.size >= snapshot->end)
        return strncmp(stored, wanted, text.size) == 0 && !stored[text.size];
    size_t last = text.size - sizeof(uint64_t);
    uint64_t difference = (uint8_t)stored[text.size] | (eight_bytes_at(stored + last) ^ eight_bytes_at(wanted + last));
    for (size_t at = 0; at < last; at += sizeof(uint64_t))
        difference |= eight_bytes_at(stored + at) ^ eight_bytes_at(wanted + at);
    return difference == 0;
}

/* Step 3 compares the texts. These two give what receiver_find() and selector_find() would. */
static inline Receiver message_receiver(const Snapshot *world, const HashedMessage *hashed)
{
    const Message *message = &hashed->message;
    Ref name = hashed->likely_name;
    bool is_it = name && text_at_is(world, name + (Ref)offsetof(Name, text), message->class_name);
    if (__builtin_expect(is_it && AT(Name, world, name)->target, 1))
        return receiver_of(AT(Name, world, name)->target, message->side);
    return receiver_find(world, message->class_name, message->side);
}

static inline Ref message_selector(const Snapshot *world, const HashedMessage *hashed)
{
    Ref likely = hashed->likely_selector;
    if (__builtin_expect(!likely || text_at_is(world, likely, hashed->message.selector), 1))
        return likely;
    return table_find_text(world, &world->commit->selectors, 0, hashed->message.selector, hashed->selector_hash);
}
