/* The rule duplicate-class: several classes have one name, and only the first that is read keeps it. */
#include "finding.h"
#include "resolution.h"
#include "survey.h"

static const char *class_place(const Snapshot *world, const Class *cls)
{
    return text_at(world, cls->source) ?: class_image_label(world, cls);
}

static void check_duplicates(const Inspection *inspection, const Class *holder)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->per_item;
    RefList copies = class_copies(arena, world, holder);
    if (copies.count < 2)
        return;
    TextBuilder places = {0};
    Parties parties = {0};
    for (uint32_t i = 0; i < copies.count; i++) {
        const Class *copy = AT(Class, world, copies.items[i]);
        series_add(arena, &places, i, copies.count, class_place(world, copy));
        /* The finding is reported at a copy that loses. */
        const Class *party = AT(Class, world, copies.items[copies.count - 1 - i]);
        if (party->image)
            VEC_PUSH(arena, &parties, {party->image, text_at(world, party->source)});
    }
    Ref loser = AT(Class, world, copies.items[1])->image;
    const char *order = !holder->image           ? "it was made before the image was registered"
                        : holder->image == loser ? "it comes first by link order"
                                                 : image_why_later(arena, world, loser, holder->image);
    const char *name = class_stored_name(world, holder);
    finding_report(inspection, &(Finding){&RULE_DUPLICATE_CLASS, LEVEL_OF_RULE, name, parties,
                                          arena_printf(arena, "class %s is defined in %s", name, text_of(&places)),
                                          arena_printf(arena, "the one in %s", class_place(world, holder)),
                                          arena_printf(arena, "the first class read keeps the name, and %s", order),
                                          "link its code into one image only, or rename one of the classes"});
}

static int find_duplicates(const Inspection *inspection)
{
    VEC_EACH (cls, &inspection->classes) {
        check_duplicates(inspection, AT(Class, inspection->world, *cls));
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
