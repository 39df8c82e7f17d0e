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

/* A record's offset tells its age, so the plug-in's records are those at the head of each chain. */
static void add_newer_classes(Query *query, Ref head, RefList *classes)
{
    RefList newer = {0};
    for (Ref ref = head; ref >= query->host->end; ref = AT(Class, query->world, ref)->next)
        VEC_PUSH(query->arena, &newer, ref);
    while (newer.count)
        VEC_PUSH(query->arena, classes, newer.items[--newer.count]);
}

/* The host's classes that an image of the plug-in extends, or has a duplicate of. */
static void add_touched_classes(Query *query, const Image *image, Map *seen, RefList *classes)
{
    const Snapshot *world = query->world;
    RefList touched = {0};
    for (uint32_t i = 0; i < image->categories.count; i++)
        VEC_PUSH(query->arena, &touched, ITEMS(Body, world, image->categories)[i].owner);
    for (uint32_t i = 0; i < image->classes.count; i++) {
        const Class *cls = ITEMS(Class, world, image->classes) + i;
        if (!(cls->flags & CLASS_DUPLICATE))
            continue;
        Bytes name = bytes_of(text_at(world, cls->name));
        const Class *holder = class_find_named(world, name) ?: class_find_placeholder(world, name);
        VEC_PUSH(query->arena, &touched, ref_of(world, holder));
    }
    VEC_EACH (ref, &touched)
        if (*ref && *ref < query->host->end && map_add_number(query->arena, seen, *ref))
            VEC_PUSH(query->arena, classes, *ref);
}

static void gather_plug_in(Inspection *inspection)
{
    Query *query = inspection->query;
    const Snapshot *world = query->world;
    RefList *images = &inspection->images;
    RefList all = CHAIN_IN_ORDER(Image, query->arena, world, world->commit->images.head);
    VEC_EACH (ref, &all)
        if (*ref >= query->host->end)
            VEC_PUSH(query->arena, images, *ref);

    Map seen = {0};
    VEC_EACH (ref, images)
        add_touched_classes(query, AT(Image, world, *ref), &seen, &inspection->classes);
    add_newer_classes(query, world->commit->allocatedClasses.head, &inspection->classes);
    add_newer_classes(query, world->commit->placeholders.head, &inspection->classes);
}

static int answer_check(Query *query)
{
    const Snapshot *world = query->world;
    Inspection inspection = {query, world, .executable = find_executable(world)};
    if (query->host) {
        gather_plug_in(&inspection);
    } else {
        inspection.images = CHAIN_IN_ORDER(Image, query->arena, world, world->commit->images.head);
        inspection.classes = snapshot_classes(query->arena, world);
    }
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
