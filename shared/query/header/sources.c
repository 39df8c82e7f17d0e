/* Gathers what a class, a category or a protocol declares, and what there is to say about each of its methods. */
#include "sources.h"

#include "identifier.h"
#include "protocols.h"
#include "survey.h"

#include <inttypes.h>

static const char *claim_identifier(Sources *sources, Ref key, const char *name)
{
    Arena *arena = sources->query->arena;
    const char *identifier = map_get_number(&sources->identifiers, key).pointer;
    if (identifier)
        return identifier;
    const char *wanted = identifier_for_class(arena, name);
    identifier = wanted;
    for (uint32_t copy = 2; !map_add(arena, &sources->taken, identifier); copy++)
        identifier = arena_printf(arena, "%s_%u", wanted, copy);
    map_at_number(arena, &sources->identifiers, key)->pointer = (void *)identifier;
    return identifier;
}

const char *sources_class_identifier(Sources *sources, const Class *cls)
{
    const Snapshot *world = sources->query->world;
    return claim_identifier(sources, ref_of(world, cls), class_stored_name(world, cls));
}

const char *sources_owner_identifier(Sources *sources, const Body *category)
{
    const Snapshot *world = sources->query->world;
    if (category->owner)
        return sources_class_identifier(sources, AT(Class, world, category->owner));
    return claim_identifier(sources, category->owner_name, text_at(world, category->owner_name) ?: "?");
}

bool body_is_shown(const Body *body)
{
    bool adds_something = body->methods[SIDE_INSTANCE] || body->methods[SIDE_CLASS] || body->protocols.count;
    return body->kind == BODY_CATEGORY || (body->kind == BODY_DYNAMIC && adds_something);
}

/* The copy that the runtime keeps, or NULL. An image's are all noted when the first of them is needed. */
static const DeclaredProtocol *find_protocol(Sources *sources, const char *name)
{
    Query *query = sources->query;
    const Snapshot *world = query->world;
    const Protocol *kept = protocol_find(world, bytes_of(name));
    if (kept && map_add_number(query->arena, &sources->images, kept->image)) {
        const Image *image = AT(Image, world, kept->image);
        const ProtocolFact *fact = declared_in_image_or_warn(query, world, image);
        VEC_EACH (declaration, &fact->protocols) {
            const char *stored = protocol_text(fact, declaration->name);
            const Protocol *its_kept = protocol_find(world, bytes_of(stored));
            if (!its_kept || its_kept->image != kept->image)
                continue;
            DeclaredProtocol *protocol = ARENA_NEW(query->arena, DeclaredProtocol);
            *protocol = (DeclaredProtocol){image, fact, declaration};
            map_at(query->arena, &sources->protocols, stored)->pointer = protocol;
        }
    }
    return map_get(&sources->protocols, name).pointer;
}

/* By side, from selectors to encodings. */
typedef struct {
    Map of_side[2];
} ExtendedTypes;

static void add_protocol_types(Arena *arena, const DeclaredProtocol *protocol, ExtendedTypes *types)
{
    const ProtocolFact *fact = protocol->fact;
    PackRange range = protocol->declaration->methods;
    for (uint32_t i = 0; i < range.count; i++) {
        const ProtocolMember *method = &fact->methods.items[range.first + i];
        MapValue *known =
            map_at(arena, &types->of_side[protocol_member_side(method)], protocol_text(fact, method->name));
        if (!known->pointer)
            known->pointer = (void *)protocol_text(fact, method->types);
    }
}

/* A class's own encodings say only "an object" or "a block". Its protocols', and its superclasses', say which. */
static ExtendedTypes extended_types_of(Arena *arena, Sources *sources, const Class *cls)
{
    const Snapshot *world = sources->query->world;
    ExtendedTypes types = {0};
    Map seen = {0};
    for (; cls; cls = MAYBE(Class, world, cls->superclass)) {
        NameList names = class_conformances(arena, world, cls);
        VEC_EACH (name, &names) {
            const DeclaredProtocol *protocol = find_protocol(sources, *name);
            if (protocol && map_add(arena, &seen, *name))
                add_protocol_types(arena, protocol, &types);
        }
    }
    return types;
}

/* Whether an extended encoding is the plain one with only class names, in quotes, and blocks' signatures added. */
static bool extends(Arena *arena, const char *extended, const char *plain)
{
    while (*plain && *extended == *plain) {
        const char *start = extended;
        bool is_block = text_starts_with(plain, "@?");
        if (*plain != '@')
            extended++;
        else if (!encoding_read_type(arena, &extended) || is_block != text_starts_with(start, "@?"))
            return false;
        plain += is_block ? 2 : 1;
    }
    return !*plain && !*extended;
}

