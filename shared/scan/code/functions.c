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

/* 64 bytes of code, with a bit for each. The bits spare us a sort, and counting them gives a function's index. */
typedef struct {
    uint64_t starts;
    uint64_t methods;        /* those of the starts that are methods' */
    uint32_t first_function; /* the index of the first that starts here */
} Stretch;

struct Text {
    uint64_t address, size;
    uint32_t member;
    Stretch *stretches;
};

static int compare_texts(const void *a, const void *b)
{
    uint64_t left = ((const Text *)a)->address;
    uint64_t right = ((const Text *)b)->address;
    return (left > right) - (left < right);
}

static void find_texts(CodeReader *reader)
{
    MappedImage *image = reader->image;
    for (uint32_t i = 0; i < image->files.count; i++) {
        VEC_EACH (section, &image->files.items[i].sections) {
            uint64_t size = section_is_code(section) ? code_at(image, section->address, section->size).size : 0;
            if (!size)
                continue;
            guard_spend(image->guard, size);
            Stretch *stretches = ARENA_ARRAY(image->arena, Stretch, size / 64 + 1);
            stretches[0].starts = 1;
            uint32_t member = image->pack.members.count ? i + 1 : 0;
            VEC_PUSH(image->arena, &reader->texts, {section->address, size, member, stretches});
        }
    }
    VEC_SORT(&reader->texts, compare_texts);
    const Text *texts = reader->texts.items;
    for (uint32_t i = 1; i < reader->texts.count; i++)
        if (texts[i].address - texts[i - 1].address < texts[i - 1].size)
            guard_damaged(image->guard, "its sections of code overlap");
}

/* Gives the address's bit too. NULL for an address that is not in code. */
static Stretch *stretch_at(const CodeReader *reader, uint64_t address, uint64_t *bit)
{
    uint32_t low = 0;
    uint32_t high = reader->texts.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const Text *text = &reader->texts.items[middle];
        uint64_t offset = address - text->address;
        if (offset < text->size) {
            *bit = UINT64_C(1) << offset % 64;
            return &text->stretches[offset / 64];
        }
        if (address < text->address)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

static void mark_start(const CodeReader *reader, uint64_t address, bool of_method)
{
    uint64_t bit;
    Stretch *stretch = stretch_at(reader, address, &bit);
    if (!stretch)
        return;
    stretch->starts |= bit;
    if (of_method)
        stretch->methods |= bit;
}

uint32_t functions_starting_at(const CodeReader *reader, uint64_t address)
{
    uint64_t bit;
    const Stretch *stretch = stretch_at(reader, address, &bit);
    if (!stretch || !(stretch->starts & bit))
        return 0;
    return stretch->first_function + (uint32_t)__builtin_popcountll(stretch->starts & (bit - 1)) + 1;
}

static bool is_method(const CodeReader *reader, uint64_t address)
{
    uint64_t bit;
    const Stretch *stretch = stretch_at(reader, address, &bit);
    return stretch && stretch->methods & bit;
}

/* The assembler's own labels, such as ltmp0 and Lloh3, start with an L of either case. */
static bool may_name_function(const MachO *macho, Symbol symbol)
{
    if (!symbol_is_defined(symbol))
        return false;
    uint8_t first = view_u8(&macho->symbol_names, symbol.name);
    return first && first != 'l' && first != 'L';
}

static void mark_symbols(const CodeReader *reader, const MachO *macho)
{
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (may_name_function(macho, symbol))
            mark_start(reader, symbol.address, false);
    }
}

/* Returns whether every function's start is known. */
static bool mark_starts(const CodeReader *reader)
{
    MappedImage *image = reader->image;
    VEC_EACH (method, &image->pack.methods)
        mark_start(reader, method->address, true);
    VEC_EACH (initializer, &image->pack.initializers)
        mark_start(reader, initializer->address, false);

    Addresses listed = functions_listed(image, image->files.items);
    VEC_EACH (address, &listed)
        mark_start(reader, *address, false);
    if (listed.count)
        return true;
    VEC_EACH (macho, &image->files)
        mark_symbols(reader, macho);
    return image->pack.kind == PACK_KIND_OBJECTS || image->pack.facts & PACK_FACT_SYMBOLS;
}

/* Each function reaches to the next one's start, or to the end of its section. */
static void add_functions(CodeReader *reader, const Text *text, uint32_t flags)
{
    __auto_type functions = &reader->facts.functions;
    uint32_t first = functions->count;
    for (uint64_t word = 0; word <= text->size / 64; word++) {
        text->stretches[word].first_function = functions->count;
        for (uint64_t bits = text->stretches[word].starts; bits; bits &= bits - 1) {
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

/*
 * A method is named from its class's metadata, so its symbol would only take room. Of several symbols at one address,
 * an external one wins, since other images call the function by that name.
 */
static void name_functions(CodeReader *reader, const MachO *macho)
{
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        uint32_t number = symbol_is_defined(symbol) ? functions_starting_at(reader, symbol.address) : 0;
        if (!number)
            continue;
        CodeFunction *function = &reader->facts.functions.items[number - 1];
        bool has_name = function->symbol || is_method(reader, symbol.address);
        bool is_dropped = reader->brief && !function->references.count;
        if (is_dropped || (has_name && !(symbol.type & N_EXT)) || !may_name_function(macho, symbol))
            continue;
        function->symbol = pack_strings_add(reader->arena, &reader->facts.strings, macho_symbol_name(macho, symbol));
    }
}

void functions_find(CodeReader *reader)
{
    MappedImage *image = reader->image;
    find_texts(reader);
    bool all_known = mark_starts(reader);
    VEC_RESERVE(reader->arena, &reader->facts.functions,
                macho_most_functions(image->files.items) + reader->texts.count);
    VEC_EACH (text, &reader->texts)
        add_functions(reader, text, all_known ? 0 : FUNCTION_END_IS_GUESSED);
}

void functions_name(CodeReader *reader)
{
    VEC_EACH (macho, &reader->image->files)
        name_functions(reader, macho);
}
