/*
 * The last resort: the object is of another class than the code expected. Many classes may happen to have the selector,
 * so they are ranked, and one cause lists the likeliest few.
 */
#include "inquiry.h"
#include "survey.h"
#include "world_system.h"

#include <assert.h>

enum { MOST_LISTED = 4, MOST_SENDERS_ASKED = 8 };

/* A candidate has one of the first five, and any of the others on top. */
enum {
    SCORE_MUTABLE_KIND = 2000,
    SCORE_VALUE_FOR_VALUE = 1000, /* less 10 for each place down VALUE_CLASSES */
    SCORE_VALUE = 30,
    SCORE_OWN_CLASS = 20,
    SCORE_SYSTEM_CLASS = 1,

    SCORE_PER_OTHER_SELECTOR = 8, /* that the sender sends, and the class has */
    SCORE_RELATIVE = 25,          /* as a UILabel is to a UIView, or to a UIButton */
    SCORE_NAMED_BY_SENDER = 40,
};

/* What JSON, property lists and user defaults hold, which is where one is taken for another. The commonest first. */
static const char *const VALUE_CLASSES[] = {
    "NSString",
    "NSNumber",
    "NSArray",
    "NSDictionary",
    "NSData",
    "NSDate",
    "NSURL",
    "NSSet",
    "NSMutableString",
    "NSMutableArray",
    "NSMutableDictionary",
    "NSMutableData",
    "NSMutableSet",
    "NSAttributedString",
    "NSOrderedSet",
    "NSValue",
    "NSNull",
};

typedef struct {
    const char *cls;
    Definition definition; /* none for the system's method */
    SystemMethodId method;
    uint32_t score, order;
} Candidate;

typedef VEC(Candidate) Candidates;

/* COUNT_OF(VALUE_CLASSES) for any other class. */
static uint32_t value_class_place(const char *name)
{
    uint32_t place = 0;
    while (place < COUNT_OF(VALUE_CLASSES) && !text_equal(name, VALUE_CLASSES[place]))
        place++;
    return place;
}

static bool receiver_is_value(const Inquiry *inquiry)
{
    if (inquiry->side != SIDE_INSTANCE)
        return false;
    VEC_EACH (ancestor, &inquiry->lineage.ancestors)
        if (value_class_place(ancestor->name) < COUNT_OF(VALUE_CLASSES))
            return true;
    return false;
}

/* NSMutableArray for any NSArray, say. */
static bool is_mutable_kind(const Inquiry *inquiry, const char *name)
{
    const char *prefix = "NSMutable";
    return inquiry->side == SIDE_INSTANCE && text_starts_with(name, prefix) &&
           lineage_has(&inquiry->lineage, arena_printf(inquiry->arena, "NS%s", name + strlen(prefix)));
}

/* Whether it shares more than a root with the receiver's class. One view is easily taken for another. */
static bool is_relative(const Inquiry *inquiry, const char *name)
{
    Lineage lineage = lineage_of_name(inquiry->query->scratch, inquiry->world, name);
    bool is_shared = false;
    for (uint32_t i = 0; i + 1 < lineage.ancestors.count; i++)
        is_shared |= lineage_has(&inquiry->lineage, lineage.ancestors.items[i].name);
    arena_reset(inquiry->query->scratch);
    return is_shared;
}

static uint32_t score_of_kind(const Inquiry *inquiry, const Candidate *candidate)
{
    uint32_t place = value_class_place(candidate->cls);
    if (is_mutable_kind(inquiry, candidate->cls))
        return SCORE_MUTABLE_KIND;
    if (place < COUNT_OF(VALUE_CLASSES))
        return receiver_is_value(inquiry) ? SCORE_VALUE_FOR_VALUE - 10 * place : SCORE_VALUE;
    uint32_t score = candidate->definition.list ? SCORE_OWN_CLASS : SCORE_SYSTEM_CLASS;
    return is_relative(inquiry, candidate->cls) ? score + SCORE_RELATIVE : score;
}

/* Whether the class itself has the method. What it inherits, most classes do. */
static bool has_own_method(const Inquiry *inquiry, const Candidate *candidate, const char *selector)
{
    const Snapshot *world = inquiry->world;
    const System *system = &world->system;
    if (candidate->definition.list) {
        const Class *cls = AT(Class, world, candidate->definition.list->owner);
        Ref known = selector_find(world, bytes_of(selector));
        return known && side_find(world, &cls->sides[inquiry->side], known).list;
    }
    SystemClassId cls = system_body(system, system_method(system, candidate->method).body).cls;
    return world_system_method(world, cls, inquiry->side, system_find_selector(system, bytes_of(selector)));
}

static void score_by_sender(Inquiry *inquiry, Site sender, Candidates *candidates)
{
    TargetNames selectors = site_targets(inquiry->arena, sender, TARGET_SELECTOR);
    VEC_EACH (candidate, candidates) {
        if (site_refers_to(sender, TARGET_CLASS, candidate->cls))
            candidate->score += SCORE_NAMED_BY_SENDER;
        VEC_EACH (selector, &selectors) {
            assert(*selector);
            if (!text_equal(*selector, inquiry->selector) && has_own_method(inquiry, candidate, *selector))
                candidate->score += SCORE_PER_OTHER_SELECTOR;
        }
    }
}

