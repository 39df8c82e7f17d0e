/*
 * Adds what the runtime never needs but people do: from the symbol table, the names of initializers and Swift stubs and
 * the origins of methods; and from the function starts, the sizes of methods. A stripped file lacks some of these, and
 * its pack says which.
 */
#include "code/functions.h"
#include "metadata.h"
#include "method_origins.h"

typedef struct {
    MappedImage *image;
    Origins origins;
    Map wanted; /* symbols, by the address of an initializer or stub; UNNAMED until one is seen */
} Annotator;

static char UNNAMED[] = "";

/* Embedded bitcode gives every member _llvm.cmdline and _llvm.embedded.module, which no code refers to. */
static bool can_pull_in_member(const MachO *macho, Symbol symbol)
{
    return !(symbol.flags & N_WEAK_DEF) && !text_starts_with(macho_symbol_name(macho, symbol), "_llvm.");
}

/* A stub has several symbols, and only its class's gives its name. */
static void note_wanted_symbol(Annotator *annotator, const MachO *macho, Symbol symbol)
{
    const char *known = map_get_number(&annotator->wanted, symbol.address).pointer;
    if (known && !text_starts_with(known, CLASS_SYMBOL_PREFIX))
        map_at_number(annotator->image->arena, &annotator->wanted, symbol.address)->pointer =
            (void *)macho_symbol_name(macho, symbol);
}

/* `member` is NULL for a linked file. */
static void read_symbols(Annotator *annotator, const MachO *macho, PackMember *member)
{
    MappedImage *image = annotator->image;
    image->guard->subject = macho->name;
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (!symbol_is_defined(symbol))
            continue;
        /* Stripping leaves only the external symbols. */
        if (!(symbol.type & N_EXT))
            image->pack.facts |= PACK_FACT_SYMBOLS;
        else if (member && can_pull_in_member(macho, symbol))
            member->flags &= ~(uint32_t)PACK_MEMBER_ONLY_CATEGORIES;

        uint8_t first = view_u8(&macho->symbol_names, symbol.name);
        if (first == '-' || first == '+')
            origins_note_symbol(&annotator->origins, symbol.address, macho_symbol_name(macho, symbol));
        else if (first == '_')
            note_wanted_symbol(annotator, macho, symbol);
    }
}

static void name_from_symbols(MappedImage *image)
{
    PackImage *pack = &image->pack;
    Annotator annotator = {image, {image}};
    VEC_EACH (initializer, &pack->initializers)
        map_at_number(image->arena, &annotator.wanted, initializer->address)->pointer = UNNAMED;
    VEC_EACH (cls, &pack->classes)
        if (cls->body.flags & PACK_CLASS_STUB)
            map_at_number(image->arena, &annotator.wanted, cls->address)->pointer = UNNAMED;

    /* A member with a category has only categories, until one of its symbols shows otherwise. */
    VEC_EACH (category, &pack->categories)
        if (category->body.member)
            pack->members.items[category->body.member - 1].flags |= PACK_MEMBER_ONLY_CATEGORIES;
    for (uint32_t i = 0; i < image->files.count; i++)
        read_symbols(&annotator, &image->files.items[i], pack->members.count ? &pack->members.items[i] : NULL);

    VEC_EACH (initializer, &pack->initializers)
        initializer->symbol =
            pack_intern(image->arena, pack, map_get_number(&annotator.wanted, initializer->address).pointer);
    VEC_EACH (cls, &pack->classes)
        if (cls->body.flags & PACK_CLASS_STUB)
            cls->name = image_name(image, class_in_symbol(map_get_number(&annotator.wanted, cls->address).pointer));
    origins_apply(&annotator.origins);
}

/* The index of the first boundary above the address. Methods mostly come in address order, so try `guess` first. */
static uint32_t boundary_after(const Addresses *boundaries, uint64_t address, uint32_t guess)
{
    uint32_t low = 0;
    uint32_t high = boundaries->count;
    if (guess && guess < high && boundaries->items[guess - 1] <= address && address < boundaries->items[guess])
        return guess;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (boundaries->items[middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Section *section_at(MappedImage *image, const MachO *macho, uint64_t address)
{
    guard_spend(image->guard, macho->sections.count);
    VEC_EACH (section, &macho->sections)
        if (address - section->address < section->size)
            return section;
    return NULL;
}

/* A method reaches to the next function start, or to the end of its section. */
static void measure_methods(MappedImage *image, const MachO *macho)
{
    uint64_t mask = macho->cpu == CPU_ARM ? ~UINT64_C(1) : UINT64_MAX; /* the Thumb bit */
    Addresses starts = functions_listed(image, macho);
    VEC_EACH (start, &starts)
        *start &= mask;
    if (!starts.count)
        return;
    image->pack.facts |= PACK_FACT_METHOD_SIZES;

    const Section *section = NULL;
    uint32_t next = 0;
    VEC_EACH (method, &image->pack.methods) {
        uint64_t address = method->address & mask;
        if (!section || address - section->address >= section->size)
            section = address ? section_at(image, macho, address) : NULL;
        if (!section)
            continue;
        uint64_t size = section->size - (address - section->address);
        next = boundary_after(&starts, address, next + 1);
        if (next < starts.count && starts.items[next] - address < size)
            size = starts.items[next] - address;
        method->size = size <= UINT32_MAX ? (uint32_t)size : 0;
    }
}

void metadata_annotate(MappedImage *image)
{
    name_from_symbols(image);
    if (image->pack.kind != PACK_KIND_OBJECTS)
        measure_methods(image, image->files.items);
}
