/* The question `dump`: flat tables, for scripts. The fields of a row are its table's columns, in order. */
#include "check/finding.h"
#include "code/refs.h"
#include "map.h"
#include "protocols.h"
#include "query.h"
#include "resolution.h"
#include "survey.h"

#include <inttypes.h>

/* The class whose rows are being made. */
typedef struct {
    Query *query;
    const Snapshot *world;
    const Class *cls;
    Value label;
    Arena *arena; /* lasts for one class */
} Dump;

static void dump_class(const Dump *dump)
{
    const Class *superclass =
        dump->cls->flags & CLASS_IGNORED ? NULL : MAYBE(Class, dump->world, dump->cls->superclass);
    query_emit(dump->query,
               MAP_OF({"class", dump->label}, {"image", value_text(class_image_label(dump->world, dump->cls))},
                      {"superclass", value_text(class_label(dump->arena, dump->world, superclass))},
                      {"state", value_text(class_state(dump->world, dump->cls))}));
}

/* The winner, and then the code of each method that it shadows. */
static void dump_method(const Dump *dump, int side, Ref selector)
{
    const Snapshot *world = dump->world;
    Arena *scratch = dump->query->scratch;
    Receiver receiver = receiver_of(ref_of(world, dump->cls), side);
    DefinitionList all = resolve_all(scratch, world, receiver, selector);
    if (!all.count)
        return;
    ValueList shadowed = {0};
    for (uint32_t i = 1; i < all.count; i++) {
        Value address = implementation_address(world, definition_implementation(world, all.items[i]));
        if (address.type != VALUE_NIL)
            VEC_PUSH(scratch, &shadowed,
                     value_text(arena_printf(scratch, "%s:0x%" PRIx64,
                                             definition_image_label(world, all.items[i]) ?: "?", address.number)));
    }
    Definition winner = all.items[0];
    query_emit(dump->query, MAP_OF({"class", dump->label}, {"side", value_text(side_sign(side))},
                                   {"selector", value_at(world, selector)},
                                   {"owner", value_text(definition_class(scratch, world, winner))},
                                   {"category", value_text(definition_category(world, winner))},
                                   {"image", value_text(definition_image_label(world, winner))},
                                   {"address", implementation_address(world, definition_implementation(world, winner))},
                                   {"via", value_text(receiver_name(world, resolve(world, receiver, selector).via))},
                                   {"shadowed", value_list(shadowed)}));
}

/* Every selector that the class answers, inherited ones too, in search order. */
static void dump_methods(const Dump *dump)
{
    const Snapshot *world = dump->world;
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        Map seen = {0};
        Ref searched = ref_of(world, &dump->cls->sides[side]);
        for (; searched && !dump->query->stopped; searched = AT(Side, world, searched)->next) {
            RefList lists =
                class_method_lists(dump->arena, world, receiver_class(world, searched), receiver_side(searched));
            VEC_EACH (ref, &lists) {
                const MethodList *list = AT(MethodList, world, *ref);
                for (uint32_t i = 0; i < list->count && !dump->query->stopped; i++)
                    if (map_add_number(dump->arena, &seen, list->selectors[i]))
                        dump_method(dump, side, list->selectors[i]);
            }
        }
    }
}

static void dump_unattached(const Dump *dump)
{
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        Value names = query_waiting_categories(dump->arena, dump->world, dump->cls, side);
        if (names.count)
            query_emit(dump->query,
                       MAP_OF({"class", dump->label}, {"side", value_text(side_sign(side))}, {"categories", names}));
    }
}

static void dump_ivars(const Dump *dump)
{
    RefList ivars = class_ivars(dump->arena, dump->world, dump->cls);
    VEC_EACH (ref, &ivars) {
        const Ivar *ivar = AT(Ivar, dump->world, *ref);
        if (ivar->name)
            query_emit(dump->query, MAP_OF({"class", dump->label}, {"ivar", value_at(dump->world, ivar->name)},
                                           {"offset", value_number(ivar->offset)}, {"size", value_number(ivar->size)}));
    }
}

static void dump_conforms(const Dump *dump)
{
    NameList names = class_conformances(dump->arena, dump->world, dump->cls);
    VEC_EACH (name, &names)
        query_emit(dump->query, MAP_OF({"class", dump->label}, {"protocol", value_text(*name)}));
}

