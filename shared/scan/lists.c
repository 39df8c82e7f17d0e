/*
 * Reads objc4's method_list_t, property_list_t, ivar_list_t and protocol_list_t.
 *
 * The first three start with the size of an entry and the number of entries, 32 bits each. An entry can be longer than
 * the fields that are read here. A protocol list is a count and then pointers, a word each.
 */
#include "lists.h"

#include "exports.h"

#include <inttypes.h>

/* In a method list, the top and bottom bits of the entry size are flags. */
#define RELATIVE_METHODS 0x80000000U
enum { DIRECT_NAMES = 0x40000000, DIRECT_TYPES = 0x20000000, UNKNOWN_METHOD_FLAGS = 0x1fff0000 };
enum { METHOD_SIZE_MASK = 0xfffc };

enum { LIST_HEADER_SIZE = 8, RELATIVE_METHOD_SIZE = 12 };
enum { ENTRY_COST = 128 }; /* what an entry takes from the guard's budget */

/* The pointers that each record starts with. */
enum { METHOD_NAME, METHOD_TYPES, METHOD_CODE, METHOD_POINTERS };
enum { PROPERTY_NAME, PROPERTY_ATTRIBUTES, PROPERTY_POINTERS };
enum { IVAR_OFFSET, IVAR_NAME, IVAR_TYPE, IVAR_POINTERS };
enum { PROTOCOL_ISA, PROTOCOL_NAME, PROTOCOL_PARENTS };

enum { IVAR_NUMBERS_SIZE = 8 }; /* its alignment and size follow its pointers */

uint64_t lists_field(Lists *lists, uint64_t address, uint32_t index)
{
    MappedImage *image = lists->image;
    Pointer pointer = image_pointer(image, address + (uint64_t)index * image->word_size);
    return pointer.import ? exports_local_target(image, pointer) : pointer.address;
}

uint64_t lists_number(MappedImage *image, uint64_t address)
{
    if (!image->in_cache)
        return image_pointer(image, address).address;
    View word = image_view(image, address, image->word_size, "a number");
    return view_word(&word, 0, image->word_size);
}

PackString lists_name(Lists *lists, uint64_t address)
{
    PackString pooled = name_pool_find(&lists->names, address);
    if (pooled || !address)
        return pooled;
    return image_name(lists->image, image_text(lists->image, address));
}

/* A type or attribute string, which C++ can make longer than any name. */
static PackString read_text(Lists *lists, uint64_t address)
{
    PackString pooled = name_pool_find(&lists->names, address);
    if (pooled || !address)
        return pooled;

    MappedImage *image = lists->image;
    size_t slot = address % LISTS_CACHED_TEXTS;
    if (lists->texts[slot].address != address) {
        lists->texts[slot].string = pack_intern(image->arena, &image->pack, image_text(image, address));
        lists->texts[slot].address = address;
    }
    return lists->texts[slot].string;
}

static EntryList read_header(MappedImage *image, uint64_t address, const char *what)
{
    if (!address)
        return (EntryList){0};
    View header = image_view(image, address, LIST_HEADER_SIZE, what);
    return (EntryList){address + LIST_HEADER_SIZE, .count = view_u32(&header, 4), .entry_size = view_u32(&header, 0)};
}

static void check_entries(MappedImage *image, const EntryList *list, uint32_t least_size, const char *what)
{
    if (!list->count)
        return;
    uint64_t address = list->first - LIST_HEADER_SIZE;
    if (list->entry_size < least_size)
        guard_damaged(image->guard, "%s at 0x%" PRIx64 " has entries of %u bytes", what, address, list->entry_size);
    image_view(image, address, LIST_HEADER_SIZE + (uint64_t)list->count * list->entry_size, what);
    guard_spend(image->guard, (uint64_t)list->count * ENTRY_COST);
}

static uint64_t entry_address(const EntryList *list, uint32_t index)
{
    return list->first + (uint64_t)index * list->entry_size;
}

EntryList lists_open_methods(Lists *lists, uint64_t address)
{
    MappedImage *image = lists->image;
    EntryList list = read_header(image, address, "a method list");
    list.relative = list.entry_size & RELATIVE_METHODS;
    if (image->in_cache && list.relative) {
        if (list.entry_size & UNKNOWN_METHOD_FLAGS)
            guard_fail(
                image->guard, ERROR_INPUT,
                "has a method list with the flags 0x%08x, which objcd does not know; a later release may read it",
                list.entry_size);
        list.direct_types = list.entry_size & DIRECT_TYPES;
        list.direct_names = list.entry_size & (DIRECT_NAMES | DIRECT_TYPES);
    }
    list.entry_size &= METHOD_SIZE_MASK;
    check_entries(image, &list, list.relative ? RELATIVE_METHOD_SIZE : METHOD_POINTERS * image->word_size,
                  "a method list");
    if (list.count && !list.relative)
        list.plain = image_plain_pointers(image, list.first, (uint64_t)list.count * list.entry_size);
    return list;
}

