/*
 * Reads the sections that the runtime reads, and the class_t, class_ro_t and category_t structures that they lead to.
 * lists.c reads the lists that hang from those.
 *
 * A class or category is known by its address, and is read once however many pointers lead to it. A pointer to a class
 * becomes a PackLink: to a class of this image, or to a bind, which the loader resolves.
 */
#include "metadata.h"

#include "exports.h"
#include "protocol_members.h"
#include "system/list_of_lists.h"

#include <inttypes.h>

/* The places of the fields that are read, counted in pointers. In a class_ro_t the pointers follow its numbers. */
enum { CLASS_ISA = 0, CLASS_SUPERCLASS = 1, CLASS_DATA = 4 };
enum { RO_NAME = 1, RO_METHODS = 2, RO_PROTOCOLS = 3, RO_IVARS = 4, RO_PROPERTIES = 6 };
enum { CATEGORY_NAME = 0, CATEGORY_CLASS = 1, CATEGORY_METHODS = 2, CATEGORY_PROTOCOLS = 4, CATEGORY_PROPERTIES = 5 };

/* The byte offsets of a class_ro_t's numbers. */
enum { RO_FLAGS = 0, RO_INSTANCE_START = 4, RO_INSTANCE_SIZE = 8, RO_NUMBERS_SIZE = 12 };

enum { RO_ROOT = 2 };
enum { DATA_SWIFT_LEGACY = 1, DATA_SWIFT_STABLE = 2 }; /* in the low bits of a class's data pointer */
enum { IMAGE_HAS_CATEGORY_CLASS_PROPERTIES = 1 << 6 };
enum { LAST_STUB_ISA = 15 }; /* a Swift stub has a small number where a class has its isa */
enum { RECORD_COST = 128 };  /* what a class or category takes from the guard's budget */

typedef struct {
    MappedImage *image;
    Lists lists;
    Map classes;           /* 1 + an index into the pack's, by address */
    Map categories;        /* likewise */
    Map binds;             /* likewise, by the Import's own address */
    Map exported;          /* the symbols that the pack has as exports */
    uint32_t classes_read; /* the pack's later classes have only an address so far */

    /* Of the file whose sections are being read. */
    uint32_t member;
    uint32_t image_info;
} Reader;

