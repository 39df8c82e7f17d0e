/* Makes the handles of <objcd/runtime.h> for the records of a segment. */
#include "runtime_handles.h"

#include "protocols.h"

const union NoRecord NO_RECORD;

/* The table's copy of the name stands for the others, so that one protocol has one handle. */
objcd_protocol protocol_handle(const Snapshot *world, Ref name)
{
    const char *text = text_at(world, name);
    const Name *entry = text ? protocol_find_name(world, bytes_of(text)) : NULL;
    return handle_of(world, HANDLE_PROTOCOL, entry ? ref_of(world, entry->text) : name);
}

objcd_class class_handle(const Snapshot *world, Ref cls, int side)
{
    uint32_t flags = cls ? AT(Class, world, cls)->flags : 0;
    bool receives = (flags & (CLASS_KNOWN | CLASS_IGNORED | CLASS_DISPOSED)) == CLASS_KNOWN;
    return receives ? receiver_of(cls, side) : 0;
}

void handle_list_add_methods(HandleList *list, const Snapshot *world, Ref methods)
{
    uint32_t count = methods ? AT(MethodList, world, methods)->count : 0;
    for (uint32_t i = 0; i < count; i++)
        handle_list_add(list, method_handle(methods, i));
}

void handle_list_add_properties(HandleList *list, const Snapshot *world, Array properties)
{
    for (uint32_t i = 0; i < properties.count; i++)
        handle_list_add(list, handle_of(world, HANDLE_PROPERTY, properties.items + i * (Ref)sizeof(Property)));
}

void handle_list_add_protocols(HandleList *list, const Snapshot *world, Array names)
{
    for (uint32_t i = 0; i < names.count; i++) {
        objcd_protocol protocol = protocol_handle(world, ITEMS(Ref, world, names)[i]);
        if (protocol)
            handle_list_add(list, protocol);
    }
}
