/* `check` reads all of an app's code, and wants little of it: who sends which selector, and who swizzles. */
#include "brief.h"

static void widen(AddressRange *range, const Section *section)
{
    uint64_t end = section->address + section->size;
    if (range->size && range->start + range->size > end)
        end = range->start + range->size;
    if (!range->size || section->address < range->start)
        range->start = section->address;
    range->size = end - range->start;
}

static bool is_swizzling_call(const char *symbol)
{
    for (size_t i = 0; i < SWIZZLING_CALL_COUNT; i++)
        if (text_equal(symbol, SWIZZLING_CALLS[i]))
            return true;
    return false;
}

/* An undefined symbol has its library's ordinal in the high byte of its flags. */
static void sort_imports(MappedImage *image, const MachO *macho, Brevity *brief)
{
    bool is_systems[UINT8_MAX + 1] = {0};
    for (uint32_t i = 0; macho->flags & MH_TWOLEVEL && i < macho->libraries.count && i < UINT8_MAX - 2; i++)
        is_systems[i + 1] = pack_is_system_library(macho->libraries.items[i].name);
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (symbol.type & (N_STAB | N_TYPE))
            continue;
        const char *name = macho_symbol_name(macho, symbol);
        bool swizzles = is_swizzling_call(name);
        brief->swizzles |= swizzles;
        if (swizzles || !is_systems[symbol.flags >> 8])
            map_add(image->arena, &brief->foreign_symbols, name);
    }
}

bool brief_prepare(MappedImage *image, Brevity *brief)
{
    const MachO *macho = image->files.items;
    *brief = (Brevity){0};
    VEC_EACH (section, &macho->sections) {
        if (!section->size)
            continue;
        if (section_is_objc(section, "__objc_selrefs") || section_is_objc(section, "__objc_msgrefs"))
            widen(&brief->selectors, section);
        else if (section_is_code(section))
            widen(&brief->code, section);
    }
    sort_imports(image, macho, brief);
    return brief->selectors.size || brief->swizzles;
}

void brief_drop_functions(CodeReader *reader)
{
    References *facts = &reader->facts;
    uint32_t *numbers = ARENA_ARRAY(reader->arena, uint32_t, (size_t)facts->functions.count + 1);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < facts->functions.count; i++) {
        if (!facts->functions.items[i].references.count)
            continue;
        facts->functions.items[kept++] = facts->functions.items[i];
        numbers[i + 1] = kept;
    }
    facts->functions.count = kept;
    VEC_EACH (target, &facts->targets)
        target->function = numbers[target->function];
}
