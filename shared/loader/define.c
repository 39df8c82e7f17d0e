/* Records for what an image holds. Nothing here depends on any other image, but for its label. */
#include "steps.h"

_Static_assert((int)PACK_LIBRARY_WEAK == LIBRARY_WEAK && (int)PACK_LIBRARY_REEXPORT == LIBRARY_REEXPORT &&
                   (int)PACK_LIBRARY_UPWARD == LIBRARY_UPWARD && (int)PACK_MEMBER_ARCHIVED == MEMBER_ARCHIVED &&
                   (int)PACK_MEMBER_ONLY_CATEGORIES == MEMBER_ONLY_CATEGORIES &&
                   PACK_CATEGORY_INSTANCE_SIDE == 1 << SIDE_INSTANCE && PACK_CATEGORY_CLASS_SIDE == 1 << SIDE_CLASS,
               "these flags are copied as they are");

Ref define_string(Loader *loader, LoadedImage *image, PackString string)
{
    if (string && !image->strings[string])
        image->strings[string] =
            table_intern(&loader->writer, &DRAFT(loader)->strings, pack_string(image->pack, string));
    return image->strings[string];
}

typedef struct HashedString {
    uint32_t size, hash;
} HashedString;

static HashedString *hash_strings(Loader *loader, const PackImage *pack)
{
    HashedString *hashed = ARENA_ARRAY(&loader->temp, HashedString, pack->strings.count);
    for (uint32_t i = 0; i < pack->strings.count; i++) {
        Bytes text = bytes_of(pack_string(pack, i));
        hashed[i] = (HashedString){(uint32_t)text.size, hash_of_text(VIEW(loader), text)};
    }
    return hashed;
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

/* In a large world a selector costs two cache misses, its slot and then its text. This starts those of later methods.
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
    uint32_t hash = image->hashed[methods[TEXT_AHEAD].selector].hash, slot = slot_for_hash(hash, table->capacity);
    __builtin_prefetch(view->base + table_probe(view, table, hash, &slot));
}

static void add_to_filter(Side *side, Ref selector)
{
    uint32_t hash = selector_hash(selector);
    for (int word = 0; word < 2; word++)
        word_store(&side->filter[word], word_load(&side->filter[word]) | filter_bit(hash, word));
}

/* The earliest entry of a selector wins, so later ones stay out of the index. */
static void index_list(MethodList *list)
{
    list->unique = true;
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t slot = slot_for_hash(selector_hash(list->selectors[i]), list->index_size), entry;
        while ((entry = list_index_at(list, slot)) && list->selectors[entry - 1] != list->selectors[i])
            slot = slot_after(slot, list->index_size);
        if (entry)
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

static Ref define_list(Loader *loader, LoadedImage *image, PackRange range, int side, Ref owner, Ref body)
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
            add_to_filter(&EDIT(Class, writer, owner)->sides[side], list->selectors[i]);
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
        link_store(&bucket->head, WRITER_ADD(Override, writer, link_load(&bucket->head), ref, i));
        add_to_filter(EDIT(Side, writer, receiver), list->selectors[i]);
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
    writer_push(&EDIT(Class, writer, cls)->bodies, ref, &body->next);
    attach_list(loader, body->methods[side]);
    return (Definition){list, 0};
}

/* After a root's metaclass comes the root's own instance side. */
void set_superclass(Loader *loader, Ref ref, Ref superclass)
{
    Class *cls = loader_edit(loader, ref);
    cls->superclass = superclass;
    cls->sides[SIDE_INSTANCE].next = superclass;
    cls->sides[SIDE_CLASS].next = superclass ? receiver_of(superclass, SIDE_CLASS) : ref;
}

static Ref member_name(Loader *loader, LoadedImage *image, uint32_t member)
{
    return member ? define_string(loader, image, image->pack->members.items[member - 1].name) : 0;
}

/* All but its methods. */
static void define_body(Loader *loader, LoadedImage *image, const PackBody *source, Body *body)
{
    Writer *writer = &loader->writer;
    body->image = image->ref;
    body->member = member_name(loader, image, source->member);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        PackRange range = source->properties[side];
        body->properties[side] = WRITER_ARRAY(Property, writer, range.count);
        for (uint32_t i = 0; i < range.count; i++) {
            const PackProperty *property = &image->pack->properties.items[range.first + i];
            Property defined = {define_string(loader, image, property->name),
                                define_string(loader, image, property->attributes)};
            EDIT(Property, writer, body->properties[side].items)[i] = defined;
        }
    }
    body->protocols = WRITER_ARRAY(Ref, writer, source->protocols.count);
    Ref *names = EDIT(Ref, writer, body->protocols.items);
    for (uint32_t i = 0; i < source->protocols.count; i++)
        names[i] = define_string(loader, image, image->pack->protocol_names.items[source->protocols.first + i]);
}

