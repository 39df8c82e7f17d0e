/* `unregister`: takes an image, and all that needs it, out of the journal, and replays what is left. */
#include "edits.h"
#include "world.h"

typedef struct {
    Write *write;
    const Snapshot *view;
    Map dependents; /* an Image, to a RefList of the images that are bound to its classes */
    Map removed;    /* the keys of the images that go */
} Removal;

static void add_dependent(Removal *removal, Ref image, Ref cls)
{
    Ref needed = cls ? AT(Class, removal->view, cls)->image : 0;
    if (!needed || needed == image)
        return;
    Arena *arena = removal->write->arena;
    MapValue *entry = map_at_number(arena, &removal->dependents, needed);
    if (!entry->pointer)
        entry->pointer = ARENA_NEW(arena, RefList);
    RefList *list = entry->pointer;
    if (!list->count || list->items[list->count - 1] != image)
        VEC_PUSH(arena, list, image);
}

static void find_dependents(Removal *removal)
{
    const Snapshot *view = removal->view;
    RefList images = CHAIN_IN_ORDER(Image, removal->write->arena, view, view->commit->images.head);
    VEC_EACH (ref, &images) {
        const Image *image = AT(Image, view, *ref);
        for (uint32_t i = 0; i < image->classes.count; i++)
            add_dependent(removal, *ref, ITEMS(Class, view, image->classes)[i].superclass);
        for (uint32_t i = 0; i < image->categories.count; i++)
            add_dependent(removal, *ref, ITEMS(Body, view, image->categories)[i].owner);
    }
}

static int refuse_if_needed(const Removal *removal, Ref image)
{
    const Snapshot *view = removal->view;
    Arena *arena = removal->write->arena;
    const RefList *dependents = map_get_number(&removal->dependents, image).pointer;
    TextBuilder names = {0};
    for (uint32_t i = 0; dependents && i < dependents->count; i++)
        text_add_item(arena, &names, ", ", image_label(view, dependents->items[i]));
    CHAIN_EACH (Class, cls, view, view->commit->allocatedClasses.head)
        if ((cls->flags & (CLASS_DYNAMIC | CLASS_DISPOSED)) == CLASS_DYNAMIC && cls->superclass &&
            AT(Class, view, cls->superclass)->image == image)
            text_add_item(arena, &names, ", ", arena_printf(arena, "the run-time class %s", AT(char, view, cls->name)));
    if (!names.count)
        return 0;
    return error_set(removal->write->error, ERROR_REFUSED,
                     "%s is still needed (--cascade removes these too): classes or categories are bound to it in %s",
                     image_label(view, image), names.items);
}

/* The image goes, and with it every image that is bound to one that goes. */
static void choose_removed(Removal *removal, Ref first)
{
    Write *write = removal->write;
    RefList queue = {0};
    ValueList removed = {0};
    VEC_PUSH(write->arena, &queue, first);
    for (uint32_t i = 0; i < queue.count; i++) {
        const char *key = AT(char, removal->view, AT(Image, removal->view, queue.items[i])->key);
        if (!map_add(write->arena, &removal->removed, key))
            continue;
        VEC_PUSH(write->arena, &removed,
                 MAP_NEW(write->arena, {"image", value_text(image_label(removal->view, queue.items[i]))},
                         {"key", value_text(key)}));
        const RefList *dependents = map_get_number(&removal->dependents, queue.items[i]).pointer;
        for (uint32_t j = 0; dependents && j < dependents->count; j++)
            VEC_PUSH(write->arena, &queue, dependents->items[j]);
    }
    write_report(write, "images", value_list(removed));
}

static bool is_removed(const Removal *removal, const char *key)
{
    return key && map_get(&removal->removed, key).number;
}

/* The other images keep their recorded positions. */
static void remove_from_batch(const Removal *removal, Operation *operation)
{
    Batch *batch = &operation->batch;
    uint32_t before = batch->images.count;
    uint32_t kept = 0;
    VEC_EACH (image, &batch->images)
        if (!is_removed(removal, image->key))
            batch->images.items[kept++] = *image;
    batch->images.count = kept;
    if (!kept)
        write_delete(removal->write, operation);
    else if (kept != before)
        write_update(removal->write, operation);
}

static bool names_removed_image(const Removal *removal, const ClassChange *change)
{
    const ClassOperand *classes[] = {&change->cls, &change->superclass, &change->method.cls, &change->pair[0].cls,
                                     &change->pair[1].cls};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (is_removed(removal, classes[i]->image))
            return true;
    return false;
}

int request_unregister(Write *write)
{
    Removal removal = {write, write_view(write)};
    const Image *image;
    int r = image_find(write->arena, removal.view, value_get_text(write->arguments, "image"), &image, write->error);
    if (r < 0)
        return r;
    find_dependents(&removal);
    if (!value_get_bool(write->arguments, "cascade"))
        r = refuse_if_needed(&removal, ref_of(removal.view, image));
    if (r < 0)
        return r;
    choose_removed(&removal, ref_of(removal.view, image));

    OperationList journal = {0};
    r = write_read_journal(write, &journal);
    if (r < 0)
        return r;
    VEC_EACH (operation, &journal) {
        if (operation->kind == OPERATION_BATCH)
            remove_from_batch(&removal, operation);
        else if (operation_is_change(operation) && names_removed_image(&removal, &operation->change))
            write_delete(write, operation);
    }
    write->byte_limit = 0; /* a world that is over its quota must be able to shrink */
    return write_replay(write, &journal, DELETE_SKIPPED);
}
