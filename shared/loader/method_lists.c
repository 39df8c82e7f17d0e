/*
 * Selectors and method lists.
 *
 * A class's own list is searched where it lies. The methods of categories, and those added at run time, also go into
 * one index for the whole world, keyed by (side, selector), so that a look-up never walks a class's categories.
 */
#include "steps.h"

typedef struct HashedString {
    uint32_t size, hash;
} HashedString;

void prepare_selectors(Loader *loader, LoadedImage *image)
{
    const PackImage *pack = image->pack;
    HashedString *hashed = ARENA_ARRAY(&loader->temp, HashedString, pack->strings.count);
    for (uint32_t i = 0; i < pack->strings.count; i++) {
        Bytes text = bytes_of(pack_string(pack, i));
        hashed[i] = (HashedString){(uint32_t)text.size, hash_of_text(VIEW(loader), text)};
    }
    image->hashed = hashed;
    image->selectors = ARENA_ARRAY(&loader->temp, Ref, pack->strings.count);

    size_t most = (size_t)pack->methods.count + pack->selector_refs.count;
    table_reserve(&loader->writer, &DRAFT(loader)->selectors, most < pack->strings.count ? most : pack->strings.count);
}

/* sel_registerName. */
Ref define_selector(Loader *loader, LoadedImage *image, PackString string)
{
    const HashedString *hashed = &image->hashed[string];
    if (!image->selectors[string])
        image->selectors[string] =
            table_intern_hashed(&loader->writer, &DRAFT(loader)->selectors,
                                (Bytes){pack_string(image->pack, string), hashed->size}, hashed->hash);
    return image->selectors[string];
}

/*
 * In a large world, finding a selector costs two cache misses: its slot in the table, and then its text. This starts to
 * load the slot of a method far ahead, and the text of a nearer one whose slot has arrived by now.
 */
static void prefetch_selectors(Loader *loader, const LoadedImage *image, uint32_t method)
{
    enum { SLOT_AHEAD = 16, TEXT_AHEAD = 8 };
    const Snapshot *view = VIEW(loader);
    const Table *table = &DRAFT(loader)->selectors;
    const PackMethod *methods = image->pack->methods.items + method;
    if (image->pack->methods.count - method <= SLOT_AHEAD)
        return;
    if (!image->selectors[methods[SLOT_AHEAD].selector])
        __builtin_prefetch(table_home(view, table, image->hashed[methods[SLOT_AHEAD].selector].hash));
    if (image->selectors[methods[TEXT_AHEAD].selector])
        return;
    uint32_t hash = image->hashed[methods[TEXT_AHEAD].selector].hash;
    uint32_t slot = slot_for_hash(hash, table->capacity);
    __builtin_prefetch(view->base + table_probe(view, table, hash, &slot));
}

/* For a side that is new in this write. Its filter needs no undoing, and this runs for every method. */
static void add_to_new_filter(Side *side, Ref selector)
{
    uint32_t hash = selector_hash(selector);
    for (int word = 0; word < 2; word++)
        word_store(&side->filter[word], word_load(&side->filter[word]) | filter_bit(hash, word));
}

static void add_to_filter(Writer *writer, Side *side, Ref selector)
{
    uint32_t hash = selector_hash(selector);
    for (int word = 0; word < 2; word++)
        writer_store_word(writer, &side->filter[word], word_load(&side->filter[word]) | filter_bit(hash, word));
}

/* The slot of a list's index that has the selector, or else the free one where it belongs. */
static uint32_t index_slot(const MethodList *list, Ref selector)
{
    uint32_t slot = slot_for_hash(selector_hash(selector), list->index_size);
    for (;; slot = slot_after(slot, list->index_size)) {
        uint32_t entry = list_index_at(list, slot);
        if (!entry || list->selectors[entry - 1] == selector)
            return slot;
    }
}

