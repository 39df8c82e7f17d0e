/*
 * Finds dSYMs, and reads their symbol tables. A dSYM is a Mach-O file with the load commands and symbols of the binary
 * that it describes, and none of its code. Its DWARF is not read.
 */
#include "dsym.h"

#include "bounds.h"
#include "fact_symbols.h"
#include "unpack.h"

/* Symbols may share a name, so reading them can cost a little more than the file's size. */
enum { WORK_PER_BYTE = 8 };

/* A symbol, before its neighbours are known. */
typedef struct {
    uint64_t address, section_end;
    uint32_t index; /* in the symbol table */
    const char *name;
} Label;

typedef VEC(Label) Labels;

typedef struct {
    Arena *arena;
    View file;
    PackImage image;
} Reading;

static int compare_labels(const void *left, const void *right)
{
    const Label *a = left;
    const Label *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* The end of the section of code that holds the address; 0 if there is none. */
static uint64_t code_section_end(const MachO *macho, uint64_t address)
{
    guard_spend(macho->file.guard, macho->sections.count / 8);
    VEC_EACH (section, &macho->sections)
        if (section->flags & S_ATTR_INSTRUCTIONS && address - section->address < section->size)
            return section->address + section->size;
    return 0;
}

static Labels read_labels(Arena *arena, const MachO *macho)
{
    uint64_t thumb_bit = macho->cpu == CPU_ARM;
    Labels labels = {0};
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (!symbol_is_defined(symbol))
            continue;
        uint64_t address = symbol.address & ~thumb_bit;
        uint64_t section_end = code_section_end(macho, address);
        if (!section_end)
            continue;
        const char *name = macho_symbol_name(macho, symbol);
        if (name[0] == '_')
            name++;
        if (name[0])
            VEC_PUSH(arena, &labels, {address, section_end, i, name});
    }
    VEC_SORT(&labels, compare_labels);
    return labels;
}

/* A dSYM's __TEXT may have no bytes in the file, so it is known as the segment of the first section. */
static uint64_t load_address_of(const MachO *macho)
{
    const Section *first = macho->sections.items;
    VEC_EACH (segment, &macho->segments)
        if (first && first->address - segment->address < segment->size)
            return segment->address;
    return 0;
}

/* Each function runs to the next label. Where several labels share an address, the last one names it. */
static void add_functions(Arena *arena, const Labels *labels, uint64_t load_address, FunctionSymbols *symbols)
{
    for (uint32_t i = 0; i < labels->count; i++) {
        const Label *label = &labels->items[i];
        uint64_t end = label->section_end;
        if (i + 1 < labels->count && label[1].address < end)
            end = label[1].address;
        uint64_t size = end - label->address;
        if (!size || size > UINT32_MAX)
            continue;
        PackString name = pack_strings_add(arena, &symbols->strings, label->name);
        VEC_PUSH(arena, &symbols->functions, {label->address - load_address, (uint32_t)size, name});
    }
}

static void read_slice(void *context)
{
    Reading *reading = context;
    Arena *arena = reading->arena;
    if (format_of((Bytes){reading->file.data, reading->file.size}) != FORMAT_MACHO)
        guard_fail(reading->file.guard, ERROR_REFUSED, "is not a dSYM or a linked binary");
    MachO macho;
    macho_parse(arena, reading->file, &macho);
    if (!macho.uuid[0])
        guard_fail(reading->file.guard, ERROR_REFUSED, "has no UUID, so nothing tells which build its symbols are of");

    Labels labels = read_labels(arena, &macho);
    FunctionSymbols symbols = {0};
    add_functions(arena, &labels, load_address_of(&macho), &symbols);
    reading->image = (PackImage){
        .arch = macho.arch,
        .platform = "",
        .install_name = "",
        .uuid = macho.uuid,
        .kind = PACK_KIND_SYMBOLS,
        .word_size = macho.word_size,
    };
    pack_add_fact(arena, &reading->image, &FACT_FUNCTION_SYMBOLS, &symbols);
}

