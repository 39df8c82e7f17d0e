/* Follows pointers to classes across libraries: by address in a shared cache, and as dyld binds them otherwise. */
#include "class_links.h"

#include <assert.h>

enum { MOST_FORWARDS = 16 };

typedef struct {
    Map exports; /* a ClassPointer for each symbol that is a class, or that forwards and may be one */
    VEC(const char *) reexports;
    uint32_t last_search; /* so that a search visits it once */
} Exporter;

typedef struct {
    SystemClassId cls;
    ClassPointer superclass;
} SuperclassLink;

typedef struct {
    SystemBodyId body;
    ClassPointer cls;
    SystemBodyKind kind;
    uint32_t rank;
} CategoryLink;

struct ClassLinks {
    Arena *arena;
    SystemBuilder *builder;
    Map exporters;     /* by path or alias */
    Map first_exports; /* the first ClassPointer of each symbol, in any library */
    Map classes_by_address;
    VEC(SuperclassLink) superclasses;
    VEC(CategoryLink) categories;

    uint32_t searches;
    VEC(Exporter *) unvisited; /* of the search in progress */
    uint32_t broken_count;
    const ClassPointer *first_broken;
};

ClassLinks *class_links_new(Arena *arena, SystemBuilder *builder)
{
    ClassLinks *links = ARENA_NEW(arena, ClassLinks);
    links->arena = arena;
    links->builder = builder;
    return links;
}

static Exporter *exporter_at(const ClassLinks *links, const char *path)
{
    Exporter *exporter = map_get(&links->exporters, path).pointer;
    assert(exporter);
    return exporter;
}

/* As in the builder, the first to claim a path or a symbol keeps it. */
static void claim(ClassLinks *links, Map *map, const char *key, void *value)
{
    MapValue *slot = map_at(links->arena, map, key);
    if (!slot->pointer)
        slot->pointer = value;
}

void class_links_add_library(ClassLinks *links, const char *path)
{
    claim(links, &links->exporters, path, ARENA_NEW(links->arena, Exporter));
}

void class_links_add_alias(ClassLinks *links, const char *path, const char *alias)
{
    claim(links, &links->exporters, alias, exporter_at(links, path));
}

void class_links_add_reexport(ClassLinks *links, const char *path, const char *reexported)
{
    Exporter *exporter = exporter_at(links, path);
    VEC_PUSH(links->arena, &exporter->reexports, reexported);
}

void class_links_add_export(ClassLinks *links, const char *path, const char *symbol, ClassPointer target)
{
    ClassPointer *kept = ARENA_NEW(links->arena, ClassPointer);
    *kept = target;
    claim(links, &exporter_at(links, path)->exports, symbol, kept);
    claim(links, &links->first_exports, symbol, kept);
}

void class_links_add_address(ClassLinks *links, uint64_t address, SystemClassId cls)
{
    map_at_number(links->arena, &links->classes_by_address, address)->number = cls;
}

void class_links_note_superclass(ClassLinks *links, SystemClassId cls, ClassPointer superclass)
{
    VEC_PUSH(links->arena, &links->superclasses, {cls, superclass});
}

void class_links_note_category(ClassLinks *links, SystemBodyId body, ClassPointer cls, SystemBodyKind kind,
                               uint32_t rank)
{
    VEC_PUSH(links->arena, &links->categories, {body, cls, kind, rank});
}

static void plan_visit(ClassLinks *links, const char *path)
{
    Exporter *exporter = map_get(&links->exporters, path).pointer;
    if (exporter && exporter->last_search != links->searches)
        VEC_PUSH(links->arena, &links->unvisited, exporter);
}

/* Searches the library, and then depth first what it re-exports. */
static const ClassPointer *find_export(ClassLinks *links, const ClassPointer *import)
{
    links->searches++;
    links->unvisited.count = 0;
    plan_visit(links, import->library);
    while (links->unvisited.count) {
        links->unvisited.count--;
        Exporter *exporter = links->unvisited.items[links->unvisited.count];
        exporter->last_search = links->searches;
        const ClassPointer *found = map_get(&exporter->exports, import->symbol).pointer;
        if (found)
            return found;
        for (uint32_t i = exporter->reexports.count; i > 0; i--)
            plan_visit(links, exporter->reexports.items[i - 1]);
    }
    return import->flat ? map_get(&links->first_exports, import->symbol).pointer : NULL;
}

/* 0 if it leads to no class of the system: it is null, its class is missing, or that is only a Swift stub. */
static SystemClassId follow(ClassLinks *links, const ClassPointer *pointer)
{
    const ClassPointer *target = pointer;
    for (int forwards = 0; target && target->symbol; forwards++)
        target = forwards <= MOST_FORWARDS ? find_export(links, target) : NULL;
    if (target && target->address)
        return (SystemClassId)map_get_number(&links->classes_by_address, target->address).number;
    if (target)
        return target->cls;

    if (!pointer->weak) {
        links->broken_count++;
        if (!links->first_broken)
            links->first_broken = pointer;
    }
    return 0;
}

const char *class_links_follow(ClassLinks *links)
{
    VEC_EACH (link, &links->superclasses) {
        SystemClassId superclass = follow(links, &link->superclass);
        if (superclass)
            system_set_superclass(links->builder, link->cls, superclass);
        else
            system_leave_out_class(links->builder, link->cls);
    }
    VEC_EACH (link, &links->categories)
        system_set_body_class(links->builder, link->body, follow(links, &link->cls), link->kind, link->rank);

    if (!links->first_broken)
        return NULL;
    return arena_printf(links->arena,
                        "%u of its classes and categories are left out, since it lacks a class that they need, such "
                        "as %.200s from %.200s",
                        links->broken_count, links->first_broken->symbol, links->first_broken->library);
}
