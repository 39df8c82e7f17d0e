/*
 * The question `impls`: who implements a selector, and which of them a message to its class reaches.
 *
 * A pattern is a selector, perhaps after - or +, or else has the form -[Class(Category) selector]. Each part is a glob.
 * The system's own methods are listed only for a class that is named in full, so no pattern costs the whole OS.
 */
#include "class_search.h"
#include "resolution.h"
#include "survey.h"
#include "swift_names.h"
#include "world_system.h"

#include <assert.h>
#include <fnmatch.h>

enum { EITHER_SIDE = -1 };

typedef struct {
    const char *selector;
    const char *cls;
    const char *category; /* NULL for any or none; "" for none */
    int side;
    const Class *named; /* what `cls` names, also as Name@image; or NULL */
} Pattern;

typedef struct {
    const char *selector;
    const char *cls;
    uint32_t order;
    Definition definition;
    bool is_on_duplicate;
    SystemMethodId system_method; /* instead of a definition */
} Match;

typedef struct {
    Query *query;
    Pattern pattern;
    VEC(Match) matches;
} Search;

static int read_pattern(Query *query, Pattern *pattern)
{
    Arena *arena = query->arena;
    const char *text = value_get_text(query->arguments, "pattern");
    *pattern = (Pattern){.selector = text, .cls = "*", .side = EITHER_SIDE};
    if (*text != '-' && *text != '+')
        return 0;
    pattern->side = *text == '+' ? SIDE_CLASS : SIDE_INSTANCE;
    pattern->selector = text + 1;
    if (text[1] != '[')
        return 0;

    Message message;
    int r = message_parse(text, &message, query->error);
    if (r < 0)
        return r;
    pattern->selector = arena_copy(arena, message.selector.data, message.selector.size);
    pattern->cls = arena_copy(arena, message.class_name.data, message.class_name.size);
    pattern->named = class_find_any(query->world, message.class_name);
    /* A message ignores the category, which follows the class. */
    const char *after_class = (const char *)message.class_name.data + message.class_name.size;
    if (*after_class == '(')
        pattern->category = arena_copy(arena, after_class + 1, strcspn(after_class + 1, ")"));
    return 0;
}

static bool matches(const char *glob, const char *name)
{
    return name && fnmatch(glob, name, 0) == 0;
}

static bool side_matches(const Pattern *pattern, int side)
{
    return pattern->side == EITHER_SIDE || pattern->side == side;
}

/* A linker can merge a category into another list, so a method can have both a stored category and an origin. */
static bool category_matches(const Pattern *pattern, const char *stored, const char *origin)
{
    if (!pattern->category)
        return true;
    const char *category = origin ?: stored;
    return *pattern->category ? matches(pattern->category, category) : !category;
}

static bool class_matches(const Search *search, const MethodList *list, const char *stored)
{
    const Pattern *pattern = &search->pattern;
    if (pattern->named && ref_of(search->query->world, pattern->named) == list->owner)
        return true;
    return matches(pattern->cls, stored) || matches(pattern->cls, swift_readable(search->query->per_item, stored));
}

static void search_list(Search *search, const MethodList *list)
{
    const Snapshot *world = search->query->world;
    const Pattern *pattern = &search->pattern;
    Definition entry = {list, 0};
    const char *cls = definition_stored_class(world, entry);
    if (!side_matches(pattern, list->side) || definition_is_implicit(world, entry) || !class_matches(search, list, cls))
        return;
    bool is_on_duplicate = list->owner && AT(Class, world, list->owner)->flags & CLASS_DUPLICATE;
    for (; entry.index < list->count; entry.index++) {
        const char *selector = definition_selector(world, entry);
        if (matches(pattern->selector, selector) &&
            category_matches(pattern, definition_category(world, entry), definition_origin(world, entry)))
            VEC_PUSH(search->query->arena, &search->matches,
                     {selector, cls, search->matches.count, entry, is_on_duplicate});
    }
}

static void search_lists(Search *search, RefList lists)
{
    VEC_EACH (ref, &lists)
        search_list(search, AT(MethodList, search->query->world, *ref));
    arena_reset(search->query->per_item);
}

static void search_world(Search *search)
{
    Query *query = search->query;
    const Snapshot *world = query->world;
    RefList classes = snapshot_classes(query->arena, world);
    VEC_EACH (cls, &classes)
        for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
            search_lists(search, class_method_lists(query->per_item, world, AT(Class, world, *cls), side));
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        if (image->flags & IMAGE_UNLINKED)
            search_lists(search, image_method_lists(query->per_item, world, image));
}

/* The built-in system may have a selector under a guessed spelling, which an exact pattern finds and no glob does. */
static void search_system(Search *search)
{
    const Snapshot *world = search->query->world;
    const System *system = &world->system;
    const Pattern *pattern = &search->pattern;
    SystemClassId number = pattern->named ? class_system_class(world, pattern->named)
                                          : world_find_system_class(world, bytes_of(pattern->cls));
    SystemClassInfo cls = system_class(system, number);
    SystemRange exact = system_selector(system, system_find_selector(system, bytes_of(pattern->selector))).methods;
    SYSTEM_EACH(body_number, cls.bodies)
    {
        SystemBodyInfo body = system_body(system, body_number);
        if (!world_sees_library(world, body.library) || !category_matches(pattern, body.category, NULL))
            continue;
        SYSTEM_EACH(member, body.members)
        {
            SystemMethodId id = system_member(system, member);
            if (!id)
                continue;
            SystemMethodInfo method = system_method(system, id);
            bool is_exact = id >= exact.first && id < exact.end;
            if (side_matches(pattern, method.side) && (is_exact || matches(pattern->selector, method.selector)))
                VEC_PUSH(search->query->arena, &search->matches,
                         {is_exact ? pattern->selector : method.selector, cls.name, search->matches.count,
                          .system_method = id});
        }
    }
}