/* The earliest entry of a selector wins, so later ones stay out of the index. */
static void index_list(MethodList *list)
{
    list->unique = true;
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t slot = index_slot(list, list->selectors[i]);
        if (list_index_at(list, slot))
            list->unique = false;
        else if (list_index_is_wide(list->count))
            ((uint32_t *)list_index(list))[slot] = i + 1;
        else
            ((uint16_t *)list_index(list))[slot] = (uint16_t)(i + 1);
    }
}

static MethodList *new_list(Loader *loader, uint32_t count, int side, Ref owner, Ref body)
{
    uint32_t index_size = !body && count > LIST_SCAN_LIMIT ? count + count / 2 : 0;
    size_t slot_size = list_index_is_wide(count) ? sizeof(uint32_t) : sizeof(uint16_t);
    size_t size = list_methods_offset(count) + count * sizeof(Method) + index_size * slot_size;
    MethodList *list = EDIT(MethodList, &loader->writer, writer_alloc(&loader->writer, size, alignof(Method)));
    *list =
        (MethodList){.count = count, .side = (uint16_t)side, .index_size = index_size, .owner = owner, .body = body};
    return list;
}

Ref define_list(Loader *loader, LoadedImage *image, PackRange range, int side, Ref owner, Ref body)
{
    if (!range.count)
        return 0;
    Writer *writer = &loader->writer;
    MethodList *list = new_list(loader, range.count, side, owner, body);
    Method *methods = (Method *)list_methods(list);
    for (uint32_t i = 0; i < range.count; i++) {
        const PackMethod *method = &image->pack->methods.items[range.first + i];
        prefetch_selectors(loader, image, range.first + i);
        list->selectors[i] = define_selector(loader, image, method->selector);
        methods[i] = (Method){method->address, define_string(loader, image, method->types), method->size};
        if (!body)
            add_to_new_filter(&EDIT(Class, writer, owner)->sides[side], list->selectors[i]);
        if (!method->origin)
            continue;
        if (!list->origins)
            list->origins = WRITER_ARRAY(Ref, writer, range.count).items;
        EDIT(Ref, writer, list->origins)[i] = define_string(loader, image, method->origin);
    }
    if (list->index_size)
        index_list(list);
    return ref_of(VIEW(loader), list);
}

/* attachLists. Entries go in from the last, so that the earliest ends on top. */
void attach_list(Loader *loader, Ref ref)
{
    Writer *writer = &loader->writer;
    const MethodList *list = AT(MethodList, VIEW(loader), ref);
    Ref receiver = receiver_of(list->owner, list->side);
    for (uint32_t i = list->count; i-- > 0;) {
        Bucket *bucket = table_bucket(writer, &DRAFT(loader)->overrides, receiver, list->selectors[i]);
        Ref override = WRITER_ADD(Override, writer, .list = ref, .index = i);
        writer_push(writer, &bucket->head, override, &EDIT(Override, writer, override)->next);
        add_to_filter(writer, EDIT(Side, writer, receiver), list->selectors[i]);
    }
    writer_stamp(writer, &EDIT(Side, writer, receiver)->overridden);
}

Definition define_single_method(Loader *loader, Ref cls, int side, BodyKind kind, const char *selector, Method method)
{
    Writer *writer = &loader->writer;
    Ref ref = WRITER_ADD(Body, writer, .kind = kind, .sides = (uint16_t)(1 << side), .owner = cls);
    MethodList *list = new_list(loader, 1, side, cls, ref);
    list->selectors[0] = table_intern(writer, &DRAFT(loader)->selectors, selector);
    *(Method *)list_methods(list) = method;
    Body *body = EDIT(Body, writer, ref);
    body->methods[side] = ref_of(VIEW(loader), list);
    writer_push(writer, &EDIT(Class, writer, cls)->bodies, ref, &body->next);
    attach_list(loader, body->methods[side]);
    return (Definition){list, 0};
}
