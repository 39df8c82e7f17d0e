/*
 * Adds what the runtime never needs but people do: from the symbol table, the names of initializers and Swift stubs and
 * the origins of methods; and from the function starts, the sizes of methods. A stripped file lacks some of these, and
 * its pack says which.
 */
#include "link_edit.h"
#include "metadata.h"

typedef struct {
    MappedImage *image;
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

/* A member with a category has only categories, unless one of its symbols shows otherwise. */
static void mark_members(MappedImage *image)
{
    PackImage *pack = &image->pack;
    VEC_EACH (category, &pack->categories)
        if (category->body.member)
            pack->members.items[category->body.member - 1].flags |= PACK_MEMBER_ONLY_CATEGORIES;
    for (uint32_t i = 0; i < pack->members.count; i++) {
        const MachO *macho = &image->files.items[i];
        uint32_t *flags = &pack->members.items[i].flags;
        image->guard->subject = macho->name;
        for (uint32_t j = 0; j < macho->symbol_count && *flags & PACK_MEMBER_ONLY_CATEGORIES; j++) {
            Symbol symbol = macho_symbol(macho, j);
            if (symbol_is_defined(symbol) && symbol.type & N_EXT && can_pull_in_member(macho, symbol))
                *flags &= ~(uint32_t)PACK_MEMBER_ONLY_CATEGORIES;
        }
    }
}

static void name_from_symbols(MappedImage *image, const LinkEdit *tables)
{
    PackImage *pack = &image->pack;
    Annotator annotator = {image};
    VEC_EACH (initializer, &pack->initializers)
        map_at_number(image->arena, &annotator.wanted, initializer->address)->pointer = UNNAMED;
    VEC_EACH (cls, &pack->classes)
        if (cls->body.flags & PACK_CLASS_STUB)
            map_at_number(image->arena, &annotator.wanted, cls->address)->pointer = UNNAMED;

    if (annotator.wanted.count)
        VEC_EACH (each, &tables->c_symbols)
            note_wanted_symbol(&annotator, &image->files.items[each->file], each->symbol);

    VEC_EACH (initializer, &pack->initializers)
        initializer->symbol =
            pack_intern(image->arena, pack, map_get_number(&annotator.wanted, initializer->address).pointer);
    VEC_EACH (cls, &pack->classes)
        if (cls->body.flags & PACK_CLASS_STUB)
            cls->name = image_name(image, class_in_symbol(map_get_number(&annotator.wanted, cls->address).pointer));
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
static void measure_methods(MappedImage *image, const MachO *macho, Addresses starts)
{
    uint64_t mask = macho->cpu == CPU_ARM ? ~UINT64_C(1) : UINT64_MAX; /* the Thumb bit */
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
    LinkEdit tables = link_edit_read(image);
    if (tables.has_local_symbols)
        image->pack.facts |= PACK_FACT_SYMBOLS;
    mark_members(image);
    name_from_symbols(image, &tables);
    origins_apply(&tables.origins);
    measure_methods(image, image->files.items, tables.function_starts);
}
