/*
 * The question `header`: one class with its categories, or one protocol, as Objective-C that compiles without an SDK.
 * The first row has what must be declared ahead. Each of the others is one @interface or @protocol.
 */
#include "class_search.h"
#include "imports.h"
#include "sources.h"
#include "world_system.h"

typedef struct {
    Sources sources;
    Forwards forwards;
    const Snapshot *world;
    Arena *arena;
    const char *label;  /* of the class; NULL for a protocol */
    const char *import; /* of the class that the rows build on, or "" */
    ValueList rows;     /* held back until the forward declarations are known */
} Header;

static void add_row(Header *header, const Interface *interface, const char *name, const char *image)
{
    const char *text = interface_text(header->arena, &header->forwards, interface);
    VEC_PUSH(header->arena, &header->rows, interface_row(header->arena, interface, name, image, text));
}

static void import_class(Header *header, const Class *cls)
{
    Arena *arena = header->arena;
    const char *identifier = sources_class_identifier(&header->sources, cls);
    const char *file = imports_header_of(arena, header->world, cls, identifier);
    header->import = imports_or_else(arena, file, imports_stand_in(arena, identifier));
}

/*
 * An SDK's header would define the class a second time, so its superclass is always a stand-in. And all that the
 * built-in system knows is in the SDK, so there the whole class is only for a compiler that has none.
 */
static void add_system_class(Header *header, SystemClassId number)
{
    Arena *arena = header->arena;
    const System *system = &header->world->system;
    SystemClassInfo cls = system_class(system, number);
    if (cls.bodies.first == cls.bodies.end)
        return;
    const char *library = system_library(system, cls.library).name;
    Interface own = interface_of_system_body(arena, system, cls.bodies.end - 1);
    const char *text = interface_text(arena, &header->forwards, &own);
    if (own.superclass)
        text = arena_printf(arena, "%s%s", imports_stand_in(arena, own.superclass), text);
    const char *file = system_is_complete(system) ? NULL : imports_framework_header(arena, library);
    if (file)
        text = imports_or_else(arena, file, text);
    VEC_PUSH(arena, &header->rows, interface_row(arena, &own, header->label, library, text));

    SYSTEM_EACH(body, ((SystemRange){cls.bodies.first, cls.bodies.end - 1}))
    {
        SystemLibraryId home = system_body(system, body).library;
        if (!world_sees_library(header->world, home))
            continue;
        Interface category = interface_of_system_body(arena, system, body);
        add_row(header, &category, header->label, system_library(system, home).name);
    }
}

static void add_class(Header *header, const Class *cls)
{
    Arena *arena = header->arena;
    const Snapshot *world = header->world;
    header->label = class_label(arena, world, cls);
    SystemClassId system_number = class_system_class(world, cls);
    if (system_number) {
        add_system_class(header, system_number);
    } else if (cls->flags & CLASS_PLACEHOLDER) {
        import_class(header, cls);
    } else {
        Interface own = interface_of_class(arena, &header->sources, cls);
        add_row(header, &own, header->label, class_image_label(world, cls));
        if (cls->superclass)
            import_class(header, AT(Class, world, cls->superclass));
    }

    RefList bodies = CHAIN_IN_ORDER(Body, arena, world, chain_head(world, &cls->bodies));
    VEC_EACH (ref, &bodies) {
        const Body *body = AT(Body, world, *ref);
        if (!body_is_shown(body))
            continue;
        Interface category = interface_of_category(arena, &header->sources, body);
        add_row(header, &category, header->label, image_label(world, body->image) ?: IMAGE_LABEL_DYNAMIC);
    }
}

/* An image's copy has types, which the built-in system's lacks. Adds no row if there is no such protocol. */
static int add_protocol(Header *header, const char *name)
{
    Arena *arena = header->arena;
    const Snapshot *world = header->world;
    DeclaredProtocol declared;
    int r = declared_protocol(header->sources.query, world, name, &declared);
    if (r < 0)
        return r;
    if (declared.declaration) {
        Interface interface = interface_of_protocol(arena, world, &declared);
        add_row(header, &interface, protocol_text(declared.fact, declared.declaration->name),
                image_label(world, ref_of(world, declared.image)));
        return 0;
    }
    SystemProtocolInfo known = system_protocol(&world->system, system_find_protocol(&world->system, bytes_of(name)));
    if (known.body) {
        Interface interface = interface_of_system_body(arena, &world->system, known.body);
        add_row(header, &interface, known.name, system_library(&world->system, known.library).name);
    }
    return 0;
}

/* A class comes before a protocol of the same name, unless a protocol was asked for. */
static int add_named(Header *header, const char *name, bool only_protocol)
{
    Query *query = header->sources.query;
    const Class *cls = only_protocol ? NULL : class_find_any(query->world, bytes_of(name));
    SystemClassId system_number = only_protocol ? 0 : world_find_system_class(query->world, bytes_of(name));
    if (cls) {
        query_warn_of_lookalikes(query, name);
        add_class(header, cls);
        return 0;
    }
    if (system_number) {
        header->label = system_class(&query->world->system, system_number).name;
        add_system_class(header, system_number);
        return 0;
    }
    int r = add_protocol(header, name);
    if (r < 0 || header->rows.count)
        return r;
    return query_refuse_name(query, name, only_protocol ? SOUGHT_PROTOCOL : SOUGHT_CLASS | SOUGHT_PROTOCOL);
}

static int answer_header(Query *query)
{
    Arena *arena = query->arena;
    Header header = {{query}, {arena}, query->world, arena, .import = ""};
    int r = add_named(&header, value_get_text(query->arguments, "class"), value_get_bool(query->arguments, "protocol"));
    if (r < 0)
        return r;

    const char *prelude = arena_printf(arena, "%s%s", header.import, forwards_take(arena, &header.forwards));
    if (*prelude)
        query_emit(query, MAP_OF({"kind", value_text("prelude")}, {"class", value_text(header.label)},
                                 {"protocol", NIL}, {"category", NIL}, {"image", NIL}, {"text", value_text(prelude)}));
    VEC_EACH (row, &header.rows)
        query_emit(query, *row);
    return 0;
}

const Question QUESTION_HEADER = {
    {"header",
     "A class and its categories, or a protocol, as Objective-C",
     {WORLD_PARAM, CLASS_PARAM},
     {{"protocol", PARAM_FLAG}, PAGING_OPTIONS}},
    answer_header,
};
