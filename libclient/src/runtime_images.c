/* <objcd/runtime.h>: images and protocols. */
#include "runtime_handles.h"

#include "addresses.h"
#include "protocols.h"
#include "swift_names.h"
#include "table_walk.h"

static const Image *image_of(const objcd_snapshot *snapshot, objcd_image image)
{
    return handle_record(&snapshot->world, HANDLE_IMAGE, image);
}

/* The chain runs from the newest, so the buffer is filled from its end. */
size_t objcd_get_image_list(const objcd_snapshot *snapshot, objcd_image *buffer, size_t capacity)
{
    const Snapshot *world = &snapshot->world;
    size_t position = world->commit->images.count;
    CHAIN_EACH (Image, image, world, capacity ? world->commit->images.head : 0) {
        position--;
        if (position < capacity)
            buffer[position] = handle_of(world, HANDLE_IMAGE, ref_of(world, image));
    }
    return world->commit->images.count;
}

objcd_image objcd_get_image(const objcd_snapshot *snapshot, const char *name)
{
    const Snapshot *world = &snapshot->world;
    const Image *found = NULL;
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        bool is_named =
            text_equal(image_label(world, ref_of(world, image)), name) || text_equal(text_at(world, image->key), name);
        /* An image that is not loaded can have the label of one that is. */
        if (is_named && (!found || found->flags & IMAGE_UNLINKED))
            found = image;
    }
    return handle_of(world, HANDLE_IMAGE, ref_of(world, found));
}

const char *objcd_image_get_name(const objcd_snapshot *snapshot, objcd_image image)
{
    return image_label(&snapshot->world, handle_ref(&snapshot->world, HANDLE_IMAGE, image));
}

const char *objcd_image_get_path(const objcd_snapshot *snapshot, objcd_image image)
{
    return text_at(&snapshot->world, image_of(snapshot, image)->key);
}

const char *objcd_image_get_uuid(const objcd_snapshot *snapshot, objcd_image image)
{
    return text_at(&snapshot->world, image_of(snapshot, image)->uuid);
}

uint64_t objcd_image_get_base_address(const objcd_snapshot *snapshot, objcd_image image)
{
    return image_of(snapshot, image)->base_address;
}

int objcd_image_is_loaded(const objcd_snapshot *snapshot, objcd_image image)
{
    const Image *record = image_of(snapshot, image);
    return record->key && !(record->flags & IMAGE_UNLINKED);
}

size_t objcd_image_get_class_list(const objcd_snapshot *snapshot, objcd_image image, objcd_class *buffer,
                                  size_t capacity)
{
    Array classes = image_of(snapshot, image)->classes;
    size_t count = 0;
    for (uint32_t i = 0; i < classes.count; i++) {
        objcd_class cls = class_handle(&snapshot->world, classes.items + i * (Ref)sizeof(Class), SIDE_INSTANCE);
        if (cls && count < capacity)
            buffer[count] = cls;
        count += cls != 0;
    }
    return count;
}

size_t objcd_image_get_category_list(const objcd_snapshot *snapshot, objcd_image image, objcd_category *buffer,
                                     size_t capacity)
{
    if (!objcd_image_is_loaded(snapshot, image))
        return 0;
    Array categories = image_of(snapshot, image)->categories;
    HandleList list = {buffer, capacity};
    for (uint32_t i = 0; i < categories.count; i++)
        handle_list_add(&list, handle_of(&snapshot->world, HANDLE_CATEGORY, categories.items + i * (Ref)sizeof(Body)));
    return list.count;
}

objcd_status objcd_image_get_method_at(const objcd_snapshot *snapshot, objcd_image image, uint64_t address,
                                       objcd_method *method)
{
    const Snapshot *world = &snapshot->world;
    AddressMatch match = image_method_at(world, image_of(snapshot, image), address);
    *method =
        match.status == STATUS_NOT_FOUND ? 0 : method_handle(ref_of(world, match.method.list), match.method.index);
    return (objcd_status)match.status;
}

size_t objcd_get_protocol_list(const objcd_snapshot *snapshot, objcd_protocol *buffer, size_t capacity)
{
    const Snapshot *world = &snapshot->world;
    const Table *table = &world->commit->protocols;
    HandleList list = {buffer, capacity};
    for (uint32_t slot = 0; slot < table->capacity; slot++) {
        const Name *entry = MAYBE(Name, world, table_entry(world, table, slot));
        if (entry)
            handle_list_add(&list, handle_of(world, HANDLE_PROTOCOL, ref_of(world, entry->text)));
    }
    return list.count;
}

objcd_protocol objcd_get_protocol(const objcd_snapshot *snapshot, const char *name)
{
    const Snapshot *world = &snapshot->world;
    const Name *entry = protocol_find_name(world, bytes_of(name));
    return entry ? handle_of(world, HANDLE_PROTOCOL, ref_of(world, entry->text)) : 0;
}

const char *objcd_protocol_get_name(const objcd_snapshot *snapshot, objcd_protocol protocol)
{
    return text_at(&snapshot->world, handle_ref(&snapshot->world, HANDLE_PROTOCOL, protocol));
}

/* One of zeros if no image defines it. */
static Protocol protocol_of(const objcd_snapshot *snapshot, objcd_protocol protocol)
{
    const char *name = objcd_protocol_get_name(snapshot, protocol);
    const Protocol *record = name ? protocol_find(&snapshot->world, bytes_of(name)) : NULL;
    return record ? *record : (Protocol){0};
}

objcd_image objcd_protocol_get_image(const objcd_snapshot *snapshot, objcd_protocol protocol)
{
    return handle_of(&snapshot->world, HANDLE_IMAGE, protocol_of(snapshot, protocol).image);
}

size_t objcd_protocol_get_protocol_list(const objcd_snapshot *snapshot, objcd_protocol protocol, objcd_protocol *buffer,
                                        size_t capacity)
{
    HandleList list = {buffer, capacity};
    handle_list_add_protocols(&list, &snapshot->world, protocol_of(snapshot, protocol).parents);
    return list.count;
}

size_t objcd_display_name(const char *name, char *buffer, size_t capacity)
{
    return swift_write_display_name(name, buffer, capacity);
}
