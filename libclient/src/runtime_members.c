/* <objcd/runtime.h>: methods, ivars and properties. */
#include "runtime_handles.h"

#include "survey.h"

static inline bool holds(const Snapshot *world, Ref ref, size_t size, size_t alignment)
{
    return ref && ref % alignment == 0 && ref + size <= world->end;
}

/* A list is a real one if the category or class that it names points back at it. */
static inline bool is_method_list(const Snapshot *world, Ref ref)
{
    if (!holds(world, ref, sizeof(MethodList), alignof(Method)))
        return false;
    const MethodList *list = AT(MethodList, world, ref);
    if (list->side > SIDE_CLASS)
        return false;
    if (list->body)
        return holds(world, list->body, sizeof(Body), alignof(Body)) &&
               AT(Body, world, list->body)->methods[list->side] == ref;
    return holds(world, list->owner, sizeof(Class), alignof(Class)) &&
           AT(Class, world, list->owner)->sides[list->side].methods == ref;
}

/* None for a handle that is not good. */
static inline Definition method_of(const objcd_snapshot *snapshot, objcd_method method)
{
    Ref ref = (Ref)method;
    uint32_t index = (uint32_t)(method >> 32);
    if (!is_method_list(&snapshot->world, ref))
        return (Definition){0};
    const MethodList *list = AT(MethodList, &snapshot->world, ref);
    return index < list->count ? (Definition){list, index} : (Definition){0};
}

const char *objcd_method_get_name(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list ? definition_selector(&snapshot->world, entry) : NULL;
}

objcd_selector objcd_method_get_selector(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list ? entry.list->selectors[entry.index] : 0;
}

const char *objcd_method_get_type_encoding(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list ? text_at(&snapshot->world, definition_method(entry)->types) : NULL;
}

uint64_t objcd_method_get_address(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list ? definition_method(entry)->address : 0;
}

size_t objcd_method_get_size(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list ? definition_method(entry)->size : 0;
}

objcd_imp objcd_method_get_implementation(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return imp_of(&snapshot->world,
                  (Resolution){.winner = entry, .status = entry.list ? STATUS_FOUND : STATUS_NOT_FOUND});
}

objcd_side objcd_method_get_side(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list && entry.list->side == SIDE_CLASS ? OBJCD_CLASS : OBJCD_INSTANCE;
}

objcd_class objcd_method_get_class(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list ? class_handle(&snapshot->world, entry.list->owner, entry.list->side) : 0;
}

const char *objcd_method_get_class_name(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list ? definition_stored_class(&snapshot->world, entry) : NULL;
}

objcd_category objcd_method_get_category(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    if (!entry.list || definition_kind(&snapshot->world, entry) != BODY_CATEGORY)
        return 0;
    return handle_of(&snapshot->world, HANDLE_CATEGORY, entry.list->body);
}

objcd_image objcd_method_get_image(const objcd_snapshot *snapshot, objcd_method method)
{
    Definition entry = method_of(snapshot, method);
    return entry.list ? handle_of(&snapshot->world, HANDLE_IMAGE, definition_image(&snapshot->world, entry)) : 0;
}

static const Ivar *ivar_of(const objcd_snapshot *snapshot, objcd_ivar ivar)
{
    return handle_record(&snapshot->world, HANDLE_IVAR, ivar);
}

const char *objcd_ivar_get_name(const objcd_snapshot *snapshot, objcd_ivar ivar)
{
    return text_at(&snapshot->world, ivar_of(snapshot, ivar)->name);
}

const char *objcd_ivar_get_type_encoding(const objcd_snapshot *snapshot, objcd_ivar ivar)
{
    return text_at(&snapshot->world, ivar_of(snapshot, ivar)->type);
}

size_t objcd_ivar_get_offset(const objcd_snapshot *snapshot, objcd_ivar ivar)
{
    return ivar_of(snapshot, ivar)->offset;
}

size_t objcd_ivar_get_size(const objcd_snapshot *snapshot, objcd_ivar ivar)
{
    return ivar_of(snapshot, ivar)->size;
}

static const Property *property_of(const objcd_snapshot *snapshot, objcd_property property)
{
    return handle_record(&snapshot->world, HANDLE_PROPERTY, property);
}

const char *objcd_property_get_name(const objcd_snapshot *snapshot, objcd_property property)
{
    return text_at(&snapshot->world, property_of(snapshot, property)->name);
}

const char *objcd_property_get_attributes(const objcd_snapshot *snapshot, objcd_property property)
{
    return text_at(&snapshot->world, property_of(snapshot, property)->attributes);
}
