/*
 * The question `class`: a row for a class, then one for each of its duplicates. A system class gets its row from the
 * system, together with whatever its placeholder has gained in this world.
 */
#include "class_search.h"
#include "protocols.h"
#include "query.h"
#include "world_system.h"

static Value own_list_row(Arena *arena, const Snapshot *world, const Class *cls, const MethodList *list)
{
    static const char *const kinds[] = {
        [BODY_OWN] = "own",       [BODY_CATEGORY] = "category", [BODY_INITIALIZE] = "runtime",
        [BODY_DYNAMIC] = "added", [BODY_UNSEEN] = "unseen",
    };
    Definition first = {list, 0};
    BodyKind kind = definition_kind(world, first);
    return MAP_NEW(arena, {"side", value_text(side_sign(list->side))}, {"kind", value_text(kinds[kind])},
                   {"category", value_text(definition_category(world, first))},
                   {"image", value_text(definition_image_label(world, first))},
                   {"member", value_text(definition_member(world, first))}, {"methods", value_number(list->count)},
                   {"attached", value_bool(kind != BODY_CATEGORY || class_is_realized(world, cls))});
}

/* One side of one of the system's bodies. */
typedef struct {
    SystemBodyId body;
    SystemMethodId any_method;
    uint32_t count;
} SystemList;

typedef VEC(SystemList) SystemLists;

/* The lists of a real OS's class, in search order. The built-in system's are no lists of the runtime's. */
static SystemLists system_lists(Arena *arena, const Snapshot *world, SystemClassId cls, int side)
{
    const System *system = &world->system;
    SystemLists lists = {0};
    if (!system_is_complete(system))
        return lists;
    SYSTEM_EACH(number, system_class(system, cls).bodies)
    {
        SystemBodyInfo body = system_body(system, number);
        SystemList list = {number};
        SYSTEM_EACH(member, body.members)
        {
            if (system_method(system, system_member(system, member)).side != side)
                continue;
            list.any_method = system_member(system, member);
            list.count++;
        }
        if (!list.count || !world_sees_library(world, body.library))
            continue;
        uint32_t place = lists.count;
        VEC_PUSH(arena, &lists, list);
        for (; place > 0 && world_searches_body_first(world, number, lists.items[place - 1].body); place--)
            lists.items[place] = lists.items[place - 1];
        lists.items[place] = list;
    }
    return lists;
}

static Value system_list_row(Arena *arena, const System *system, SystemList list, int side)
{
    SystemBodyInfo body = system_body(system, list.body);
    return MAP_NEW(arena, {"side", value_text(side_sign(side))},
                   {"kind", value_text(body.kind == SYSTEM_BODY_OWN ? "own" : "category")},
                   {"category", value_text(body.category)},
                   {"image", value_text(system_library(system, body.library).name)}, {"member", NIL},
                   {"methods", value_number(list.count)}, {"attached", value_bool(true)});
}

/* The world's lists and the system's, merged in search order. Either class may be none. */
static Value method_lists(Arena *arena, const Snapshot *world, const Class *cls, SystemClassId in_system)
{
    ValueList rows = {0};
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        RefList ours = cls ? class_method_lists(arena, world, cls, side) : (RefList){0};
        SystemLists theirs = system_lists(arena, world, in_system, side);
        uint32_t next = 0;
        VEC_EACH (ref, &ours) {
            const MethodList *list = AT(MethodList, world, *ref);
            for (; next < theirs.count && system_method_precedes(world, theirs.items[next].any_method, list); next++)
                VEC_PUSH(arena, &rows, system_list_row(arena, &world->system, theirs.items[next], side));
            VEC_PUSH(arena, &rows, own_list_row(arena, world, cls, list));
        }
        for (; next < theirs.count; next++)
            VEC_PUSH(arena, &rows, system_list_row(arena, &world->system, theirs.items[next], side));
    }
    return value_list(rows);
}

/* What the class adopts in the world, and then in the system. Either class may be none. */
static Value protocols_of(Arena *arena, const Snapshot *world, const Class *cls, SystemClassId in_system)
{
    const System *system = &world->system;
    NameList names = cls ? class_conformances(arena, world, cls) : (NameList){0};
    SYSTEM_EACH(number, system_class(system, in_system).bodies)
    {
        SystemBodyInfo body = system_body(system, number);
        if (!world_sees_library(world, body.library))
            continue;
        SYSTEM_EACH(adoption, body.adoptions)
        VEC_PUSH(arena, &names, system_adoption(system, adoption));
    }
    ValueList once = {0};
    Map seen = {0};
    VEC_EACH (name, &names)
        if (map_add(arena, &seen, *name))
            VEC_PUSH(arena, &once, value_text(*name));
    return value_list(once);
}

static Value declared_methods(Arena *arena, const System *system, SystemClassInfo cls)
{
    ValueList rows = {0};
    SYSTEM_EACH(body, cls.bodies)
    {
        SYSTEM_EACH(member, system_body(system, body).members)
        {
            SystemMethodInfo method = system_method(system, system_member(system, member));
            VEC_PUSH(arena, &rows,
                     MAP_NEW(arena, {"side", value_text(side_sign(method.side))},
                             {"selector", value_text(method.selector)},
                             {"since", value_text(system_version_text(arena, method.since))},
                             {"guessed", value_bool(method.guessed || method.flags & SYSTEM_UNSURE)}));
        }
    }
    return value_list(rows);
}

