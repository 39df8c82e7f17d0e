/*
 * Links object files, as far as their metadata needs it.
 *
 * Object files have relocations where a linked image has fixups. Each file is given addresses after the one before it,
 * and then the relocations of its data are applied. No code is patched. A symbol that no file defines becomes an
 * import.
 */
#include "fixups.h"

enum { FIRST_ADDRESS = 0x4000, MEMBER_ALIGNMENT = 16 };
enum { S_ZEROFILL = 1, S_GB_ZEROFILL = 0xc, S_THREAD_LOCAL_ZEROFILL = 0x12 };
enum {
    RELOC_POINTER = 0,
    ARM64_RELOC_AUTHENTICATED_POINTER = 11,
    ARM64_RELOC_SUBTRACTOR = 1,
    X86_64_RELOC_SUBTRACTOR = 5
};

typedef struct {
    MappedImage *image;
    Map strong, weak; /* the first definition of each external symbol */
} Linker;

static bool has_content(const Section *section)
{
    uint32_t type = section->flags & SECTION_TYPE;
    return type != S_ZEROFILL && type != S_GB_ZEROFILL && type != S_THREAD_LOCAL_ZEROFILL;
}

static bool can_hold_metadata(const Section *section)
{
    return text_starts_with(section->segment, "__DATA") || text_equal(section->name, "__objc_methlist") ||
           (section->flags & SECTION_TYPE) == S_MOD_INIT_FUNC_POINTERS;
}

/* Returns the address after the object. Debug information and bitcode take no room. */
static uint64_t place_object(MappedImage *image, MachO *object, uint64_t address)
{
    uint64_t end = address;
    uint64_t room = image->word_size == 8 ? UINT64_C(1) << 47 : UINT32_MAX - MEMBER_ALIGNMENT;
    object->slide = address;
    VEC_EACH (section, &object->sections) {
        if (text_equal(section->segment, "__DWARF") || text_equal(section->segment, "__LLVM"))
            continue;
        if (section->address > room || section->size > room || address + section->address + section->size > room)
            guard_damaged(image->guard, "its sections do not fit in the address space");
        section->address += address;
        if (section->address + section->size > end)
            end = section->address + section->size;
        if (has_content(section))
            image_add_region(image, section->address,
                             view_extent(&object->file, section->offset, section->size, "its sections"));
    }
    return (end + MEMBER_ALIGNMENT) & ~(uint64_t)(MEMBER_ALIGNMENT - 1);
}

static void define_symbols(Linker *linker, const MachO *object)
{
    for (uint32_t i = 0; i < object->symbol_count; i++) {
        Symbol symbol = macho_symbol(object, i);
        if (!symbol_is_defined(symbol) || !(symbol.type & N_EXT))
            continue;
        Map *definitions = symbol.flags & N_WEAK_DEF ? &linker->weak : &linker->strong;
        MapValue *address = map_at(linker->image->arena, definitions, macho_symbol_name(object, symbol));
        if (!address->number)
            address->number = symbol.address;
    }
}

/* 0 if no member defines it. Members reuse private names, so a member's own definition stands unless it is weak. */
static uint64_t resolve_symbol(const Linker *linker, const MachO *object, Symbol symbol)
{
    if (symbol_is_defined(symbol) && !(symbol.type & N_EXT && symbol.flags & N_WEAK_DEF))
        return symbol.address;
    const char *name = macho_symbol_name(object, symbol);
    uint64_t address = map_get(&linker->strong, name).number;
    return address ? address : map_get(&linker->weak, name).number;
}

Relocation fixups_read_relocation(const MachO *object, const View *table, uint64_t at)
{
    uint32_t first = view_u32(table, at);
    uint32_t second = view_u32(table, at + 4);
    /* A scattered relocation, of 32-bit code, names an address in this object and has its fields in the first word. */
    if (first >> 31 && (object->cpu == CPU_X86 || object->cpu == CPU_ARM))
        return (Relocation){
            .offset = first & 0xffffff,
            .symbol = 1,
            .type = (first >> 24) & 15,
            .size = 1U << ((first >> 28) & 3),
            .relative = (first >> 30) & 1,
        };
    return (Relocation){
        .offset = first,
        .symbol = second & 0xffffff,
        .type = second >> 28,
        .size = 1U << ((second >> 25) & 3),
        .external = (second >> 27) & 1,
        .relative = (second >> 24) & 1,
    };
}

