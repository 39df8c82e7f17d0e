/*
 * Reads the methods and properties of each protocol_t.
 *
 * The structure has grown over the years, so it states its own size, and the fields after that may be absent. One of
 * them points to the *extended* type encodings, which also give the class of each argument and the signature of each
 * block. They are one array for the four method lists together, in the order of those lists.
 */
#include "protocol_members.h"

#include "protocol_fact.h"

/* The pointers before the size and the flags, which have 32 bits each. */
enum {
    PROTOCOL_METHOD_LISTS = 3, /* four: required and then optional, each for the instance side and the class side */
    PROTOCOL_PROPERTIES = 7,
    PROTOCOL_EARLY_POINTERS = 8,
};
enum { PROTOCOL_NUMBERS_SIZE = 8 };
/* The pointers after them. */
enum { PROTOCOL_EXTENDED_TYPES = 0, PROTOCOL_CLASS_PROPERTIES = 2 };

static const uint32_t METHOD_LIST_FLAGS[] = {0, PROTOCOL_MEMBER_CLASS_SIDE, PROTOCOL_MEMBER_OPTIONAL,
                                             PROTOCOL_MEMBER_OPTIONAL | PROTOCOL_MEMBER_CLASS_SIDE};

typedef struct {
    Lists *lists;
    MappedImage *image;
    ProtocolFact fact;
} MemberReader;

static PackString keep_text(MemberReader *reader, const char *text)
{
    return pack_strings_intern(reader->image->arena, &reader->fact.strings, text);
}

static ProtocolMember read_member(MemberReader *reader, ListEntry entry, uint32_t flags)
{
    MappedImage *image = reader->image;
    ProtocolMember member = {.flags = flags};
    if (entry.name)
        member.name = keep_text(reader, image_text(image, entry.name));
    if (entry.types)
        member.types = keep_text(reader, image_text(image, entry.types));
    return member;
}

/* One of the pointers after the size; 0 if the protocol is too short to have it. */
static uint64_t late_field(MemberReader *reader, uint64_t protocol, uint32_t index)
{
    uint64_t word_size = reader->image->word_size;
    uint64_t numbers_offset = PROTOCOL_EARLY_POINTERS * word_size;
    View numbers = image_view(reader->image, protocol + numbers_offset, PROTOCOL_NUMBERS_SIZE, "a protocol");
    uint64_t offset = numbers_offset + PROTOCOL_NUMBERS_SIZE + index * word_size;
    return offset + word_size <= view_u32(&numbers, 0) ? lists_field(reader->lists, protocol + offset, 0) : 0;
}

static PackRange read_methods(MemberReader *reader, uint64_t protocol)
{
    Lists *lists = reader->lists;
    ProtocolFact *fact = &reader->fact;
    uint64_t extended_types = late_field(reader, protocol, PROTOCOL_EXTENDED_TYPES);
    PackRange range = {fact->methods.count, 0};
    for (uint32_t kind = 0; kind < COUNT_OF(METHOD_LIST_FLAGS); kind++) {
        EntryList list = lists_open_methods(lists, lists_field(lists, protocol, PROTOCOL_METHOD_LISTS + kind));
        for (uint32_t i = 0; i < list.count; i++) {
            ListEntry entry = lists_method_at(lists, &list, i);
            uint64_t extended = extended_types ? lists_field(lists, extended_types, range.count) : 0;
            if (extended)
                entry.types = extended;
            VEC_PUSH(reader->image->arena, &fact->methods, read_member(reader, entry, METHOD_LIST_FLAGS[kind]));
            range.count++;
        }
    }
    return range;
}

static void add_properties(MemberReader *reader, uint64_t address, uint32_t flags)
{
    EntryList list = lists_open_properties(reader->lists, address);
    for (uint32_t i = 0; i < list.count; i++) {
        ListEntry entry = lists_property_at(reader->lists, &list, i);
        VEC_PUSH(reader->image->arena, &reader->fact.properties, read_member(reader, entry, flags));
    }
}

static PackRange read_properties(MemberReader *reader, uint64_t protocol)
{
    uint32_t first = reader->fact.properties.count;
    add_properties(reader, lists_field(reader->lists, protocol, PROTOCOL_PROPERTIES), 0);
    add_properties(reader, late_field(reader, protocol, PROTOCOL_CLASS_PROPERTIES), PROTOCOL_MEMBER_CLASS_SIDE);
    return (PackRange){first, reader->fact.properties.count - first};
}

static PackRange copy_parents(MemberReader *reader, PackRange parents)
{
    const PackImage *pack = &reader->image->pack;
    PackRange range = {reader->fact.parents.count, parents.count};
    for (uint32_t i = 0; i < parents.count; i++) {
        const char *name = pack_string(pack, pack->protocol_names.items[parents.first + i]);
        guard_spend(reader->image->guard, strlen(name));
        VEC_PUSH(reader->image->arena, &reader->fact.parents, keep_text(reader, name));
    }
    return range;
}

void protocol_members_read(Lists *lists)
{
    MappedImage *image = lists->image;
    PackImage *pack = &image->pack;
    if (!pack->protocols.count)
        return;

    MemberReader reader = {lists, image};
    Map seen = {0}; /* each object file of an archive has its own copy of a protocol */
    for (uint32_t i = 0; i < pack->protocols.count; i++) {
        uint64_t address = lists->protocol_addresses.items[i];
        const char *name = pack_string(pack, pack->protocols.items[i].name);
        if (!address || !*name || !map_add(image->arena, &seen, name))
            continue;
        ProtocolDeclaration protocol = {.name = keep_text(&reader, name)};
        protocol.parents = copy_parents(&reader, pack->protocols.items[i].parents);
        protocol.methods = read_methods(&reader, address);
        protocol.properties = read_properties(&reader, address);
        VEC_PUSH(image->arena, &reader.fact.protocols, protocol);
    }
    pack_add_fact(image->arena, pack, &FACT_PROTOCOLS, &reader.fact);
}