/* The fields that the system gives, over those that the row has. */
static Value with_system_fields(Arena *arena, const System *system, SystemClassId number, Value row)
{
    if (!number)
        return row;
    SystemClassInfo cls = system_class(system, number);
    if (system_is_complete(system))
        return value_merge(
            arena, row,
            MAP_OF({"address", value_address(cls.address)}, {"instance_size", value_number(cls.instance_size)}));
    return value_merge(arena, row,
                       MAP_OF({"since", value_text(system_version_text(arena, cls.since))},
                              {"declared", declared_methods(arena, system, cls)}));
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

static RefList duplicates_of(Arena *arena, const Snapshot *world, const Class *cls)
{
    RefList duplicates = CHAIN_IN_ORDER(Node, arena, world, chain_head(world, &cls->duplicates));
    VEC_EACH (ref, &duplicates)
        *ref = AT(Node, world, *ref)->target;
    return duplicates;
}

static void emit_class(Query *query, const Class *cls)
{
    const Snapshot *world = query->world;
    Arena *arena = query->scratch;
    bool placeholder = cls->flags & CLASS_PLACEHOLDER;
    SystemClassId in_system = class_system_class(world, cls);
    ValueList ancestors = {0};
    for (Ref ref = cls->superclass; ref; ref = AT(Class, world, ref)->superclass)
        VEC_PUSH(arena, &ancestors, value_text(class_label(arena, world, AT(Class, world, ref))));
    ValueList labels = {0};
    RefList duplicates = duplicates_of(arena, world, cls);
    VEC_EACH (ref, &duplicates)
        VEC_PUSH(arena, &labels, value_text(class_label(arena, world, AT(Class, world, *ref))));

    Value row = MAP_OF(
        {"class", value_text(class_label(arena, world, cls))}, {"image", value_text(class_image_label(world, cls))},
        {"member", placeholder ? NIL : value_at(world, cls->source)},
        {"library", placeholder ? value_at(world, cls->source) : NIL},
        {"address", cls->image ? value_address(cls->address) : NIL}, {"state", value_text(class_state(world, cls))},
        {"traits", traits(arena, world, cls)}, {"superclasses", value_list(ancestors)},
        {"instance_size", placeholder ? NIL : value_number(class_instance_size(world, cls))},
        {"ivar_slide", value_number(cls->own ? AT(Body, world, cls->own)->slide : 0)},
        {"extended", value_bool(class_is_extended(world, cls, SIDE_INSTANCE))},
        {"metaclass_extended", value_bool(class_is_extended(world, cls, SIDE_CLASS))},
        {"protocols", protocols_of(arena, world, cls, in_system)},
        {"method_lists", method_lists(arena, world, cls, in_system)}, {"duplicates", value_list(labels)});
    query_emit(query, with_system_fields(arena, &world->system, in_system, row));
}

/* A system class that no image has bound, and that so has no placeholder. */
static void emit_system_class(Query *query, SystemClassId number)
{
    const Snapshot *world = query->world;
    const System *system = &world->system;
    Arena *arena = query->scratch;
    SystemClassInfo cls = system_class(system, number);
    ValueList ancestors = {0};
    for (SystemClassId above = cls.superclass; above; above = system_class(system, above).superclass)
        VEC_PUSH(arena, &ancestors, value_text(system_class(system, above).name));
    Value row =
        MAP_OF({"class", value_text(cls.name)}, {"library", value_text(system_library(system, cls.library).name)},
               {"state", value_text("placeholder")}, {"superclasses", value_list(ancestors)},
               {"protocols", protocols_of(arena, world, NULL, number)},
               {"method_lists", method_lists(arena, world, NULL, number)});
    query_emit(query, with_system_fields(arena, system, number, row));
}

static bool is_future_class(const Snapshot *world, const char *name)
{
    CHAIN_EACH (Future, future, world, world->commit->futures.head)
        if (text_equal(text_at(world, future->name), name) && !chain_head(world, &future->filled))
            return true;
    return false;
}

static int query_class(Query *query)
{
    const Snapshot *world = query->world;
    const char *name = value_get_text(query->arguments, "class");
    const Class *cls = class_find_any(world, bytes_of(name));
    if (!cls && is_future_class(world, name)) {
        query_emit(query, MAP_OF({"class", value_text(name)}, {"state", value_text("future")}));
        return 0;
    }
    Receiver receiver = receiver_find(world, bytes_of(name), SIDE_INSTANCE);
    if (!cls && receiver) {
        emit_system_class(query, receiver_system_class(world, receiver));
        return 0;
    }

    int r = query_find_class(query, name, &cls);
    if (r < 0)
        return r;
    emit_class(query, cls);
    RefList duplicates = duplicates_of(query->arena, world, cls);
    VEC_EACH (ref, &duplicates)
        emit_class(query, AT(Class, world, *ref));
    return 0;
}

const Question QUESTION_CLASS = {
    {"class", "A class and its duplicates", {WORLD_PARAM, CLASS_PARAM}, {PAGING_OPTIONS}},
    query_class,
};
