/* Causes where the method was declared or written, and still is not there for the runtime to find. */
#include "accessors.h"
#include "declared.h"
#include "inquiry.h"
#include "protocols.h"
#include "survey.h"

/* ---- Declared, and not implemented ---- */

static const char *property_fix(const Inquiry *inquiry, const Body *body, bool is_dynamic)
{
    if (is_dynamic && lineage_has(&inquiry->lineage, "NSManagedObject"))
        return "check that the Core Data model has the attribute, and that the object was made from its entity";
    if (is_dynamic)
        return "implement the accessor, or take away @dynamic";
    if (body->kind == BODY_CATEGORY)
        return "implement the accessor, which the compiler does not do for a category";
    return "implement the accessor, or @synthesize the property";
}

/* The compiler lists a protocol's properties among the class's own. `protocol` is the one that has this, or NULL. */
static bool blame_property(Inquiry *inquiry, const Ancestor *ancestor, const Body *body, const char *protocol)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    Array properties = body->properties[inquiry->side];
    for (uint32_t i = 0; i < properties.count; i++) {
        const Property *property = ITEMS(Property, world, properties) + i;
        const char *name = text_at(world, property->name) ?: "";
        const char *attributes = text_at(world, property->attributes) ?: "";
        Accessors accessors = property_accessors(arena, name, attributes);
        if (!text_equal(inquiry->selector, accessors.getter) && !text_equal(inquiry->selector, accessors.setter))
            continue;
        bool is_dynamic = property_attribute(arena, attributes, 'D');
        const char *category = body->name ? arena_printf(arena, "(%s)", text_at(world, body->name)) : "";
        const char *origin = protocol ? arena_printf(arena, " of %s", protocol) : "";
        const char *message = arena_printf(arena, "%s%s declares the %sproperty %s%s, and nothing implements %s%s",
                                           ancestor->name, category, is_dynamic ? "@dynamic " : "", name, origin,
                                           side_sign(inquiry->side), inquiry->selector);
        inquiry_add(inquiry,
                    (Cause){RANK_NOT_IMPLEMENTED, "not-implemented", message, property_fix(inquiry, body, is_dynamic)});
        return true;
    }
    return false;
}

/* An image's copy of one of the system's protocols may be from an SDK that lacked the method. */
static void find_in_system_protocols(Inquiry *inquiry, const Class *cls, DeclaredMethod *found)
{
    const System *system = &inquiry->world->system;
    SystemSelectorId selector = system_find_selector(system, bytes_of(inquiry->selector));
    NameList adopted = class_conformances(inquiry->arena, inquiry->world, cls);
    VEC_EACH (name, &adopted) {
        SystemBodyId body = system_protocol(system, system_find_protocol(system, bytes_of(*name))).body;
        SystemRange methods =
            body ? system_methods_in(system, selector, (SystemRange){body, body + 1}) : (SystemRange){0};
        SYSTEM_EACH(method, methods)
        {
            SystemMethodInfo info = system_method(system, method);
            if (info.side == inquiry->side)
                *found = (DeclaredMethod){.protocol = *name, .optional = info.flags & SYSTEM_OPTIONAL};
        }
    }
}

/* The nearest class that the world has, which stands for those above it too; or NULL. */
static const Ancestor *nearest_in_world(const Lineage *lineage)
{
    VEC_EACH (ancestor, &lineage->ancestors)
        if (ancestor->cls)
            return ancestor;
    return NULL;
}

static void blame_protocol(Inquiry *inquiry, const Ancestor *adopter, const DeclaredMethod *declared)
{
    const char *message = arena_printf(inquiry->arena, "%s adopts %s, and does not implement its %s method %s%s",
                                       adopter->name, declared->protocol, declared->optional ? "optional" : "required",
                                       side_sign(inquiry->side), inquiry->selector);
    const char *fix =
        declared->optional ? "implement it, or have the sender ask respondsToSelector: first" : "implement it";
    inquiry_add(inquiry, (Cause){RANK_NOT_IMPLEMENTED, "not-implemented", message, fix});
}

