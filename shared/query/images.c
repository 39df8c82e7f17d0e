/* The question `images`: a row for each image, in read order. */
#include "linked_symbols.h"
#include "system.h"

static Value library_row(Query *query, const Image *image, uint32_t index)
{
    const Snapshot *world = query->world;
    const Library *library = ITEMS(Library, world, image->libraries) + index;
    const Image *found = image_library(query, world, image, index);
    /* clang-format off */
    return MAP_NEW(query->scratch,
        {"name", value_at(world, library->name)},
        {"image", value_text(image_label(world, ref_of(world, found)))},
        {"weak", value_bool(library->flags & LIBRARY_WEAK)},
        {"reexport", value_bool(library->flags & LIBRARY_REEXPORT)},
        {"upward", value_bool(library->flags & LIBRARY_UPWARD)},
        {"system", value_bool(library->flags & LIBRARY_SYSTEM)},
        {"delay_init", value_bool(library->flags & LIBRARY_DELAY_INIT)},
        {"lazy", value_bool(library->flags & LIBRARY_LAZY)});
    /* clang-format on */
}

static Value version_value(Arena *arena, uint32_t version)
{
    return version ? value_text(system_version_text(arena, version)) : NIL;
}

static void emit_image(Query *query, Ref ref)
{
    const Snapshot *world = query->world;
    const Image *image = AT(Image, world, ref);
    bool linked = !(image->flags & IMAGE_UNLINKED);
    ValueList libraries = {0};
    for (uint32_t i = 0; i < image->libraries.count; i++)
        VEC_PUSH(query->scratch, &libraries, library_row(query, image, i));

    /* clang-format off */
    query_emit(query, MAP_OF(
        {"image", value_text(image_label(world, ref))},
        {"key", value_at(world, image->key)},
        {"kind", value_at(world, image->kind)},
        {"arch", value_at(world, image->arch)},
        {"platform", value_at(world, image->platform)},
        {"uuid", value_at(world, image->uuid)},
        {"install_name", value_at(world, image->install_name)},
        {"linked", value_bool(linked)},
        {"batch", value_number(image->batch)},
        {"load_position", linked ? value_number(image->load_position) : NIL},
        {"init_position", linked ? value_number(image->init_position) : NIL},
        {"classes", value_number(image->class_count)},
        {"categories", value_number(image->categories.count)},
        {"methods", value_number(image->method_count)},
        {"protocols", value_number(image->protocol_count)},
        {"selector_refs", value_number(image->selector_ref_count)},
        {"message_refs", value_number(image->message_ref_count)},
        {"libraries", value_list(libraries)},
        {"delayed", value_bool(!linked && image_is_bound(query, world, image))},
        {"minimum_os", version_value(query->scratch, image->minimum_os)},
        {"sdk", version_value(query->scratch, image->sdk)}));
    /* clang-format on */
}

static int answer_images(Query *query)
{
    RefList images = CHAIN_IN_ORDER(Image, query->arena, query->world, query->world->commit->images.head);
    VEC_EACH (ref, &images)
        emit_image(query, *ref);
    return 0;
}

const Question QUESTION_IMAGES = {
    {"images", "The images, in read order", {WORLD_PARAM}, {PAGING_OPTIONS}},
    answer_images,
};
