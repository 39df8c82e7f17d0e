/* Single look-ups: by handles or by names, first in the reader's cache and then through the resolver. */
#include "lookup_handles.h"
#include "prefetch.h"
#include "reader.h"

_Static_assert((int)OBJCD_INSTANCE == SIDE_INSTANCE && (int)OBJCD_CLASS == SIDE_CLASS, "the public sides are ours");
_Static_assert((int)OBJCD_FOUND == STATUS_FOUND && (int)OBJCD_PROVISIONAL == STATUS_PROVISIONAL &&
                   (int)OBJCD_NOT_FOUND == STATUS_NOT_FOUND && (int)OBJCD_UNKNOWN == STATUS_UNKNOWN,
               "the public statuses are ours");

static inline objcd_imp cache_fill(objcd_snapshot *snapshot, CacheEntry *entry, uint64_t key, uint8_t check,
                                   Resolution resolution)
{
    objcd_imp imp = imp_of(&snapshot->world, resolution);
    if (snapshot->cache.mask && imp.address >> CACHED_ADDRESS_BITS == 0) {
        *entry = (CacheEntry){key, outcome_of(imp), check, imp.address};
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
    CacheEntry *entry = cache_search(&snapshot->cache, key);
    if (entry->key == key)
        return imp_of_entry(entry);
    /* A made-up class is not cached, since its key could pass for that of a look-up by name. */
    objcd_class cls = (objcd_class)(key >> 32);
    if (!receiver_is_valid(&snapshot->world, cls))
        return (objcd_imp){.status = OBJCD_NOT_FOUND};
    return cache_fill(snapshot, entry, key, 0, resolve_handles(&snapshot->world, cls, (objcd_selector)key));
}

/* Aligned, a hit is one line of code. */
__attribute__((aligned(CACHE_LINE))) objcd_imp objcd_lookup(objcd_snapshot *snapshot, objcd_class cls,
                                                            objcd_selector selector)
{
    uint64_t key = cache_key(cls, selector);
    const CacheEntry *home = cache_way(&snapshot->cache, cache_home(&snapshot->cache, cache_hash(key)), 0);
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

/*
 * A look-up by name is cached under the hashes of its two names, so that a hit needs neither of the world's tables. Its
 * key says where the two texts lie, and it is a hit if they match. A class's name is aligned to 4 and a selector to 2,
 * which leaves room for the side, and for a tag that no Receiver has.
 */
enum { TAG_BITS = RECEIVER_SYSTEM | RECEIVER_SYSTEM_CLASS_SIDE, TAG_NAMED = RECEIVER_SYSTEM_CLASS_SIDE };

static inline uint64_t named_hash(const HashedMessage *hashed)
{
    return cache_hash(cache_key(hashed->class_hash, hashed->selector_hash + (uint32_t)hashed->message.side));
}

static inline uint8_t named_check(uint64_t hash)
{
    return (uint8_t)(hash >> 32);
}

static inline bool entry_has_names(const Snapshot *world, const CacheEntry *entry, uint64_t hash,
                                   const Message *message)
{
    Ref class_name = (Ref)(entry->key >> 32);
    Ref selector = (Ref)entry->key;
    if (entry->check != named_check(hash) || (class_name & TAG_BITS) != TAG_NAMED ||
        (int)(selector & 1) != message->side)
        return false;
    return text_at_is(world, class_name - TAG_NAMED, message->class_name) &&
           text_at_is(world, selector & ~(Ref)1, message->selector);
}

/* For a class or a selector that only the system has, and for a class that was not given by its stored name. */
__attribute__((noinline)) static objcd_imp look_up_by_handles(objcd_snapshot *snapshot, Receiver receiver,
                                                              const Selector *selector)
{
    const Snapshot *world = &snapshot->world;
    uint64_t key = cache_key(receiver, selector->ref ?: handle_of_system_selector(world, selector->name));
    CacheEntry *entry = cache_search(&snapshot->cache, key);
    if (entry->key == key)
        return imp_of_entry(entry);
    return cache_fill(snapshot, entry, key, 0, resolve_selector(world, receiver, selector));
}

__attribute__((noinline, flatten)) static objcd_imp look_beyond_named_home(objcd_snapshot *snapshot,
                                                                           HashedMessage *hashed)
{
    const Snapshot *world = &snapshot->world;
    const Message *message = &hashed->message;
    message_probe(world, hashed);
    prefetch_list(world, hashed->likely_name + CACHE_LINE); /* a class's own methods follow its name */

    uint64_t hash = named_hash(hashed);
    size_t home = cache_home(&snapshot->cache, hash);
    CacheEntry *vacancy = cache_way(&snapshot->cache, home, 0);
    for (size_t way = 1; way < CACHE_WAYS && vacancy->key; way++) {
        CacheEntry *entry = cache_way(&snapshot->cache, home, way);
        if (entry_has_names(world, entry, hash, message))
            return imp_of_entry(entry);
        if (!entry->key)
            vacancy = entry;
    }

    Receiver receiver = message_receiver(world, hashed);
    __builtin_prefetch(world->base + receiver);
    Selector selector = {message_selector(world, hashed), message->selector};
    const Name *name = MAYBE(Name, world, hashed->likely_name);
    bool is_stored_name = name && name->target && receiver == receiver_of(name->target, message->side);
    if (!selector.ref || !is_stored_name)
        return look_up_by_handles(snapshot, receiver, &selector);
    uint64_t key = cache_key(ref_of(world, name->text) | TAG_NAMED, selector.ref | (Ref)message->side);
    return cache_fill(snapshot, vacancy, key, named_check(hash), resolve_selector(world, receiver, &selector));
}

__attribute__((flatten)) objcd_imp objcd_lookup_name(objcd_snapshot *snapshot, objcd_side side, const char *class_name,
                                                     const char *selector)
{
    const Snapshot *world = &snapshot->world;
    HashedMessage hashed =
        message_hash(world, (Message){side == OBJCD_CLASS, bytes_of(class_name), bytes_of(selector)});
    message_prefetch_slots(world, &hashed); /* now, since a miss waits longest for these */
    uint64_t hash = named_hash(&hashed);
    const CacheEntry *home = cache_way(&snapshot->cache, cache_home(&snapshot->cache, hash), 0);
    if (entry_has_names(world, home, hash, &hashed.message))
        return imp_of_entry(home);
    return look_beyond_named_home(snapshot, &hashed);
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
