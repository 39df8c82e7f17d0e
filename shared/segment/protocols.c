/* Finds a protocol by name, and works out all that a class conforms to. */
#include "protocols.h"

#include "map.h"
#include "swift_names.h"
#include "table_walk.h"

static const Name *find_by_stored_name(const Snapshot *snapshot, Bytes name)
{
    const Table *table = &snapshot->commit->protocols;
    return MAYBE(Name, snapshot,
                 table_find_text(snapshot, table, offsetof(Name, text), name, hash_of_text(snapshot, name)));
}

/* The table has no index by display name, so this reads all of it. Of several, the first that was read is taken. */
static const Name *find_by_display_name(const Snapshot *snapshot, Bytes name)
{
    const Table *table = &snapshot->commit->protocols;
    Ref oldest = snapshot->end;
    for (uint32_t slot = 0; slot < table->capacity; slot++) {
        Ref entry = table_entry(snapshot, table, slot);
        if (entry && entry < oldest && swift_name_displays_as(AT(Name, snapshot, entry)->text, name))
            oldest = entry;
    }
    return oldest < snapshot->end ? AT(Name, snapshot, oldest) : NULL;
}

const Name *protocol_find_name(const Snapshot *snapshot, Bytes name)
{
    const Name *entry = find_by_stored_name(snapshot, name);
    if (entry || !memchr(name.data, '.', name.size))
        return entry;
    return find_by_display_name(snapshot, name);
}

const Protocol *protocol_find(const Snapshot *snapshot, Bytes name)
{
    const Name *entry = protocol_find_name(snapshot, name);
    return entry ? AT(Protocol, snapshot, entry->target) : NULL;
}

static int compare_refs(const void *left, const void *right)
{
    Ref a = *(const Ref *)left;
    Ref b = *(const Ref *)right;
    return (a > b) - (a < b);
}

RefList protocol_names(Arena *arena, const Snapshot *snapshot)
{
    const Table *table = &snapshot->commit->protocols;
    RefList names = {0};
    for (uint32_t slot = 0; slot < table->capacity; slot++) {
        Ref entry = table_entry(snapshot, table, slot);
        if (entry)
            VEC_PUSH(arena, &names, entry);
    }
    VEC_SORT(&names, compare_refs);
    return names;
}

static void push_reversed(Arena *arena, const Snapshot *snapshot, RefList *stack, Array names)
{
    for (uint32_t i = names.count; i-- > 0;)
        VEC_PUSH(arena, stack, ITEMS(Ref, snapshot, names)[i]);
}

/* A depth-first walk with a stack of its own, since a file chooses how deep protocols inherit, and may make a cycle. */
NameList class_conformances(Arena *arena, const Snapshot *snapshot, const Class *cls)
{
    RefList bodies = class_bodies(arena, snapshot, cls);
    RefList stack = {0};
    VEC_EACH (body, &bodies)
        push_reversed(arena, snapshot, &stack, AT(Body, snapshot, *body)->protocols);

    NameList names = {0};
    Map seen = {0};
    while (stack.count) {
        stack.count--;
        const char *name = text_at(snapshot, stack.items[stack.count]);
        if (!name || !map_add(arena, &seen, name))
            continue;
        VEC_PUSH(arena, &names, name);
        const Name *entry = find_by_stored_name(snapshot, bytes_of(name));
        if (entry)
            push_reversed(arena, snapshot, &stack, AT(Protocol, snapshot, entry->target)->parents);
    }
    return names;
}
