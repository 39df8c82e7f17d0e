/* Lists the methods of images and classes, and names them by what is stored, which stays the same between builds. */
#include "survey.h"

#include "map.h"
#include "pack_image.h"

RefList image_method_lists(Arena *arena, const Snapshot *snapshot, const Image *image)
{
    const Class *classes = ITEMS(Class, snapshot, image->classes);
    const Body *categories = ITEMS(Body, snapshot, image->categories);
    RefList lists = {0};
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        for (uint32_t i = 0; i < image->classes.count; i++)
            if (classes[i].sides[side].methods)
                VEC_PUSH(arena, &lists, classes[i].sides[side].methods);
        for (uint32_t i = 0; i < image->categories.count; i++)
            if (categories[i].methods[side])
                VEC_PUSH(arena, &lists, categories[i].methods[side]);
    }
    return lists;
}

RefList side_selectors(Arena *arena, const Snapshot *snapshot, const Class *cls, int side)
{
    RefList lists = class_method_lists(arena, snapshot, cls, side);
    RefList selectors = {0};
    Map seen = {0};
    VEC_EACH (ref, &lists) {
        const MethodList *list = AT(MethodList, snapshot, *ref);
        for (uint32_t i = 0; i < list->count; i++)
            if (!definition_is_implicit(snapshot, (Definition){list, i}) &&
                map_add_number(arena, &seen, list->selectors[i]))
                VEC_PUSH(arena, &selectors, list->selectors[i]);
    }
    return selectors;
}

const char *class_stored_name(const Snapshot *snapshot, const Class *cls)
{
    return cls->name ? AT(char, snapshot, cls->name) : "?";
}

const char *definition_stored_class(const Snapshot *snapshot, Definition definition)
{
    const MethodList *list = definition.list;
    if (list->owner)
        return class_stored_name(snapshot, AT(Class, snapshot, list->owner));
    return text_at(snapshot, AT(Body, snapshot, list->body)->owner_name) ?: "?";
}

const char *definition_source_category(const Snapshot *snapshot, Definition definition)
{
    return definition_origin(snapshot, definition) ?: definition_category(snapshot, definition);
}

/* This is not one arena_printf(), since a listing can name every method and that would be most of its time. */
const char *definition_symbol(Arena *arena, const Snapshot *snapshot, Definition definition, const char *category)
{
    const char *cls = definition_stored_class(snapshot, definition);
    const char *selector = definition_selector(snapshot, definition);
    char *symbol = arena_reserve(arena, strlen(cls) + strlen(category ?: "") + strlen(selector) + sizeof "-[() ]", 1);
    char *end = stpcpy(stpcpy(stpcpy(symbol, side_sign(definition.list->side)), "["), cls);
    if (category)
        end = stpcpy(stpcpy(stpcpy(end, "("), category), ")");
    stpcpy(stpcpy(stpcpy(end, " "), selector), "]");
    return symbol;
}

const char *definition_place(const Snapshot *snapshot, Definition definition)
{
    /* A linked image's members, which a link map gives, do not say which image they are in. */
    const Image *image = MAYBE(Image, snapshot, definition_image(snapshot, definition));
    bool is_linked = image && !text_equal(text_at(snapshot, image->kind), pack_kind_name(PACK_KIND_OBJECTS));
    const char *member = is_linked ? NULL : definition_member(snapshot, definition);
    return member ?: definition_image_label(snapshot, definition) ?: "?";
}

const char *definition_phrase(Arena *arena, const Snapshot *snapshot, Definition definition)
{
    return arena_printf(
        arena, "%s in %s",
        definition_symbol(arena, snapshot, definition, definition_source_category(snapshot, definition)),
        definition_place(snapshot, definition));
}

bool definition_is_load(const Snapshot *snapshot, Definition definition)
{
    return definition.list->side == SIDE_CLASS && text_equal(definition_selector(snapshot, definition), "load");
}

bool definition_is_implicit(const Snapshot *snapshot, Definition definition)
{
    BodyKind kind = definition_kind(snapshot, definition);
    return kind == BODY_INITIALIZE || kind == BODY_UNSEEN;
}

RefList class_copies(Arena *arena, const Snapshot *snapshot, const Class *holder)
{
    RefList nodes = CHAIN_IN_ORDER(Node, arena, snapshot, chain_head(snapshot, &holder->duplicates));
    RefList copies = {0};
    VEC_PUSH(arena, &copies, ref_of(snapshot, holder));
    VEC_EACH (node, &nodes)
        VEC_PUSH(arena, &copies, AT(Node, snapshot, *node)->target);
    return copies;
}

const char *image_file_name(const Snapshot *snapshot, Ref image)
{
    return image ? text_leaf(AT(char, snapshot, AT(Image, snapshot, image)->key)) : IMAGE_LABEL_DYNAMIC;
}

Value query_waiting_categories(Arena *arena, const Snapshot *world, const Class *cls, int side)
{
    RefList waiting = class_waiting_categories(arena, world, cls, side);
    ValueList names = {0};
    VEC_EACH (ref, &waiting) {
        const Body *category = AT(Body, world, *ref);
        VEC_PUSH(arena, &names,
                 value_text(arena_printf(arena, "%s@%s", text_at(world, category->name) ?: "",
                                         image_label(world, category->image))));
    }
    return value_list(names);
}
