/* What a snapshot tells of its system, its chains and its classes, beyond what a look-up needs. */
#include "snapshot.h"

#include "builtin.h"

System commit_system(const char *base, const Commit *commit, System mapped)
{
    if (commit->system_digest)
        return mapped;
    if (commit->system_file.count)
        return (System){(const void *)(base + commit->system_file.items)};
    return builtin_system((Builtin)commit->builtin);
}

static void reverse(RefList *list)
{
    for (uint32_t i = 0; i < list->count / 2; i++) {
        Ref swapped = list->items[i];
        list->items[i] = list->items[list->count - 1 - i];
        list->items[list->count - 1 - i] = swapped;
    }
}

RefList chain_collect(Arena *arena, const Snapshot *snapshot, Ref head, size_t next_offset)
{
    RefList list = {0};
    for (Ref ref = head; ref; ref = *AT(Ref, snapshot, ref + next_offset))
        VEC_PUSH(arena, &list, ref);
    reverse(&list);
    return list;
}

const char *class_state(const Snapshot *snapshot, const Class *cls)
{
    if (cls->flags & CLASS_PLACEHOLDER)
        return "placeholder";
    if (cls->flags & CLASS_IGNORED)
        return "ignored";
    return class_is_realized(snapshot, cls) ? "realized" : "unrealized";
}

bool class_is_extended(const Snapshot *snapshot, const Class *cls, int side)
{
    CHAIN_EACH (Body, body, snapshot, chain_head(snapshot, &cls->bodies))
        if (body->sides & 1 << side)
            return class_is_realized(snapshot, cls);
    return false;
}

uint32_t class_instance_size(const Snapshot *snapshot, const Class *cls)
{
    CHAIN_EACH (Body, body, snapshot, cls->flags & CLASS_DYNAMIC ? chain_head(snapshot, &cls->bodies) : 0)
        if (body->ivars.count)
            return body->instance_size;
    return cls->instance_size;
}

RefList class_bodies(Arena *arena, const Snapshot *snapshot, const Class *cls)
{
    RefList bodies = {0};
    CHAIN_EACH (Body, body, snapshot, chain_head(snapshot, &cls->bodies))
        VEC_PUSH(arena, &bodies, ref_of(snapshot, body));
    if (cls->own)
        VEC_PUSH(arena, &bodies, cls->own);
    return bodies;
}

RefList class_waiting_categories(Arena *arena, const Snapshot *snapshot, const Class *cls, int side)
{
    RefList waiting = {0};
    CHAIN_EACH (Body, body, snapshot, class_is_realized(snapshot, cls) ? 0 : chain_head(snapshot, &cls->bodies))
        if (body->kind == BODY_CATEGORY && body->sides & 1 << side)
            VEC_PUSH(arena, &waiting, ref_of(snapshot, body));
    reverse(&waiting);
    return waiting;
}

RefList class_ivars(Arena *arena, const Snapshot *snapshot, const Class *cls)
{
    RefList bodies = class_bodies(arena, snapshot, cls), ivars = {0};
    reverse(&bodies);
    VEC_EACH (ref, &bodies) {
        Array array = AT(Body, snapshot, *ref)->ivars;
        for (uint32_t i = 0; i < array.count; i++)
            VEC_PUSH(arena, &ivars, ref_of(snapshot, ITEMS(Ivar, snapshot, array) + i));
    }
    return ivars;
}

RefList class_method_lists(Arena *arena, const Snapshot *snapshot, const Class *cls, int side)
{
    RefList lists = {0};
    CHAIN_EACH (Body, body, snapshot, chain_head(snapshot, &cls->bodies))
        if (body->methods[side])
            VEC_PUSH(arena, &lists, body->methods[side]);
    if (cls->sides[side].methods)
        VEC_PUSH(arena, &lists, cls->sides[side].methods);
    return lists;
}

RefList snapshot_classes(Arena *arena, const Snapshot *snapshot)
{
    RefList classes = {0};
    const Chain *chains[] = {&snapshot->commit->placeholders, &snapshot->commit->allocatedClasses};
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        CHAIN_EACH (Class, cls, snapshot, chains[i]->head)
            if (!(cls->flags & CLASS_DISPOSED))
                VEC_PUSH(arena, &classes, ref_of(snapshot, cls));
    reverse(&classes);
    return classes;
}
