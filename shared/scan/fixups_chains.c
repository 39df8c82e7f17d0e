/*
 * Chained fixups, as in <mach-o/fixup-chains.h>.
 *
 * Each pointer in the file holds its own rebase or bind, packed into bit fields, and the distance to the next such
 * pointer. A table says where each page's chain starts, and a bind is an index into a table of imports.
 */
#include "fixups.h"

/* The pointer formats, beside CHAIN_ARM64E. */
enum { CHAIN_64 = 2, CHAIN_32 = 3, CHAIN_64_OFFSET = 6, CHAIN_ARM64E_USERLAND = 9, CHAIN_ARM64E_USERLAND24 = 12 };

/* The fields of dyld_chained_fixups_header. */
enum {
    HEADER_VERSION = 0,
    HEADER_STARTS = 4,
    HEADER_IMPORTS = 8,
    HEADER_NAMES = 12,
    HEADER_IMPORT_COUNT = 16,
    HEADER_IMPORT_FORMAT = 20,
    HEADER_NAME_FORMAT = 24,
};

/* The formats of an import, which takes 4, 8 or 16 bytes. */
enum { IMPORT_PLAIN = 1, IMPORT_ADDEND = 2, IMPORT_ADDEND64 = 3 };

/* The fields of dyld_chained_starts_in_segment. */
enum {
    STARTS_PAGE_SIZE = 4,
    STARTS_POINTER_FORMAT = 6,
    STARTS_SEGMENT_OFFSET = 8,
    STARTS_MAX_VALID_POINTER = 16,
    STARTS_PAGE_COUNT = 20,
    STARTS_PAGES = 22,
};

enum { START_NONE = 0xffff, START_MULTI = 0x8000, START_LAST = 0x8000 };

/* One pointer of a chain, unpacked. */
typedef struct {
    bool bind;
    uint64_t value; /* an address, or an index into the imports */
    uint64_t addend;
    uint64_t next; /* in bytes; 0 at the end of the chain */
} Fixup;

static uint64_t bits(uint64_t word, unsigned first, unsigned count)
{
    return (word >> first) & ((UINT64_C(1) << count) - 1);
}

static Fixup decode_arm64e(uint64_t word, uint16_t format, uint64_t base)
{
    bool authenticated = bits(word, 63, 1);
    Fixup fixup = {.bind = bits(word, 62, 1), .next = bits(word, 51, 11) * 8};
    if (fixup.bind) {
        fixup.value = bits(word, 0, format == CHAIN_ARM64E_USERLAND24 ? 24 : 16);
        fixup.addend = authenticated ? 0 : sign_extend(word >> 32, 19);
    } else if (authenticated) {
        fixup.value = base + bits(word, 0, 32);
    } else {
        /* The first format has an address here, and the later ones an offset. The top byte is kept apart. */
        uint64_t origin = format == CHAIN_ARM64E ? 0 : base;
        fixup.value = (origin + bits(word, 0, 43)) | bits(word, 43, 8) << 56;
    }
    return fixup;
}

static Fixup decode_64(uint64_t word, uint64_t origin)
{
    Fixup fixup = {.bind = bits(word, 63, 1), .next = bits(word, 51, 12) * 4};
    if (fixup.bind) {
        fixup.value = bits(word, 0, 24);
        fixup.addend = bits(word, 24, 8);
    } else {
        fixup.value = (origin + bits(word, 0, 36)) | bits(word, 36, 8) << 56;
    }
    return fixup;
}

static Fixup decode_32(uint64_t word, uint32_t max_valid_pointer)
{
    Fixup fixup = {.bind = bits(word, 31, 1), .next = bits(word, 26, 5) * 4};
    if (fixup.bind) {
        fixup.value = bits(word, 0, 20);
        fixup.addend = bits(word, 20, 6);
        return fixup;
    }
    /* `next` cannot reach far, so a chain steps on plain numbers too. It stores them with a bias. */
    fixup.value = bits(word, 0, 26);
    if (fixup.value > max_valid_pointer)
        fixup.value -= (0x4000000 + max_valid_pointer) / 2;
    return fixup;
}

static Fixup decode(MappedImage *image, const MachO *macho, const ChainRules *rules, uint64_t word)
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

static const Import *import_of(MappedImage *image, const ChainRules *rules, Fixup fixup)
{
    if (fixup.value >= rules->imports.count)
        guard_damaged(image->guard, "a chained bind names an import that it lacks");
    const Import *listed = rules->imports.items[fixup.value];
    if (!fixup.addend)
        return listed;
    Import import = *listed;
    import.addend += fixup.addend;
    return image_keep_import(image, import);
}

