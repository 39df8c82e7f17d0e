/* The rule duplicate-class: several classes have one name, and only the first that is read keeps it. */
#include "finding.h"
#include "linked_symbols.h"
#include "resolution.h"
#include "survey.h"
#include "system_rules.h"

static Party party_of_class(const Snapshot *world, const Class *cls)
{
    return (Party){cls->image, text_at(world, cls->source)};
}

/* A class that was made at run time has no image. */
static const char *class_place(Arena *arena, const Snapshot *world, const Class *cls)
{
    return cls->image ? party_name(arena, world, party_of_class(world, cls)) : class_image_label(world, cls);
}

static const char *why_it_is_first(Arena *arena, const Snapshot *world, const Class *holder, const Class *loser)
{
    if (!holder->image)
        return "it was made before the image was registered";
    if (holder->image == loser->image)
        return "it comes first by link order";
    return image_why_later(arena, world, loser->image, holder->image);
}

static const char *cause_of(Arena *arena, const Snapshot *world, Parties parties)
{
    const char *places = parties_places(arena, world, parties);
    bool one_place = text_equal(places, parties_places(arena, world, (Parties){parties.items, 1}));
    return arena_printf(arena, "classes are %s %s", one_place ? "defined more than once in" : "in", places);
}

static void report_copies(const Inspection *inspection, const Class *holder, const RefList *copies)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->per_item;
    TextBuilder places = {0};
    for (uint32_t i = 0; i < copies->count; i++)
        series_add(arena, &places, i, copies->count, class_place(arena, world, AT(Class, world, copies->items[i])));

    /* The finding is reported at a copy that loses, so the parties run backwards. */
    Parties parties = {0};
    for (uint32_t i = copies->count; i-- > 0;) {
        const Class *copy = AT(Class, world, copies->items[i]);
        if (copy->image)
            VEC_PUSH(arena, &parties, party_of_class(world, copy));
    }

    const char *name = class_stored_name(world, holder);
    const char *order = why_it_is_first(arena, world, holder, AT(Class, world, copies->items[1]));
    Finding finding = {
        .rule = &RULE_DUPLICATE_CLASS,
        .subject = name,
        .parties = parties,
        .message = arena_printf(arena, "class %s is defined in %s", name, text_of(&places)),
        .winner = arena_printf(arena, "the one in %s", class_place(arena, world, holder)),
        .why = arena_printf(arena, "the first class read keeps the name, and %s", order),
        .fix = "link the code into one image only, or rename one of the classes",
        .cause = parties.count ? cause_of(arena, world, parties) : NULL,
    };
    finding_report(inspection, &finding);
}

/* The runtime says nothing of the duplicates that the executable's __objc_dupclass names. */
static int list_expected(const Inspection *inspection, Map *expected)
{
    if (!inspection->executable)
        return 0;
    const LaunchNotes *notes;
    int r = image_launch_notes(inspection->query, inspection->world, inspection->executable, &notes);
    if (r < 0)
        return r;
    VEC_EACH (name, &notes->expected_duplicates)
        map_add(inspection->query->arena, expected, pack_strings_at(&notes->strings, *name));
    return 0;
}

static int find_duplicates(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    Map expected = {0};
    int r = list_expected(inspection, &expected);
    if (r < 0)
        return r;
    VEC_EACH (ref, &inspection->classes) {
        const Class *cls = AT(Class, world, *ref);
        if (expected.count && map_get(&expected, class_stored_name(world, cls)).number)
            continue;
        system_check_class_name(inspection, cls);
        /* The classes that lose their name to one of the system's have each been reported just now. */
        RefList copies = class_copies(inspection->query->per_item, world, cls);
        if (copies.count > 1 && !(cls->flags & CLASS_PLACEHOLDER))
            report_copies(inspection, cls, &copies);
        arena_reset(inspection->query->per_item);
    }
    return 0;
}

const Rule RULE_DUPLICATE_CLASS = {
    .name = "duplicate-class",
    .level = LEVEL_ERROR,
    .summary = "Two images define a class of one name",
    .explanation =
        "The first class that the runtime reads keeps the name, but each image goes on using its own copy. Casts and "
        "isKindOfClass: then fail between them, each copy has its own singletons, and a category is on only one.",
    .fix = "Link the code into one image only, or rename one of the classes.",
    .run = find_duplicates,
};
