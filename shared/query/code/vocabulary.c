/* Collects the selectors of a process. Nearly every one that is sent is a method's, so those are looked at first. */
#include "vocabulary.h"

#include "accessors.h"
#include "declared.h"
#include "survey.h"
#include "world_system.h"

#include <ctype.h>

/* Of a program, or of what a plug-in adds to it. */
typedef struct {
    Arena *arena;
    RefList images;
    /* A bit for each defined selector's Ref, 64 to an entry: those of one class lie together, and so share entries. */
    Map defined;
    Map accessors;
    bool has_accessors;
} Vocabulary;

static void add_list(Vocabulary *vocabulary, const Snapshot *world, Ref ref)
{
    const MethodList *list = MAYBE(MethodList, world, ref);
    for (uint32_t i = 0; list && i < list->count; i++) {
        Ref selector = list->selectors[i];
        map_at_number(vocabulary->arena, &vocabulary->defined, selector / 64)->number |= UINT64_C(1) << selector % 64;
    }
}

static bool defines(const Vocabulary *vocabulary, Ref selector)
{
    return map_get_number(&vocabulary->defined, selector / 64).number >> selector % 64 & 1;
}

/* What clients have added to a stored world at run time. */
static void add_dynamic_methods(Vocabulary *vocabulary, const Snapshot *world)
{
    RefList classes = snapshot_classes(vocabulary->arena, world);
    VEC_EACH (cls, &classes) {
        CHAIN_EACH (Body, body, world, chain_head(world, &AT(Class, world, *cls)->bodies)) {
            if (body->kind != BODY_DYNAMIC)
                continue;
            add_list(vocabulary, world, body->methods[SIDE_INSTANCE]);
            add_list(vocabulary, world, body->methods[SIDE_CLASS]);
        }
    }
}

/* That of the images whose records are kept in this memo. */
static Vocabulary *vocabulary_of(Query *query, const Snapshot *world, Memo *memo)
{
    static const char memo_keys[2];
    uint64_t key = (uintptr_t)&memo_keys[world != query->world];
    Vocabulary *vocabulary = map_get_number(&memo->values, key).pointer;
    if (vocabulary)
        return vocabulary;

    vocabulary = ARENA_NEW(memo->arena, Vocabulary);
    vocabulary->arena = memo->arena;
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        if (image->flags & IMAGE_UNLINKED || query_memo(query, world, ref_of(world, image)) != memo)
            continue;
        VEC_PUSH(memo->arena, &vocabulary->images, ref_of(world, image));
        RefList lists = image_method_lists(query->arena, world, image);
        VEC_EACH (list, &lists)
            add_list(vocabulary, world, *list);
    }
    if (!query->host)
        add_dynamic_methods(vocabulary, world);
    map_at_number(memo->arena, &memo->values, key)->pointer = vocabulary;
    return vocabulary;
}

/* Core Data also makes these for a @dynamic property, when they are first sent. The star is its capitalized name. */
static const char *const MANAGED_ACCESSORS[] = {
    "primitive*",
    "setPrimitive*:",
    "add*:",
    "add*Object:",
    "remove*:",
    "remove*Object:",
    "insert*:atIndexes:",
    "insertObject:in*AtIndex:",
    "remove*AtIndexes:",
    "removeObjectFrom*AtIndex:",
    "replaceObjectIn*AtIndex:withObject:",
};

static void add_managed_accessors(Arena *arena, const char *name, Map *selectors)
{
    for (size_t i = 0; *name && i < COUNT_OF(MANAGED_ACCESSORS); i++) {
        const char *form = MANAGED_ACCESSORS[i];
        const char *star = strchr(form, '*');
        int initial = toupper((unsigned char)name[0]);
        map_add(arena, selectors,
                arena_printf(arena, "%.*s%c%s%s", (int)(star - form), form, initial, name + 1, star + 1));
    }
}

void vocabulary_add_accessors(Arena *arena, const Snapshot *world, const Body *body, Map *selectors)
{
    for (int side = SIDE_INSTANCE; body && side <= SIDE_CLASS; side++) {
        for (uint32_t i = 0; i < body->properties[side].count; i++) {
            const Property *property = ITEMS(Property, world, body->properties[side]) + i;
            const char *name = text_at(world, property->name) ?: "";
            const char *attributes = text_at(world, property->attributes);
            Accessors accessors = property_accessors(arena, name, attributes);
            map_add(arena, selectors, accessors.getter);
            if (accessors.setter)
                map_add(arena, selectors, accessors.setter);
            if (property_attribute(arena, attributes, 'D'))
                add_managed_accessors(arena, name, selectors);
        }
    }
}

/* A property that is @dynamic, as Core Data's are, has no methods until it is first used. */
static bool has_accessor(Vocabulary *vocabulary, const Snapshot *world, const char *selector)
{
    for (uint32_t i = 0; !vocabulary->has_accessors && i < vocabulary->images.count; i++) {
        const Image *image = AT(Image, world, vocabulary->images.items[i]);
        for (uint32_t j = 0; j < image->classes.count; j++) {
            const Body *own = MAYBE(Body, world, ITEMS(Class, world, image->classes)[j].own);
            vocabulary_add_accessors(vocabulary->arena, world, own, &vocabulary->accessors);
        }
        for (uint32_t j = 0; j < image->categories.count; j++)
            vocabulary_add_accessors(vocabulary->arena, world, ITEMS(Body, world, image->categories) + j,
                                     &vocabulary->accessors);
    }
    vocabulary->has_accessors = true;
    return map_get(&vocabulary->accessors, selector).number;
}

bool vocabulary_defines(Query *query, const Snapshot *world, const char *selector)
{
    Ref ref = selector_find(world, bytes_of(selector));
    if (defines(vocabulary_of(query, world, &query->memo), ref))
        return true;
    if (query->host && defines(vocabulary_of(query, world, &query->host->memo), ref))
        return true;
    return world_system_has_selector(world, bytes_of(selector));
}

int vocabulary_has(Query *query, const char *selector, bool *found)
{
    const Snapshot *world = query->world;
    *found = vocabulary_defines(query, world, selector);
    if (*found)
        return 0;

    DeclaredMethod declared;
    int r = declared_by_any_protocol(query, world, selector, &declared);
    if (r < 0)
        return r;
    Vocabulary *own = vocabulary_of(query, world, &query->memo);
    Vocabulary *hosts = query->host ? vocabulary_of(query, world, &query->host->memo) : own;
    *found = declared.protocol || has_accessor(own, world, selector) || has_accessor(hosts, world, selector);
    return 0;
}

bool vocabulary_knows_system(const Snapshot *world)
{
    SystemRange selectors = system_selectors(&world->system);
    return selectors.first < selectors.end;
}
