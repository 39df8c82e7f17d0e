/*
 * A search goes from side to side, up the superclasses. While the sides are the world's own, it needs nothing but their
 * filters and lists. From the first placeholder on, the system has its say too, in resolve_among_placeholders().
 */
#include "resolve.h"

#include "world_system.h"

Definition list_find(const MethodList *list, Ref selector, uint32_t from)
{
    if (list->index_size && !from) {
        uint32_t slot = slot_for_hash(selector_hash(selector), list->index_size);
        for (;; slot = slot_after(slot, list->index_size)) {
            uint32_t entry = list_index_at(list, slot);
            if (!entry)
                return (Definition){0};
            if (list->selectors[entry - 1] == selector)
                return (Definition){list, entry - 1};
        }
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

Definition side_find(const Snapshot *snapshot, const Side *side, Ref selector)
{
    prefetch_list(snapshot, side->methods);
    const Override *override = MAYBE(Override, snapshot, newest_override(snapshot, side, selector));
    if (override)
        return (Definition){AT(MethodList, snapshot, override->list), override->index};
    return side->methods ? list_find(AT(MethodList, snapshot, side->methods), selector, 0) : (Definition){0};
}

Receiver receiver_next(const Snapshot *snapshot, Receiver receiver)
{
    if (!(receiver & RECEIVER_SYSTEM))
        return AT(Side, snapshot, receiver)->next;
    SystemClassId cls = receiver_system_class(snapshot, receiver);
    SystemClassId superclass = system_class(&snapshot->system, cls).superclass;
    if (superclass || receiver_side(receiver) == SIDE_INSTANCE)
        return receiver_of_system_class(snapshot, superclass, receiver_side(receiver));
    /* After the root's class methods come its instance methods. */
    return receiver_of_system_class(snapshot, cls, SIDE_INSTANCE);
}

/* A handle to a system class may be older than the class's placeholder. */
static Receiver bound_receiver(const Snapshot *snapshot, Receiver receiver)
{
    if (!(receiver & RECEIVER_SYSTEM))
        return receiver;
    return receiver_of_system_class(snapshot, receiver_system_class(snapshot, receiver), receiver_side(receiver));
}

/* NULL for a system class that no image has bound, which therefore has no category of the world's. */
static const Side *side_of(const Snapshot *snapshot, Receiver receiver)
{
    return receiver & RECEIVER_SYSTEM ? NULL : AT(Side, snapshot, receiver);
}

/* The runtime gives every root metaclass a +initialize, so a search for that goes no further. */
static bool ends_search(const Snapshot *snapshot, const Side *side, Ref selector)
{
    return side && side->flags & SIDE_IS_UNSEEN_ROOT && selector == snapshot->commit->initialize;
}

static bool has_unknown_methods(const Snapshot *snapshot, const Side *side, SystemClassId cls)
{
    if (side && !(side->flags & SIDE_IS_PLACEHOLDER))
        return false;
    return !cls || !system_is_complete(&snapshot->system);
}

__attribute__((noinline)) static Resolution resolve_among_placeholders(const Snapshot *snapshot, Receiver first,
                                                                       const Selector *selector)
{
    Bytes name = selector->name;
    if (!name.data && selector->ref)
        name = bytes_of(AT(char, snapshot, selector->ref));
    SystemSelectorId in_system = name.data ? system_find_selector(&snapshot->system, name) : 0;

    Receiver via = 0;
    for (Receiver at = bound_receiver(snapshot, first); at; at = receiver_next(snapshot, at)) {
        const Side *side = side_of(snapshot, at);
        SystemClassId cls = receiver_system_class(snapshot, at);
        SystemMethodId theirs = in_system ? world_system_method(snapshot, cls, receiver_side(at), in_system) : 0;
        Definition ours = {0};
        if (side && side_may_have(side, selector->ref))
            ours = side_find(snapshot, side, selector->ref);
        if (ours.list && !(theirs && system_method_precedes(snapshot, theirs, ours.list)))
            return (Resolution){ours, via ? STATUS_PROVISIONAL : STATUS_FOUND, via};

        /* A method that is only declared may really be a superclass's, so that answer too is provisional. */
        if (!via && has_unknown_methods(snapshot, side, cls))
            via = at;
        if (theirs)
            return (Resolution){.status = via ? STATUS_PROVISIONAL : STATUS_FOUND, .via = via, .system_method = theirs};
        if (ends_search(snapshot, side, selector->ref))
            return (Resolution){.status = STATUS_UNKNOWN, .via = via ? via : at};
    }
    return (Resolution){.status = via ? STATUS_UNKNOWN : STATUS_NOT_FOUND, .via = via};
}

Resolution resolve_selector(const Snapshot *snapshot, Receiver receiver, const Selector *selector)
{
    if (receiver & RECEIVER_SYSTEM)
        return resolve_among_placeholders(snapshot, receiver, selector);
    while (receiver) {
        const Side *side = AT(Side, snapshot, receiver);
        if (side->flags)
            return resolve_among_placeholders(snapshot, receiver, selector);
        __builtin_prefetch(snapshot->base + side->next);
        if (side_may_have(side, selector->ref)) {
            Definition winner = side_find(snapshot, side, selector->ref);
            if (winner.list)
                return (Resolution){winner, STATUS_FOUND};
        }
        receiver = side->next;
    }
    return (Resolution){.status = STATUS_NOT_FOUND};
}

Resolution resolve(const Snapshot *snapshot, Receiver receiver, Ref selector)
{
    return resolve_selector(snapshot, receiver, &(Selector){selector});
}

Resolution resolve_named(const Snapshot *snapshot, Receiver receiver, Bytes name)
{
    Selector selector = selector_named(snapshot, name);
    return resolve_selector(snapshot, receiver, &selector);
}

Resolution resolve_message(const Snapshot *snapshot, const Message *message)
{
    return resolve_named(snapshot, receiver_find(snapshot, message->class_name, message->side), message->selector);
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
    for (Receiver at = bound_receiver(snapshot, receiver); at; at = receiver_next(snapshot, at)) {
        const Side *side = side_of(snapshot, at);
        if (side)
            side_collect(arena, snapshot, side, selector, &found);
        if (ends_search(snapshot, side, selector))
            break;
    }
    return found;
}

/* Whether a search of one side comes to the system's method before the other one. */
static bool is_searched_before(const Snapshot *snapshot, SystemMethodId method, Reached other)
{
    if (other.definition.list)
        return system_method_precedes(snapshot, method, other.definition.list);
    return world_searches_body_first(snapshot, system_method(&snapshot->system, method).body,
                                     system_method(&snapshot->system, other.system_method).body);
}

/* Adds the system's methods of one side, each in its place among that side's other methods, which begin at `start`. */
static void insert_system_methods(Arena *arena, const Snapshot *snapshot, Receiver receiver, SystemSelectorId selector,
                                  ReachedList *found, uint32_t start)
{
    const System *system = &snapshot->system;
    SystemRange bodies = system_class(system, receiver_system_class(snapshot, receiver)).bodies;
    SystemRange methods = system_methods_in(system, selector, bodies);
    SYSTEM_EACH(method, methods)
    {
        SystemMethodInfo info = system_method(system, method);
        if (info.side != receiver_side(receiver) ||
            !world_sees_library(snapshot, system_body(system, info.body).library))
            continue;
        uint32_t place = found->count;
        VEC_PUSH(arena, found, {0});
        for (; place > start && is_searched_before(snapshot, method, found->items[place - 1]); place--)
            found->items[place] = found->items[place - 1];
        found->items[place] = (Reached){.system_method = method};
    }
}

ReachedList resolve_reached(Arena *arena, const Snapshot *snapshot, Receiver receiver, Bytes name)
{
    Ref selector = selector_find(snapshot, name);
    SystemSelectorId in_system = system_find_selector(&snapshot->system, name);
    ReachedList found = {0};
    for (Receiver at = bound_receiver(snapshot, receiver); at; at = receiver_next(snapshot, at)) {
        const Side *side = side_of(snapshot, at);
        uint32_t start = found.count;
        DefinitionList ours = {0};
        if (side)
            side_collect(arena, snapshot, side, selector, &ours);
        /* An unseen entry is the system's method itself, which has been swizzled. */
        bool stands_for_system = false;
        VEC_EACH (definition, &ours) {
            VEC_PUSH(arena, &found, {*definition});
            stands_for_system |= definition_kind(snapshot, *definition) == BODY_UNSEEN;
        }
        if (!stands_for_system)
            insert_system_methods(arena, snapshot, at, in_system, &found, start);
        if (ends_search(snapshot, side, selector))
            break;
    }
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
