#include "resolve.h"

Definition list_find(const MethodList *list, Ref selector, uint32_t from)
{
    if (list->index_size && !from) {
        uint32_t slot = slot_for_hash(selector_hash(selector), list->index_size);
        for (uint32_t entry; (entry = list_index_at(list, slot)); slot = slot_after(slot, list->index_size))
            if (list->selectors[entry - 1] == selector)
                return (Definition){list, entry - 1};
        return (Definition){0};
    }
    for (uint32_t i = from; i < list->count; i++)
        if (list->selectors[i] == selector)
            return (Definition){list, i};
    return (Definition){0};
}

static Ref newest_override(const Snapshot *snapshot, const Side *side, Ref selector)
{
    if (!stamp_is_set(snapshot, &side->overridden))
        return 0;
    const Bucket *bucket = table_find_bucket(snapshot, &snapshot->commit->overrides, ref_of(snapshot, side), selector);
    return bucket ? chain_head(snapshot, &bucket->head) : 0;
}

/* A typical list's Methods come in with its selectors, and both while the categories are searched. */
static inline void prefetch_list(const Snapshot *snapshot, Ref list)
{
    enum { TYPICAL_LIST = 5 * CACHE_LINE };
#pragma GCC unroll 5
    for (size_t offset = 0; offset < TYPICAL_LIST; offset += CACHE_LINE)
        __builtin_prefetch(snapshot->base + list + offset);
}

Definition side_find(const Snapshot *snapshot, const Side *side, Ref selector)
{
    prefetch_list(snapshot, side->methods);
    const Override *override = MAYBE(Override, snapshot, newest_override(snapshot, side, selector));
    if (override)
        return (Definition){AT(MethodList, snapshot, override->list), override->index};
    return side->methods ? list_find(AT(MethodList, snapshot, side->methods), selector, 0) : (Definition){0};
}

static inline Ref side_after(const Snapshot *snapshot, const Side *side, Ref selector)
{
    return side->flags & SIDE_IS_UNSEEN_ROOT && selector == snapshot->commit->initialize ? 0 : side->next;
}

/* A system class that nothing binds has no categories, so a search starts at its nearest ancestor that is bound. */
static Ref first_side(const Snapshot *snapshot, Receiver receiver)
{
    if (!(receiver & RECEIVER_SYSTEM))
        return receiver;
    const SystemClass *system = AT(SystemClass, snapshot, receiver & ~(Ref)RECEIVER_FLAGS);
    for (; system; system = system_class_superclass(snapshot, system)) {
        const Class *cls = class_find_placeholder(snapshot, bytes_of(AT(char, snapshot, system->name)));
        if (cls)
            return receiver_of(ref_of(snapshot, cls), receiver_side(receiver));
    }
    return 0;
}

Resolution resolve(const Snapshot *snapshot, Receiver receiver, Ref selector)
{
    Receiver via = receiver & RECEIVER_SYSTEM ? receiver : 0;
    for (Ref ref = via ? first_side(snapshot, receiver) : receiver; ref;) {
        const Side *side = AT(Side, snapshot, ref);
        if (side_may_have(side, selector)) {
            Definition winner = side_find(snapshot, side, selector);
            if (winner.list)
                return (Resolution){winner, via ? STATUS_PROVISIONAL : STATUS_FOUND, via};
        }
        if (!via && side->flags & SIDE_IS_PLACEHOLDER)
            via = ref;
        ref = side_after(snapshot, side, selector);
    }
    return (Resolution){.status = via ? STATUS_UNKNOWN : STATUS_NOT_FOUND, .via = via};
}

Resolution resolve_message(const Snapshot *snapshot, const Message *message)
{
    return resolve(snapshot, receiver_find(snapshot, message->class_name, message->side),
                   selector_find(snapshot, message->selector));
}

void side_collect(Arena *arena, const Snapshot *snapshot, const Side *side, Ref selector, DefinitionList *found)
{
    if (!side_may_have(side, selector))
        return;
    CHAIN_EACH (Override, override, snapshot, newest_override(snapshot, side, selector))
        VEC_PUSH(arena, found, {AT(MethodList, snapshot, override->list), override->index});
    const MethodList *own = MAYBE(MethodList, snapshot, side->methods);
    for (Definition next = own ? list_find(own, selector, 0) : (Definition){0}; next.list;) {
        VEC_PUSH(arena, found, next);
        next = next.list->unique ? (Definition){0} : list_find(next.list, selector, next.index + 1);
    }
}

DefinitionList resolve_all(Arena *arena, const Snapshot *snapshot, Receiver receiver, Ref selector)
{
    DefinitionList found = {0};
    for (Ref ref = first_side(snapshot, receiver); ref; ref = side_after(snapshot, AT(Side, snapshot, ref), selector))
        side_collect(arena, snapshot, AT(Side, snapshot, ref), selector, &found);
    return found;
}

const char *status_name(Status status)
{
    static const char *const names[] = {"found", "provisional", "not_found", "unknown"};
    return names[status];
}

Implementation implementation_after(const Snapshot *snapshot, Definition definition, const Change *change)
{
    if (change)
        definition = (Definition){MAYBE(MethodList, snapshot, change->list), change->index};
    uint64_t value = change ? change->value : 0;
    return (Implementation){definition.list ? definition_method(definition)->address : value, definition, change};
}

const char *definition_category(const Snapshot *snapshot, Definition definition)
{
    return definition.list->body ? text_at(snapshot, AT(Body, snapshot, definition.list->body)->name) : NULL;
}

const char *definition_origin(const Snapshot *snapshot, Definition definition)
{
    Ref origins = definition.list->origins;
    return origins ? text_at(snapshot, AT(Ref, snapshot, origins)[definition.index]) : NULL;
}

const char *definition_member(const Snapshot *snapshot, Definition definition)
{
    const MethodList *list = definition.list;
    return text_at(snapshot,
                   list->body ? AT(Body, snapshot, list->body)->member : AT(Class, snapshot, list->owner)->source);
}

Ref definition_image(const Snapshot *snapshot, Definition definition)
{
    const MethodList *list = definition.list;
    return list->body ? AT(Body, snapshot, list->body)->image : AT(Class, snapshot, list->owner)->image;
}

const char *definition_image_label(const Snapshot *snapshot, Definition definition)
{
    switch (definition_kind(snapshot, definition)) {
    case BODY_INITIALIZE:
        return IMAGE_LABEL_RUNTIME;
    case BODY_DYNAMIC:
        return IMAGE_LABEL_DYNAMIC;
    case BODY_UNSEEN:
        return receiver_library(snapshot, definition.list->owner);
    default:
        return image_label(snapshot, definition_image(snapshot, definition));
    }
}
