/* <objcd/runtime.h>: classes and categories. */
#include "runtime_handles.h"

/* 0 for a handle that is not good. */
static Receiver checked(const objcd_snapshot *snapshot, objcd_class cls)
{
    return receiver_is_valid(&snapshot->world, cls) ? cls : 0;
}

/* NULL for a handle that is not good, and for a system class that no image binds, which has no record. */
static const Class *class_of(const objcd_snapshot *snapshot, objcd_class cls)
{
    return receiver_class(&snapshot->world, checked(snapshot, cls));
}

size_t objcd_get_class_list(const objcd_snapshot *snapshot, objcd_class *buffer, size_t capacity)
{
    const Snapshot *world = &snapshot->world;
    Ref newest = world->commit->allocatedClasses.head;
    size_t count = 0;
    CHAIN_EACH (Class, cls, world, newest)
        count += class_handle(world, ref_of(world, cls), SIDE_INSTANCE) != 0;

    /* The chain runs from the newest, so the buffer is filled from its end. */
    size_t position = count;
    CHAIN_EACH (Class, cls, world, capacity ? newest : 0) {
        objcd_class handle = class_handle(world, ref_of(world, cls), SIDE_INSTANCE);
        position -= handle != 0;
        if (handle && position < capacity)
            buffer[position] = handle;
    }
    return count;
}

const char *objcd_class_get_name(const objcd_snapshot *snapshot, objcd_class cls)
{
    return receiver_name(&snapshot->world, checked(snapshot, cls));
}

objcd_class objcd_class_get_metaclass(const objcd_snapshot *snapshot, objcd_class cls)
{
    Receiver receiver = checked(snapshot, cls);
    return receiver ? receiver_metaclass(receiver) : 0;
}

int objcd_class_is_metaclass(const objcd_snapshot *snapshot, objcd_class cls)
{
    return receiver_side(checked(snapshot, cls)) == SIDE_CLASS;
}

int objcd_class_is_placeholder(const objcd_snapshot *snapshot, objcd_class cls)
{
    const Class *record = class_of(snapshot, cls);
    return record ? (record->flags & CLASS_PLACEHOLDER) != 0 : checked(snapshot, cls) != 0;
}

objcd_class objcd_class_get_superclass(const objcd_snapshot *snapshot, objcd_class cls)
{
    Receiver receiver = checked(snapshot, cls);
    return receiver ? receiver_next(&snapshot->world, receiver) : 0;
}

objcd_image objcd_class_get_image(const objcd_snapshot *snapshot, objcd_class cls)
{
    const Class *record = class_of(snapshot, cls);
    return record ? handle_of(&snapshot->world, HANDLE_IMAGE, record->image) : 0;
}

size_t objcd_class_get_instance_size(const objcd_snapshot *snapshot, objcd_class cls)
{
    const Class *record = class_of(snapshot, cls);
    if (!record || record->flags & CLASS_PLACEHOLDER || receiver_side(cls) == SIDE_CLASS)
        return 0;
    size_t word_size = snapshot->world.commit->word_size ?: sizeof(uint64_t);
    return (class_instance_size(&snapshot->world, record) + word_size - 1) / word_size * word_size;
}

/* A class's categories and run-time additions, newest first. */
static Ref newest_body(const Snapshot *world, const Class *cls)
{
    return cls ? chain_head(world, &cls->bodies) : 0;
}

/* What holds the class's own properties, protocols and ivars. */
static const Body *own_body(const Snapshot *world, const Class *cls)
{
    return cls && cls->own ? AT(Body, world, cls->own) : &NO_RECORD.body;
}

size_t objcd_class_get_method_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_method *buffer,
                                   size_t capacity)
{
    const Snapshot *world = &snapshot->world;
    const Class *record = class_of(snapshot, cls);
    int side = receiver_side(cls);
    HandleList list = {buffer, capacity};
    CHAIN_EACH (Body, body, world, newest_body(world, record))
        if (body->kind == BODY_CATEGORY || body->kind == BODY_DYNAMIC)
            handle_list_add_methods(&list, world, body->methods[side]);
    if (record)
        handle_list_add_methods(&list, world, record->sides[side].methods);
    return list.count;
}

