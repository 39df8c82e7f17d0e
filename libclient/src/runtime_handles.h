/*
 * The handles of <objcd/runtime.h>, and the filling of its lists.
 *
 * A program may pass back a handle of an earlier segment, or any number at all, and following that as a Ref would lead
 * outside the segment. So a handle is checked before it is used, and one that fails gives a record of zeros.
 */
#pragma once

#include "reader.h"

#include <objcd/runtime.h>

typedef enum { HANDLE_IMAGE = 1, HANDLE_CATEGORY, HANDLE_PROTOCOL, HANDLE_IVAR, HANDLE_PROPERTY } HandleKind;

/* The low half is the record's Ref. The high half is a hash of that, of its kind and of the segment's random seed. */
static inline uint64_t handle_of(const Snapshot *world, HandleKind kind, Ref ref)
{
    return ref ? (uint64_t)hash_of_pair(world, kind, ref) << 32 | ref : 0;
}

/* 0 for a handle that is not good. */
static inline Ref handle_ref(const Snapshot *world, HandleKind kind, uint64_t handle)
{
    Ref ref = (Ref)handle;
    return ref < world->end && handle == handle_of(world, kind, ref) ? ref : 0;
}

extern const union NoRecord {
    Image image;
    Body body;
    Ivar ivar;
    Property property;
} NO_RECORD;

static inline const void *handle_record(const Snapshot *world, HandleKind kind, uint64_t handle)
{
    Ref ref = handle_ref(world, kind, handle);
    return ref ? (const void *)(world->base + ref) : &NO_RECORD;
}

/* A method needs both halves, for its list and its index. */
static inline objcd_method method_handle(Ref list, uint32_t index)
{
    return (uint64_t)index << 32 | list;
}

/* A protocol is known by its name, since a class can adopt one that nothing defines. The handle holds that text. */
objcd_protocol protocol_handle(const Snapshot *world, Ref name);

/* 0 for a class that receives no message: one that was dropped or disposed of, or whose image is not loaded. */
objcd_class class_handle(const Snapshot *world, Ref cls, int side);

/* A caller's buffer of 64-bit handles. */
typedef struct {
    uint64_t *items;
    size_t capacity;
    size_t count; /* of all that were added, which can be more than fit */
} HandleList;

static inline void handle_list_add(HandleList *list, uint64_t handle)
{
    if (list->count < list->capacity)
        list->items[list->count] = handle;
    list->count++;
}

void handle_list_add_methods(HandleList *list, const Snapshot *world, Ref methods);
void handle_list_add_properties(HandleList *list, const Snapshot *world, Array properties);
/* `names` is an Array of Ref to text. */
void handle_list_add_protocols(HandleList *list, const Snapshot *world, Array names);
