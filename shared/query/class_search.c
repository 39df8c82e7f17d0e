/* From a name that a person typed to a class, or to the message that helps them find the right one. */
#include "class_search.h"

#include "display_names.h"
#include "protocols.h"
#include "swift_names.h"
#include "world_system.h"

#include <strings.h>

enum { MOST_MISTAKES = 3 };
/* How unlike two names are; the lowest is suggested. Each mistyped letter adds 1 to MISTYPED. */
enum { OTHER_CASE = 0, OTHER_MODULE = 1, MISTYPED = 2, PART_OF_IT = MISTYPED + MOST_MISTAKES + 1, UNLIKE = 100 };

/* A short name is a few mistakes away from many others, so it is allowed fewer. */
static size_t mistakes_allowed(size_t length)
{
    size_t allowed = length / 4;
    return allowed < MOST_MISTAKES ? allowed : MOST_MISTAKES;
}

/* What follows the last dot: a Swift class's own name. */
static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static size_t unlikeness(Arena *arena, const char *typed, const char *stored)
{
    const char *name = swift_readable(arena, stored);
    if (strcasecmp(typed, name) == 0 || strcasecmp(typed, stored) == 0)
        return OTHER_CASE;
    if (strcasecmp(last_part(typed), last_part(name)) == 0)
        return OTHER_MODULE;

    if (!strchr(typed, '.'))
        name = last_part(name);
    size_t typed_length = strlen(typed);
    size_t length = strlen(name);
    size_t allowed = mistakes_allowed(typed_length);
    if (length <= typed_length + allowed && typed_length <= length + allowed) {
        size_t mistakes = text_distance(arena, typed, name);
        if (mistakes <= allowed)
            return MISTYPED + mistakes;
    }
    /* A prefix or a last word was left out. */
    bool is_most_of_it = typed_length * 2 > length;
    return is_most_of_it && strstr(name, typed) ? PART_OF_IT : UNLIKE;
}

typedef struct {
    Arena *arena;
    const char *typed;
    const char *best; /* NULL until a name is like enough */
    size_t least;     /* its unlikeness */
} Suggestion;

/* Of equally good names the first stays, so the world's own are offered before the system's. */
static bool consider(Suggestion *suggestion, const char *stored)
{
    if (!stored || text_equal(stored, suggestion->typed))
        return false;
    size_t difference = unlikeness(suggestion->arena, suggestion->typed, stored);
    if (difference >= suggestion->least)
        return false;
    suggestion->best = stored;
    suggestion->least = difference;
    return true;
}

static void consider_classes(Suggestion *suggestion, const Snapshot *world)
{
    RefList classes = snapshot_classes(suggestion->arena, world);
    VEC_EACH (ref, &classes) {
        const Class *cls = AT(Class, world, *ref);
        if (consider(suggestion, text_at(world, cls->name)))
            suggestion->best = class_label(suggestion->arena, world, cls);
    }
    SYSTEM_EACH(number, system_classes(&world->system))
    {
        SystemClassInfo cls = system_class(&world->system, number);
        if (world_sees_library(world, cls.library))
            consider(suggestion, cls.name);
    }
}

static void consider_protocols(Suggestion *suggestion, const Snapshot *world)
{
    RefList names = protocol_names(suggestion->arena, world);
    VEC_EACH (ref, &names)
        consider(suggestion, AT(Name, world, *ref)->text);
    SYSTEM_EACH(number, system_protocols(&world->system))
    consider(suggestion, system_protocol(&world->system, number).name);
}

static const char *similar_name(Arena *arena, const Snapshot *world, const char *name, unsigned sought)
{
    Suggestion suggestion = {arena, name, .least = UNLIKE};
    if (sought & SOUGHT_CLASS)
        consider_classes(&suggestion, world);
    if (sought & SOUGHT_PROTOCOL)
        consider_protocols(&suggestion, world);
    return suggestion.best;
}

const char *query_similar_class(Arena *arena, const Snapshot *world, const char *name)
{
    /* A name that several classes display as is not mistyped. */
    if (class_next_displayed_as(world, bytes_of(name), NULL))
        return NULL;
    return similar_name(arena, world, name, SOUGHT_CLASS);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(((const Value *)left)->text, ((const Value *)right)->text);
}

ValueList query_classes_displayed_as(Arena *arena, const Snapshot *world, Bytes name)
{
    ValueList names = {0};
    const Class *cls = class_next_displayed_as(world, name, NULL);
    for (; cls; cls = class_next_displayed_as(world, name, cls))
        VEC_PUSH(arena, &names, value_at(world, cls->name));
    VEC_SORT(&names, compare_texts);
    return names;
}

/* NULL unless several classes display as `name`. */
static const char *describe_lookalikes(Arena *arena, const Snapshot *world, const char *name)
{
    ValueList names = query_classes_displayed_as(arena, world, bytes_of(name));
    if (names.count < 2)
        return NULL;
    TextBuilder choices = {0};
    VEC_EACH (stored, &names)
        text_add_item(arena, &choices, ", ", stored->text);
    return arena_printf(arena, "%s is ambiguous: %u classes print alike; to pick one, give its stored name: %s", name,
                        names.count, text_of(&choices));
}

void query_warn_of_lookalikes(Query *query, const char *name)
{
    const char *warning = describe_lookalikes(query->arena, query->world, name);
    if (warning)
        query_warn(query, warning);
}

int query_refuse_name(Query *query, const char *name, unsigned sought)
{
    static const char *const nouns[] = {NULL, "class", "protocol", "class or protocol"};
    const Snapshot *world = query->world;
    const char *lookalikes = sought & SOUGHT_CLASS ? describe_lookalikes(query->arena, world, name) : NULL;
    if (lookalikes)
        return error_set(query->error, ERROR_INVALID, "%s", lookalikes);

    const char *advice = "";
    if (sought == SOUGHT_CLASS && protocol_find(world, bytes_of(name))) {
        advice = "; it is a protocol, which objcctl header shows";
    } else {
        const char *similar = similar_name(query->arena, world, name, sought);
        if (similar)
            advice = arena_printf(query->arena, "; did you mean %s?", similar);
    }
    return error_set(query->error, ERROR_NOT_FOUND, "no %s %s in this world%s", nouns[sought], name, advice);
}

int query_find_class(Query *query, const char *name, const Class **cls)
{
    *cls = class_find_any(query->world, bytes_of(name));
    if (*cls) {
        query_warn_of_lookalikes(query, name);
        return 0;
    }
    if (receiver_find(query->world, bytes_of(name), SIDE_INSTANCE))
        return error_set(query->error, ERROR_NOT_FOUND, "%s is the system's, and no image subclasses or extends it",
                         name);
    return query_refuse_name(query, name, SOUGHT_CLASS);
}