size_t objcd_class_get_property_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_property *buffer,
                                     size_t capacity)
{
    const Snapshot *world = &snapshot->world;
    const Class *record = class_of(snapshot, cls);
    HandleList list = {buffer, capacity};
    CHAIN_EACH (Body, body, world, newest_body(world, record))
        handle_list_add_properties(&list, world, body->properties[receiver_side(cls)]);
    handle_list_add_properties(&list, world, own_body(world, record)->properties[receiver_side(cls)]);
    return list.count;
}

size_t objcd_class_get_protocol_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_protocol *buffer,
                                     size_t capacity)
{
    const Snapshot *world = &snapshot->world;
    const Class *record = class_of(snapshot, cls);
    HandleList list = {buffer, capacity};
    CHAIN_EACH (Body, body, world, newest_body(world, record))
        handle_list_add_protocols(&list, world, body->protocols);
    handle_list_add_protocols(&list, world, own_body(world, record)->protocols);
    return list.count;
}

static void put_ivars(const Snapshot *world, Array ivars, size_t position, objcd_ivar *buffer, size_t capacity)
{
    for (uint32_t i = 0; i < ivars.count && position + i < capacity; i++)
        buffer[position + i] = handle_of(world, HANDLE_IVAR, ivars.items + i * (Ref)sizeof(Ivar));
}

/* Those added at run time follow the class's own, and their chain runs from the newest. */
size_t objcd_class_get_ivar_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_ivar *buffer, size_t capacity)
{
    const Snapshot *world = &snapshot->world;
    const Class *record = receiver_side(cls) == SIDE_INSTANCE ? class_of(snapshot, cls) : NULL;
    Array own = own_body(world, record)->ivars;
    size_t count = own.count;
    CHAIN_EACH (Body, body, world, newest_body(world, record))
        count += body->ivars.count;

    put_ivars(world, own, 0, buffer, capacity);
    size_t position = count;
    CHAIN_EACH (Body, body, world, newest_body(world, record)) {
        position -= body->ivars.count;
        put_ivars(world, body->ivars, position, buffer, capacity);
    }
    return count;
}

size_t objcd_class_get_category_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_category *buffer,
                                     size_t capacity)
{
    const Snapshot *world = &snapshot->world;
    HandleList list = {buffer, capacity};
    CHAIN_EACH (Body, body, world, newest_body(world, class_of(snapshot, cls)))
        if (body->kind == BODY_CATEGORY)
            handle_list_add(&list, handle_of(world, HANDLE_CATEGORY, ref_of(world, body)));
    return list.count;
}

static const Body *category_of(const objcd_snapshot *snapshot, objcd_category category)
{
    return handle_record(&snapshot->world, HANDLE_CATEGORY, category);
}

const char *objcd_category_get_name(const objcd_snapshot *snapshot, objcd_category category)
{
    return text_at(&snapshot->world, category_of(snapshot, category)->name);
}

objcd_class objcd_category_get_class(const objcd_snapshot *snapshot, objcd_category category)
{
    return class_handle(&snapshot->world, category_of(snapshot, category)->owner, SIDE_INSTANCE);
}

objcd_image objcd_category_get_image(const objcd_snapshot *snapshot, objcd_category category)
{
    return handle_of(&snapshot->world, HANDLE_IMAGE, category_of(snapshot, category)->image);
}

size_t objcd_category_get_method_list(const objcd_snapshot *snapshot, objcd_category category, objcd_side side,
                                      objcd_method *buffer, size_t capacity)
{
    HandleList list = {buffer, capacity};
    handle_list_add_methods(&list, &snapshot->world, category_of(snapshot, category)->methods[side == OBJCD_CLASS]);
    return list.count;
}

size_t objcd_category_get_property_list(const objcd_snapshot *snapshot, objcd_category category, objcd_side side,
                                        objcd_property *buffer, size_t capacity)
{
    HandleList list = {buffer, capacity};
    handle_list_add_properties(&list, &snapshot->world,
                               category_of(snapshot, category)->properties[side == OBJCD_CLASS]);
    return list.count;
}

size_t objcd_category_get_protocol_list(const objcd_snapshot *snapshot, objcd_category category, objcd_protocol *buffer,
                                        size_t capacity)
{
    HandleList list = {buffer, capacity};
    handle_list_add_protocols(&list, &snapshot->world, category_of(snapshot, category)->protocols);
    return list.count;
}