/* Each field of a relative method is an offset from the field itself, or 0 for null. */
static uint64_t relative_target(const View *entry, uint64_t address, uint32_t field)
{
    uint32_t position = field * (uint32_t)sizeof(uint32_t);
    uint32_t offset = view_u32(entry, position);
    return offset ? address + position + sign_extend(offset, 32) : 0;
}

/* A cache from before iOS 15 has no selector base, and counts from the field as ever. */
static uint64_t direct_target(const MappedImage *image, const View *entry, uint64_t address, uint32_t field)
{
    if (!image->selector_base)
        return relative_target(entry, address, field);
    return image->selector_base + view_u32(entry, field * sizeof(uint32_t));
}

ListEntry lists_method_at(Lists *lists, const EntryList *list, uint32_t index)
{
    uint64_t address = entry_address(list, index);
    ListEntry method;
    if (list->relative) {
        View entry = image_view(lists->image, address, RELATIVE_METHOD_SIZE, "a method");
        /* In a file, the name's offset leads to a selector reference, which points to the name. */
        method.name = list->direct_names ? direct_target(lists->image, &entry, address, METHOD_NAME)
                                         : lists_field(lists, relative_target(&entry, address, METHOD_NAME), 0);
        method.types = list->direct_types ? direct_target(lists->image, &entry, address, METHOD_TYPES)
                                          : relative_target(&entry, address, METHOD_TYPES);
        method.code = relative_target(&entry, address, METHOD_CODE);
    } else if (list->plain.data) {
        uint32_t word_size = lists->image->word_size;
        uint64_t entry = address - list->first;
        method.name = view_word(&list->plain, entry + (uint64_t)METHOD_NAME * word_size, word_size);
        method.types = view_word(&list->plain, entry + (uint64_t)METHOD_TYPES * word_size, word_size);
        method.code = view_word(&list->plain, entry + (uint64_t)METHOD_CODE * word_size, word_size);
    } else {
        method.name = lists_field(lists, address, METHOD_NAME);
        method.types = lists_field(lists, address, METHOD_TYPES);
        method.code = lists_field(lists, address, METHOD_CODE);
    }
    return method;
}

PackRange lists_read_methods(Lists *lists, uint64_t address)
{
    MappedImage *image = lists->image;
    EntryList list = lists_open_methods(lists, address);
    PackRange range = {image->pack.methods.count, list.count};
    for (uint32_t i = 0; i < list.count; i++) {
        ListEntry entry = lists_method_at(lists, &list, i);
        PackMethod method = {.address = entry.code, .selector = lists_name(lists, entry.name)};
        method.types = read_text(lists, entry.types);
        VEC_PUSH(image->arena, &image->pack.methods, method);
    }
    return range;
}

EntryList lists_open_properties(Lists *lists, uint64_t address)
{
    MappedImage *image = lists->image;
    EntryList list = read_header(image, address, "a property list");
    check_entries(image, &list, PROPERTY_POINTERS * image->word_size, "a property list");
    return list;
}

ListEntry lists_property_at(Lists *lists, const EntryList *list, uint32_t index)
{
    uint64_t address = entry_address(list, index);
    ListEntry property = {.name = lists_field(lists, address, PROPERTY_NAME)};
    property.types = lists_field(lists, address, PROPERTY_ATTRIBUTES);
    return property;
}

PackRange lists_read_properties(Lists *lists, uint64_t address)
{
    MappedImage *image = lists->image;
    EntryList list = lists_open_properties(lists, address);
    PackRange range = {image->pack.properties.count, list.count};
    for (uint32_t i = 0; i < list.count; i++) {
        ListEntry entry = lists_property_at(lists, &list, i);
        PackProperty property = {.name = lists_name(lists, entry.name)};
        property.attributes = read_text(lists, entry.types);
        VEC_PUSH(image->arena, &image->pack.properties, property);
    }
    return range;
}

/* An offset of 0 can lie in zero-filled memory, for which the file has no bytes. */
static uint32_t read_ivar_offset(MappedImage *image, uint64_t address)
{
    bool is_in_image = address >= image->pack.base_address && address < image->pack.end_address;
    if (is_in_image && !image_find_region(image, address))
        return 0;
    View offset = image_view(image, address, sizeof(uint32_t), "an ivar's offset");
    return view_u32(&offset, 0);
}

