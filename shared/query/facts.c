/* Finds a fact among an image's, and decodes it on first use. */
#include "facts.h"

static const Fact *find_fact(const Snapshot *world, const Image *image, const FactKind *kind)
{
    for (uint32_t i = 0; i < image->facts.count; i++) {
        const Fact *fact = ITEMS(Fact, world, image->facts) + i;
        if (text_equal(text_at(world, fact->name), kind->name))
            return fact;
    }
    return NULL;
}

bool image_has_fact(const Snapshot *world, const Image *image, const FactKind *kind)
{
    return find_fact(world, image, kind);
}

int query_read_fact(Query *query, const Snapshot *world, const Image *image, const FactKind *kind, const void **holder)
{
    const char *label = image_label(world, ref_of(world, image));
    const Fact *fact = find_fact(world, image, kind);
    if (!fact)
        return error_set(query->error, ERROR_REFUSED, "%s was read without its %s; %s", label, kind->contents,
                         kind->remedy);

    /* A host's facts serve each of its plug-ins in turn, so they are kept for as long as the host is. */
    Memo *memo = query_memo(query, world, ref_of(world, fact));
    uint64_t key = (uintptr_t)fact;
    *holder = map_get_number(&memo->values, key).pointer;
    if (*holder)
        return 0;
    Bytes encoded = {AT(char, world, fact->data), fact->size};
    int r = fact_decode(memo->arena, kind, encoded, holder, query->error);
    if (r < 0)
        return error_set(query->error, -r, "%s: the record of its %s is damaged (%s); read the file again", label,
                         kind->contents, query->error->message);
    map_at_number(memo->arena, &memo->values, key)->pointer = (void *)*holder;
    return 0;
}
