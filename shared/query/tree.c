/*
 * The question `tree`: the class hierarchy, each class before its subclasses, which are sorted by name. With a name,
 * only that class's ancestors and descendants. A Class knows only its superclass, so the tree is built first.
 */
#include "class_search.h"
#include "map.h"
#include "query.h"

typedef struct Branch {
    const Class *cls;
    const char *label;
    struct Branch *parent;
    struct Branch *first_child;
    struct Branch *next_sibling;
    uint32_t depth;
} Branch;

static int compare_labels_backwards(const void *a, const void *b)
{
    return strcmp(((const Branch *)b)->label, ((const Branch *)a)->label);
}

static void emit_branch(Query *query, const Branch *branch)
{
    const Snapshot *world = query->world;
    const Class *cls = branch->cls;
    uint64_t categories = 0;
    CHAIN_EACH (Body, body, world, chain_head(world, &cls->bodies))
        categories += body->kind == BODY_CATEGORY;
    query_emit(
        query,
        MAP_OF({"class", value_text(branch->label)},
               {"superclass", value_text(class_label(query->scratch, world, MAYBE(Class, world, cls->superclass)))},
               {"image", value_text(class_image_label(world, cls))},
               {"library", cls->flags & CLASS_PLACEHOLDER ? value_at(world, cls->source) : NIL},
               {"state", value_text(class_state(world, cls))}, {"duplicate", value_bool(cls->flags & CLASS_DUPLICATE)},
               {"categories", value_number(categories)}, {"depth", value_number(branch->depth)},
               {"last", value_bool(!branch->next_sibling)}));
}

/* With a stack of its own, since a file chooses how deep the hierarchy is. */
static void emit_branches(Query *query, Branch *first)
{
    VEC(Branch *) pending = {0};
    if (first)
        VEC_PUSH(query->arena, &pending, first);
    while (pending.count && !query->stopped) {
        pending.count--;
        Branch *branch = pending.items[pending.count];
        emit_branch(query, branch);
        if (branch->next_sibling) {
            branch->next_sibling->depth = branch->depth;
            VEC_PUSH(query->arena, &pending, branch->next_sibling);
        }
        if (branch->first_child) {
            branch->first_child->depth = branch->depth + 1;
            VEC_PUSH(query->arena, &pending, branch->first_child);
        }
    }
}

/* Hangs every class below its superclass, and the roots below `top`. Gives the branches by the Refs of their classes.
 */
static Map build_tree(Query *query, Branch *top)
{
    const Snapshot *world = query->world;
    RefList classes = snapshot_classes(query->arena, world);
    VEC(Branch) branches = {0};
    VEC_EACH (ref, &classes) {
        const Class *cls = AT(Class, world, *ref);
        VEC_PUSH(query->arena, &branches, {cls, class_label(query->arena, world, cls)});
    }
    /* Each goes in front of its siblings, so the last name must come first. */
    VEC_SORT(&branches, compare_labels_backwards);

    Map by_class = {0};
    VEC_EACH (branch, &branches)
        map_at_number(query->arena, &by_class, ref_of(world, branch->cls))->pointer = branch;
    VEC_EACH (branch, &branches) {
        branch->parent = map_get_number(&by_class, branch->cls->superclass).pointer ?: top;
        branch->next_sibling = branch->parent->first_child;
        branch->parent->first_child = branch;
    }
    return by_class;
}

/* Cuts away the siblings of a class and of its ancestors. */
static void keep_only_lineage(Branch *chosen)
{
    for (Branch *branch = chosen; branch && branch->parent; branch = branch->parent) {
        branch->parent->first_child = branch;
        branch->next_sibling = NULL;
    }
}

static int answer_tree(Query *query)
{
    const char *name = value_get_text(query->arguments, "class");
    const Class *chosen = NULL;
    int r = name ? query_find_class(query, name, &chosen) : 0;
    if (r < 0)
        return r;
    if (chosen && chosen->flags & CLASS_IGNORED)
        return error_set(query->error, ERROR_NOT_FOUND, "%s was dropped, because its superclass is missing", name);

    Branch top = {0};
    Map by_class = build_tree(query, &top);
    keep_only_lineage(map_get_number(&by_class, ref_of(query->world, chosen)).pointer);
    emit_branches(query, top.first_child);
    return 0;
}

const Question QUESTION_TREE = {
    {"tree", "The class hierarchy, or one class's part of it", {WORLD_PARAM}, {CLASS_PARAM, PAGING_OPTIONS}},
    answer_tree,
};
