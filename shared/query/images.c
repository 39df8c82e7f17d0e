/* The images, in read order. */
#include "query.h"

static Value libraries_of(Arena *arena, const Snapshot *world, const Image *image)
{
    ValueList rows = {0};
    for (uint32_t i = 0; i < image->libraries.count; i++) {
        const Library *library = ITEMS(Library, world, image->libraries) + i;
        VEC_PUSH(arena, &rows,
                 MAP_NEW(arena, {"name", value_at(world, library->name)},
                         {"image", value_text(image_label(world, library->image))},
                         {"weak", value_bool(library->flags & LIBRARY_WEAK)},
                         {"reexport", value_bool(library->flags & LIBRARY_REEXPORT)},
                         {"upward", value_bool(library->flags & LIBRARY_UPWARD)},
                         {"system", value_bool(library->flags & LIBRARY_SYSTEM)}));
    }
    return value_list(rows);
}

static int query_images(Query *query)
{
    const Snapshot *world = query->world;
    RefList images = CHAIN_IN_ORDER(Image, query->arena, world, world->commit->images.head);
    VEC_EACH (ref, &images) {
        const Image *image = AT(Image, world, *ref);
        bool linked = !(image->flags & IMAGE_UNLINKED);
        query_emit(query, MAP_OF({"image", value_text(image_label(world, *ref))}, {"key", value_at(world, image->key)},
                                 {"kind", value_at(world, image->kind)}, {"arch", value_at(world, image->arch)},
                                 {"platform", value_at(world, image->platform)}, {"uuid", value_at(world, image->uuid)},
                                 {"install_name", value_at(world, image->install_name)}, {"linked", value_bool(linked)},
                                 {"batch", value_number(image->batch)},
                                 {"load_position", linked ? value_number(image->load_position) : NIL},
                                 {"init_position", linked ? value_number(image->init_position) : NIL},
                                 {"classes", value_number(image->class_count)},
                                 {"categories", value_number(image->categories.count)},
                                 {"methods", value_number(image->method_count)},
                                 {"protocols", value_number(image->protocol_count)},
                                 {"selector_refs", value_number(image->selector_ref_count)},
                                 {"message_refs", value_number(image->message_ref_count)},
                                 {"libraries", libraries_of(query->scratch, world, image)}));
    }
    return 0;
}

const Question QUESTION_IMAGES = {
    {"images", "The images, in read order", {WORLD_PARAM}, {PAGING_OPTIONS}},
    query_images,
};
