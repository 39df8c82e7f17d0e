#include "lists.h"

#include "exports.h"

#include <inttypes.h>

#define RELATIVE_METHODS 0x80000000U
enum { METHOD_SIZE_MASK = 0xfffc, RELATIVE_METHOD_SIZE = 12, ENTRY_COST = 128 };

typedef struct {
    uint64_t first;
    uint32_t count, entry_size;
    bool relative;
} List;

uint64_t lists_field(Lists *lists, uint64_t address, uint32_t index)
{
    Image *image = lists->image;
    Pointer pointer = image_pointer(image, address + (uint64_t)index * image->word_size);
    return pointer.import ? exports_local_target(image, pointer) : pointer.address;
}

PackString lists_name(Lists *lists, uint64_t address)
{
    PackString pooled = name_pool_find(&lists->names, address);
    return pooled || !address ? pooled : image_name(lists->image, image_text(lists->image, address));
}

/* A type or attribute string, which C++ can make longer than any name. */
static PackString read_text(Lists *lists, uint64_t address)
{
    Image *image = lists->image;
    size_t slot = address % LISTS_CACHED_TEXTS;
    PackString pooled = name_pool_find(&lists->names, address);
    if (pooled || !address)
        return pooled;
    if (lists->texts[slot].address != address) {
        lists->texts[slot].string = pack_intern(image->arena, &image->pack, image_text(image, address));
        lists->texts[slot].address = address;
    }
    return lists->texts[slot].string;
}

static List open_list(Lists *lists, uint64_t address, bool methods, uint32_t least_size, const char *what)
{
    Image *image = lists->image;
    if (!address)
        return (List){0};
    View header = image_view(image, address, 8, what);
    uint32_t word = view_u32(&header, 0);
    List list = {address + 8, view_u32(&header, 4), methods ? word & METHOD_SIZE_MASK : word,
                 methods && word & RELATIVE_METHODS};
    if (list.count && list.entry_size < (list.relative ? RELATIVE_METHOD_SIZE : least_size))
        guard_damaged(image->guard, "%s at 0x%" PRIx64 " has entries of %u bytes", what, address, list.entry_size);
    image_view(image, address, 8 + (uint64_t)list.count * list.entry_size, what);
    guard_spend(image->guard, (uint64_t)list.count * ENTRY_COST);
    return list;
}

static uint64_t entry_at(const List *list, uint32_t index)
{
    return list->first + (uint64_t)index * list->entry_size;
}

static uint64_t relative_target(const View *entry, uint64_t address, uint32_t field)
{
    uint32_t offset = view_u32(entry, field);
    return offset ? address + field + sign_extend(offset, 32) : 0;
}

static PackMethod read_method(Lists *lists, uint64_t address, bool relative)
{
    uint64_t name, types, code;
    if (relative) {
        View entry = image_view(lists->image, address, RELATIVE_METHOD_SIZE, "a method");
        name = lists_field(lists, relative_target(&entry, address, 0), 0);
        types = relative_target(&entry, address, 4);
        code = relative_target(&entry, address, 8);
    } else {
        name = lists_field(lists, address, 0);
        types = lists_field(lists, address, 1);
        code = lists_field(lists, address, 2);
    }
    PackMethod method = {.address = code, .selector = lists_name(lists, name)};
    method.types = read_text(lists, types);
    return method;
}

PackRange lists_read_methods(Lists *lists, uint64_t address)
{
    Image *image = lists->image;
    List list = open_list(lists, address, true, 3 * image->word_size, "a method list");
    PackRange range = {image->pack.methods.count, list.count};
    for (uint32_t i = 0; i < list.count; i++)
        VEC_PUSH(image->arena, &image->pack.methods, read_method(lists, entry_at(&list, i), list.relative));
    return range;
}

PackRange lists_read_properties(Lists *lists, uint64_t address)
{
    Image *image = lists->image;
    List list = open_list(lists, address, false, 2 * image->word_size, "a property list");
    PackRange range = {image->pack.properties.count, list.count};
    for (uint32_t i = 0; i < list.count; i++) {
        PackString name = lists_name(lists, lists_field(lists, entry_at(&list, i), 0));
        VEC_PUSH(image->arena, &image->pack.properties,
                 {name, read_text(lists, lists_field(lists, entry_at(&list, i), 1))});
    }
    return range;
}

