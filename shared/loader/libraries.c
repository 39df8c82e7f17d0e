/* The index of a world's or a batch's images by their three names, and the choice among those that match. */
#include "libraries.h"

#include "os_libraries.h"

void linkable_set_origin(Linkable *image, PackRole role, const SearchRecord *record)
{
    image->given = role == PACK_ROLE_GIVEN;
    image->in_launch = search_record_flags(record) & SEARCH_IN_LAUNCH;
}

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

bool link_is_settled_at_launch(const Linkable *from, const char *name)
{
    return from->in_launch && os_library_is_swift(text_leaf(name));
}

/*
 * Matching by name is a courtesy to someone who gives loose files, and must not hide what would stop a real launch.
 * An image that an older release stored is not `in_launch`, so it matches in every way, as it always did.
 */
static bool may_match(const Linkable *from, const Linkable *image, LibraryMatch match)
{
    if (match == MATCH_BY_KEY || image->given || !image->in_launch)
        return true;
    if (match == MATCH_BY_LEAF)
        return false;
    /* Within a launch an install name counts only once its image is loaded, which the scanner has seen to. */
    return image->batch != from->batch || !from->in_launch;
}

static bool is_better(const LibrarySearch *search, const Linkable *image, LibraryMatch match)
{
    const Linkable *best = search->best;
    if (!best)
        return true;
    uint32_t now = search->from->batch;
    bool either_is_late = image->batch > now || best->batch > now;
    if (either_is_late && image->batch != best->batch)
        return image->batch < best->batch;
    if (match != search->best_match)
        return match < search->best_match;
    if (image->batch != best->batch)
        return image->batch < best->batch;
    return image->order < best->order;
}

static void offer(LibrarySearch *search, Linkable *image, LibraryMatch match)
{
    if (!image || image == search->from || image->batch == search->ignored_batch)
        return;
    bool comes_later_unasked = image->batch > search->from->batch && !image->given;
    if (comes_later_unasked && link_is_settled_at_launch(search->from, search->name))
        return;
    if (may_match(search->from, image, match) && is_better(search, image, match)) {
        search->best = image;
        search->best_match = match;
    }
}

void library_search(const LibraryIndex *index, LibrarySearch *search)
{
    if (search->resolved)
        offer(search, map_get(&index->by_key, search->resolved).pointer, MATCH_BY_KEY);

    Linkable *image = map_get(&index->by_install_name, search->name).pointer;
    for (; image; image = image->same_install_name)
        offer(search, image, MATCH_BY_INSTALL_NAME);

    if (pack_is_system_library(search->name))
        return;
    image = map_get(&index->by_leaf, text_leaf(search->name)).pointer;
    for (; image; image = image->same_leaf)
        offer(search, image, MATCH_BY_LEAF);
}
