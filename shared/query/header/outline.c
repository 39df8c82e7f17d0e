/* Lists the parts of a whole header. A file chooses how deep things inherit, so nothing here is recursive. */
#include "outline.h"

#include "sources.h"
#include "survey.h"

typedef struct {
    DeclaredProtocol protocol;
    uint32_t parents_visited;
    bool is_reached;
} PendingProtocol;

/* Adds a protocol after its parents. In a cycle, a parent that is already on the stack comes later all the same. */
static void add_protocol(Arena *arena, const Map *by_name, PendingProtocol *first, Outline *outline)
{
    VEC(PendingProtocol *) stack = {0};
    if (!first->is_reached)
        VEC_PUSH(arena, &stack, first);
    while (stack.count) {
        PendingProtocol *pending = stack.items[stack.count - 1];
        const ProtocolFact *fact = pending->protocol.fact;
        const ProtocolDeclaration *declaration = pending->protocol.declaration;
        pending->is_reached = true;
        if (pending->parents_visited < declaration->parents.count) {
            PackString name = fact->parents.items[declaration->parents.first + pending->parents_visited];
            pending->parents_visited++;
            PendingProtocol *parent = map_get(by_name, protocol_text(fact, name)).pointer;
            if (parent && !parent->is_reached)
                VEC_PUSH(arena, &stack, parent);
            continue;
        }
        stack.count--;
        const char *name = protocol_text(fact, declaration->name);
        VEC_PUSH(arena, &outline->parts, {INTERFACE_PROTOCOL, name, pending->protocol});
        map_at(arena, &outline->protocols, name)->number = outline->parts.count;
    }
}

/* The images are in read order, so of several copies of a protocol this takes the one that the runtime keeps. */
static int add_protocols(Query *query, const RefList *images, Outline *outline)
{
    Arena *arena = query->arena;
    VEC(PendingProtocol *) all = {0};
    Map by_name = {0};
    VEC_EACH (ref, images) {
        const Image *image = AT(Image, query->world, *ref);
        const ProtocolFact *fact;
        int r = declared_in_image(query, query->world, image, &fact);
        if (r < 0)
            return r;
        VEC_EACH (declaration, &fact->protocols) {
            MapValue *known = map_at(arena, &by_name, protocol_text(fact, declaration->name));
            if (known->pointer)
                continue;
            PendingProtocol *pending = ARENA_NEW(arena, PendingProtocol);
            pending->protocol = (DeclaredProtocol){image, fact, declaration};
            known->pointer = pending;
            VEC_PUSH(arena, &all, pending);
        }
    }
    VEC_EACH (pending, &all)
        add_protocol(arena, &by_name, *pending, outline);
    return 0;
}

static bool is_wanted(const Class *cls, Ref only)
{
    bool is_defined = (cls->flags & (CLASS_KNOWN | CLASS_PLACEHOLDER | CLASS_DISPOSED)) == CLASS_KNOWN;
    return is_defined && (!only || cls->image == only);
}

/* Adds a class after those of its ancestors that are wanted too. */
static void add_class(Query *query, Ref first, Ref only, Outline *outline)
{
    const Snapshot *world = query->world;
    RefList lineage = {0};
    for (Ref ref = first; ref && !map_get_number(&outline->classes, ref).number;
         ref = AT(Class, world, ref)->superclass) {
        if (!is_wanted(AT(Class, world, ref), only))
            break;
        VEC_PUSH(query->per_item, &lineage, ref);
    }
    for (uint32_t i = lineage.count; i-- > 0;) {
        const Class *cls = AT(Class, world, lineage.items[i]);
        VEC_PUSH(query->arena, &outline->parts, {INTERFACE_CLASS, class_stored_name(world, cls), .cls = cls});
        map_at_number(query->arena, &outline->classes, lineage.items[i])->number = outline->parts.count;
    }
    arena_reset(query->per_item);
}

static void add_category(Query *query, const Body *body, Outline *outline)
{
    const Snapshot *world = query->world;
    const char *name = text_at(world, body->owner_name) ?: "?";
    if (body->owner)
        name = class_stored_name(world, AT(Class, world, body->owner));
    VEC_PUSH(query->arena, &outline->parts, {INTERFACE_CATEGORY, name, .body = body});
}

static void add_run_time_additions(Query *query, const RefList *classes, Outline *outline)
{
    const Snapshot *world = query->world;
    VEC_EACH (cls, classes) {
        Ref newest = chain_head(world, &AT(Class, world, *cls)->bodies);
        RefList bodies = CHAIN_IN_ORDER(Body, query->per_item, world, newest);
        VEC_EACH (ref, &bodies) {
            const Body *body = AT(Body, world, *ref);
            if (body->kind == BODY_DYNAMIC && body_is_shown(body))
                add_category(query, body, outline);
        }
        arena_reset(query->per_item);
    }
}

/* Nothing of an image that is never loaded is bound, so not even its classes' superclasses are known. */
static const char *describe_unlinked(Query *query, const Image *image)
{
    return arena_printf(query->arena,
                        "%s is never loaded, so its classes are not shown; ask about it alone, with -f %s",
                        image_label(query->world, ref_of(query->world, image)), text_at(query->world, image->key));
}

int outline_make(Query *query, const Image *only, Outline *outline)
{
    Arena *arena = query->arena;
    const Snapshot *world = query->world;
    if (only && only->flags & IMAGE_UNLINKED)
        return error_set(query->error, ERROR_REFUSED, "%s", describe_unlinked(query, only));

    RefList all_images = CHAIN_IN_ORDER(Image, arena, world, world->commit->images.head);
    RefList images = {0};
    VEC_EACH (ref, &all_images) {
        const Image *image = AT(Image, world, *ref);
        if (only && image != only)
            continue;
        if (!(image->flags & IMAGE_UNLINKED))
            VEC_PUSH(arena, &images, *ref);
        else if (image->flags & IMAGE_OBJC)
            query_warn(query, describe_unlinked(query, image));
    }
    *outline = (Outline){0};
    int r = add_protocols(query, &images, outline);
    if (r < 0)
        return r;

    RefList classes = snapshot_classes(arena, world);
    RefList dropped = CHAIN_IN_ORDER(Class, arena, world, world->commit->ignored.head);
    VEC_EACH (cls, &classes)
        add_class(query, *cls, ref_of(world, only), outline);
    VEC_EACH (cls, &dropped)
        add_class(query, *cls, ref_of(world, only), outline);

    VEC_EACH (ref, &images) {
        Array categories = AT(Image, world, *ref)->categories;
        for (uint32_t i = 0; i < categories.count; i++)
            add_category(query, ITEMS(Body, world, categories) + i, outline);
    }
    if (!only)
        add_run_time_additions(query, &classes, outline);
    return 0;
}
