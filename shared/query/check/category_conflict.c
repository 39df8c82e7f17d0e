/* The rule category-conflict: several categories define one selector on a class, and only one of them is called. */
#include "contest.h"
#include "finding.h"
#include "resolution.h"
#include "survey.h"

#include <inttypes.h>

static void report_conflict(const Inspection *inspection, const DefinitionList *categories)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->per_item;
    Definition winner = categories->items[0], second = categories->items[1];
    const char *subject = definition_symbol(arena, world, winner, NULL), *winners_phrase = NULL;
    Map namesakes = {0};
    VEC_EACH (entry, categories)
        map_at(arena, &namesakes, category_phrase(arena, world, *entry))->number++;
    TextBuilder phrases = {0};
    Parties parties = {0};
    VEC_EACH (entry, categories) {
        const char *phrase = category_phrase(arena, world, *entry);
        if (map_get(&namesakes, phrase).number > 1)
            phrase = arena_printf(arena, "%s at 0x%" PRIx64, phrase, definition_method(*entry)->address);
        winners_phrase = winners_phrase ?: phrase;
        series_add(arena, &phrases, parties.count, categories->count, phrase);
        VEC_PUSH(arena, &parties, party_of(world, *entry));
    }
    bool linked_twice = text_equal(written_category(world, winner), written_category(world, second));
    finding_report(inspection, &(Finding){&RULE_CATEGORY_CONFLICT, LEVEL_OF_RULE, subject, parties,
                                          arena_printf(arena, "%s is defined by %s", subject, text_of(&phrases)),
                                          winners_phrase, definition_why(arena, world, winner, second),
                                          linked_twice ? "link that category only once"
                                                       : "give each selector a prefix, or remove one of the methods"});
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