static int place_slice(Process *process, const File *file, Bytes content, const Slice *slice)
{
    Catalog *catalog = process->catalog;
    Arena *arena = catalog->arena;
    Guard guard = {.subject = file_shown(arena, file), .budget = WORK_PER_BYTE * slice->size, .error = catalog->error};
    Reading reading = {arena, {(const uint8_t *)content.data + slice->offset, slice->size, &guard, "the file"}};
    int r = guard_run(&guard, read_slice, &reading);
    if (r < 0)
        return r;

    /* The file has its binary's name. The key must end otherwise, or that binary would lose its short label. */
    Unit *unit = ARENA_NEW(arena, Unit);
    unit->key = arena_printf(arena, "%s.%s.symbols", file->key, slice->arch);
    describe_pack_image(arena, &reading.image, pack_image_encode(arena, &reading.image), &unit->description);
    process_place(process, unit, unit->key, PACK_ROLE_SEARCHED);
    return 0;
}

typedef struct {
    Process *process;
    uint32_t placed;
    const char *other_arch; /* of a slice that was passed over */
} Search;

static int place_slices(Search *search, const File *file, Bytes content)
{
    Process *process = search->process;
    Catalog *catalog = process->catalog;
    Slices slices;
    int r = slices_read(catalog->arena, file_shown(catalog->arena, file), content, &slices, catalog->error);
    if (r < 0)
        return r;

    /* With no binary in the scan and no --arch, the first dSYM decides the architecture. */
    if (!process->arch) {
        process->arch = slices.items->arch;
        VEC_EACH (slice, &slices)
            if (arch_rank(slice->arch) < arch_rank(process->arch))
                process->arch = slice->arch;
    }
    VEC_EACH (slice, &slices) {
        if (!pack_arch_compatible(slice->arch, process->arch)) {
            search->other_arch = slice->arch;
            continue;
        }
        r = place_slice(process, file, content, slice);
        if (r < 0)
            return r;
        search->placed++;
    }
    return 0;
}

static int place_file(Search *search, File *file)
{
    Catalog *catalog = search->process->catalog;
    int r = unpack_hold(catalog->arena, file, catalog->error);
    if (r < 0)
        return r;
    Bytes content;
    r = file_load(catalog->arena, file, &content, catalog->error);
    if (r < 0)
        return r;
    r = place_slices(search, file, content);
    file_release(file, content);
    return r;
}

/* A dSYM bundle keeps its Mach-O files in Contents/Resources/DWARF. Links are not followed. */
static int search_folder(Search *search, File *folder, int depth)
{
    Catalog *catalog = search->process->catalog;
    if (depth > LIMIT_FOLDER_DEPTH)
        return error_set(catalog->error, ERROR_LIMIT, "%s is over the limit of %d folders deep",
                         file_shown(catalog->arena, folder), LIMIT_FOLDER_DEPTH);
    int r = file_list(catalog->arena, folder, catalog->error);
    bool holds_symbols = text_equal(folder->name, "DWARF");
    for (uint32_t i = 0; r == 0 && i < folder->children.count; i++) {
        File *child = folder->children.items[i];
        if (child->type == FILE_FOLDER)
            r = search_folder(search, child, depth + 1);
        else if (holds_symbols && child->type == FILE_REGULAR)
            r = place_file(search, child);
    }
    return r;
}

static int search_source(Search *search, File *source)
{
    Catalog *catalog = search->process->catalog;
    if (source->type == FILE_FOLDER)
        return search_folder(search, source, 0);
    if (file_format(source) != FORMAT_CONTAINER)
        return place_file(search, source);
    File *top;
    int r = unpack(catalog->arena, source, &top, catalog->error);
    return r < 0 ? r : search_folder(search, top, 0);
}

int dsym_place_all(Process *process)
{
    Catalog *catalog = process->catalog;
    VEC_EACH (source, &catalog->options->dsyms) {
        Search search = {process};
        int r = search_source(&search, *source);
        if (r < 0)
            return r;
        const char *shown = file_shown(catalog->arena, *source);
        if (!search.placed && search.other_arch)
            return error_set(catalog->error, ERROR_INPUT, "%s has symbols for %s, not %s; give that build's dSYM",
                             shown, search.other_arch, process->arch);
        if (!search.placed)
            return error_set(catalog->error, ERROR_INPUT,
                             "%s holds no dSYM; give a .dSYM, or a folder, .xcarchive or zip that has some", shown);
    }
    return 0;
}
