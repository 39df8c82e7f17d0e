/*
 * The rule system-override: a category replaces a method of the system's class.
 *
 * Only a method of that very class counts. One that the class inherits is overridden, as a subclass would, and super
 * still reaches it. What is added at run time is no finding either: class_addMethod replaces nothing.
 */
#include "contest.h"
#include "finding.h"
#include "survey.h"
#include "system_rules.h"
#include "world_system.h"

static void report_override(const Inspection *inspection, Definition ours, SystemMethodId theirs)
{
    const Snapshot *world = inspection->world;
    const System *system = &world->system;
    Arena *arena = inspection->query->per_item;
    SystemMethodInfo method = system_method(system, theirs);
    const char *library = system_library(system, system_body(system, method.body).library).name;
    const char *subject = definition_symbol(arena, world, ours, NULL);
    Party party = contestant_party(inspection, ours);

    const char *verb = method.flags & SYSTEM_UNSURE ? "may replace" : "replaces";
    const char *replaced = system_is_complete(system)
                               ? arena_printf(arena, "%s in %s", system_method_name(arena, system, theirs), library)
                               : arena_printf(arena, "the %s that %s declares", subject, library);
    Finding finding = {
        .rule = &RULE_SYSTEM_OVERRIDE,
        .subject = subject,
        .parties = {&party, 1},
        .message = arena_printf(arena, "%s %s %s", category_phrase(arena, inspection, ours), verb, replaced),
        .winner = "the category",
        .why = "an app's category is searched before the system's own methods",
        .fix = "give the category's method a prefix, or override it in a subclass",
        .cause = arena_printf(arena, "methods of the system are replaced by categories in %s",
                              parties_places(arena, world, (Parties){&party, 1})),
    };
    finding_report(inspection, &finding);
    arena_reset(arena);
}

static void check_list(const Inspection *inspection, SystemClassId cls, const MethodList *list)
{
    const Snapshot *world = inspection->world;
    for (uint32_t i = 0; i < list->count; i++) {
        Definition ours = {list, i};
        SystemSelectorId selector = system_find_selector(&world->system, bytes_of(definition_selector(world, ours)));
        SystemMethodId theirs = world_system_method(world, cls, list->side, selector);
        if (!theirs || definition_is_load(world, ours) || system_method_precedes(world, theirs, list))
            continue;
        /* A linker that merges categories can leave one selector in a list twice. */
        if (list_find(list, list->selectors[i], 0).index == i)
            report_override(inspection, ours, theirs);
    }
}

static int find_overrides(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, world, *ref);
        if (system_has_own_copy(inspection, image))
            continue;
        Array categories = image->categories;
        for (uint32_t i = 0; i < categories.count; i++) {
            const Body *category = ITEMS(Body, world, categories) + i;
            SystemClassId cls = category->owner ? class_system_class(world, AT(Class, world, category->owner)) : 0;
            for (int side = SIDE_INSTANCE; cls && side <= SIDE_CLASS; side++)
                if (category->methods[side])
                    check_list(inspection, cls, AT(MethodList, world, category->methods[side]));
        }
    }
    return 0;
}

const Rule RULE_SYSTEM_OVERRIDE = {
    .name = "system-override",
    .level = LEVEL_NOTE,
    .summary = "A category replaces a method of one of Apple's classes",
    .explanation =
        "Apple's own code then calls the category's method too, and nothing can reach the original. It often "
        "happens by chance, when a later OS gains a method with the name that the category already had.",
    .fix = "Give the category's method a prefix of your own, or override the method in a subclass.",
    .run = find_overrides,
};
