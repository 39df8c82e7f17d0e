/* Who implements a selector, and which of them a message to its class reaches. */
#include "query.h"
#include "resolution.h"
#include "survey.h"

#include <fnmatch.h>

typedef struct {
    const char *selector, *cls;
    uint32_t order;
    Definition definition;
} Match;

typedef struct {
    const char *selector, *cls; /* globs */
    int side;                   /* -1 for both */
    Ref named;                  /* the Class that `cls` names, also as Module.Class or Name@image; or 0 */
    VEC(Match) matches;
} Search;

static int compare_matches(const void *left, const void *right)
{
    const Match *a = left, *b = right;
    return strcmp(a->selector, b->selector) ?: strcmp(a->cls, b->cls) ?: (a->order > b->order) - (a->order < b->order);
}

static int read_pattern(Query *query, Search *search)
{
    const char *pattern = value_get_text(query->arguments, "pattern");
    *search = (Search){pattern, "*", -1};
    if (*pattern != '-' && *pattern != '+')
        return 0;
    *search = (Search){pattern + 1, "*", *pattern == '+' ? SIDE_CLASS : SIDE_INSTANCE};
    if (pattern[1] != '[')
        return 0;
    Message message;
    int r = message_parse(pattern, &message, query->error);
    if (r < 0)
        return r;
    search->selector = arena_copy(query->arena, message.selector.data, message.selector.size);
    search->cls = arena_copy(query->arena, message.class_name.data, message.class_name.size);
    search->named = ref_of(query->world, class_find_any(query->world, message.class_name));
    return 0;
}

static void search_lists(Query *query, Search *search, RefList lists)
{
    const Snapshot *world = query->world;
    VEC_EACH (ref, &lists) {
        Definition entry = {AT(MethodList, world, *ref), 0};
        const char *cls = definition_stored_class(world, entry);
        if ((search->side >= 0 && search->side != entry.list->side) || definition_is_implicit(world, entry) ||
            !((search->named && search->named == entry.list->owner) || fnmatch(search->cls, cls, 0) == 0))
            continue;
        for (; entry.index < entry.list->count; entry.index++) {
            const char *selector = definition_selector(world, entry);
            if (fnmatch(search->selector, selector, 0) == 0)
                VEC_PUSH(query->arena, &search->matches, {selector, cls, search->matches.count, entry});
        }
    }
    arena_reset(query->per_item);
}

static void emit_match(Query *query, Definition entry)
{
    const Snapshot *world = query->world;
    Arena *arena = query->scratch;
    const Class *owner = MAYBE(Class, world, entry.list->owner);
    const char *state = "not_loaded", *hidden_by = NULL;
    if (owner && owner->flags & CLASS_KNOWN) {
        Definition winner = side_find(world, &owner->sides[entry.list->side], entry.list->selectors[entry.index]);
        bool wins = winner.list == entry.list && winner.index == entry.index;
        state = definition_is_load(world, entry) ? "called" : wins ? "wins" : "loses";
        if (text_equal(state, "loses") && winner.list)
            hidden_by = definition_phrase(arena, world, winner);
    }
    query_emit(query, value_merge(arena, definition_row(arena, world, entry),
                                  MAP_OF({"selector", value_text(definition_selector(world, entry))},
                                         {"state", value_text(state)}, {"hidden_by", value_text(hidden_by)},
                                         {"duplicate", value_bool(owner && owner->flags & CLASS_DUPLICATE)})));
}

static int query_impls(Query *query)
{
    const Snapshot *world = query->world;
    Search search;
    int r = read_pattern(query, &search);
    if (r < 0)
        return r;
    RefList classes = snapshot_classes(query->arena, world);
    VEC_EACH (cls, &classes)
        for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
            search_lists(query, &search, class_method_lists(query->per_item, world, AT(Class, world, *cls), side));
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        if (image->flags & IMAGE_UNLINKED)
            search_lists(query, &search, image_method_lists(query->per_item, world, image));
    VEC_SORT(&search.matches, compare_matches);
    for (uint32_t i = 0; i < search.matches.count && !query->stopped; i++)
        emit_match(query, search.matches.items[i].definition);
    return 0;
}

const Question QUESTION_IMPLS = {
    {"impls", "Who implements a selector or glob", {WORLD_PARAM, {"pattern", PARAM_TEXT}}, {PAGING_OPTIONS}},
    query_impls,
};