static PackIvar read_ivar(Lists *lists, uint64_t address, uint64_t offset_address)
{
    MappedImage *image = lists->image;
    View numbers = image_view(image, address + IVAR_POINTERS * image->word_size, IVAR_NUMBERS_SIZE, "an ivar");
    PackIvar ivar = {.alignment = view_u32(&numbers, 0), .size = view_u32(&numbers, 4)};
    ivar.name = lists_name(lists, lists_field(lists, address, IVAR_NAME));
    ivar.type = read_text(lists, lists_field(lists, address, IVAR_TYPE));
    ivar.offset = read_ivar_offset(image, offset_address);

    /* The alignment is a power of two, and all ones stands for that of a word. */
    if (ivar.alignment == UINT32_MAX)
        ivar.alignment = image->word_size == 8 ? 3 : 2;
    if (ivar.alignment > 31)
        guard_damaged(image->guard, "the ivar at 0x%" PRIx64 " has an impossible alignment", address);
    return ivar;
}

PackRange lists_read_ivars(Lists *lists, uint64_t address)
{
    MappedImage *image = lists->image;
    EntryList list = read_header(image, address, "an ivar list");
    check_entries(image, &list, IVAR_POINTERS * image->word_size + IVAR_NUMBERS_SIZE, "an ivar list");
    uint32_t first = image->pack.ivars.count;
    for (uint32_t i = 0; i < list.count; i++) {
        /* An anonymous bit-field has no offset, and the runtime passes over it. */
        uint64_t entry = entry_address(&list, i);
        uint64_t offset_address = lists_field(lists, entry, IVAR_OFFSET);
        if (offset_address)
            VEC_PUSH(image->arena, &image->pack.ivars, read_ivar(lists, entry, offset_address));
    }
    return (PackRange){first, image->pack.ivars.count - first};
}

static void push_protocol(Lists *lists, uint64_t address, PackString name, uint32_t flags)
{
    VEC_PUSH(lists->image->arena, &lists->image->pack.protocols, {name, flags});
    VEC_PUSH(lists->image->arena, &lists->protocol_addresses, address);
}

/* All that is known of a protocol in another image is the name in its symbol. */
static PackString add_foreign_protocol(Lists *lists, const Import *import)
{
    static const char PREFIX[] = "OBJC_PROTOCOL_$_";
    MappedImage *image = lists->image;
    guard_spend(image->guard, strlen(import->symbol));
    const char *prefix = strstr(import->symbol, PREFIX);
    PackString name = image_name(image, prefix ? prefix + strlen(PREFIX) : import->symbol);
    if (map_add_number(image->arena, &lists->foreign_protocols, name))
        push_protocol(lists, 0, name, 0);
    return name;
}

PackString lists_add_protocol(Lists *lists, uint64_t address, uint32_t flags)
{
    MappedImage *image = lists->image;
    Pointer pointer = image_pointer(image, address);
    uint64_t protocol = exports_local_target(image, pointer);
    if (!protocol)
        return pointer.import ? add_foreign_protocol(lists, pointer.import) : 0;

    MapValue *known = map_at_number(image->arena, &lists->protocols, protocol);
    if (!known->number) {
        PackString name = lists_name(lists, lists_field(lists, protocol, PROTOCOL_NAME));
        push_protocol(lists, protocol, name, flags);
        known->number = image->pack.protocols.count;
    }
    return image->pack.protocols.items[known->number - 1].name;
}

PackRange lists_read_protocol_names(Lists *lists, uint64_t address)
{
    MappedImage *image = lists->image;
    uint32_t first = image->pack.protocol_names.count;
    uint64_t count = address ? lists_number(image, address) : 0;
    for (uint64_t i = 1; i <= count; i++) {
        guard_spend(image->guard, ENTRY_COST / 4);
        PackString name = lists_add_protocol(lists, address + i * image->word_size, 0);
        if (name)
            VEC_PUSH(image->arena, &image->pack.protocol_names, name);
    }
    return (PackRange){first, image->pack.protocol_names.count - first};
}

void lists_finish_protocols(Lists *lists)
{
    /* A parent that is new joins the end of the array, so the loop comes to it too. */
    for (uint32_t i = 0; i < lists->protocol_addresses.count; i++) {
        uint64_t address = lists->protocol_addresses.items[i];
        uint64_t list = address ? lists_field(lists, address, PROTOCOL_PARENTS) : 0;
        PackRange parents = lists_read_protocol_names(lists, list);
        lists->image->pack.protocols.items[i].parents = parents;
    }
}
