/* The rule category-override: a category hides a method that the class itself defines. */
#include "contest.h"
#include "finding.h"
#include "resolution.h"
#include "survey.h"

static void report_override(const Inspection *inspection, Definition winner, const Contest *contest)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->per_item;
    const char *subject = definition_symbol(arena, world, winner, NULL);
    Party parties[] = {contestant_party(inspection, winner), contestant_party(inspection, contest->own)};
    const char *hidden = contest->own_is_guessed ? "the class's own or another merged category's" : "the class's own";
    Finding finding = {
        .rule = &RULE_CATEGORY_OVERRIDE,
        .subject = subject,
        .parties = {parties, COUNT_OF(parties)},
        .message = arena_printf(arena, "%s hides %s %s in %s", category_phrase(arena, inspection, winner), hidden,
                                subject, party_name(arena, world, parties[1])),
        .winner = "the category",
        .why = definition_why(arena, world, winner, contest->own),
        .fix = "rename the category's method, or override it in a subclass",
        .cause = arena_printf(arena, "methods are hidden by categories in %s",
                              parties_places(arena, world, (Parties){parties, 1})),
    };
    finding_report(inspection, &finding);
}

static int find_overrides(const Inspection *inspection)
{
    const ContestList *contests = inspection_contests(inspection);
    VEC_EACH (contest, contests) {
        /* If the hidden method may be one more category's, the conflict that is reported covers it. */
        bool is_only_a_conflict = contest->categories.count > 1 && contest->own_is_guessed;
        if (contest->own.list && !is_only_a_conflict)
            report_override(inspection, contest->categories.items[0], contest);
        arena_reset(inspection->query->per_item);
    }
    return 0;
}

const Rule RULE_CATEGORY_OVERRIDE = {
    .name = "category-override",
    .level = LEVEL_WARNING,
    .summary = "A category hides a method of the class itself",
    .explanation = "The class's own method is never called again, not even by the class, and the category cannot reach "
                   "it with super.",
    .fix = "Rename the category's method, or override it in a subclass.",
    .run = find_overrides,
};