static const char *note_on_method(Arena *arena, const Snapshot *world, Definition method)
{
    TextBuilder note = {0};
    text_add(arena, &note, arena_printf(arena, "0x%" PRIx64, definition_method(method)->address));
    const char *origin = definition_origin(world, method);
    if (origin)
        text_add(arena, &note, arena_printf(arena, ", merged from category %s", origin));

    const MethodList *list = method.list;
    const Class *owner = MAYBE(Class, world, list->owner);
    if (!owner || definition_is_load(world, method))
        return text_of(&note);
    Definition winner = side_find(world, &owner->sides[list->side], list->selectors[method.index]);
    if (winner.list && (winner.list != list || winner.index != method.index))
        text_add(arena, &note, arena_printf(arena, ", hidden by %s", definition_phrase(arena, world, winner)));
    return text_of(&note);
}

static void add_methods(Arena *arena, const Snapshot *world, Interface *interface, Ref ref, const ExtendedTypes *known)
{
    const MethodList *list = MAYBE(MethodList, world, ref);
    for (uint32_t i = 0; list && i < list->count; i++) {
        Definition method = {list, i};
        const char *selector = definition_selector(world, method);
        const char *types = text_at(world, definition_method(method)->types) ?: "";
        const char *extended = map_get(&known->of_side[list->side], selector).pointer;
        if (extended && extends(arena, extended, types))
            types = extended;
        VEC_PUSH(arena, &interface->methods, {selector, types, note_on_method(arena, world, method), list->side});
    }
}

static void add_protocols_and_properties(Arena *arena, const Snapshot *world, Interface *interface, const Body *body)
{
    for (uint32_t i = 0; i < body->protocols.count; i++)
        VEC_PUSH(arena, &interface->protocols, text_at(world, ITEMS(Ref, world, body->protocols)[i]) ?: "");
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        for (uint32_t i = 0; i < body->properties[side].count; i++) {
            const Property *property = ITEMS(Property, world, body->properties[side]) + i;
            VEC_PUSH(arena, &interface->properties,
                     {text_at(world, property->name) ?: "", text_at(world, property->attributes) ?: "", .side = side});
        }
    }
}

static const char *ivar_identifier(Arena *arena, const Snapshot *world, const Ivar *ivar)
{
    return identifier_for(arena, text_at(world, ivar->name) ?: "unnamed");
}

static void add_ivars(Arena *arena, const Snapshot *world, Interface *interface, const Class *cls)
{
    RefList ivars = class_ivars(arena, world, cls);
    Map inherited = {0};
    for (Ref above = cls->superclass; above && ivars.count; above = AT(Class, world, above)->superclass) {
        RefList theirs = class_ivars(arena, world, AT(Class, world, above));
        VEC_EACH (ref, &theirs)
            map_add(arena, &inherited, ivar_identifier(arena, world, AT(Ivar, world, *ref)));
    }
    VEC_EACH (ref, &ivars) {
        const Ivar *ivar = AT(Ivar, world, *ref);
        bool hides = map_get(&inherited, ivar_identifier(arena, world, ivar)).number;
        VEC_PUSH(arena, &interface->ivars,
                 {text_at(world, ivar->name), text_at(world, ivar->type), ivar->offset, ivar->size, hides});
    }
}

Interface interface_of_class(Arena *arena, Sources *sources, const Class *cls)
{
    const Snapshot *world = sources->query->world;
    const char *place = text_at(world, cls->source) ?: class_image_label(world, cls);
    const char *state = cls->flags & CLASS_IGNORED ? "; the runtime drops it, since a superclass is missing" : "";
    Interface interface = {
        .kind = INTERFACE_CLASS,
        .title = arena_printf(arena, "%s, in %s%s", class_stored_name(world, cls), place, state),
        .identifier = sources_class_identifier(sources, cls),
    };
    if (cls->superclass)
        interface.superclass = sources_class_identifier(sources, AT(Class, world, cls->superclass));
    if (cls->own)
        add_protocols_and_properties(arena, world, &interface, AT(Body, world, cls->own));
    add_ivars(arena, world, &interface, cls);
    ExtendedTypes types = extended_types_of(arena, sources, cls);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
        add_methods(arena, world, &interface, cls->sides[side].methods, &types);
    return interface;
}

Interface interface_of_category(Arena *arena, Sources *sources, const Body *body)
{
    const Snapshot *world = sources->query->world;
    Interface interface = {INTERFACE_CATEGORY, "Added at run time", sources_owner_identifier(sources, body)};
    if (body->kind == BODY_CATEGORY) {
        const char *place = text_at(world, body->member) ?: image_label(world, body->image);
        interface.category = text_at(world, body->name) ?: "?";
        interface.title = arena_printf(arena, "Category %s, in %s", interface.category, place);
    }
    add_protocols_and_properties(arena, world, &interface, body);
    ExtendedTypes types = extended_types_of(arena, sources, MAYBE(Class, world, body->owner));
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
        add_methods(arena, world, &interface, body->methods[side], &types);
    return interface;
}