void fixups_apply_chain(MappedImage *image, const MachO *macho, const ChainRules *rules, uint64_t address)
{
    Fixup fixup;
    do {
        View pointer = image_view(image, address, image->word_size, "a chained fixup");
        guard_spend(image->guard, image->word_size);
        fixup = decode(image, macho, rules, view_word(&pointer, 0, image->word_size));
        if (fixup.bind)
            image_bind(image, address, import_of(image, rules, fixup));
        else
            image_write(image, address, fixup.value, image->word_size);
        address += fixup.next;
    } while (fixup.next);
}

/* The top few values of the field are the special ordinals, which are negative. */
static int32_t library_ordinal(uint64_t word, unsigned width)
{
    int32_t ordinal = (int32_t)bits(word, 0, width);
    int32_t end = 1 << width;
    return ordinal > end - 16 ? ordinal - end : ordinal;
}

/* From the low bits up, an entry has the ordinal, a bit for a weak import, and the offset of the name. */
static Import read_import(const View *entry, uint32_t format, const View *names)
{
    bool wide = format == IMPORT_ADDEND64;
    uint64_t word = wide ? view_u64(entry, 0) : view_u32(entry, 0);
    unsigned ordinal_bits = wide ? 16 : 8;
    Import import = {
        .symbol = view_text(names, word >> (wide ? 32 : 9)),
        .ordinal = library_ordinal(word, ordinal_bits),
        .flags = bits(word, ordinal_bits, 1) ? PACK_BIND_WEAK_IMPORT : 0,
    };
    if (wide)
        import.addend = view_u64(entry, 8);
    else if (format == IMPORT_ADDEND)
        import.addend = sign_extend(view_u32(entry, 4), 32);
    return import;
}

static void read_imports(MappedImage *image, const View *fixups, ChainRules *rules)
{
    uint32_t format = view_u32(fixups, HEADER_IMPORT_FORMAT);
    bool known_format = format >= IMPORT_PLAIN && format <= IMPORT_ADDEND64;
    if (view_u32(fixups, HEADER_VERSION) || view_u32(fixups, HEADER_NAME_FORMAT) || !known_format)
        guard_fail(image->guard, ERROR_INPUT,
                   "has chained fixups of an unknown version; link it with -no_fixup_chains");

    uint64_t entry_size = UINT64_C(2) << format;
    uint64_t table_size = view_u32(fixups, HEADER_IMPORT_COUNT) * entry_size;
    View table = view_part(fixups, view_u32(fixups, HEADER_IMPORTS), table_size, "the table of imports");
    View names = view_from(fixups, view_u32(fixups, HEADER_NAMES), "the names of imports");
    for (uint64_t at = 0; at < table.size; at += entry_size) {
        View entry = view_part(&table, at, entry_size, table.what);
        const Import *import = image_keep_import(image, read_import(&entry, format, &names));
        VEC_PUSH(image->arena, &rules->imports, import);
        VEC_PUSH(image->arena, &image->needed, import);
    }
}

static uint16_t chain_start(const View *starts, uint64_t index)
{
    return view_u16(starts, STARTS_PAGES + 2 * index);
}

static void apply_segment(MappedImage *image, const MachO *macho, ChainRules *rules, const View *starts)
{
    rules->format = view_u16(starts, STARTS_POINTER_FORMAT);
    rules->max_valid_pointer = view_u32(starts, STARTS_MAX_VALID_POINTER);
    uint64_t segment_address = macho->base_address + view_u64(starts, STARTS_SEGMENT_OFFSET);
    uint64_t page_size = view_u16(starts, STARTS_PAGE_SIZE);
    uint16_t page_count = view_u16(starts, STARTS_PAGE_COUNT);
    for (uint64_t page = 0; page < page_count; page++) {
        uint64_t address = segment_address + page * page_size;
        uint16_t start = chain_start(starts, page);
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
            start = chain_start(starts, index++);
            fixups_apply_chain(image, macho, rules, address + (start & ~START_LAST));
        } while (!(start & START_LAST));
    }
}

void fixups_apply_chains(MappedImage *image, const MachO *macho)
{
    const View *fixups = &macho->chained_fixups;
    ChainRules rules = {0};
    read_imports(image, fixups, &rules);

    /* A count of segments, then for each the offset of its starts, or 0 if it has no fixups. */
    View segments = view_from(fixups, view_u32(fixups, HEADER_STARTS), "the table of chain starts");
    uint32_t count = view_u32(&segments, 0);
    for (uint64_t i = 0; i < count; i++) {
        uint32_t offset = view_u32(&segments, 4 + 4 * i);
        if (!offset)
            continue;
        View starts = view_from(&segments, offset, "a segment's chain starts");
        apply_segment(image, macho, &rules, &starts);
    }
}
