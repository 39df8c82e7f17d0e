/* Finds the class that a person has named, and suggests one where there is none. */
#include "class_search.h"

#include <strings.h>

const char *query_similar_class(Arena *arena, const Snapshot *world, const char *name)
{
    const char *swift_ending = arena_printf(arena, "%zu%s", strlen(name), name);
    RefList classes = snapshot_classes(arena, world);
    VEC_EACH (ref, &classes) {
        const Class *cls = AT(Class, world, *ref);
        const char *stored = text_at(world, cls->name) ?: "";
        if (strcasecmp(stored, name) == 0 || (text_starts_with(stored, "_TtC") && text_ends_with(stored, swift_ending)))
            return text_equal(stored, name) ? NULL : class_label(arena, world, cls);
    }
    return NULL;
}

int query_find_class(Query *query, const char *name, const Class **cls)
{
    if ((*cls = class_find_any(query->world, bytes_of(name))))
        return 0;
    if (system_class_find(query->world, bytes_of(name)))
        return error_set(query->error, ERROR_NOT_FOUND, "%s is the system's, and no image subclasses or extends it",
                         name);
    const char *similar = query_similar_class(query->arena, query->world, name);
    if (similar)
        return error_set(query->error, ERROR_NOT_FOUND, "no class %s in this world; did you mean %s?", name, similar);
    return error_set(query->error, ERROR_NOT_FOUND, "no class %s in this world", name);
}