/* An offset of 0 can lie in zero-filled memory, for which the file has no bytes. */
static uint32_t read_ivar_offset(Image *image, uint64_t address)
{
    if (!image_find_region(image, address) && address >= image->pack.base_address && address < image->pack.end_address)
        return 0;
    View offset = image_view(image, address, 4, "an ivar's offset");
    return view_u32(&offset, 0);
}

PackRange lists_read_ivars(Lists *lists, uint64_t address)
{
    Image *image = lists->image;
    uint32_t pointers_size = 3 * image->word_size;
    List list = open_list(lists, address, false, pointers_size + 8, "an ivar list");
    uint32_t first = image->pack.ivars.count;
    for (uint32_t i = 0; i < list.count; i++) {
        uint64_t entry = entry_at(&list, i), offset = lists_field(lists, entry, 0);
        if (!offset)
            continue;
        View numbers = image_view(image, entry + pointers_size, 8, "an ivar");
        PackIvar ivar = {.name = lists_name(lists, lists_field(lists, entry, 1)),
                         .size = view_u32(&numbers, 4),
                         .alignment = view_u32(&numbers, 0)};
        ivar.type = read_text(lists, lists_field(lists, entry, 2));
        ivar.offset = read_ivar_offset(image, offset);
        if (ivar.alignment == UINT32_MAX)
            ivar.alignment = image->word_size == 8 ? 3 : 2;
        if (ivar.alignment > 31)
            guard_damaged(image->guard, "the ivar at 0x%" PRIx64 " has an impossible alignment", entry);
        VEC_PUSH(image->arena, &image->pack.ivars, ivar);
    }
    return (PackRange){first, image->pack.ivars.count - first};
}

static void push_protocol(Lists *lists, uint64_t address, PackString name, uint32_t flags)
{
    VEC_PUSH(lists->image->arena, &lists->image->pack.protocols, {name, flags});
    VEC_PUSH(lists->image->arena, &lists->protocol_addresses, address);
}

static PackString add_foreign_protocol(Lists *lists, const Import *import)
{
    static const char PREFIX[] = "OBJC_PROTOCOL_$_";
    Image *image = lists->image;
    guard_spend(image->guard, strlen(import->symbol));
    const char *prefix = strstr(import->symbol, PREFIX);
    PackString name = image_name(image, prefix ? prefix + strlen(PREFIX) : import->symbol);
    if (map_add_number(image->arena, &lists->foreign_protocols, name))
        push_protocol(lists, 0, name, 0);
    return name;
}

PackString lists_add_protocol(Lists *lists, uint64_t address, uint32_t flags)
{
    Image *image = lists->image;
    Pointer pointer = image_pointer(image, address);
    uint64_t protocol = exports_local_target(image, pointer);
    if (!protocol)
        return pointer.import ? add_foreign_protocol(lists, pointer.import) : 0;
    MapValue *known = map_at_number(image->arena, &lists->protocols, protocol);
    if (!known->number) {
        push_protocol(lists, protocol, lists_name(lists, lists_field(lists, protocol, 1)), flags);
        known->number = image->pack.protocols.count;
    }
    return image->pack.protocols.items[known->number - 1].name;
}

PackRange lists_read_protocol_names(Lists *lists, uint64_t address)
{
    Image *image = lists->image;
    uint32_t first = image->pack.protocol_names.count;
    for (uint64_t i = 0, count = address ? image_pointer(image, address).address : 0; i < count; i++) {
        guard_spend(image->guard, ENTRY_COST / 4);
        PackString name = lists_add_protocol(lists, address + (i + 1) * image->word_size, 0);
        if (name)
            VEC_PUSH(image->arena, &image->pack.protocol_names, name);
    }
    return (PackRange){first, image->pack.protocol_names.count - first};
}

void lists_finish_protocols(Lists *lists)
{
    for (uint32_t i = 0; i < lists->protocol_addresses.count; i++) {
        uint64_t address = lists->protocol_addresses.items[i];
        PackRange parents = lists_read_protocol_names(lists, address ? lists_field(lists, address, 2) : 0);
        lists->image->pack.protocols.items[i].parents = parents;
    }
}
