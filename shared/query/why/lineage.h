/*
 * A class and its ancestors, by name. Names are all that a crash gives, and all that a category in a library that was
 * never loaded can be compared by.
 */
#pragma once

#include "map.h"
#include "names.h"

typedef struct {
    const char *name;     /* as stored */
    const Class *cls;     /* the world's class or placeholder; NULL if it has neither */
    SystemClassId system; /* 0 if the class is not the system's */
} Ancestor;

typedef struct {
    VEC(Ancestor) ancestors; /* the class itself first, and its root last */
    Map names;
    bool is_known;        /* whether the world or its system has the class; if not, only NSObject is above it */
    const char *unplaced; /* an ancestor whose real superclass is unknown, or NULL */
} Lineage;

Lineage lineage_of_name(Arena *arena, const Snapshot *world, const char *name);
Lineage lineage_of_class(Arena *arena, const Snapshot *world, const Class *cls);

/* The method that the class would inherit from the system, or 0. */
SystemMethodId lineage_system_method(const Snapshot *world, const Lineage *lineage, int side, const char *selector);

static inline bool lineage_has(const Lineage *lineage, const char *name)
{
    return map_get(&lineage->names, name).number;
}

static inline const char *lineage_root(const Lineage *lineage)
{
    return lineage->ancestors.items[lineage->ancestors.count - 1].name;
}
