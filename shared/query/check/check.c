/*
 * The question `check`: what is wrong with one process. It gathers what is to be inspected, and runs each rule of
 * rules.def over it. rule.h says how to add a rule. Checking a whole app, process by process, is in shared/app.
 */
#include "rule.h"

static const Image *find_executable(const Snapshot *world)
{
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        if (image->flags & IMAGE_EXECUTABLE && !(image->flags & IMAGE_UNLINKED))
            return image;
    return NULL;
}

static int answer_check(Query *query)
{
    const Snapshot *world = query->world;
    Inspection inspection = {
        .query = query,
        .world = world,
        .images = CHAIN_IN_ORDER(Image, query->arena, world, world->commit->images.head),
        .classes = snapshot_classes(query->arena, world),
        .executable = find_executable(world),
    };
    for (size_t i = 0; i < RULE_COUNT && !query->stopped; i++) {
        int r = RULES[i]->run(&inspection);
        if (r < 0)
            return r;
    }
    return 0;
}

const Question QUESTION_CHECK = {
    {"check", "What is wrong with the process, with the cause and the cure", {WORLD_PARAM}, {PAGING_OPTIONS}},
    answer_check,
};
