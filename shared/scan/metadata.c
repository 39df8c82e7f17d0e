/* The sections that the runtime reads, and the class_t, class_ro_t and category_t structures that they lead to. */
#include "metadata.h"

#include "exports.h"
#include "protocol_members.h"
#include "system/list_of_lists.h"

#include <inttypes.h>

enum { CLASS_ISA = 0, CLASS_SUPERCLASS = 1, CLASS_DATA = 4 };
enum {
    RO_NAME = 1,
    RO_METHODS = 2,
    RO_PROTOCOLS = 3,
    RO_IVARS = 4,
    RO_PROPERTIES = 6
}; /* pointers, after the numbers */
enum { CATEGORY_NAME = 0, CATEGORY_CLASS = 1, CATEGORY_METHODS = 2, CATEGORY_PROTOCOLS = 4, CATEGORY_PROPERTIES = 5 };
enum { RO_ROOT = 2, DATA_SWIFT_LEGACY = 1, DATA_SWIFT_STABLE = 2, LAST_STUB_ISA = 15 };
enum { IMAGE_HAS_CATEGORY_CLASS_PROPERTIES = 1 << 6, RECORD_COST = 128 };

typedef struct {
    MappedImage *image;
    Lists lists;
    Map classes, categories; /* 1 + an index, by address */
    Map binds;               /* likewise, by the Import's own address */
    Map exported;
    uint32_t classes_read;
    uint32_t member, image_info; /* of the file whose sections are being read */
} Reader;

