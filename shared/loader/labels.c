/*
 * An image's *label* is how answers name it: its file name, or as much more of its key as tells it from the others.
 * A newcomer can lengthen an older image's label, so labels are a chain, and each snapshot sees the one of its time.
 */
#include "steps.h"

/* How many path components two keys have in common at their ends. */
static uint32_t common_components(const char *a, const char *b)
{
    size_t i = strlen(a);
    size_t j = strlen(b);
    uint32_t count = 0;
    for (; i && j && a[i - 1] == b[j - 1]; i--, j--)
        count += a[i - 1] == '/';
    /* A key that has run out has matched one more, if the other is at the start of a component too. */
    bool a_is_at_start = !i || a[i - 1] == '/';
    bool b_is_at_start = !j || b[j - 1] == '/';
    return count + ((!i || !j) && a_is_at_start && b_is_at_start);
}

/* The offset at which a key's last `depth` components start. */
static size_t start_of_components(const char *key, uint32_t depth)
{
    for (size_t start = strlen(key); start; start--) {
        depth -= key[start - 1] == '/';
        if (!depth)
            return start;
    }
    return 0;
}

static void set_label(Loader *loader, LoadedImage *image, uint32_t depth)
{
    arena_remember(&loader->arena, &image->label_depth, sizeof image->label_depth);
    image->label_depth = depth;
    Image *record = EDIT(Image, &loader->writer, image->ref);
    writer_push_node(&loader->writer, &record->labels, record->key + (Ref)start_of_components(image->link.key, depth));
}

/* An image that is not linked never lengthens the label of one that is. */
void label_image(Loader *loader, LoadedImage *image)
{
    MapValue *group = map_at(&loader->arena, &loader->images_by_label, text_leaf(image->link.key));
    uint32_t depth = 1;
    for (LoadedImage *other = group->pointer; other; other = other->same_label) {
        uint32_t needed = common_components(image->link.key, other->link.key) + 1;
        if (needed > depth && (other->linked || !image->linked))
            depth = needed;
        if (needed > other->label_depth && (image->linked || !other->linked))
            set_label(loader, other, needed);
    }
    set_label(loader, image, depth);
    image->same_label = group->pointer;
    group->pointer = image;
}