Interface interface_of_protocol(Arena *arena, const Snapshot *world, const DeclaredProtocol *protocol)
{
    const ProtocolFact *fact = protocol->fact;
    const ProtocolDeclaration *declaration = protocol->declaration;
    const char *name = protocol_text(fact, declaration->name);
    Interface interface = {
        .kind = INTERFACE_PROTOCOL,
        .title = arena_printf(arena, "Protocol %s, in %s", name, image_label(world, ref_of(world, protocol->image))),
        .identifier = identifier_for(arena, name),
    };
    for (uint32_t i = 0; i < declaration->parents.count; i++) {
        PackString parent = fact->parents.items[declaration->parents.first + i];
        if (parent != declaration->name)
            VEC_PUSH(arena, &interface.protocols, protocol_text(fact, parent));
    }
    for (uint32_t i = 0; i < declaration->properties.count; i++) {
        const ProtocolMember *property = &fact->properties.items[declaration->properties.first + i];
        VEC_PUSH(arena, &interface.properties,
                 {protocol_text(fact, property->name), protocol_text(fact, property->types),
                  .side = protocol_member_side(property)});
    }
    for (uint32_t i = 0; i < declaration->methods.count; i++) {
        const ProtocolMember *method = &fact->methods.items[declaration->methods.first + i];
        VEC_PUSH(arena, &interface.methods,
                 {protocol_text(fact, method->name), protocol_text(fact, method->types),
                  .side = protocol_member_side(method), .optional = method->flags & PROTOCOL_MEMBER_OPTIONAL});
    }
    return interface;
}

/* A real system gives an address, and the built-in one a version of the OS. NULL if there is neither. */
static const char *note_on_system_member(Arena *arena, uint64_t address, uint32_t since)
{
    if (address)
        return arena_printf(arena, "0x%" PRIx64, address);
    return since ? arena_printf(arena, "since %s", system_version_text(arena, since)) : NULL;
}

static void add_system_members(Arena *arena, const System *system, const SystemBodyInfo *body, Interface *interface)
{
    SYSTEM_EACH(number, body->adoptions)
    VEC_PUSH(arena, &interface->protocols, system_adoption(system, number));
    SYSTEM_EACH(number, body->ivars)
    {
        SystemIvarInfo ivar = system_ivar(system, number);
        VEC_PUSH(arena, &interface->ivars, {ivar.name, ivar.type, ivar.offset, ivar.size});
    }
    SYSTEM_EACH(number, body->properties)
    {
        SystemPropertyInfo property = system_property(system, number);
        VEC_PUSH(arena, &interface->properties,
                 {property.name, property.attributes ?: "", note_on_system_member(arena, 0, property.since),
                  property.side, property.flags & SYSTEM_OPTIONAL});
    }
    SYSTEM_EACH(number, body->members)
    {
        SystemMethodInfo method = system_method(system, system_member(system, number));
        if (method.flags & SYSTEM_ACCESSOR)
            continue;
        VEC_PUSH(arena, &interface->methods,
                 {method.selector, method.types, note_on_system_member(arena, method.address, method.since),
                  method.side, body->protocol && method.flags & SYSTEM_OPTIONAL});
    }
}

Interface interface_of_system_body(Arena *arena, const System *system, SystemBodyId number)
{
    SystemBodyInfo body = system_body(system, number);
    SystemClassInfo cls = system_class(system, body.cls);
    const char *library = system_library(system, body.library).name;
    const char *limit = system_is_complete(system) ? "" : ": the names that it declares in public, without types";
    Interface interface = {.identifier = identifier_for_class(arena, cls.name)};
    if (body.kind == SYSTEM_BODY_PROTOCOL) {
        const char *name = system_protocol(system, body.protocol).name;
        interface.kind = INTERFACE_PROTOCOL;
        interface.identifier = identifier_for(arena, name);
        interface.title = arena_printf(arena, "Protocol %s, in %s%s", name, library, limit);
    } else if (body.kind == SYSTEM_BODY_OWN) {
        interface.kind = INTERFACE_CLASS;
        interface.title = arena_printf(arena, "%s, in %s%s", cls.name, library, limit);
        if (cls.superclass)
            interface.superclass = identifier_for_class(arena, system_class(system, cls.superclass).name);
    } else {
        interface.kind = INTERFACE_CATEGORY;
        interface.category = body.category ?: library;
        interface.title = arena_printf(arena, "Category %s, in %s%s", interface.category, library, limit);
    }
    add_system_members(arena, system, &body, &interface);
    return interface;
}

Value interface_row(Arena *arena, const Interface *interface, const char *name, const char *image, const char *text)
{
    static const char *const kinds[] = {"class", "category", "protocol"};
    bool is_protocol = interface->kind == INTERFACE_PROTOCOL;
    return MAP_NEW(arena, {"kind", value_text(kinds[interface->kind])}, {"class", is_protocol ? NIL : value_text(name)},
                   {"protocol", is_protocol ? value_text(name) : NIL}, {"category", value_text(interface->category)},
                   {"image", value_text(image)}, {"text", value_text(text)});
}
