/*
 * Writes the records for what an image holds, just as they lie in its file. Nothing is bound yet, and nothing is known
 * by name: a class has no superclass, and a category has no class.
 */
#include "code_runs.h"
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

/* After a root's metaclass comes the root's own instance side. */
void set_superclass(Loader *loader, Ref ref, Ref superclass)
{
    Class *cls = edit_new_class(loader, ref);
    cls->superclass = superclass;
    cls->sides[SIDE_INSTANCE].next = superclass;
    cls->sides[SIDE_CLASS].next = superclass ? receiver_of(superclass, SIDE_CLASS) : ref;
    /* Every class that can receive a message comes this way. */
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
        cls->sides[side].seal = class_seal(VIEW(loader), ref, side);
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

static uint32_t class_flags(uint32_t packed)
{
    uint32_t flags = 0;
    flags |= packed & PACK_CLASS_ROOT ? CLASS_ROOT : 0;
    flags |= packed & PACK_CLASS_STUB ? CLASS_STUB : 0;
    flags |= packed & PACK_CLASS_SWIFT_STABLE ? CLASS_SWIFT_STABLE : 0;
    flags |= packed & PACK_CLASS_SWIFT_LEGACY ? CLASS_SWIFT_LEGACY : 0;
    return flags;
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
    cls->flags = class_flags(body->flags);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        cls->sides[side].methods = define_list(loader, image, body->methods[side], side, ref, 0);
        /* Swift makes a stub's class at run time, so the files do not tell its methods. */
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

    /* The name of its class is kept, for when that class turns out to be absent or the image is not linked. */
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

static uint32_t image_flags(const LoadedImage *image)
{
    const PackImage *pack = image->pack;
    uint32_t flags = 0;
    flags |= pack->kind == PACK_KIND_EXECUTABLE ? IMAGE_EXECUTABLE : 0;
    flags |= pack->flags & PACK_IMAGE_OBJC ? IMAGE_OBJC : 0;
    flags |= image->linked ? 0 : IMAGE_UNLINKED;
    flags |= image->role == PACK_ROLE_SEARCHED ? IMAGE_SEARCHED : 0;
    flags |= pack->facts & PACK_FACT_METHOD_SIZES ? IMAGE_HAS_METHOD_SIZES : 0;
    flags |= pack->facts & PACK_FACT_SYMBOLS ? IMAGE_HAS_SYMBOLS : 0;
    return flags;
}

static Array define_members(Loader *loader, LoadedImage *image)
{
    Array members = WRITER_ARRAY(Member, &loader->writer, image->pack->members.count);
    for (uint32_t i = 0; i < members.count; i++) {
        Member member = {member_name(loader, image, i + 1), image->pack->members.items[i].flags};
        EDIT(Member, &loader->writer, members.items)[i] = member;
    }
    return members;
}

/* Facts are copied as they are. Only a question that needs one decodes it. */
static void define_fact(Loader *loader, Array facts, uint32_t index, PackFact source)
{
    Writer *writer = &loader->writer;
    Fact *fact = EDIT(Fact, writer, facts.items) + index;
    fact->name = table_intern(writer, &DRAFT(loader)->strings, source.name);
    fact->data = writer_add(writer, source.encoded.data, source.encoded.size, 1);
    fact->size = (uint32_t)source.encoded.size;
}

/* The record of the search for its libraries comes with its placement, but questions read it as one more fact. */
static Array define_facts(Loader *loader, const LoadedImage *image)
{
    uint32_t own = image->pack->fact_data.count;
    Array facts = WRITER_ARRAY(Fact, &loader->writer, image->search_record ? own + 1 : own);
    for (uint32_t i = 0; i < own; i++)
        define_fact(loader, facts, i, image->pack->fact_data.items[i]);
    if (image->search_record)
        define_fact(loader, facts, own, (PackFact){FACT_SEARCH_RECORD.name, image->search});
    return facts;
}

static void define_image_record(Loader *loader, LoadedImage *image)
{
    Writer *writer = &loader->writer;
    const PackImage *pack = image->pack;
    Table *strings = &DRAFT(loader)->strings;
    Image record = {
        .key = writer_text(writer, image->link.key),
        .digest = writer_text(writer, image->digest),
        .kind = table_intern(writer, strings, pack_kind_name(pack->kind)),
        .arch = table_intern(writer, strings, pack->arch),
        .platform = writer_text(writer, pack->platform),
        .install_name = writer_text(writer, pack->install_name),
        .uuid = writer_text(writer, pack->uuid),
        .flags = image_flags(image),
        .batch = image->link.batch,
        .load_position = image->load_position,
        .init_position = image->init_position,
        .class_count = pack->class_list.count,
        .method_count = pack->methods.count,
        .protocol_count = pack->protocols.count,
        .selector_ref_count = pack->selector_refs.count,
        .message_ref_count = pack->message_refs,
        .members = define_members(loader, image),
        .facts = define_facts(loader, image),
        .minimum_os = pack->minimum_os,
        .sdk = pack->sdk,
        .base_address = pack->base_address,
        .end_address = pack->end_address,
    };
    image->ref = writer_add(writer, &record, sizeof record, alignof(Image));
    writer_chain(&DRAFT(loader)->images, image->ref, &EDIT(Image, writer, image->ref)->next);
}

/* Makes the image one that the loader can find, by its key and as a library. */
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
    DRAFT(loader)->method_count += image->pack->methods.count;
    DRAFT(loader)->category_count += image->pack->category_list.count;
    return 0;
}

int define_image(Loader *loader, LoadedImage *image)
{
    Writer *writer = &loader->writer;
    const PackImage *pack = image->pack;
    image->strings = ARENA_ARRAY(&loader->temp, Ref, pack->strings.count);
    image->bound = ARENA_ARRAY(&loader->temp, Ref, pack->binds.count);
    define_image_record(loader, image);
    int r = admit_image(loader, image);
    if (r < 0)
        return r;
    label_image(loader, image);

    prepare_selectors(loader, image);
    Image *record = EDIT(Image, writer, image->ref);
    record->classes = WRITER_ARRAY(Class, writer, pack->classes.count);
    record->categories = WRITER_ARRAY(Body, writer, pack->categories.count);
    image->classes = record->classes.items;
    for (uint32_t i = 0; i < pack->classes.count; i++)
        define_class(loader, image, &pack->classes.items[i], image->classes + i * (Ref)sizeof(Class));
    for (uint32_t i = 0; i < pack->categories.count; i++)
        define_category(loader, image, &pack->categories.items[i], record->categories.items + i * (Ref)sizeof(Body));
    record->code_runs = code_runs_define(&loader->writer, &loader->temp, record);
    return 0;
}