/* The frame that crashed is the sender, if it refers to the selector. Otherwise any of a few senders may be. */
static void score_by_senders(Inquiry *inquiry, Candidates *candidates)
{
    Site crashed = inquiry->first_own_frame;
    if (crashed.code && site_refers_to(crashed, TARGET_SELECTOR, inquiry->selector))
        score_by_sender(inquiry, crashed, candidates);
    else if (inquiry->senders.count <= MOST_SENDERS_ASKED)
        VEC_EACH (sender, &inquiry->senders)
            score_by_sender(inquiry, *sender, candidates);
}

static void add_system_candidates(Inquiry *inquiry, Map *seen, Candidates *candidates)
{
    const Snapshot *world = inquiry->world;
    const System *system = &world->system;
    SystemRange methods = system_selector(system, system_find_selector(system, bytes_of(inquiry->selector))).methods;
    SYSTEM_EACH(method, methods)
    {
        SystemMethodInfo info = system_method(system, method);
        SystemBodyInfo body = system_body(system, info.body);
        if (!body.cls || info.side != inquiry->side)
            continue;

        /* No code expects one of the system's private classes, or one of a library that it does not link. */
        const char *name = system_class(system, body.cls).name;
        bool is_value = value_class_place(name) < COUNT_OF(VALUE_CLASSES);
        bool is_expected = is_value || (name[0] != '_' && world_has_loaded(world, body.library));
        if (is_expected && !lineage_has(&inquiry->lineage, name) && map_add(inquiry->arena, seen, name))
            VEC_PUSH(inquiry->arena, candidates, {name, .method = method});
    }
}

static Candidates find_candidates(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    Candidates candidates = {0};
    Map seen = {0};
    VEC_EACH (definition, &inquiry->definitions) {
        const char *name = definition_stored_class(world, *definition);
        if (definition->list->side == inquiry->side && !lineage_has(&inquiry->lineage, name) &&
            map_add(inquiry->arena, &seen, name))
            VEC_PUSH(inquiry->arena, &candidates, {name, *definition});
    }

    /* The system has a namesake for most selectors, so beside a real cause they would only be noise. */
    if (!inquiry_has_surer(inquiry, RANK_SWIFT))
        add_system_candidates(inquiry, &seen, &candidates);
    return candidates;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* "; so do NSData, Bits and 12 more". */
static const char *list_the_rest(Arena *arena, const Candidates *candidates)
{
    TextBuilder names = {0};
    uint32_t listed = candidates->count < MOST_LISTED ? candidates->count : MOST_LISTED;
    for (uint32_t i = 1; i < listed; i++)
        text_add_item(arena, &names, i + 1 == candidates->count ? " and " : ", ", candidates->items[i].cls);
    if (listed < candidates->count)
        text_add(arena, &names, arena_printf(arena, " and %u more", candidates->count - listed));
    return names.count ? arena_printf(arena, "; the selector is also on %s", text_of(&names)) : "";
}

/* Fills in the message, but for its subject, and the fix. */
static void describe(const Inquiry *inquiry, const Candidate *best, Cause *cause)
{
    Arena *arena = inquiry->arena;
    const char *relation = inquiry->lineage.unplaced ? "is not known to" : "does not";
    cause->message = arena_printf(arena, "is on a class that %s %s inherit from", inquiry->cls, relation);
    cause->fix = "look for a wrong cast, a wrong class in a nib, or an object that was freed";
    if (is_mutable_kind(inquiry, best->cls)) {
        cause->message = arena_printf(arena, "needs a mutable object, and %s is immutable", inquiry->cls);
        cause->fix = "take a mutableCopy, and look for a copy property or a decoder that made it immutable";
    } else if (receiver_is_value(inquiry)) {
        cause->message = arena_printf(arena, "is likely what was meant, but the receiver's class is %s", inquiry->cls);
        cause->fix = lineage_has(&inquiry->lineage, "NSNull")
                         ? "check for NSNull where the value is read, since that is how a null in JSON arrives"
                         : "check the value's class where it is read, as from JSON, a plist or user defaults";
    }
}

void blame_other_classes(Inquiry *inquiry)
{
    /* If the receiver's class has the method, no other class was expected. A swizzle has named its class already. */
    bool has_swizzle = false;
    VEC_EACH (cause, &inquiry->causes)
        has_swizzle |= cause->rank == RANK_SWIZZLE;
    if (inquiry->declared || has_swizzle)
        return;
    Candidates candidates = find_candidates(inquiry);
    if (!candidates.count)
        return;
    for (uint32_t i = 0; i < candidates.count; i++) {
        candidates.items[i].order = i;
        candidates.items[i].score = score_of_kind(inquiry, &candidates.items[i]);
    }
    score_by_senders(inquiry, &candidates);
    VEC_SORT(&candidates, compare_candidates);

    Arena *arena = inquiry->arena;
    const Candidate *best = candidates.items;
    Cause cause = {RANK_OTHER_CLASS, "other-class"};
    describe(inquiry, best, &cause);
    const char *circumstance = arena_printf(arena, "%s%s", cause.message, list_the_rest(arena, &candidates));
    if (best->definition.list) {
        inquiry_blame(inquiry, cause.rank, cause.name, inquiry->world, best->definition, circumstance, cause.fix);
        return;
    }
    cause.message = arena_printf(arena, "%s %s", inquiry_system_phrase(inquiry, best->method), circumstance);
    inquiry_add(inquiry, cause);
}
