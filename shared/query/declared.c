/* Finds protocols and their methods in the images' facts, through an index by selector that is made on first use. */
#include "declared.h"

#include "facts.h"
#include "protocols.h"
#include "swift_names.h"

typedef struct MethodEntry {
    DeclaredMethod method;
    const struct MethodEntry *next; /* of the same selector, in the same image */
} MethodEntry;

int declared_in_image(Query *query, const Snapshot *world, const Image *image, const ProtocolFact **fact)
{
    static const ProtocolFact NO_PROTOCOLS;
    *fact = &NO_PROTOCOLS;
    if (!image->protocol_count)
        return 0;
    const void *holder;
    int r = query_read_fact(query, world, image, &FACT_PROTOCOLS, &holder);
    if (r == 0)
        *fact = holder;
    return r;
}

const ProtocolFact *declared_in_image_or_warn(Query *query, const Snapshot *world, const Image *image)
{
    Error *query_error = query->error;
    Error failure;
    const ProtocolFact *fact;
    query->error = &failure;
    int r = declared_in_image(query, world, image, &fact);
    query->error = query_error;
    if (r < 0 && map_add_number(query->memo.arena, &query->memo.values, (uintptr_t)&image->protocol_count))
        query_warn(query, failure.message);
    return fact;
}

/* Leaves `found` as it is if the image has no such protocol. */
static int find_in_image(Query *query, const Snapshot *world, const Image *image, const char *name,
                         DeclaredProtocol *found)
{
    const ProtocolFact *fact;
    int r = declared_in_image(query, world, image, &fact);
    if (r < 0)
        return r;
    VEC_EACH (declaration, &fact->protocols) {
        const char *stored = protocol_text(fact, declaration->name);
        if (text_equal(stored, name) || swift_name_displays_as(stored, bytes_of(name))) {
            *found = (DeclaredProtocol){image, fact, declaration};
            break;
        }
    }
    return 0;
}

int declared_protocol(Query *query, const Snapshot *world, const char *name, DeclaredProtocol *found)
{
    *found = (DeclaredProtocol){0};
    const Protocol *kept = protocol_find(world, bytes_of(name));
    if (kept)
        return find_in_image(query, world, AT(Image, world, kept->image), name, found);

    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        if (!image_has_fact(world, image, &FACT_PROTOCOLS))
            continue;
        int r = find_in_image(query, world, image, name, found);
        if (r < 0 || found->declaration)
            return r;
    }
    return 0;
}

/* From each selector to its chain of MethodEntry. It is filled backwards, so that a chain has the file's order. */
static Map *index_methods(Arena *arena, const Image *image, const ProtocolFact *fact)
{
    Map *index = ARENA_NEW(arena, Map);
    for (uint32_t p = fact->protocols.count; p-- > 0;) {
        const ProtocolDeclaration *protocol = &fact->protocols.items[p];
        for (uint32_t i = 0; i < protocol->methods.count; i++) {
            const ProtocolMember *member = &fact->methods.items[protocol->methods.first + i];
            MapValue *chain = map_at(arena, index, protocol_text(fact, member->name));
            MethodEntry *entry = ARENA_NEW(arena, MethodEntry);
            entry->method = (DeclaredMethod){
                .protocol = protocol_text(fact, protocol->name),
                .image = image,
                .types = protocol_text(fact, member->types),
                .side = protocol_member_side(member),
                .optional = member->flags & PROTOCOL_MEMBER_OPTIONAL,
            };
            entry->next = chain->pointer;
            chain->pointer = entry;
        }
    }
    return index;
}

/* An image that is not linked has none. */
static int entries_in_image(Query *query, const Snapshot *world, const Image *image, const char *selector,
                            const MethodEntry **entries)
{
    *entries = NULL;
    if (image->flags & IMAGE_UNLINKED)
        return 0;
    const ProtocolFact *fact;
    int r = declared_in_image(query, world, image, &fact);
    if (r < 0 || !fact->methods.count)
        return r;

    /* The index lives as long as the decoded fact does, so the fact's address can be its key. */
    Memo *memo = query_memo(query, world, ref_of(world, image));
    Map *index = map_get_number(&memo->values, (uintptr_t)fact).pointer;
    if (!index) {
        index = index_methods(memo->arena, image, fact);
        map_at_number(memo->arena, &memo->values, (uintptr_t)fact)->pointer = index;
    }
    *entries = map_get(index, selector).pointer;
    return 0;
}

int declared_by_any_protocol(Query *query, const Snapshot *world, const char *selector, DeclaredMethod *found)
{
    *found = (DeclaredMethod){0};
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        const MethodEntry *entry;
        int r = entries_in_image(query, world, image, selector, &entry);
        if (r < 0)
            return r;
        if (entry) {
            *found = entry->method;
            break;
        }
    }
    return 0;
}

/* The names of all that the class and its superclasses conform to. It is worked out once for each class. */
static const Map *adopted_by(Query *query, const Snapshot *world, const Class *cls)
{
    /* The key is the address of the field that leads to the class's protocols, which no other memo uses. */
    uint64_t key = (uintptr_t)&cls->own;
    Arena *arena = query->memo.arena;
    Map *adopted = map_get_number(&query->memo.values, key).pointer;
    if (adopted)
        return adopted;
    adopted = ARENA_NEW(arena, Map);
    for (const Class *above = cls; above; above = MAYBE(Class, world, above->superclass)) {
        NameList names = class_conformances(arena, world, above);
        VEC_EACH (name, &names)
            map_add(arena, adopted, *name);
    }
    map_at_number(arena, &query->memo.values, key)->pointer = adopted;
    return adopted;
}

int declared_for_class(Query *query, const Snapshot *world, const Class *cls, int side, const char *selector,
                       DeclaredMethod *found)
{
    *found = (DeclaredMethod){0};
    const Map *adopted = adopted_by(query, world, cls);
    if (!adopted->count)
        return 0;
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        const MethodEntry *entry;
        int r = entries_in_image(query, world, image, selector, &entry);
        if (r < 0)
            return r;
        for (; entry; entry = entry->next) {
            bool applies = entry->method.side == side && map_get(adopted, entry->method.protocol).number;
            bool is_better = !found->protocol || (found->optional && !entry->method.optional);
            if (applies && is_better)
                *found = entry->method;
        }
    }
    return 0;
}