static void define_own_body(Loader *loader, LoadedImage *image, const PackClass *source, Ref cls)
{
    Writer *writer = &loader->writer;
    Ref ref = WRITER_ADD(Body, writer, .kind = BODY_OWN, .owner = cls);
    Body *body = EDIT(Body, writer, ref);
    EDIT(Class, writer, cls)->own = ref;
    define_body(loader, image, &source->body, body);
    body->ivars = WRITER_ARRAY(Ivar, writer, source->ivars.count);
    for (uint32_t i = 0; i < source->ivars.count; i++) {
        const PackIvar *ivar = &image->pack->ivars.items[source->ivars.first + i];
        Ivar defined = {define_string(loader, image, ivar->name), define_string(loader, image, ivar->type),
                        ivar->offset, ivar->size};
        EDIT(Ivar, writer, body->ivars.items)[i] = defined;
    }
}

/* A class's name is written as a Name, which the name table takes as it is if the class gets there first. */
static Ref define_class_name(Loader *loader, const char *text, Ref cls)
{
    if (!*text)
        return 0;
    Writer *writer = &loader->writer;
    size_t size = strlen(text) + 1;
    Ref ref = writer_alloc(writer, sizeof(Name) + size, alignof(Name));
    EDIT(Name, writer, ref)->target = cls;
    memcpy(EDIT(Name, writer, ref)->text, text, size);
    return ref + (Ref)offsetof(Name, text);
}

static void define_class(Loader *loader, LoadedImage *image, const PackClass *source, Ref ref)
{
    const PackBody *body = &source->body;
    Class *cls = EDIT(Class, &loader->writer, ref);
    cls->name = define_class_name(loader, pack_string(image->pack, source->name), ref);
    cls->image = image->ref;
    cls->source = member_name(loader, image, body->member);
    cls->address = source->address;
    cls->metaclass_address = source->metaclass_address;
    cls->instance_size = source->instance_size;
    cls->flags = (body->flags & PACK_CLASS_ROOT ? CLASS_ROOT : 0) | (body->flags & PACK_CLASS_STUB ? CLASS_STUB : 0) |
                 (body->flags & PACK_CLASS_SWIFT_STABLE ? CLASS_SWIFT_STABLE : 0) |
                 (body->flags & PACK_CLASS_SWIFT_LEGACY ? CLASS_SWIFT_LEGACY : 0);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        cls->sides[side].methods = define_list(loader, image, body->methods[side], side, ref, 0);
        cls->sides[side].flags = cls->flags & CLASS_STUB ? SIDE_IS_PLACEHOLDER : 0;
    }
    if (source->ivars.count || body->protocols.count || body->properties[0].count || body->properties[1].count)
        define_own_body(loader, image, source, ref);
}

static void define_category(Loader *loader, LoadedImage *image, const PackCategory *source, Ref ref)
{
    const PackImage *pack = image->pack;
    Body *body = EDIT(Body, &loader->writer, ref);
    body->kind = BODY_CATEGORY;
    body->sides = source->body.flags & (PACK_CATEGORY_INSTANCE_SIDE | PACK_CATEGORY_CLASS_SIDE);
    body->name = define_string(loader, image, source->name);
    define_body(loader, image, &source->body, body);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
        body->methods[side] = define_list(loader, image, source->body.methods[side], side, 0, ref);
    if (!source->target)
        return;
    uint32_t index = pack_link_index(source->target);
    if (!pack_link_is_bind(source->target)) {
        body->owner_name = class_at(loader, image->classes + index * (Ref)sizeof(Class))->name;
        return;
    }
    const char *name = class_name_of_symbol(pack_string(pack, pack->binds.items[index].symbol));
    body->owner_name = table_intern(&loader->writer, &DRAFT(loader)->strings, name);
}

/* How many path components two keys have in common at their ends. */
static uint32_t common_components(const char *a, const char *b)
{
    size_t i = strlen(a), j = strlen(b);
    uint32_t count = 0;
    for (; i && j && a[i - 1] == b[j - 1]; i--, j--)
        count += a[i - 1] == '/';
    return count + ((!i && (!j || b[j - 1] == '/')) || (!j && a[i - 1] == '/'));
}

static void set_label(Loader *loader, LoadedImage *image, uint32_t depth)
{
    const char *key = image->link.key;
    size_t start = strlen(key);
    image->label_depth = depth;
    while (start && (key[start - 1] != '/' || --depth))
        start--;
    Image *record = EDIT(Image, &loader->writer, image->ref);
    writer_push_node(&loader->writer, &record->labels, record->key + (Ref)start);
}

/* An image that is not linked never lengthens the label of one that is. */
static void label_image(Loader *loader, LoadedImage *image)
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

