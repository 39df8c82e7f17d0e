/* Compares the images of two snapshots, and lists their comings and goings in dyld's order. */
#include "transition.h"

#include "map.h"
#include "names.h"

typedef VEC(const Image *) Images;

/* In read order. None for NULL. */
static Images linked_images(Arena *arena, const Snapshot *snapshot)
{
    Images images = {0};
    if (!snapshot)
        return images;
    RefList all = CHAIN_IN_ORDER(Image, arena, snapshot, snapshot->commit->images.head);
    VEC_EACH (ref, &all)
        if (!(AT(Image, snapshot, *ref)->flags & IMAGE_UNLINKED))
            VEC_PUSH(arena, &images, AT(Image, snapshot, *ref));
    return images;
}

/* A rebuilt image has its old key and a new digest, and counts as another image. */
static Images images_only_in(Arena *arena, const Snapshot *snapshot, const Snapshot *other)
{
    Images others = linked_images(arena, other);
    Map digests = {0};
    VEC_EACH (image, &others)
        map_at(arena, &digests, AT(char, other, (*image)->key))->number = (*image)->digest;

    Images own = linked_images(arena, snapshot);
    Images only = {0};
    VEC_EACH (image, &own) {
        Ref digest = (Ref)map_get(&digests, AT(char, snapshot, (*image)->key)).number;
        bool is_in_other = other && digest && text_equal(text_at(other, digest), text_at(snapshot, (*image)->digest));
        if (!is_in_other)
            VEC_PUSH(arena, &only, *image);
    }
    return only;
}

static Event image_event(Arena *arena, const char *kind, const Snapshot *snapshot, const Image *image)
{
    return (Event){kind, MAP_NEW(arena, {"image", value_text(image_label(snapshot, ref_of(snapshot, image)))},
                                 {"key", value_text(text_at(snapshot, image->key))},
                                 {"uuid", value_text(text_at(snapshot, image->uuid))})};
}

static int by_initializer_order(const void *a, const void *b)
{
    uint32_t first = (*(const Image *const *)a)->init_position;
    uint32_t second = (*(const Image *const *)b)->init_position;
    return (first > second) - (first < second);
}

/* As dyld does it: all of a batch is mapped, and then each image is loaded. */
static void add_batch(Arena *arena, const Snapshot *snapshot, Images batch, EventList *events)
{
    VEC_EACH (image, &batch)
        VEC_PUSH(arena, events, image_event(arena, "map", snapshot, *image));
    VEC_SORT(&batch, by_initializer_order);
    VEC_EACH (image, &batch)
        VEC_PUSH(arena, events, image_event(arena, "load", snapshot, *image));
}

EventList transition_events(Arena *arena, const Transition *transition)
{
    EventList events = {0};
    if (transition->operation) {
        Value fields =
            MAP_NEW(arena, {"operation", value_text(transition->operation)}, {"arguments", transition->arguments});
        VEC_PUSH(arena, &events, {"change", fields});
        return events;
    }

    Images gone = images_only_in(arena, transition->before, transition->after);
    for (uint32_t i = gone.count; i > 0; i--)
        VEC_PUSH(arena, &events, image_event(arena, "unmap", transition->before, gone.items[i - 1]));

    Images added = images_only_in(arena, transition->after, transition->before);
    uint32_t start = 0;
    while (start < added.count) {
        uint32_t end = start + 1;
        while (end < added.count && added.items[end]->batch == added.items[start]->batch)
            end++;
        add_batch(arena, transition->after, (Images){added.items + start, end - start}, &events);
        start = end;
    }
    return events;
}