/* 1 + the index of the object file that holds this address, or 0 in a linked image. */
static uint32_t member_at(const MappedImage *image, uint64_t address)
{
    uint32_t low = 0;
    uint32_t high = image->pack.members.count;
    while (low < high) {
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
    /* A bind has no room for an addend. With one, the pointer can only mean a class of this image. */
    if (!import || (import->addend && local))
        return local;

    MapValue *known = map_at_number(image->arena, &reader->binds, (uintptr_t)import);
    if (!known->number) {
        check_ordinal(image, import->ordinal, import->symbol);
        PackLink fallback = import->rebased ? local : 0;
        VEC_PUSH(image->arena, &image->pack.binds,
                 {image_name(image, import->symbol), import->ordinal, import->flags, fallback});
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

/* Reads the methods and properties of a class or a metaclass, and says where the rest of its class_ro_t is. */
static ClassData read_side(Reader *reader, uint64_t address, PackBody *body, int side)
{
    MappedImage *image = reader->image;
    Lists *lists = &reader->lists;
    uint64_t tagged = lists_field(lists, address, CLASS_DATA);
    uint64_t tags = tagged & (image->word_size - 1);
    uint64_t ro = tagged - tags;
    /* In a 64-bit image, padding follows the last number. */
    ClassData read = {
        .tags = (uint32_t)tags,
        .numbers = image_view(image, ro, RO_NUMBERS_SIZE, "a class's data"),
        .pointers = ro + RO_INSTANCE_SIZE + image->word_size,
    };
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
    class.instance_start = view_u32(&data.numbers, RO_INSTANCE_START);
    class.instance_size = view_u32(&data.numbers, RO_INSTANCE_SIZE);
    class.ivars = lists_read_ivars(lists, lists_field(lists, data.pointers, RO_IVARS));
    class.body.protocols = lists_read_protocol_names(lists, own_list(reader, data.pointers, RO_PROTOCOLS));
    if (view_u32(&data.numbers, RO_FLAGS) & RO_ROOT)
        class.body.flags |= PACK_CLASS_ROOT;
    if (data.tags & DATA_SWIFT_STABLE)
        class.body.flags |= PACK_CLASS_SWIFT_STABLE;
    if (data.tags & DATA_SWIFT_LEGACY)
        class.body.flags |= PACK_CLASS_SWIFT_LEGACY;

    class.metaclass_address = lists_field(lists, address, CLASS_ISA);
    if (class.metaclass_address)
        read_side(reader, class.metaclass_address, &class.body, 1);
    return class;
}

/* Reading a class can note its superclass, which moves the array. So the class is stored only afterwards. */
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
        /* Older compilers end the structure before its class properties. */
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

/* Takes the entry of a section at that address, and adds what it leads to to one of the pack's lists. */
typedef void EntryReader(Reader *reader, uint64_t entry, PackWords *list);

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

/* Makes it the file that messages name, and whose image info counts. */
static void enter_file(Reader *reader, const MachO *macho)
{
    MappedImage *image = reader->image;
    image->guard->subject = macho->name;
    reader->member = member_at(image, macho->slide);
    reader->image_info = 0;
    guard_spend(image->guard, macho->sections.count);
    VEC_EACH (section, &macho->sections) {
        if (!section_is_image_info(macho, section))
            continue;
        /* A version, then the flags. */
        View info = image_view(image, section->address, 2 * sizeof(uint32_t), "its image info");
        reader->image_info = view_u32(&info, sizeof(uint32_t));
        image->pack.flags |= PACK_IMAGE_OBJC;
        return;
    }
}

/* It also checks that the whole section is there. */
static uint64_t count_entries(MappedImage *image, const Section *section, uint64_t entry_size)
{
    if (section->size)
        image_view(image, section->address, section->size, "a section");
    guard_spend(image->guard, section->size);
    return section->size / entry_size;
}

/* Every section of that name, in each file. */
static void read_sections(Reader *reader, const char *name, uint32_t entry_words, EntryReader *add, PackWords *list)
{
    MappedImage *image = reader->image;
    uint64_t entry_size = (uint64_t)entry_words * image->word_size;
    VEC_EACH (macho, &image->files) {
        enter_file(reader, macho);
        VEC_EACH (section, &macho->sections) {
            if (!section_is_objc(section, name))
                continue;
            uint64_t count = count_entries(image, section, entry_size);
            for (uint64_t i = 0; i < count; i++)
                add(reader, section->address + i * entry_size, list);
        }
    }
}

/* A section of initializers has pointers or, from newer linkers, 32-bit offsets from the Mach header. */
static void read_initializer_section(Reader *reader, const MachO *macho, const Section *section, bool has_offsets)
{
    MappedImage *image = reader->image;
    uint32_t entry_size = has_offsets ? (uint32_t)sizeof(uint32_t) : image->word_size;
    uint64_t count = count_entries(image, section, entry_size);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t entry = section->address + i * entry_size;
        View offset = image_view(image, entry, entry_size, "an initializer");
        uint64_t address =
            has_offsets ? macho->base_address + view_u32(&offset, 0) : lists_field(&reader->lists, entry, 0);
        VEC_PUSH(image->arena, &image->pack.initializers, {.address = address, .member = reader->member});
    }
}

static void read_initializers(Reader *reader, const MachO *macho)
{
    MappedImage *image = reader->image;
    if (macho->init_routine)
        VEC_PUSH(image->arena, &image->pack.initializers, {.address = macho->init_routine, .member = reader->member});
    VEC_EACH (section, &macho->sections) {
        uint32_t type = section->flags & SECTION_TYPE;
        if (type == S_INIT_FUNC_OFFSETS || type == S_MOD_INIT_FUNC_POINTERS)
            read_initializer_section(reader, macho, section, type == S_INIT_FUNC_OFFSETS);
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
    if (!text_starts_with(export->symbol, CLASS_SYMBOL_PREFIX))
        return false;
    const Region *region = image_find_region(image, export->address);
    if (!region)
        return false;
    uint64_t words_left = (region->content.size - (export->address - region->address)) / image->word_size;
    if (words_left && is_stub(image, export->address))
        return true;
    if (words_left <= CLASS_DATA)
        return false;
    uint64_t metaclass = lists_field(&reader->lists, export->address, CLASS_ISA);
    return image_find_region(image, metaclass) && lists_field(&reader->lists, export->address, CLASS_DATA);
}

/* The loader needs only the exports that are classes, or that forward to another library and may be. */
static void add_export(void *context, const Export *export)
{
    Reader *reader = context;
    MappedImage *image = reader->image;
    PackExport record = {.flags = export->weak ? PACK_EXPORT_WEAK : 0};
    if (export->forward_ordinal) {
        if (!may_name_class(export->symbol) && !may_name_class(export->forward_symbol))
            return;
        int64_t ordinal = export->forward_ordinal > INT32_MAX ? INT32_MAX : (int64_t)export->forward_ordinal;
        check_ordinal(image, ordinal, export->symbol);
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

/*
 * Walks up from each class in turn, and marks the classes that it passes with the number of that walk. To meet its own
 * mark is a cycle. To meet an earlier walk's is the end, so each class is passed once.
 */
static void refuse_superclass_cycles(MappedImage *image)
{
    const PackImage *pack = &image->pack;
    uint32_t *walk_of = ARENA_ARRAY(image->arena, uint32_t, pack->classes.count);
    for (uint32_t walk = 1; walk <= pack->classes.count; walk++) {
        PackLink link = pack_link_to_class(walk - 1);
        while (link && !pack_link_is_bind(link)) {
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
}

/* The protocol list comes first, so that a protocol which it has is marked as listed wherever else it is named. */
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
    reader->image = image;
    reader->lists.image = image;
    VEC_EACH (macho, &image->files) {
        enter_file(reader, macho);
        read_initializers(reader, macho);
    }
    if (image->pack.flags & PACK_IMAGE_OBJC)
        read_lists(reader);
    read_new_classes(reader);
    /* An export can lead to a class that no list has. */
    exports_each(image, add_export, reader);
    read_new_classes(reader);
    lists_finish_protocols(&reader->lists);
    protocol_members_read(&reader->lists);
    refuse_superclass_cycles(image);
}
