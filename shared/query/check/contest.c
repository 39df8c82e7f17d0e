/* Finds the selectors that categories define, and tells a class's own method from one that a linker merged into it. */
#include "contest.h"

#include "code/image_code.h"
#include "facts.h"
#include "survey.h"

static bool runs_same_code(const Snapshot *world, Definition a, Definition b)
{
    uint64_t address = definition_method(a)->address;
    return address && address == definition_method(b)->address &&
           definition_image(world, a) == definition_image(world, b);
}

/* A linker puts merged categories in front of the class's own methods, so only a list's last entry can be its own. */
static Contest contest_of(Arena *arena, const Snapshot *world, const Side *side, Ref selector)
{
    DefinitionList all = {0};
    Contest contest = {0};
    side_collect(arena, world, side, selector, &all);
    for (uint32_t i = 0; i < all.count; i++) {
        Definition entry = all.items[i];
        Ref image = definition_image(world, entry);
        bool last = i + 1 == all.count;
        if (!image || (!last && runs_same_code(world, entry, all.items[i + 1])))
            continue;
        if (entry.list->body || !last || definition_origin(world, entry)) {
            VEC_PUSH(arena, &contest.categories, entry);
            continue;
        }
        contest.own = entry;
        contest.own_is_guessed =
            i && all.items[i - 1].list == entry.list && !(AT(Image, world, image)->flags & IMAGE_HAS_SYMBOLS);
    }
    return contest;
}

/* Most classes have no category at all, attached or merged, and need no look at their selectors one by one. */
static bool may_have_categories(const Snapshot *world, const Side *side)
{
    if (stamp_is_set(world, &side->overridden))
        return true;
    const MethodList *own = MAYBE(MethodList, world, side->methods);
    if (!own)
        return false;
    if (own->origins)
        return true;
    for (uint32_t i = 0; !own->unique && i < own->count; i++)
        if (list_find(own, own->selectors[i], i + 1).list)
            return true;
    return false;
}

static void add_contests(Query *query, const Class *cls, int side, ContestList *contests)
{
    const Snapshot *world = query->world;
    if (!may_have_categories(world, &cls->sides[side]))
        return;
    RefList selectors = side_selectors(query->per_item, world, cls, side);
    VEC_EACH (selector, &selectors) {
        Contest contest = contest_of(query->per_item, world, &cls->sides[side], *selector);
        DefinitionList *categories = &contest.categories;
        if (!categories->count || definition_is_load(world, categories->items[0]))
            continue;
        categories->items = arena_copy(query->arena, categories->items, categories->count * sizeof(Definition));
        categories->capacity = categories->count;
        VEC_PUSH(query->arena, contests, contest);
    }
    arena_reset(query->per_item);
}

const ContestList *inspection_contests(const Inspection *inspection)
{
    static const char memo_key;
    Query *query = inspection->query;
    MapValue *known = map_at_number(query->memo.arena, &query->memo.values, (uintptr_t)&memo_key);
    if (known->pointer)
        return known->pointer;
    ContestList *contests = ARENA_NEW(query->arena, ContestList);
    known->pointer = contests;
    VEC_EACH (cls, &inspection->classes)
        for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
            add_contests(query, AT(Class, inspection->world, *cls), side, contests);
    return contests;
}

const char *written_category(const Snapshot *world, Definition entry)
{
    Ref selector = entry.list->selectors[entry.index];
    bool repeated = list_find(entry.list, selector, 0).index != entry.index ||
                    list_find(entry.list, selector, entry.index + 1).list;
    bool has_symbols = AT(Image, world, definition_image(world, entry))->flags & IMAGE_HAS_SYMBOLS;
    return repeated && !has_symbols ? NULL : definition_source_category(world, entry);
}

/* A linker merges categories into one list, so with a link map it is the method's own code that tells its member. */
Party contestant_party(const Inspection *inspection, Definition entry)
{
    const Snapshot *world = inspection->world;
    Party party = party_of(world, entry);
    const Image *image = AT(Image, world, party.image);
    ImageCode *code;
    bool has_code = image->members.count && image_has_fact(world, image, &FACT_REFERENCES);
    if (has_code && code_of_image(inspection->query, world, image, &code) == 0)
        party.member = site_member(code_site_at(code, definition_method(entry)->address)) ?: party.member;
    return party;
}

const char *category_phrase(Arena *arena, const Inspection *inspection, Definition entry)
{
    const Snapshot *world = inspection->world;
    const char *name = written_category(world, entry);
    const char *place = party_name(arena, world, contestant_party(inspection, entry));
    if (!name)
        return arena_printf(arena, "a merged category in %s", place);
    return arena_printf(arena, "%s(%s) in %s", definition_stored_class(world, entry), name, place);
}