static int compare_matches(const void *left, const void *right)
{
    const Match *a = left;
    const Match *b = right;
    int order = strcmp(a->selector, b->selector);
    if (!order)
        order = strcmp(a->cls, b->cls);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static const char *system_method_phrase(Arena *arena, const System *system, SystemMethodId method)
{
    SystemLibraryId library = system_body(system, system_method(system, method).body).library;
    return arena_printf(arena, "%s in %s", system_method_name(arena, system, method),
                        system_library(system, library).name);
}

static Value with_outcome(Arena *arena, Value row, const Match *match, const char *state, const char *hidden_by)
{
    return value_merge(arena, row,
                       MAP_OF({"selector", value_text(match->selector)},
                              {"state", value_text(hidden_by ? "loses" : state)}, {"hidden_by", value_text(hidden_by)},
                              {"duplicate", value_bool(match->is_on_duplicate)}));
}

static bool is_load(int side, const char *selector)
{
    return side == SIDE_CLASS && text_equal(selector, "load");
}

static Value row_of_definition(Arena *arena, const Snapshot *world, const Match *match)
{
    Definition entry = match->definition;
    Value row = definition_row(arena, world, entry);
    const Class *owner = MAYBE(Class, world, entry.list->owner);
    if (!owner || !(owner->flags & CLASS_KNOWN))
        return with_outcome(arena, row, match, "not_loaded", NULL);
    if (is_load(entry.list->side, match->selector))
        return with_outcome(arena, row, match, "called", NULL);
    Definition winner = side_find(world, &owner->sides[entry.list->side], entry.list->selectors[entry.index]);
    bool wins = winner.list == entry.list && winner.index == entry.index;
    return with_outcome(arena, row, match, "wins",
                        wins || !winner.list ? NULL : definition_phrase(arena, world, winner));
}

static Value row_of_system_method(Arena *arena, const Snapshot *world, const Match *match)
{
    const System *system = &world->system;
    SystemMethodInfo method = system_method(system, match->system_method);
    SystemBodyInfo body = system_body(system, method.body);
    Value row = MAP_NEW(arena, {"method", value_text(system_method_name(arena, system, match->system_method))},
                        {"class", value_text(match->cls)}, {"category", value_text(body.category)},
                        {"image", value_text(system_library(system, body.library).name)},
                        {"address", method.address ? value_address(method.address) : NIL},
                        {"types", value_text(method.types)}, {"side", value_text(side_sign(method.side))},
                        {"since", value_text(system_version_text(arena, method.since))});
    const char *state = system_is_complete(system) ? "wins" : "declared";
    if (is_load(method.side, match->selector))
        return with_outcome(arena, row, match, system_is_complete(system) ? "called" : state, NULL);
    const Class *placeholder = class_find_placeholder(world, bytes_of(match->cls));
    Ref selector = selector_find(world, bytes_of(match->selector));
    Definition rival =
        placeholder && selector ? side_find(world, &placeholder->sides[method.side], selector) : (Definition){0};
    if (rival.list && !definition_is_implicit(world, rival))
        return with_outcome(arena, row, match, state, definition_phrase(arena, world, rival));
    SystemMethodId winner =
        world_system_method(world, body.cls, method.side, system_find_selector(system, bytes_of(match->selector)));
    return with_outcome(arena, row, match, state,
                        winner && winner != match->system_method ? system_method_phrase(arena, system, winner) : NULL);
}

static void emit_match(Query *query, const Match *match)
{
    assert(match->system_method || match->definition.list);
    if (match->system_method)
        query_emit(query, row_of_system_method(query->scratch, query->world, match));
    else
        query_emit(query, row_of_definition(query->scratch, query->world, match));
}

/* With no match, a class that is named in full and is not there is the likely reason. */
static void warn_of_missing_class(Query *query, const Pattern *pattern)
{
    Bytes name = bytes_of(pattern->cls);
    if (strpbrk(pattern->cls, "*?[") || pattern->named || receiver_find(query->world, name, SIDE_INSTANCE))
        return;
    const char *similar = query_similar_class(query->arena, query->world, pattern->cls);
    if (similar)
        query_warn(query, arena_printf(query->arena, "no class %s; did you mean %s?", pattern->cls, similar));
}

static int answer_impls(Query *query)
{
    Search search = {query};
    int r = read_pattern(query, &search.pattern);
    if (r < 0)
        return r;
    search_world(&search);
    search_system(&search);
    if (!search.matches.count)
        warn_of_missing_class(query, &search.pattern);

    VEC_SORT(&search.matches, compare_matches);
    for (uint32_t i = 0; i < search.matches.count && !query->stopped; i++)
        emit_match(query, &search.matches.items[i]);
    return 0;
}

const Question QUESTION_IMPLS = {
    {"impls", "Who implements a selector or glob", {WORLD_PARAM, {"pattern", PARAM_TEXT}}, {PAGING_OPTIONS}},
    answer_impls,
};
