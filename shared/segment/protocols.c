#include "protocols.h"

#include "map.h"

static void push_reversed(Arena *arena, const Snapshot *snapshot, RefList *stack, Array names)
{
    for (uint32_t i = names.count; i-- > 0;)
        VEC_PUSH(arena, stack, ITEMS(Ref, snapshot, names)[i]);
}

NameList class_conformances(Arena *arena, const Snapshot *snapshot, const Class *cls)
{
    RefList bodies = class_bodies(arena, snapshot, cls), stack = {0};
    VEC_EACH (body, &bodies)
        push_reversed(arena, snapshot, &stack, AT(Body, snapshot, *body)->protocols);
    NameList names = {0};
    Map seen = {0};
    while (stack.count) {
        const char *name = text_at(snapshot, stack.items[--stack.count]);
        if (!name || !map_add(arena, &seen, name))
            continue;
        VEC_PUSH(arena, &names, name);
        Bytes key = bytes_of(name);
        Ref protocol = table_find_name(snapshot, &snapshot->commit->protocols, key, hash_of_text(snapshot, key));
        if (protocol)
            push_reversed(arena, snapshot, &stack, AT(Protocol, snapshot, protocol)->parents);
    }
    return names;
}
