/*
 * Cuts an image's code into functions. A linked image lists their starts, even when it is stripped. An object file
 * has a symbol for each. Methods and initializers are functions in any case.
 */
#include "functions.h"

Addresses functions_listed(MappedImage *image, const MachO *macho)
{
    Addresses starts = {0};
    VEC_RESERVE(image->arena, &starts, macho_most_functions(macho));
    View deltas = macho->function_starts;
    uint64_t address = macho->base_address;
    while (deltas.size) {
        uint64_t delta = view_take_uleb(&deltas);
        if (!delta)
            break;
        address += delta;
        VEC_PUSH(image->arena, &starts, address);
    }
    return starts;
}

/* A section of code, with a bit for each of its bytes that starts a function. The bits spare us a sort. */
typedef struct {
    uint64_t address, size;
    uint32_t member;
    uint64_t *starts;
} Text;

typedef VEC(Text) Texts;

static int compare_texts(const void *a, const void *b)
{
    uint64_t left = ((const Text *)a)->address;
    uint64_t right = ((const Text *)b)->address;
    return (left > right) - (left < right);
}

static Texts find_texts(MappedImage *image)
{
    Texts texts = {0};
    for (uint32_t i = 0; i < image->files.count; i++) {
        VEC_EACH (section, &image->files.items[i].sections) {
            uint64_t size = section_is_code(section) ? code_at(image, section->address, section->size).size : 0;
            if (!size)
                continue;
            guard_spend(image->guard, size);
            uint64_t *starts = ARENA_ARRAY(image->arena, uint64_t, size / 64 + 1);
            starts[0] = 1;
            VEC_PUSH(image->arena, &texts, {section->address, size, image->pack.members.count ? i + 1 : 0, starts});
        }
    }
    VEC_SORT(&texts, compare_texts);
    for (uint32_t i = 1; i < texts.count; i++)
        if (texts.items[i].address - texts.items[i - 1].address < texts.items[i - 1].size)
            guard_damaged(image->guard, "its sections of code overlap");
    return texts;
}

/* An address that is not in code is passed over. */
static void mark_start(const Texts *texts, uint64_t address)
{
    uint32_t low = 0;
    uint32_t high = texts->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const Text *text = &texts->items[middle];
        uint64_t offset = address - text->address;
        if (offset < text->size) {
            text->starts[offset / 64] |= UINT64_C(1) << offset % 64;
            return;
        }
        if (address < text->address)
            high = middle;
        else
            low = middle + 1;
    }
}

/* The assembler's own labels, such as ltmp0 and Lloh3, start with an L of either case. */
static bool may_name_function(const MachO *macho, Symbol symbol)
{
    if (!symbol_is_defined(symbol))
        return false;
    uint8_t first = view_u8(&macho->symbol_names, symbol.name);
    return first && first != 'l' && first != 'L';
}

static void mark_symbols(const Texts *texts, const MachO *macho)
{
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (may_name_function(macho, symbol))
            mark_start(texts, symbol.address);
    }
}

/* Returns whether every function's start is known. */
static bool mark_starts(MappedImage *image, const Texts *texts)
{
    VEC_EACH (method, &image->pack.methods)
        mark_start(texts, method->address);
    VEC_EACH (initializer, &image->pack.initializers)
        mark_start(texts, initializer->address);

    Addresses listed = functions_listed(image, image->files.items);
    VEC_EACH (address, &listed)
        mark_start(texts, *address);
    if (listed.count)
        return true;
    VEC_EACH (macho, &image->files)
        mark_symbols(texts, macho);
    return image->pack.kind == PACK_KIND_OBJECTS || image->pack.facts & PACK_FACT_SYMBOLS;
}

/* Each function reaches to the next one's start, or to the end of its section. */
static void add_functions(CodeReader *reader, const Text *text, uint32_t flags)
{
    __auto_type functions = &reader->facts.functions;
    uint32_t first = functions->count;
    for (uint64_t word = 0; word <= text->size / 64; word++) {
        for (uint64_t bits = text->starts[word]; bits; bits &= bits - 1) {
            uint64_t address = text->address + word * 64 + (uint64_t)__builtin_ctzll(bits);
            VEC_PUSH(reader->arena, functions, {.address = address, .flags = flags, .member = text->member});
        }
    }
    for (uint32_t i = first; i < functions->count; i++) {
        uint64_t end = i + 1 < functions->count ? functions->items[i + 1].address : text->address + text->size;
        uint64_t size = end - functions->items[i].address;
        functions->items[i].size = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
    }
}

/* Of several symbols at one address, an external one wins, since other images call the function by that name. */
static void name_functions(CodeReader *reader, const MachO *macho)
{
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (!may_name_function(macho, symbol))
            continue;
        CodeFunction *function = references_function_at(&reader->facts, symbol.address);
        if (!function || function->address != symbol.address || (function->symbol && !(symbol.type & N_EXT)))
            continue;
        function->symbol = pack_strings_add(reader->arena, &reader->facts.strings, macho_symbol_name(macho, symbol));
    }
}

void functions_find(CodeReader *reader)
{
    MappedImage *image = reader->image;
    Texts texts = find_texts(image);
    bool all_known = mark_starts(image, &texts);
    VEC_RESERVE(reader->arena, &reader->facts.functions, macho_most_functions(image->files.items) + texts.count);
    VEC_EACH (text, &texts)
        add_functions(reader, text, all_known ? 0 : FUNCTION_END_IS_GUESSED);
    VEC_EACH (macho, &image->files)
        name_functions(reader, macho);
}