/* What a relocation adds to the number in place. One that is not external counts from the object's own start. */
static uint64_t target_of(const Linker *linker, const MachO *object, Relocation relocation)
{
    if (relocation.external)
        return resolve_symbol(linker, object, macho_symbol(object, relocation.symbol));
    return relocation.symbol ? object->slide : 0;
}

static void relocate_pointer(Linker *linker, const MachO *object, Relocation relocation, uint64_t address,
                             uint64_t addend)
{
    MappedImage *image = linker->image;
    uint64_t target = target_of(linker, object, relocation);
    if (target || !relocation.external) {
        image_write(image, address, target + addend, relocation.size);
        return;
    }
    Symbol symbol = macho_symbol(object, relocation.symbol);
    Import import = {
        .symbol = macho_symbol_name(object, symbol),
        .ordinal = PACK_ORDINAL_FLAT,
        .flags = symbol.flags & N_WEAK_REF ? PACK_BIND_WEAK_IMPORT : 0,
        .addend = addend,
    };
    image_bind(image, address, image_keep_import(image, import));
}

static bool is_arm64(const MachO *object)
{
    return object->cpu == CPU_ARM64 || object->cpu == CPU_ARM64_32;
}

/* The first of a pair, which together give the distance between two symbols, as in a relative method list. */
static bool is_subtractor(const MachO *object, Relocation relocation)
{
    if (is_arm64(object))
        return relocation.type == ARM64_RELOC_SUBTRACTOR;
    return object->cpu == CPU_X86_64 && relocation.type == X86_64_RELOC_SUBTRACTOR;
}

static void relocate_section(Linker *linker, const MachO *object, const Section *section)
{
    MappedImage *image = linker->image;
    const View *table = &section->relocations;
    guard_spend(image->guard, table->size);
    for (uint64_t at = 0; at < table->size; at += RELOCATION_SIZE) {
        Relocation relocation = fixups_read_relocation(object, table, at);
        bool authenticated = is_arm64(object) && relocation.type == ARM64_RELOC_AUTHENTICATED_POINTER;
        bool whole_word = !relocation.relative && relocation.size == image->word_size;
        bool pointer = whole_word && (relocation.type == RELOC_POINTER || authenticated);
        bool difference = is_subtractor(object, relocation);
        if (!pointer && !difference)
            continue;

        uint64_t address = section->address + relocation.offset;
        View place = image_view(image, address, relocation.size, "a relocation");
        uint64_t addend = view_number(&place, 0, relocation.size);
        if (difference) {
            at += RELOCATION_SIZE;
            uint64_t to = target_of(linker, object, fixups_read_relocation(object, table, at));
            uint64_t from = target_of(linker, object, relocation);
            image_write(image, address, addend + to - from, relocation.size);
            continue;
        }
        /* The high half of an authenticated pointer says how to sign it. */
        if (authenticated)
            addend = sign_extend(addend, 32);
        relocate_pointer(linker, object, relocation, address, addend);
    }
}

void fixups_link_objects(MappedImage *image)
{
    Linker linker = {image};
    image->pack.base_address = FIRST_ADDRESS;
    image->pack.end_address = FIRST_ADDRESS;
    VEC_EACH (object, &image->files) {
        image->guard->subject = object->name;
        image->pack.end_address = place_object(image, object, image->pack.end_address);
        define_symbols(&linker, object);
    }
    image_sort_regions(image);
    VEC_EACH (object, &image->files) {
        image->guard->subject = object->name;
        VEC_EACH (section, &object->sections)
            if (can_hold_metadata(section))
                relocate_section(&linker, object, section);
    }
}