/* 1 + the index of the object file that holds this address, or 0 in a linked image. */
static uint32_t member_at(const MappedImage *image, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = image->pack.members.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (image->files.items[middle].slide <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Only notes the class. read_new_classes() reads it, so that no chain of superclasses can exhaust the stack. */
static PackLink class_at(Reader *reader, uint64_t address)
{
    MappedImage *image = reader->image;
    if (!address)
        return 0;
    MapValue *known = map_at_number(image->arena, &reader->classes, address);
    if (!known->number) {
        guard_spend(image->guard, RECORD_COST);
        VEC_PUSH(image->arena, &image->pack.classes, {.address = address});
        known->number = image->pack.classes.count;
    }
    return pack_link_to_class((uint32_t)known->number - 1);
}

static void check_ordinal(const MappedImage *image, int64_t ordinal, const char *symbol)
{
    if (ordinal < PACK_ORDINAL_WEAK || ordinal > image->pack.libraries.count)
        guard_damaged(image->guard, "it takes %.200s from library %" PRId64 " of %u", symbol, ordinal,
                      image->pack.libraries.count);
}

static PackLink read_class_link(Reader *reader, uint64_t address)
{
    MappedImage *image = reader->image;
    Pointer pointer = image_pointer(image, address);
    const Import *import = pointer.import;
    PackLink local = class_at(reader, exports_local_target(image, pointer));
    if (!import || (import->addend && local))
        return local;
    MapValue *known = map_at_number(image->arena, &reader->binds, (uintptr_t)import);
    if (!known->number) {
        check_ordinal(image, import->ordinal, import->symbol);
        VEC_PUSH(image->arena, &image->pack.binds,
                 {image_name(image, import->symbol), import->ordinal, import->flags, import->rebased ? local : 0});
        known->number = image->pack.binds.count;
    }
    return pack_link_to_bind((uint32_t)known->number - 1);
}

static bool is_stub(MappedImage *image, uint64_t address)
{
    uint64_t isa = lists_number(image, address);
    return isa >= 1 && isa <= LAST_STUB_ISA;
}

/* In a shared cache, the field may lead to the lists of the class's categories as well. */
static uint64_t own_list(Reader *reader, uint64_t pointers, uint32_t field)
{
    return list_of_lists_own(reader->image, lists_field(&reader->lists, pointers, field));
}

typedef struct {
    uint32_t tags;     /* the low bits of the data pointer */
    View numbers;      /* flags, instanceStart and instanceSize */
    uint64_t pointers; /* where they start */
} ClassData;

static ClassData read_side(Reader *reader, uint64_t address, PackBody *body, int side)
{
    MappedImage *image = reader->image;
    Lists *lists = &reader->lists;
    uint64_t data = lists_field(lists, address, CLASS_DATA), tags = data & (image->word_size - 1);
    ClassData read = {(uint32_t)tags, image_view(image, data - tags, 12, "a class's data"),
                      data - tags + 8 + image->word_size};
    body->methods[side] = lists_read_methods(lists, own_list(reader, read.pointers, RO_METHODS));
    body->properties[side] = lists_read_properties(lists, own_list(reader, read.pointers, RO_PROPERTIES));
    return read;
}

/*
 * A class that is built to run on systems older than Swift 5's has the legacy tag. The runtime makes it stable unless
 * the Swift flags that follow the data pointer say that it really is from before (fixupBackwardDeployingStableSwift).
 */
static uint32_t true_swift_tags(MappedImage *image, uint64_t address, uint32_t tags)
{
    enum { SWIFT_PRE_STABLE_ABI = 1 };
    uint64_t flags_address = address + (uint64_t)(CLASS_DATA + 1) * image->word_size;
    if (!(tags & DATA_SWIFT_LEGACY) || !image_find_region(image, flags_address))
        return tags;
    View flags = image_view(image, flags_address, 1, "a Swift class's flags");
    return view_u8(&flags, 0) & SWIFT_PRE_STABLE_ABI ? tags : DATA_SWIFT_STABLE;
}

static PackClass read_class(Reader *reader, uint64_t address)
{
    MappedImage *image = reader->image;
    Lists *lists = &reader->lists;
    PackClass class = {.address = address, .body.member = member_at(image, address)};
    /* A class of another library in a shared cache is read with that library. Here it is only an address too. */
    if (!image_owns(image, address) || is_stub(image, address)) {
        class.body.flags = PACK_CLASS_STUB;
        return class;
    }
    ClassData data = read_side(reader, address, &class.body, 0);
    data.tags = true_swift_tags(image, address, data.tags);
    class.name = lists_name(lists, lists_field(lists, data.pointers, RO_NAME));
    class.superclass = read_class_link(reader, address + (uint64_t)CLASS_SUPERCLASS * image->word_size);
    class.instance_start = view_u32(&data.numbers, 4);
    class.instance_size = view_u32(&data.numbers, 8);
    class.ivars = lists_read_ivars(lists, lists_field(lists, data.pointers, RO_IVARS));
    class.body.protocols = lists_read_protocol_names(lists, own_list(reader, data.pointers, RO_PROTOCOLS));
    class.body.flags = (view_u32(&data.numbers, 0) & RO_ROOT ? PACK_CLASS_ROOT : 0) |
                       (data.tags & DATA_SWIFT_STABLE ? PACK_CLASS_SWIFT_STABLE : 0) |
                       (data.tags & DATA_SWIFT_LEGACY ? PACK_CLASS_SWIFT_LEGACY : 0);
    if ((class.metaclass_address = lists_field(lists, address, CLASS_ISA)))
        read_side(reader, class.metaclass_address, &class.body, 1);
    return class;
}

static void read_new_classes(Reader *reader)
{
    PackImage *pack = &reader->image->pack;
    for (; reader->classes_read < pack->classes.count; reader->classes_read++) {
        PackClass class = read_class(reader, pack->classes.items[reader->classes_read].address);
        pack->classes.items[reader->classes_read] = class;
    }
}

static PackCategory read_category(Reader *reader, uint64_t address)
{
    Lists *lists = &reader->lists;
    PackCategory category = {address, lists_name(lists, lists_field(lists, address, CATEGORY_NAME))};
    PackBody *body = &category.body;
    uint64_t protocols = lists_field(lists, address, CATEGORY_PROTOCOLS);
    category.target = read_class_link(reader, address + (uint64_t)CATEGORY_CLASS * reader->image->word_size);
    body->member = reader->member;
    body->protocols = lists_read_protocol_names(lists, protocols);
    for (uint32_t side = 0; side < 2; side++) {
        bool has_field = !side || reader->image_info & IMAGE_HAS_CATEGORY_CLASS_PROPERTIES;
        uint64_t methods = lists_field(lists, address, CATEGORY_METHODS + side);
        uint64_t properties = has_field ? lists_field(lists, address, CATEGORY_PROPERTIES + side) : 0;
        body->methods[side] = lists_read_methods(lists, methods);
        body->properties[side] = lists_read_properties(lists, properties);
        if (methods || properties || protocols)
            body->flags |= side ? PACK_CATEGORY_CLASS_SIDE : PACK_CATEGORY_INSTANCE_SIDE;
    }
    return category;
}

static void add_category(Reader *reader, uint64_t entry, PackWords *list)
{
    MappedImage *image = reader->image;
    uint64_t address = lists_field(&reader->lists, entry, 0);
    if (!address)
        return;
    MapValue *known = map_at_number(image->arena, &reader->categories, address);
    if (!known->number) {
        guard_spend(image->guard, RECORD_COST);
        VEC_PUSH(image->arena, &image->pack.categories, read_category(reader, address));
        known->number = image->pack.categories.count;
    }
    VEC_PUSH(image->arena, list, (uint32_t)known->number - 1);
}

static void add_class(Reader *reader, uint64_t entry, PackWords *list)
{
    PackLink link = read_class_link(reader, entry);
    if (link)
        VEC_PUSH(reader->image->arena, list, link);
    read_new_classes(reader);
}

static void add_protocol(Reader *reader, uint64_t entry, PackWords *list)
{
    (void)list;
    lists_add_protocol(&reader->lists, entry, PACK_PROTOCOL_LISTED);
}

static void add_selector(Reader *reader, uint64_t entry, PackWords *list)
{
    PackString selector = lists_name(&reader->lists, lists_field(&reader->lists, entry, 0));
    if (selector)
        VEC_PUSH(reader->image->arena, list, selector);
}

/* A message reference is a function pointer, then a selector. */
static void add_message(Reader *reader, uint64_t entry, PackWords *list)
{
    uint32_t before = list->count;
    add_selector(reader, entry + reader->image->word_size, list);
    reader->image->pack.message_refs += list->count - before;
}

static void enter_file(Reader *reader, const MachO *macho)
{
    MappedImage *image = reader->image;
    image->guard->subject = macho->name;
    reader->member = member_at(image, macho->slide);
    reader->image_info = 0;
    guard_spend(image->guard, macho->sections.count);
    VEC_EACH (section, &macho->sections)
        if (section_is_image_info(macho, section)) {
            View info = image_view(image, section->address, 8, "its image info");
            reader->image_info = view_u32(&info, 4);
            image->pack.flags |= PACK_IMAGE_OBJC;
            return;
        }
}

static uint64_t count_entries(MappedImage *image, const Section *section, uint64_t entry_size)
{
    if (section->size)
        image_view(image, section->address, section->size, "a section");
    guard_spend(image->guard, section->size);
    return section->size / entry_size;
}

static void read_sections(Reader *reader, const char *name, uint32_t entry_words,
                          void (*add)(Reader *reader, uint64_t entry, PackWords *list), PackWords *list)
{
    MappedImage *image = reader->image;
    uint64_t entry_size = (uint64_t)entry_words * image->word_size;
    VEC_EACH (macho, &image->files) {
        enter_file(reader, macho);
        VEC_EACH (section, &macho->sections) {
            if (!section_is_objc(section, name))
                continue;
            for (uint64_t i = 0, count = count_entries(image, section, entry_size); i < count; i++)
                add(reader, section->address + i * entry_size, list);
        }
    }
}

static void read_initializers(Reader *reader, const MachO *macho)
{
    MappedImage *image = reader->image;
    if (macho->init_routine)
        VEC_PUSH(image->arena, &image->pack.initializers, {macho->init_routine, 0, reader->member});
    VEC_EACH (section, &macho->sections) {
        uint32_t type = section->flags & SECTION_TYPE, size = type == S_INIT_FUNC_OFFSETS ? 4 : image->word_size;
        if (type != S_INIT_FUNC_OFFSETS && type != S_MOD_INIT_FUNC_POINTERS)
            continue;
        for (uint64_t i = 0, count = count_entries(image, section, size); i < count; i++) {
            uint64_t entry = section->address + i * size;
            View offset = image_view(image, entry, size, "an initializer");
            uint64_t address = type == S_INIT_FUNC_OFFSETS ? macho->base_address + view_u32(&offset, 0)
                                                           : lists_field(&reader->lists, entry, 0);
            VEC_PUSH(image->arena, &image->pack.initializers, {address, 0, reader->member});
        }
    }
}

/* A Swift class is also exported under the mangled name of its type metadata, which subclasses bind to. */
static bool may_name_class(const char *symbol)
{
    return text_starts_with(symbol, CLASS_SYMBOL_PREFIX) ||
           (text_starts_with(symbol, "_$") && text_ends_with(symbol, "CN"));
}

/* A class that no list names, as against a stand-in that merely has a class's symbol. */
static bool is_unlisted_class(Reader *reader, const Export *export)
{
    MappedImage *image = reader->image;
    Region *region =
        text_starts_with(export->symbol, CLASS_SYMBOL_PREFIX) ? image_find_region(image, export->address) : NULL;
    uint64_t room = region ? (region->content.size - (export->address - region->address)) / image->word_size : 0;
    return room &&
           (is_stub(image, export->address) ||
            (room > CLASS_DATA && image_find_region(image, lists_field(&reader->lists, export->address, CLASS_ISA)) &&
             lists_field(&reader->lists, export->address, CLASS_DATA)));
}

static void add_export(void *context, const Export *export)
{
    Reader *reader = context;
    MappedImage *image = reader->image;
    PackExport record = {.flags = export->weak ? PACK_EXPORT_WEAK : 0};
    if (export->forward_ordinal) {
        if (!may_name_class(export->symbol) && !may_name_class(export->forward_symbol))
            return;
        check_ordinal(image, export->forward_ordinal > INT32_MAX ? INT32_MAX : (int64_t)export->forward_ordinal,
                      export->symbol);
        record.forward_ordinal = (uint32_t)export->forward_ordinal;
        record.forward_symbol = image_name(image, export->forward_symbol);
    } else if (map_get_number(&reader->classes, export->address).number || is_unlisted_class(reader, export)) {
        record.target = class_at(reader, export->address);
    }
    if (!record.target && !record.forward_ordinal)
        return;
    record.symbol = image_name(image, arena_strdup(image->arena, export->symbol));
    if (map_add_number(image->arena, &reader->exported, record.symbol)) /* two members can define one class */
        VEC_PUSH(image->arena, &image->pack.exports, record);
}

static void refuse_superclass_cycles(MappedImage *image)
{
    const PackImage *pack = &image->pack;
    uint32_t *walk_of = ARENA_ARRAY(image->arena, uint32_t, pack->classes.count);
    for (uint32_t walk = 1; walk <= pack->classes.count; walk++)
        for (PackLink link = pack_link_to_class(walk - 1); link && !pack_link_is_bind(link);) {
            uint32_t index = pack_link_index(link);
            if (walk_of[index] == walk)
                guard_damaged(image->guard, "class %.200s is its own superclass, by a cycle",
                              pack_string(pack, pack->classes.items[index].name));
            if (walk_of[index])
                break;
            walk_of[index] = walk;
            link = pack->classes.items[index].superclass;
        }
}

static void read_lists(Reader *reader)
{
    PackImage *pack = &reader->image->pack;
    name_pool_fill(&reader->lists.names, reader->image);
    read_sections(reader, "__objc_protolist", 1, add_protocol, NULL);
    read_sections(reader, "__objc_classlist", 1, add_class, &pack->class_list);
    read_sections(reader, "__objc_nlclslist", 1, add_class, &pack->nonlazy_class_list);
    read_sections(reader, "__objc_catlist", 1, add_category, &pack->category_list);
    read_sections(reader, "__objc_catlist2", 1, add_category, &pack->category_list);
    read_sections(reader, "__objc_nlcatlist", 1, add_category, &pack->nonlazy_category_list);
    read_sections(reader, "__objc_selrefs", 1, add_selector, &pack->selector_refs);
    read_sections(reader, "__objc_msgrefs", 2, add_message, &pack->selector_refs);
}

/* The runtime reads no list of an image without image info. Among object files, any one's gives the image its own. */
void metadata_read(MappedImage *image)
{
    Reader *reader = ARENA_NEW(image->arena, Reader);
    reader->image = reader->lists.image = image;
    VEC_EACH (macho, &image->files) {
        enter_file(reader, macho);
        read_initializers(reader, macho);
    }
    if (image->pack.flags & PACK_IMAGE_OBJC)
        read_lists(reader);
    read_new_classes(reader);
    exports_each(image, add_export, reader);
    read_new_classes(reader);
    lists_finish_protocols(&reader->lists);
    protocol_members_read(&reader->lists);
    refuse_superclass_cycles(image);
}