static void describe_image(Loader *loader, LoadedImage *image)
{
    Writer *writer = &loader->writer;
    const PackImage *pack = image->pack;
    Table *strings = &DRAFT(loader)->strings;
    image->ref = WRITER_ADD(
        Image, writer, .key = writer_text(writer, image->link.key), .digest = writer_text(writer, image->digest),
        .kind = table_intern(writer, strings, pack_kind_name(pack->kind)),
        .arch = table_intern(writer, strings, pack->arch), .platform = writer_text(writer, pack->platform),
        .install_name = writer_text(writer, pack->install_name), .uuid = writer_text(writer, pack->uuid),
        .flags = (pack->kind == PACK_KIND_EXECUTABLE ? IMAGE_EXECUTABLE : 0) |
                 (pack->flags & PACK_IMAGE_OBJC ? IMAGE_OBJC : 0) | (image->linked ? 0 : IMAGE_UNLINKED) |
                 (image->role == PACK_ROLE_SEARCHED ? IMAGE_SEARCHED : 0) |
                 (pack->facts & PACK_FACT_METHOD_SIZES ? IMAGE_HAS_METHOD_SIZES : 0) |
                 (pack->facts & PACK_FACT_SYMBOLS ? IMAGE_HAS_SYMBOLS : 0),
        .batch = image->link.batch, .load_position = image->load_position, .init_position = image->init_position,
        .class_count = pack->class_list.count, .method_count = pack->methods.count,
        .protocol_count = pack->protocols.count, .selector_ref_count = pack->selector_refs.count,
        .message_ref_count = pack->message_refs, .base_address = pack->base_address, .end_address = pack->end_address,
        .minimum_os = pack->minimum_os, .sdk = pack->sdk);
    Image *record = EDIT(Image, writer, image->ref);
    writer_chain(&DRAFT(loader)->images, image->ref, &record->next);
    record->members = WRITER_ARRAY(Member, writer, pack->members.count);
    for (uint32_t i = 0; i < pack->members.count; i++) {
        Member member = {member_name(loader, image, i + 1), pack->members.items[i].flags};
        EDIT(Member, writer, record->members.items)[i] = member;
    }
    record->facts = WRITER_ARRAY(Fact, writer, pack->fact_data.count);
    for (uint32_t i = 0; i < pack->fact_data.count; i++) {
        const PackFact *source = &pack->fact_data.items[i];
        Fact fact = {table_intern(writer, strings, source->name),
                     writer_add(writer, source->encoded.data, source->encoded.size, 1), (uint32_t)source->encoded.size};
        EDIT(Fact, writer, record->facts.items)[i] = fact;
    }
}

static int admit_image(Loader *loader, LoadedImage *image)
{
    if (image->linked && image->pack->kind == PACK_KIND_EXECUTABLE) {
        if (loader->executable)
            return error_set(loader->error, ERROR_REFUSED,
                             "%s is an executable, and this world has one: %s. A world is one process; use another "
                             "world (-w NAME), or drop this one",
                             image->link.key, loader->executable->link.key);
        loader->executable = image;
    }
    map_at(&loader->arena, &loader->images, image->link.key)->pointer = image;
    map_at_number(&loader->arena, &loader->images_by_ref, image->ref)->pointer = image;
    if (!image->linked)
        return 0;
    library_index_add(&loader->arena, &loader->libraries, &image->link);
    DRAFT(loader)->word_size = image->pack->word_size;
    DRAFT(loader)->method_count += image->pack->methods.count;
    DRAFT(loader)->category_count += image->pack->category_list.count;
    return 0;
}

int define_image(Loader *loader, LoadedImage *image)
{
    Writer *writer = &loader->writer;
    const PackImage *pack = image->pack;
    image->selectors = ARENA_ARRAY(&loader->temp, Ref, pack->strings.count);
    image->strings = ARENA_ARRAY(&loader->temp, Ref, pack->strings.count);
    image->hashed = hash_strings(loader, pack);
    image->bound = ARENA_ARRAY(&loader->temp, Ref, pack->binds.count);
    describe_image(loader, image);
    int r = admit_image(loader, image);
    if (r < 0)
        return r;
    label_image(loader, image);

    size_t selectors = (size_t)pack->methods.count + pack->selector_refs.count;
    table_reserve(writer, &DRAFT(loader)->selectors, selectors < pack->strings.count ? selectors : pack->strings.count);
    Image *record = EDIT(Image, writer, image->ref);
    record->classes = WRITER_ARRAY(Class, writer, pack->classes.count);
    record->categories = WRITER_ARRAY(Body, writer, pack->categories.count);
    image->classes = record->classes.items;
    for (uint32_t i = 0; i < pack->classes.count; i++)
        define_class(loader, image, &pack->classes.items[i], image->classes + i * (Ref)sizeof(Class));
    for (uint32_t i = 0; i < pack->categories.count; i++)
        define_category(loader, image, &pack->categories.items[i], record->categories.items + i * (Ref)sizeof(Body));
    return 0;
}
