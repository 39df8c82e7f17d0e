/* Spells a method entry as its source did: -[Class(Category) selector]. */
#include "method_names.h"

const char *definition_class(Arena *arena, const Snapshot *snapshot, Definition definition)
{
    const MethodList *list = definition.list;
    const Class *owner = MAYBE(Class, snapshot, list->owner);
    if (owner && (owner->flags & CLASS_KNOWN || !owner->name))
        return class_label(arena, snapshot, owner);
    const char *name = text_at(snapshot, owner ? owner->name : AT(Body, snapshot, list->body)->owner_name);
    return name ? name : "?";
}

const char *definition_name(Arena *arena, const Snapshot *snapshot, Definition definition)
{
    const char *category = definition_origin(snapshot, definition);
    if (!category)
        category = definition_category(snapshot, definition);
    return arena_printf(arena, "%s[%s%s%s%s %s]", side_sign(definition.list->side),
                        definition_class(arena, snapshot, definition), category ? "(" : "", category ? category : "",
                        category ? ")" : "", definition_selector(snapshot, definition));
}
