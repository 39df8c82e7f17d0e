/* Single look-ups, and the method cache in front of the resolver. */
#include "prefetch.h"
#include "reader.h"

_Static_assert((int)OBJCD_INSTANCE == SIDE_INSTANCE && (int)OBJCD_CLASS == SIDE_CLASS, "the public sides are ours");
_Static_assert((int)OBJCD_FOUND == STATUS_FOUND && (int)OBJCD_PROVISIONAL == STATUS_PROVISIONAL &&
                   (int)OBJCD_NOT_FOUND == STATUS_NOT_FOUND && (int)OBJCD_UNKNOWN == STATUS_UNKNOWN,
               "the public statuses are ours");

/* Inverted, so that no key is 0. */
static inline uint64_t cache_key(Receiver receiver, Ref selector)
{
    return ~((uint64_t)receiver << 32 | selector);
}

static inline CacheEntry *cache_set(const objcd_snapshot *snapshot, uint64_t key)
{
    return (CacheEntry *)((char *)snapshot->cache + (key * UINT64_C(0x9e3779b97f4a7c15) >> 47 & snapshot->cache_mask));
}
_Static_assert(CACHE_ENTRIES * sizeof(CacheEntry) == UINT64_C(1) << (64 - 47), "the offset is a hash's top bits");

__attribute__((noinline)) static objcd_imp cache_fill(objcd_snapshot *snapshot, Receiver receiver, Ref selector)
{
    objcd_imp imp = imp_of(&snapshot->world, resolve(&snapshot->world, receiver, selector));
    if (!snapshot->cache_mask || imp.address >> CACHED_ADDRESS_BITS)
        return imp;
    uint64_t key = cache_key(receiver, selector);
    CacheEntry *set = cache_set(snapshot, key);
    set[1] = set[0];
    set[0] = (CacheEntry){key, (uint8_t)imp.status, (uint8_t)imp.flags, imp.address};
    snapshot->reader->cache_is_used = true;
    return imp;
}

static inline objcd_imp cache_get(objcd_snapshot *snapshot, Receiver receiver, Ref selector)
{
    uint64_t key = cache_key(receiver, selector);
    const CacheEntry *entry = cache_set(snapshot, key);
    if (__builtin_expect(entry->key != key, 0)) {
        entry++;
        if (entry->key != key)
            return cache_fill(snapshot, receiver, selector);
    }
    return (objcd_imp){entry->address, entry->status, entry->flags};
}

objcd_imp objcd_lookup(objcd_snapshot *snapshot, objcd_class cls, objcd_selector selector)
{
    return cache_get(snapshot, cls, selector);
}

objcd_class objcd_class_find(const objcd_snapshot *snapshot, objcd_side side, const char *name)
{
    return receiver_find(&snapshot->world, bytes_of(name), side == OBJCD_CLASS);
}

objcd_selector objcd_selector_find(const objcd_snapshot *snapshot, const char *name)
{
    return selector_find(&snapshot->world, bytes_of(name));
}

__attribute__((flatten)) objcd_imp objcd_lookup_name(objcd_snapshot *snapshot, objcd_side side, const char *class_name,
                                                     const char *selector)
{
    const Snapshot *world = &snapshot->world;
    HashedMessage message =
        message_hash(world, (Message){side == OBJCD_CLASS, bytes_of(class_name), bytes_of(selector)});
    message_prefetch_names(world, &message);
    Receiver receiver = message_receiver(world, &message);
    __builtin_prefetch(world->base + receiver);
    return cache_get(snapshot, receiver, message_selector(world, &message));
}

void objcd_describe(const objcd_snapshot *snapshot, objcd_class cls, objcd_selector selector,
                    objcd_resolution *resolution, size_t size)
{
    const Snapshot *world = &snapshot->world;
    Resolution found = resolve(world, cls, selector);
    objcd_resolution full = {.imp = imp_of(world, found),
                             .via = receiver_name(world, found.via),
                             .library = receiver_library(world, found.via)};
    if (found.winner.list) {
        full.class_name = receiver_name(world, found.winner.list->owner);
        full.category = definition_category(world, found.winner);
        full.image = definition_image_label(world, found.winner);
        full.types = text_at(world, definition_method(found.winner)->types);
        full.side = found.winner.list->side;
    }
    memset(resolution, 0, size);
    memcpy(resolution, &full, size < sizeof full ? size : sizeof full);
}

int objcd_resolve(const objcd_snapshot *snapshot, const char *method, objcd_resolution *resolution, size_t size,
                  objcd_error *error)
{
    const Snapshot *world = &snapshot->world;
    Message message;
    Error failure;
    int r = message_parse(method, &message, &failure);
    objcd_describe(snapshot, r < 0 ? 0 : receiver_find(world, message.class_name, message.side),
                   r < 0 ? 0 : selector_find(world, message.selector), resolution, size);
    return api_return(r, &failure, error);
}
