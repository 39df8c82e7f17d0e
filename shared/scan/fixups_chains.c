/* Chained fixups: each pointer holds its own rebase or bind, and the distance to the next. <mach-o/fixup-chains.h> */
#include "fixups.h"

enum { CHAIN_64 = 2, CHAIN_32 = 3, CHAIN_64_OFFSET = 6, CHAIN_ARM64E_USERLAND = 9, CHAIN_ARM64E_USERLAND24 = 12 };
enum { IMPORT_PLAIN = 1, IMPORT_ADDEND = 2, IMPORT_ADDEND64 = 3 };
enum { START_NONE = 0xffff, START_MULTI = 0x8000, START_LAST = 0x8000, PAGE_STARTS_FIELD = 22 };

typedef struct {
    bool bind;
    uint64_t value; /* an address, or an index into the imports */
    uint64_t addend;
    uint64_t next; /* in bytes */
} Link;

static uint64_t bits(uint64_t word, unsigned first, unsigned count)
{
    return word >> first & ((UINT64_C(1) << count) - 1);
}

static Link decode_arm64e(uint64_t word, uint16_t format, uint64_t base)
{
    bool authenticated = bits(word, 63, 1);
    Link link = {.bind = bits(word, 62, 1), .next = bits(word, 51, 11) * 8};
    if (link.bind) {
        link.value = bits(word, 0, format == CHAIN_ARM64E_USERLAND24 ? 24 : 16);
        link.addend = authenticated ? 0 : sign_extend(word >> 32, 19);
    } else if (authenticated) {
        link.value = base + bits(word, 0, 32);
    } else {
        link.value = ((format == CHAIN_ARM64E ? 0 : base) + bits(word, 0, 43)) | bits(word, 43, 8) << 56;
    }
    return link;
}

static Link decode_64(uint64_t word, uint64_t base)
{
    uint64_t next = bits(word, 51, 12) * 4;
    if (bits(word, 63, 1))
        return (Link){true, bits(word, 0, 24), bits(word, 24, 8), next};
    return (Link){false, (base + bits(word, 0, 36)) | bits(word, 36, 8) << 56, 0, next};
}

/* Links are short, so a chain steps on plain numbers too, which it stores with a bias. */
static Link decode_32(uint64_t word, uint32_t max_valid_pointer)
{
    uint64_t next = bits(word, 26, 5) * 4, target = bits(word, 0, 26);
    if (bits(word, 31, 1))
        return (Link){true, bits(word, 0, 20), bits(word, 20, 6), next};
    return (Link){false, target > max_valid_pointer ? target - (0x4000000 + max_valid_pointer) / 2 : target, 0, next};
}

static Link decode(MappedImage *image, const MachO *macho, const ChainRules *rules, uint64_t word)
{
    switch (rules->format) {
    case CHAIN_ARM64E:
    case CHAIN_ARM64E_USERLAND:
    case CHAIN_ARM64E_USERLAND24:
        return decode_arm64e(word, rules->format, macho->base_address);
    case CHAIN_64:
        return decode_64(word, 0);
    case CHAIN_64_OFFSET:
        return decode_64(word, macho->base_address);
    case CHAIN_32:
        return decode_32(word, rules->max_valid_pointer);
    default:
        guard_fail(image->guard, ERROR_INPUT,
                   "has chained fixups of format %u, which no app is known to use; link it with -no_fixup_chains",
                   rules->format);
    }
}

static const Import *import_of(MappedImage *image, const ChainRules *rules, Link link)
{
    if (link.value >= rules->imports.count)
        guard_damaged(image->guard, "a chained bind names an import that it lacks");
    const Import *listed = rules->imports.items[link.value];
    Import import = *listed;
    import.addend += link.addend;
    return link.addend ? image_keep_import(image, import) : listed;
}

void fixups_apply_chain(MappedImage *image, const MachO *macho, const ChainRules *rules, uint64_t address)
{
    for (Link link = {.next = 1}; link.next; address += link.next) {
        View pointer = image_view(image, address, image->word_size, "a chained fixup");
        guard_spend(image->guard, image->word_size);
        link = decode(image, macho, rules, view_word(&pointer, 0, image->word_size));
        if (link.bind)
            image_bind(image, address, import_of(image, rules, link));
        else
            image_write(image, address, link.value, image->word_size);
    }
}

/* The top few values of the field are the special ordinals, which are negative. */
static int32_t library_ordinal(uint64_t word, unsigned width)
{
    int32_t ordinal = (int32_t)bits(word, 0, width), end = 1 << width;
    return ordinal > end - 16 ? ordinal - end : ordinal;
}

static void read_imports(MappedImage *image, const View *fixups, ChainRules *rules)
{
    uint32_t format = view_u32(fixups, 20);
    if (view_u32(fixups, 0) || view_u32(fixups, 24) || format < IMPORT_PLAIN || format > IMPORT_ADDEND64)
        guard_fail(image->guard, ERROR_INPUT,
                   "has chained fixups of an unknown version; link it with -no_fixup_chains");
    uint64_t size = UINT64_C(2) << format;
    View table = view_part(fixups, view_u32(fixups, 8), view_u32(fixups, 16) * size, "the table of imports");
    View names = view_from(fixups, view_u32(fixups, 12), "the names of imports");
    for (uint64_t at = 0; at < table.size; at += size) {
        bool wide = format == IMPORT_ADDEND64;
        uint64_t word = wide ? view_u64(&table, at) : view_u32(&table, at);
        Import import = {view_text(&names, word >> (wide ? 32 : 9)), library_ordinal(word, wide ? 16 : 8),
                         bits(word, wide ? 16 : 8, 1) ? PACK_BIND_WEAK_IMPORT : 0};
        if (format != IMPORT_PLAIN)
            import.addend = wide ? view_u64(&table, at + 8) : sign_extend(view_u32(&table, at + 4), 32);
        VEC_PUSH(image->arena, &rules->imports, image_keep_import(image, import));
    }
}

static void apply_segment(MappedImage *image, const MachO *macho, ChainRules *rules, const View *starts)
{
    rules->format = view_u16(starts, 6);
    rules->max_valid_pointer = view_u32(starts, 16);
    for (uint64_t page = 0, pages = view_u16(starts, 20); page < pages; page++) {
        uint64_t address = macho->base_address + view_u64(starts, 8) + page * view_u16(starts, 4);
        uint16_t start = view_u16(starts, PAGE_STARTS_FIELD + 2 * page);
        guard_spend(image->guard, 1);
        if (start == START_NONE)
            continue;
        if (!(start & START_MULTI)) {
            fixups_apply_chain(image, macho, rules, address + start);
            continue;
        }
        /* A 32-bit page can have several chains, listed after the pages. */
        uint64_t index = start & ~START_MULTI;
        do {
            start = view_u16(starts, PAGE_STARTS_FIELD + 2 * index++);
            fixups_apply_chain(image, macho, rules, address + (start & ~START_LAST));
        } while (!(start & START_LAST));
    }
}

void fixups_apply_chains(MappedImage *image, const MachO *macho)
{
    const View *fixups = &macho->chained_fixups;
    ChainRules rules = {0};
    read_imports(image, fixups, &rules);
    View segments = view_from(fixups, view_u32(fixups, 4), "the table of chain starts");
    for (uint64_t i = 0, count = view_u32(&segments, 0); i < count; i++) {
        uint32_t offset = view_u32(&segments, 4 + 4 * i);
        View starts = view_from(&segments, offset, "a segment's chain starts");
        if (offset)
            apply_segment(image, macho, &rules, &starts);
    }
}
