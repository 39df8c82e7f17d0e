/*
 * Packs the rows of the questions `tree` and `impls` for the report's page.
 *
 * A large app has hundreds of thousands of methods, and the page must open at once. So each class, list and selector is
 * written once, and a method is three numbers. Which method wins is decided here; the page only shows it.
 */
#include "page_names.h"

#include "resolution.h"
#include "swift_names.h"

typedef struct {
    ValueList items;
    Map numbers; /* from an item's key to 1 + its index */
} Pool;

typedef struct {
    const Snapshot *world;
    Pool classes, lists, selectors;
    ValueList method_lists, method_selectors, method_addresses; /* a column each, in the order of `impls` */
    ValueList shadowed;
} Names;

static bool pool_has(const Pool *pool, const char *key)
{
    return map_get(&pool->numbers, key).number;
}

static Value pool_index(const Pool *pool, const char *key)
{
    return value_number(map_get(&pool->numbers, key).number - 1);
}

/* Copies both the key and the item. */
static void pool_add(Arena *arena, Pool *pool, const char *key, Value item)
{
    VEC_PUSH(arena, &pool->items, value_clone(arena, item));
    map_at(arena, &pool->numbers, arena_strdup(arena, key))->number = pool->items.count;
}

/* `tree` gives each class after its superclass. */
static void add_class(Context *context, Value row, void *state)
{
    Names *names = state;
    const char *stored = value_get_text(row, "class");
    const char *name = swift_readable(context->scratch, stored);
    const char *superclass = value_get_text(row, "superclass");
    bool has_superclass = superclass && pool_has(&names->classes, superclass);
    FieldList fields = {0};
    VEC_PUSH(context->scratch, &fields, {"name", value_text(name)});
    if (name != stored)
        VEC_PUSH(context->scratch, &fields, {"stored", value_text(stored)});
    if (has_superclass)
        VEC_PUSH(context->scratch, &fields, {"superclass", pool_index(&names->classes, superclass)});
    if (text_equal(value_get_text(row, "state"), "placeholder"))
        VEC_PUSH(context->scratch, &fields, {"library", value_text(value_get_text(row, "library") ?: "")});
    else
        VEC_PUSH(context->scratch, &fields, {"image", value_get(row, "image")});
    if (value_get_bool(row, "duplicate"))
        VEC_PUSH(context->scratch, &fields, {"duplicate", value_bool(true)});
    pool_add(context->arena, &names->classes, stored, value_map(fields.items, fields.count));
}

/* What a method shares with the others that were written beside it. */
static Value list_of(Context *context, Names *names, Value row)
{
    Arena *scratch = context->scratch;
    const char *cls = format_field(scratch, row, "class");
    const char *side = value_get_text(row, "side");
    const char *category = value_get_text(row, "origin") ?: value_get_text(row, "category");
    const char *image = format_field(scratch, row, "image");
    const char *member = value_get_text(row, "member");
    const char *key = arena_printf(scratch, "%s%s\n%s\n%s\n%s", side, cls, category ?: "", image, member ?: "");
    if (pool_has(&names->lists, key))
        return pool_index(&names->lists, key);

    /* `tree` lacks the classes of a library that nothing links. */
    if (!pool_has(&names->classes, cls))
        add_class(context, MAP_OF({"class", value_text(cls)}, {"image", value_text(image)}), names);
    bool is_loaded = !text_equal(value_get_text(row, "state"), "not_loaded");
    pool_add(context->arena, &names->lists, key,
             MAP_OF({"class", pool_index(&names->classes, cls)}, {"side", value_text(side)},
                    {"category", value_text(category)}, {"image", value_text(image)}, {"member", value_text(member)},
                    {"loaded", value_bool(is_loaded)}));
    return pool_index(&names->lists, key);
}

static void add_shadowed(Context *context, Names *names, Value row)
{
    Message message = {
        .side = text_equal(value_get_text(row, "side"), "+") ? SIDE_CLASS : SIDE_INSTANCE,
        .class_name = bytes_of(value_get_text(row, "class")),
        .selector = bytes_of(value_get_text(row, "selector")),
    };
    Value resolution = resolution_row(context->scratch, names->world, &message, true);
    const char *winner = swift_readable(context->scratch, value_get_text(row, "hidden_by"));
    Value entry = MAP_OF({"method", value_number(names->method_lists.count)}, {"by", value_text(winner)},
                         {"why", value_get(resolution, "why")});
    VEC_PUSH(context->arena, &names->shadowed, value_clone(context->arena, entry));
}

static void add_method(Context *context, Value row, void *state)
{
    Names *names = state;
    Arena *arena = context->arena;
    const char *selector = value_get_text(row, "selector");
    if (!pool_has(&names->selectors, selector))
        pool_add(arena, &names->selectors, selector, value_text(selector));
    if (text_equal(value_get_text(row, "state"), "loses"))
        add_shadowed(context, names, row);
    VEC_PUSH(arena, &names->method_lists, list_of(context, names, row));
    VEC_PUSH(arena, &names->method_selectors, pool_index(&names->selectors, selector));
    VEC_PUSH(arena, &names->method_addresses, value_number(value_get_number(row, "address")));
}

int page_names(Context *context, const Snapshot *world, Value *names)
{
    Arena *arena = context->arena;
    Names packed = {world};
    QueryRun classes = {&QUESTION_TREE, world, .print = add_class, .state = &packed, .never_json = true};
    int r = context_query(context, &classes);
    if (r < 0)
        return r;
    Value everything = MAP_OF({"pattern", value_text("*")});
    QueryRun methods = {&QUESTION_IMPLS, world, NULL, everything, add_method, .state = &packed, .never_json = true};
    r = context_query(context, &methods);
    if (r < 0)
        return r;

    Value columns =
        MAP_NEW(arena, {"list", value_list(packed.method_lists)}, {"selector", value_list(packed.method_selectors)},
                {"address", value_list(packed.method_addresses)});
    *names = MAP_NEW(arena, {"classes", value_list(packed.classes.items)}, {"lists", value_list(packed.lists.items)},
                     {"selectors", value_list(packed.selectors.items)}, {"methods", columns},
                     {"shadowed", value_list(packed.shadowed)});
    return 0;
}