int blame_missing_implementation(Inquiry *inquiry)
{
    /* A system class that declares the method is what implements it. */
    const Snapshot *world = inquiry->world;
    const Ancestor *nearest = nearest_in_world(&inquiry->lineage);
    if (inquiry->declared || !nearest)
        return 0;

    /* Properties are still worth a look if the images' protocols cannot be read. */
    DeclaredMethod declared = {0};
    int r = declared_for_class(inquiry->query, world, nearest->cls, inquiry->side, inquiry->selector, &declared);
    VEC_EACH (ancestor, &inquiry->lineage.ancestors)
        if (!declared.protocol && ancestor->cls)
            find_in_system_protocols(inquiry, ancestor->cls, &declared);

    VEC_EACH (ancestor, &inquiry->lineage.ancestors) {
        RefList bodies = ancestor->cls ? class_bodies(inquiry->arena, world, ancestor->cls) : (RefList){0};
        VEC_EACH (body, &bodies)
            if (blame_property(inquiry, ancestor, AT(Body, world, *body), declared.protocol))
                return r;
    }
    if (declared.protocol)
        blame_protocol(inquiry, nearest, &declared);
    return r;
}

/* ---- Newer than the OS ---- */

void blame_newer_os(Inquiry *inquiry)
{
    if (!inquiry->declared)
        return;
    Arena *arena = inquiry->arena;
    uint32_t since = system_method(&inquiry->world->system, inquiry->declared).since;
    const char *older = inquiry_older_os(inquiry, since);
    if (!older)
        return;
    const char *version = system_version_text(arena, since);
    const char *message = arena_printf(arena, "%s came with version %s of the OS, but %s",
                                       inquiry_system_phrase(inquiry, inquiry->declared), version, older);
    const char *fix = arena_printf(arena, "guard the call with @available, or raise the minimum OS to %s", version);
    inquiry_add(inquiry, (Cause){RANK_NEWER_OS, "newer-os", message, fix});
}

/* ---- Swift ---- */

static bool is_swift_class(const Ancestor *ancestor)
{
    if (ancestor->system)
        return false;
    if (ancestor->cls && ancestor->cls->flags & (CLASS_SWIFT_STABLE | CLASS_SWIFT_LEGACY))
        return true;
    return text_starts_with(ancestor->name, "_Tt") || strchr(ancestor->name, '.');
}

/* Swift gives a class with no superclass a root of its own, SwiftObject. */
static bool lacks_nsobject(const Inquiry *inquiry)
{
    if (!inquiry->lineage.is_known)
        return inquiry->crash->failure.lacks_nsobject;
    const char *root = lineage_root(&inquiry->lineage);
    return !text_equal(root, "NSObject") && !text_equal(root, "NSProxy");
}

void blame_swift(Inquiry *inquiry)
{
    Arena *arena = inquiry->arena;
    const Ancestor *receiver = inquiry->lineage.ancestors.items;
    const char *sign = side_sign(inquiry->side);
    Cause cause = {RANK_SWIFT, "swift"};
    if (text_ends_with(inquiry->cls, "_SwiftValue")) {
        cause.message = arena_printf(arena,
                                     "the receiver is a boxed Swift value, such as a struct, an enum or an Optional, "
                                     "and the box has no method %s%s",
                                     sign, inquiry->selector);
        cause.fix = "unwrap it, or pass its rawValue or an NSObject, where Swift hands it to Objective-C as Any";
    } else if (!is_swift_class(receiver)) {
        return;
    } else if (lacks_nsobject(inquiry)) {
        cause.message = arena_printf(arena, "%s is a Swift class that does not descend from NSObject, and has no %s%s",
                                     receiver->name, sign, inquiry->selector);
        cause.fix = "make it a subclass of NSObject, and mark a method of your own @objc";
    } else {
        /* With a surer cause, or a method of the system's, there is nothing that Swift failed to expose. */
        bool is_explained = false;
        VEC_EACH (known, &inquiry->causes)
            is_explained |= known->rank < RANK_RENAMED && known->rank != RANK_NOT_IMPLEMENTED;
        if (is_explained || inquiry->declared)
            return;
        cause.message = arena_printf(arena, "%s is a Swift class, and does not expose %s%s to Objective-C",
                                     receiver->name, sign, inquiry->selector);
        cause.fix = "if it has the method, mark that @objc and name it with #selector";
    }
    inquiry_add(inquiry, cause);
}
