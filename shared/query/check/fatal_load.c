/* The rule fatal-load: what the loader met that would abort the launch, and recorded as a Fault. */
#include "finding.h"

static int find_faults(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    const Query *query = inspection->query;
    RefList faults = CHAIN_IN_ORDER(Fault, query->arena, world, world->commit->faults.head);
    VEC_EACH (ref, &faults) {
        if (query->host && *ref < query->host->end)
            continue;
        const Fault *fault = AT(Fault, world, *ref);
        Finding finding = {
            .rule = &RULE_FATAL_LOAD,
            .subject = text_at(world, fault->subject) ?: "?",
            .parties = {&(Party){fault->image}, 1},
            .message = text_at(world, fault->message),
        };
        finding_report(inspection, &finding);
    }
    return 0;
}

const Rule RULE_FATAL_LOAD = {
    .name = "fatal-load",
    .level = LEVEL_ERROR,
    .summary = "Apple's runtime would abort at launch",
    .explanation =
        "The image holds something that the runtime refuses, such as a +load method in a category of a Swift class.",
    .fix = "Each finding names its own cause and cure.",
    .run = find_faults,
};
