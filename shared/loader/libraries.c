#include "libraries.h"

#include "pack_image.h"

enum { BY_KEY, BY_INSTALL_NAME, BY_LEAF };

void library_index_add(Arena *arena, LibraryIndex *index, Linkable *image)
{
    map_at(arena, &index->by_key, image->key)->pointer = image;
    MapValue *head = map_at(arena, &index->by_leaf, text_leaf(image->key));
    image->same_leaf = head->pointer;
    head->pointer = image;
    if (!image->install_name[0])
        return;
    head = map_at(arena, &index->by_install_name, image->install_name);
    image->same_install_name = head->pointer;
    head->pointer = image;
}

static bool is_better(const LibrarySearch *search, const Linkable *image, int tier)
{
    const Linkable *best = search->best;
    uint32_t now = search->from->batch;
    if (!best)
        return true;
    if (image->batch != best->batch && (image->batch > now || best->batch > now))
        return image->batch < best->batch;
    if (tier != search->best_tier)
        return tier < search->best_tier;
    return image->batch != best->batch ? image->batch < best->batch : image->order < best->order;
}

static void offer(LibrarySearch *search, Linkable *image, int tier)
{
    if (!image || image == search->from || image->batch == search->ignored_batch || !is_better(search, image, tier))
        return;
    search->best = image;
    search->best_tier = tier;
}

void library_search(const LibraryIndex *index, LibrarySearch *search)
{
    if (search->resolved)
        offer(search, map_get(&index->by_key, search->resolved).pointer, BY_KEY);
    for (Linkable *image = map_get(&index->by_install_name, search->name).pointer; image;
         image = image->same_install_name)
        offer(search, image, BY_INSTALL_NAME);
    if (pack_is_system_library(search->name))
        return;
    for (Linkable *image = map_get(&index->by_leaf, text_leaf(search->name)).pointer; image; image = image->same_leaf)
        offer(search, image, BY_LEAF);
}
