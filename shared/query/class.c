/* A class, then each of its duplicates. */
#include "class_search.h"
#include "protocols.h"
#include "query.h"

static Value method_lists(Arena *arena, const Snapshot *world, const Class *cls)
{
    static const char *const kinds[] = {"own", "category", "runtime", "added", "unseen"};
    ValueList rows = {0};
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        RefList lists = class_method_lists(arena, world, cls, side);
        VEC_EACH (ref, &lists) {
            Definition first = {AT(MethodList, world, *ref), 0};
            BodyKind kind = definition_kind(world, first);
            VEC_PUSH(arena, &rows,
                     MAP_NEW(arena, {"side", value_text(side_sign(side))}, {"kind", value_text(kinds[kind])},
                             {"category", value_text(definition_category(world, first))},
                             {"image", value_text(definition_image_label(world, first))},
                             {"member", value_text(definition_member(world, first))},
                             {"methods", value_number(first.list->count)},
                             {"attached", value_bool(kind != BODY_CATEGORY || class_is_realized(world, cls))}));
        }
    }
    return value_list(rows);
}

static Value traits(Arena *arena, const Snapshot *world, const Class *cls)
{
    static const struct {
        uint32_t flag;
        const char *name;
    } names[] = {{CLASS_ROOT, "root"},
                 {CLASS_SWIFT_STABLE, "swift"},
                 {CLASS_SWIFT_LEGACY, "swift_legacy"},
                 {CLASS_DUPLICATE, "duplicate"},
                 {CLASS_DYNAMIC, "dynamic"},
                 {CLASS_NONLAZY, "nonlazy"},
                 {CLASS_WAS_FUTURE, "was_future"}};
    ValueList list = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (cls->flags & names[i].flag)
            VEC_PUSH(arena, &list, value_text(names[i].name));
    if (cls->flags & CLASS_DYNAMIC && !class_holds_name(world, cls))
        VEC_PUSH(arena, &list, value_text("under_construction"));
    return value_list(list);
}

static void emit_class(Query *query, const Class *cls)
{
    const Snapshot *world = query->world;
    Arena *arena = query->scratch;
    bool placeholder = cls->flags & CLASS_PLACEHOLDER;
    ValueList ancestors = {0}, protocols = {0}, duplicates = {0};
    for (Ref ref = cls->superclass; ref; ref = AT(Class, world, ref)->superclass)
        VEC_PUSH(arena, &ancestors, value_text(class_label(arena, world, AT(Class, world, ref))));
    NameList names = class_conformances(arena, world, cls);
    VEC_EACH (name, &names)
        VEC_PUSH(arena, &protocols, value_text(*name));
    RefList nodes = CHAIN_IN_ORDER(Node, arena, world, chain_head(world, &cls->duplicates));
    VEC_EACH (node, &nodes)
        VEC_PUSH(arena, &duplicates,
                 value_text(class_label(arena, world, AT(Class, world, AT(Node, world, *node)->target))));
    query_emit(query, MAP_OF({"class", value_text(class_label(arena, world, cls))},
                             {"image", value_text(class_image_label(world, cls))},
                             {"member", placeholder ? NIL : value_at(world, cls->source)},
                             {"library", placeholder ? value_at(world, cls->source) : NIL},
                             {"address", cls->image ? value_address(cls->address) : NIL},
                             {"state", value_text(class_state(world, cls))}, {"traits", traits(arena, world, cls)},
                             {"superclasses", value_list(ancestors)},
                             {"instance_size", placeholder ? NIL : value_number(class_instance_size(world, cls))},
                             {"ivar_slide", value_number(cls->own ? AT(Body, world, cls->own)->slide : 0)},
                             {"extended", value_bool(class_is_extended(world, cls, SIDE_INSTANCE))},
                             {"metaclass_extended", value_bool(class_is_extended(world, cls, SIDE_CLASS))},
                             {"protocols", value_list(protocols)}, {"method_lists", method_lists(arena, world, cls)},
                             {"duplicates", value_list(duplicates)}));
}

/* A name with no record behind it: a system class that nothing binds, or a future class. */
static bool emit_name_only(Query *query, const char *name)
{
    const Snapshot *world = query->world;
    CHAIN_EACH (Future, future, world, world->commit->futures.head)
        if (text_equal(text_at(world, future->name), name) && !chain_head(world, &future->filled)) {
            query_emit(query, MAP_OF({"class", value_text(name)}, {"state", value_text("future")}));
            return true;
        }
    const SystemClass *system = system_class_find(world, bytes_of(name));
    if (!system)
        return false;
    ValueList ancestors = {0};
    for (const SystemClass *above = system; (above = system_class_superclass(world, above));)
        VEC_PUSH(query->scratch, &ancestors, value_at(world, above->name));
    query_emit(query,
               MAP_OF({"class", value_text(name)}, {"library", value_text(system_class_framework(world, system))},
                      {"state", value_text("placeholder")}, {"superclasses", value_list(ancestors)}));
    return true;
}

static int query_class(Query *query)
{
    const Snapshot *world = query->world;
    const char *name = value_get_text(query->arguments, "class");
    const Class *cls = class_find_any(world, bytes_of(name));
    if (!cls)
        return emit_name_only(query, name) ? 0 : query_find_class(query, name, &cls);
    emit_class(query, cls);
    RefList duplicates = CHAIN_IN_ORDER(Node, query->arena, world, chain_head(world, &cls->duplicates));
    VEC_EACH (node, &duplicates)
        emit_class(query, AT(Class, world, AT(Node, world, *node)->target));
    return 0;
}

const Question QUESTION_CLASS = {
    {"class", "A class and its duplicates", {WORLD_PARAM, CLASS_PARAM}, {PAGING_OPTIONS}},
    query_class,
};
