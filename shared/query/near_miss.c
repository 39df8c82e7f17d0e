/* Compares a selector with every other that its receiver answers to, the system's included. */
#include "near_miss.h"

#include "map.h"
#include "method_names.h"
#include "world_system.h"

enum { MOST_MISTAKES = 3 };

typedef struct {
    Arena *arena;
    const char *typed;
    size_t length;
    uint64_t letters;
    size_t mistakes; /* a better one must have fewer than this */
    Reached best;
} Search;

/* A bit for each letter that the text has. Some characters share a bit. */
static uint64_t letters_of(const char *text)
{
    uint64_t letters = 0;
    for (; *text; text++)
        letters |= UINT64_C(1) << (*text & 63);
    return letters;
}

static void consider(Search *search, const char *selector, Reached reached)
{
    /* Two cheap tests spare most of the counting: a mistake changes the length by one, and two letters, at most. */
    size_t length = strlen(selector);
    if (length >= search->length + search->mistakes || search->length >= length + search->mistakes)
        return;
    if ((size_t)__builtin_popcountll(letters_of(selector) ^ search->letters) >= 2 * search->mistakes)
        return;
    size_t mistakes = text_distance(search->arena, search->typed, selector);
    if (mistakes < search->mistakes) {
        search->mistakes = mistakes;
        search->best = reached;
    }
}

static void search_own_lists(Search *search, const Snapshot *world, const Class *cls, int side)
{
    RefList lists = class_method_lists(search->arena, world, cls, side);
    VEC_EACH (ref, &lists) {
        const MethodList *list = AT(MethodList, world, *ref);
        for (uint32_t i = 0; i < list->count; i++)
            consider(search, AT(char, world, list->selectors[i]), (Reached){{list, i}});
    }
}

static void search_system_class(Search *search, const Snapshot *world, SystemClassId cls, int side)
{
    const System *system = &world->system;
    SYSTEM_EACH(number, system_class(system, cls).bodies)
    {
        SystemBodyInfo body = system_body(system, number);
        if (!world_sees_library(world, body.library))
            continue;
        SYSTEM_EACH(member, body.members)
        {
            SystemMethodId method = system_member(system, member);
            SystemMethodInfo info = system_method(system, method);
            if (info.side == side)
                consider(search, info.selector, (Reached){.system_method = method});
        }
    }
}

static const char *name_of(Arena *arena, const Snapshot *world, Reached reached)
{
    if (reached.definition.list)
        return definition_name(arena, world, reached.definition);
    return reached.system_method ? system_method_name(arena, &world->system, reached.system_method) : NULL;
}

const char *near_miss_method(Arena *arena, const Snapshot *world, const Message *message)
{
    Resolution other_sign = resolve_message(world, &(Message){!message->side, message->class_name, message->selector});
    if (resolution_has_method(&other_sign))
        return name_of(arena, world, (Reached){other_sign.winner, other_sign.system_method});

    Search search = {arena, arena_copy(arena, message->selector.data, message->selector.size), message->selector.size};
    search.letters = letters_of(search.typed);
    /* A short name is a few mistakes away from many others, so it is allowed fewer. */
    size_t allowed = 1 + search.length / 8;
    search.mistakes = 1 + (allowed < MOST_MISTAKES ? allowed : MOST_MISTAKES);
    Receiver at = receiver_find(world, message->class_name, message->side);
    for (; at; at = receiver_next(world, at)) {
        const Class *cls = receiver_class(world, at);
        if (cls)
            search_own_lists(&search, world, cls, receiver_side(at));
        search_system_class(&search, world, receiver_system_class(world, at), receiver_side(at));
    }
    return name_of(arena, world, search.best);
}

const char *near_miss_protocol(Arena *arena, const Snapshot *world, Receiver receiver, Bytes selector)
{
    const System *system = &world->system;
    SystemSelectorId wanted = system_find_selector(system, selector);
    if (!wanted)
        return NULL;
    VEC(SystemBodyId) bodies = {0};
    for (SystemClassId cls = receiver_system_class(world, receiver); cls; cls = system_class(system, cls).superclass)
        SYSTEM_EACH(body, system_class(system, cls).bodies)
    VEC_PUSH(arena, &bodies, body);

    /* The list grows by each protocol that a body in it adopts. */
    Map seen = {0};
    for (uint32_t i = 0; i < bodies.count; i++) {
        SYSTEM_EACH(adoption, system_body(system, bodies.items[i]).adoptions)
        {
            SystemProtocolId number = system_find_protocol(system, bytes_of(system_adoption(system, adoption)));
            if (!map_add_number(arena, &seen, number))
                continue;
            SystemProtocolInfo protocol = system_protocol(system, number);
            SystemRange methods = system_methods_in(system, wanted, (SystemRange){protocol.body, protocol.body + 1});
            SYSTEM_EACH(method, methods)
            if (system_method(system, method).side == receiver_side(receiver))
                return protocol.name;
            VEC_PUSH(arena, &bodies, protocol.body);
        }
    }
    return NULL;
}
