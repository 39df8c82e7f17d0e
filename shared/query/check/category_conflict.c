/* The rule category-conflict: several categories define one selector on a class, and only one of them is called. */
#include "contest.h"
#include "finding.h"
#include "resolution.h"
#include "survey.h"

#include <inttypes.h>

/* A phrase for each category, in search order. Those that would read alike also get their address. */
static const char **describe_categories(Arena *arena, const Inspection *inspection, const DefinitionList *categories)
{
    const char **phrases = ARENA_ARRAY(arena, const char *, categories->count);
    Map namesakes = {0};
    for (uint32_t i = 0; i < categories->count; i++) {
        phrases[i] = category_phrase(arena, inspection, categories->items[i]);
        map_at(arena, &namesakes, phrases[i])->number++;
    }
    for (uint32_t i = 0; i < categories->count; i++)
        if (map_get(&namesakes, phrases[i]).number > 1)
            phrases[i] =
                arena_printf(arena, "%s at 0x%" PRIx64, phrases[i], definition_method(categories->items[i])->address);
    return phrases;
}

static void report_conflict(const Inspection *inspection, const DefinitionList *categories)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->per_item;
    const char **phrases = describe_categories(arena, inspection, categories);
    TextBuilder series = {0};
    Parties parties = {0};
    for (uint32_t i = 0; i < categories->count; i++) {
        series_add(arena, &series, i, categories->count, phrases[i]);
        VEC_PUSH(arena, &parties, contestant_party(inspection, categories->items[i]));
    }

    Definition winner = categories->items[0];
    Definition second = categories->items[1];
    const char *subject = definition_symbol(arena, world, winner, NULL);
    bool linked_twice = text_equal(written_category(world, winner), written_category(world, second));
    Finding finding = {
        .rule = &RULE_CATEGORY_CONFLICT,
        .subject = subject,
        .parties = parties,
        .message = arena_printf(arena, "%s is defined by %s", subject, text_of(&series)),
        .winner = phrases[0],
        .why = definition_why(arena, world, winner, second),
        .fix =
            linked_twice ? "link that category only once" : "give each selector a prefix, or remove one of the methods",
        .cause = arena_printf(arena, "methods are each defined by several categories in %s",
                              parties_places(arena, world, parties)),
    };
    finding_report(inspection, &finding);
}

static int find_conflicts(const Inspection *inspection)
{
    const ContestList *contests = inspection_contests(inspection);
    VEC_EACH (contest, contests) {
        if (contest->categories.count > 1)
            report_conflict(inspection, &contest->categories);
        arena_reset(inspection->query->per_item);
    }
    return 0;
}

const Rule RULE_CATEGORY_CONFLICT = {
    .name = "category-conflict",
    .level = LEVEL_WARNING,
    .summary = "Two categories define one selector",
    .explanation = "Only the category that the runtime attaches last is ever called. Which one that is depends on the "
                   "link order, so it can change from one build to the next.",
    .fix = "Give each selector a prefix, or remove one of the methods.",
    .run = find_conflicts,
};
