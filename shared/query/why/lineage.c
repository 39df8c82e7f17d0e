/* Walks up from a class, through the world's classes and placeholders, or through the system's classes. */
#include "lineage.h"

#include "survey.h"
#include "world_system.h"

static void add_ancestor(Arena *arena, Lineage *lineage, Ancestor ancestor)
{
    map_add(arena, &lineage->names, ancestor.name);
    VEC_PUSH(arena, &lineage->ancestors, ancestor);
}

Lineage lineage_of_class(Arena *arena, const Snapshot *world, const Class *cls)
{
    Lineage lineage = {.is_known = true};
    for (; cls; cls = MAYBE(Class, world, cls->superclass)) {
        Ancestor ancestor = {class_stored_name(world, cls), cls, class_system_class(world, cls)};
        add_ancestor(arena, &lineage, ancestor);

        /* A placeholder that the system does not know is only assumed to inherit from NSObject. */
        if (cls->flags & CLASS_PLACEHOLDER && cls->superclass && !ancestor.system)
            lineage.unplaced = ancestor.name;
    }
    return lineage;
}

/* A system class that no image binds has no placeholder, but one of its ancestors may have, with categories on it. */
static void add_system_classes(Arena *arena, const Snapshot *world, SystemClassId cls, Lineage *lineage)
{
    while (cls) {
        SystemClassInfo info = system_class(&world->system, cls);
        add_ancestor(arena, lineage, (Ancestor){info.name, class_find_placeholder(world, bytes_of(info.name)), cls});
        cls = info.superclass;
    }
}

Lineage lineage_of_name(Arena *arena, const Snapshot *world, const char *name)
{
    const Class *cls = receiver_class(world, receiver_find(world, bytes_of(name), SIDE_INSTANCE));
    if (cls)
        return lineage_of_class(arena, world, cls);

    Lineage lineage = {0};
    add_system_classes(arena, world, world_find_system_class(world, bytes_of(name)), &lineage);
    lineage.is_known = lineage.ancestors.count;
    if (lineage.is_known)
        return lineage;

    lineage.unplaced = name;
    add_ancestor(arena, &lineage, (Ancestor){name});
    Bytes root = bytes_of("NSObject");
    const Class *known_root = class_find_named(world, root) ?: class_find_placeholder(world, root);
    add_ancestor(arena, &lineage, (Ancestor){"NSObject", known_root, world_find_system_class(world, root)});
    return lineage;
}

SystemMethodId lineage_system_method(const Snapshot *world, const Lineage *lineage, int side, const char *selector)
{
    VEC_EACH (ancestor, &lineage->ancestors)
        if (ancestor->system)
            return world_inherited_system_method(world, ancestor->system, side, bytes_of(selector));
    return 0;
}
