/* Single look-ups, and the method cache in front of the resolver. */
#include "lookup_handles.h"
#include "prefetch.h"
#include "reader.h"

_Static_assert((int)OBJCD_INSTANCE == SIDE_INSTANCE && (int)OBJCD_CLASS == SIDE_CLASS, "the public sides are ours");
_Static_assert((int)OBJCD_FOUND == STATUS_FOUND && (int)OBJCD_PROVISIONAL == STATUS_PROVISIONAL &&
                   (int)OBJCD_NOT_FOUND == STATUS_NOT_FOUND && (int)OBJCD_UNKNOWN == STATUS_UNKNOWN,
               "the public statuses are ours");

/*
 * Inverted, so that an empty entry matches no real handles. The two made-up ones that it does match, all ones, must be
 * a miss: so the status is stored as its difference from that.
 */
static inline uint64_t cache_key(Receiver receiver, objcd_selector selector)
{
    return ~((uint64_t)receiver << 32 | selector);
}

/* As a byte offset into the cache. */
static inline size_t cache_home(const objcd_snapshot *snapshot, uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> 47 & snapshot->cache_mask;
}
_Static_assert(CACHE_ENTRIES * sizeof(CacheEntry) == UINT64_C(1) << (64 - 47), "the offset is a hash's top bits");

/* Way 0 is the home itself. */
static inline CacheEntry *cache_way(const objcd_snapshot *snapshot, size_t home, size_t way)
{
    return (CacheEntry *)((char *)snapshot->cache + (home ^ way * sizeof(CacheEntry)));
}

static inline objcd_imp imp_of_entry(const CacheEntry *entry)
{
    return (objcd_imp){entry->address, entry->status ^ OBJCD_NOT_FOUND, entry->flags};
}

/* The entry of the set that has the key; else an empty one; else the home, whose key will have to go. */
static inline CacheEntry *cache_search(const objcd_snapshot *snapshot, uint64_t key)
{
    size_t home = cache_home(snapshot, key);
    /* Entries are filled in this order and never emptied one by one, so no key lies beyond an empty one. */
    for (size_t way = 0; way < CACHE_WAYS; way++) {
        CacheEntry *entry = cache_way(snapshot, home, way);
        if (entry->key == key || !entry->key)
            return entry;
    }
    return cache_way(snapshot, home, 0);
}

static inline objcd_imp cache_fill(objcd_snapshot *snapshot, CacheEntry *entry, uint64_t key, Resolution resolution)
{
    objcd_imp imp = imp_of(&snapshot->world, resolution);
    if (snapshot->cache_mask && imp.address >> CACHED_ADDRESS_BITS == 0) {
        *entry = (CacheEntry){key, (uint8_t)(imp.status ^ OBJCD_NOT_FOUND), (uint8_t)imp.flags, imp.address};
        snapshot->reader->cache_is_used = true;
    }
    return imp;
}

/* Handles come from the program, and may be stale or made up. They are checked here, so a hit in the cache is free. */
static Resolution resolve_handles(const Snapshot *world, objcd_class cls, objcd_selector handle)
{
    Selector selector = selector_of_handle(world, handle);
    return resolve_selector(world, receiver_is_valid(world, cls) ? cls : 0, &selector);
}

__attribute__((noinline)) static objcd_imp look_beyond_home(objcd_snapshot *snapshot, uint64_t key)
{
    CacheEntry *entry = cache_search(snapshot, key);
    if (entry->key == key)
        return imp_of_entry(entry);
    return cache_fill(snapshot, entry, key, resolve_handles(&snapshot->world, ~key >> 32, (objcd_selector)~key));
}

objcd_imp objcd_lookup(objcd_snapshot *snapshot, objcd_class cls, objcd_selector selector)
{
    uint64_t key = cache_key(cls, selector);
    const CacheEntry *home = cache_way(snapshot, cache_home(snapshot, key), 0);
    if (__builtin_expect(home->key == key, 1))
        return imp_of_entry(home);
    return look_beyond_home(snapshot, key);
}

objcd_class objcd_class_find(const objcd_snapshot *snapshot, objcd_side side, const char *name)
{
    return receiver_find(&snapshot->world, bytes_of(name), side == OBJCD_CLASS);
}

objcd_selector objcd_selector_find(const objcd_snapshot *snapshot, const char *name)
{
    Selector selector = selector_named(&snapshot->world, bytes_of(name));
    return selector.ref ? selector.ref : handle_of_system_selector(&snapshot->world, selector.name);
}

/* The same for what has just been found by name, which needs no checking. */
__attribute__((noinline, flatten)) static objcd_imp look_beyond_home_named(objcd_snapshot *snapshot, uint64_t key,
                                                                           Receiver receiver, Ref ref, Bytes name)
{
    CacheEntry *entry = cache_search(snapshot, key);
    if (entry->key == key)
        return imp_of_entry(entry);
    return cache_fill(snapshot, entry, key, resolve_selector(&snapshot->world, receiver, &(Selector){ref, name}));
}

__attribute__((flatten)) objcd_imp objcd_lookup_name(objcd_snapshot *snapshot, objcd_side side, const char *class_name,
                                                     const char *selector)
{
    const Snapshot *world = &snapshot->world;
    HashedMessage message =
        message_hash(world, (Message){side == OBJCD_CLASS, bytes_of(class_name), bytes_of(selector)});
    message_probe(world, &message);
    Receiver receiver = message_receiver(world, &message);
    __builtin_prefetch(world->base + receiver);
    Ref ref = message_selector(world, &message);

    uint64_t key = cache_key(receiver, ref ? ref : handle_of_system_selector(world, message.message.selector));
    const CacheEntry *home = cache_way(snapshot, cache_home(snapshot, key), 0);
    if (home->key == key)
        return imp_of_entry(home);
    return look_beyond_home_named(snapshot, key, receiver, ref, message.message.selector);
}

static void describe_system_method(const System *system, SystemMethodId number, objcd_resolution *resolution)
{
    SystemMethodInfo method = system_method(system, number);
    SystemBodyInfo body = system_body(system, method.body);
    resolution->class_name = system_class(system, body.cls).name;
    resolution->category = body.category;
    resolution->image = system_library(system, body.library).name;
    /* A program may count on every answer having types. */
    resolution->types = method.types ? method.types : "";
    resolution->side = method.side;
    resolution->since = method.since;
}

/* Fills as much as the program's objcd_resolution has room for. */
static void describe(const Snapshot *world, Resolution found, objcd_resolution *resolution, size_t size)
{
    objcd_resolution full = {
        .imp = imp_of(world, found),
        .via = receiver_name(world, found.via),
        .library = receiver_library(world, found.via),
    };
    if (found.system_method)
        describe_system_method(&world->system, found.system_method, &full);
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

void objcd_describe(const objcd_snapshot *snapshot, objcd_class cls, objcd_selector selector,
                    objcd_resolution *resolution, size_t size)
{
    describe(&snapshot->world, resolve_handles(&snapshot->world, cls, selector), resolution, size);
}

int objcd_resolve(const objcd_snapshot *snapshot, const char *method, objcd_resolution *resolution, size_t size,
                  objcd_error *error)
{
    Message message;
    Error failure;
    int r = message_parse(method, &message, &failure);
    Resolution found = r < 0 ? (Resolution){.status = STATUS_NOT_FOUND} : resolve_message(&snapshot->world, &message);
    describe(&snapshot->world, found, resolution, size);
    return api_return(r, &failure, error);
}