/* Where several bodies have a property of one name, the newest counts. */
static void dump_properties(const Dump *dump)
{
    const Snapshot *world = dump->world;
    RefList bodies = class_bodies(dump->arena, world, dump->cls);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        Map seen = {0};
        VEC_EACH (ref, &bodies) {
            const Body *body = AT(Body, world, *ref);
            const Property *properties = ITEMS(Property, world, body->properties[side]);
            for (uint32_t i = 0; i < body->properties[side].count; i++)
                if (map_add_number(dump->arena, &seen, properties[i].name))
                    query_emit(dump->query, MAP_OF({"class", dump->label}, {"side", value_text(side_sign(side))},
                                                   {"name", value_at(world, properties[i].name)},
                                                   {"attributes", value_at(world, properties[i].attributes)},
                                                   {"image", value_text(image_label(world, body->image))}));
        }
    }
}

static int dump_loads(Query *query)
{
    const Snapshot *world = query->world;
    RefList loads = CHAIN_IN_ORDER(Load, query->arena, world, world->commit->loads.head);
    VEC_EACH (ref, &loads) {
        const Load *load = AT(Load, world, *ref);
        Definition method = {MAYBE(MethodList, world, load->list), load->index};
        if (method.list)
            query_emit(query, MAP_OF({"class", value_text(definition_class(query->scratch, world, method))},
                                     {"category", value_text(definition_category(world, method))},
                                     {"image", value_text(definition_image_label(world, method))},
                                     {"address", value_address(load->address)}));
    }
    return 0;
}

/* A Swift stub receives no message, but categories can wait for it. */
static void add_stubs_with_categories(Query *query, RefList *classes)
{
    RefList nodes = CHAIN_IN_ORDER(Node, query->arena, query->world, query->world->commit->unattachedCategories.head);
    VEC_EACH (node, &nodes) {
        Ref cls = AT(Node, query->world, *node)->target;
        if (AT(Class, query->world, cls)->flags & CLASS_STUB)
            VEC_PUSH(query->arena, classes, cls);
    }
}

/* A class that was dropped for its missing superclass. */
static void add_ignored_classes(Query *query, RefList *classes)
{
    RefList ignored = CHAIN_IN_ORDER(Class, query->arena, query->world, query->world->commit->ignored.head);
    VEC_EACH (cls, &ignored)
        VEC_PUSH(query->arena, classes, *cls);
}

/* Most tables are made class by class, and have `visit`. The others have `make`. */
typedef struct {
    const char *name;
    void (*visit)(const Dump *dump);
    void (*add_classes)(Query *query, RefList *classes); /* beyond those that can receive messages; or NULL */
    int (*make)(Query *query);
} DumpTable;

static const DumpTable TABLES[] = {
    {"classes", dump_class, add_ignored_classes},
    {"methods", dump_methods},
    {"loads", .make = dump_loads},
    {"unattached", dump_unattached, add_stubs_with_categories},
    {"ivars", dump_ivars},
    {"conforms", dump_conforms},
    {"properties", dump_properties},
    {"refs", .make = refs_dump},
};

static int dump_table(Query *query, const DumpTable *table)
{
    if (table->make)
        return table->make(query);
    const Snapshot *world = query->world;
    RefList classes = snapshot_classes(query->arena, world);
    if (table->add_classes)
        table->add_classes(query, &classes);
    for (uint32_t i = 0; i < classes.count && !query->stopped; i++) {
        arena_reset(query->per_item);
        const Class *cls = AT(Class, world, classes.items[i]);
        Value label = value_text(class_label(query->per_item, world, cls));
        table->visit(&(Dump){query, world, cls, label, query->per_item});
    }
    return 0;
}

static int answer_dump(Query *query)
{
    const char *name = value_get_text(query->arguments, "table");
    TextBuilder names = {0};
    for (uint32_t i = 0; i < COUNT_OF(TABLES); i++) {
        if (text_equal(name, TABLES[i].name))
            return dump_table(query, &TABLES[i]);
        series_add(query->arena, &names, i, COUNT_OF(TABLES), TABLES[i].name);
    }
    return error_set(query->error, ERROR_INVALID, "no table %s; there are %s", name, text_of(&names));
}

const Question QUESTION_DUMP = {
    {"dump", "One of the flat tables", {WORLD_PARAM, {"table", PARAM_TEXT}}, {PAGING_OPTIONS}},
    answer_dump,
};
