/* The class hierarchy, each class before its subclasses. With a name: that class's ancestors and descendants. */
#include "class_search.h"
#include "map.h"
#include "query.h"

typedef struct Branch {
    const Class *cls;
    const char *label;
    struct Branch *first_child, *next_sibling;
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
        Branch *branch = pending.items[--pending.count];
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

static int query_tree(Query *query)
{
    const Snapshot *world = query->world;
    const char *name = value_get_text(query->arguments, "class");
    const Class *chosen = NULL;
    int r = name ? query_find_class(query, name, &chosen) : 0;
    if (r < 0)
        return r;
    if (chosen && chosen->flags & CLASS_IGNORED)
        return error_set(query->error, ERROR_NOT_FOUND, "%s was dropped, because its superclass is missing", name);

    RefList classes = snapshot_classes(query->arena, world);
    VEC(Branch) branches = {0};
    VEC_EACH (ref, &classes)
        VEC_PUSH(query->arena, &branches,
                 {AT(Class, world, *ref), class_label(query->arena, world, AT(Class, world, *ref))});
    VEC_SORT(&branches, compare_labels_backwards);
    Map by_class = {0};
    VEC_EACH (branch, &branches)
        map_at_number(query->arena, &by_class, ref_of(world, branch->cls))->pointer = branch;
    Branch top = {0};
    VEC_EACH (branch, &branches) {
        Branch *parent = map_get_number(&by_class, branch->cls->superclass).pointer ?: &top;
        branch->next_sibling = parent->first_child;
        parent->first_child = branch;
    }
    /* Cuts away the siblings of the chosen class and of its ancestors. */
    for (Branch *branch = map_get_number(&by_class, ref_of(world, chosen)).pointer, *parent; branch; branch = parent) {
        parent = map_get_number(&by_class, branch->cls->superclass).pointer;
        (parent ?: &top)->first_child = branch;
        branch->next_sibling = NULL;
    }
    emit_branches(query, top.first_child);
    return 0;
}

const Question QUESTION_TREE = {
    {"tree", "The class hierarchy, or one class's part of it", {WORLD_PARAM}, {CLASS_PARAM, PAGING_OPTIONS}},
    query_tree,
};
