/* Fills the facts about an image's imports, its exports and its load commands. */
#include "link_facts.h"

#include "exports.h"
#include "linkage.h"
#include "load_checks.h"

#include <assert.h>

/* objc_duplicate_class is a version, flags and then the name. */
enum { DUPLICATE_CLASS_NAME = 8 };

static uint32_t import_flags(const Import *import)
{
    uint32_t flags = import->lazy ? IMPORT_LAZY : 0;
    if (import->flags & PACK_BIND_WEAK_IMPORT)
        flags |= IMPORT_WEAK;
    return flags;
}

static void add_imports(MappedImage *image)
{
    Arena *arena = image->arena;
    Imports imports = {0};
    Map positions = {0}; /* 1 + an index into the symbols, by string and ordinal */
    VEC_EACH (each, &image->needed) {
        const Import *import = *each;
        guard_spend(image->guard, strlen(import->symbol));
        PackString symbol = pack_strings_intern(arena, &imports.strings, import->symbol);
        MapValue *position = map_at_number(arena, &positions, (uint64_t)symbol << 32 | (uint32_t)import->ordinal);
        if (position->number) {
            /* It is weak, or lazy, only if every use of it is. */
            imports.symbols.items[position->number - 1].flags &= import_flags(import);
            continue;
        }
        VEC_PUSH(arena, &imports.symbols, {symbol, import->ordinal, import_flags(import)});
        position->number = imports.symbols.count;
    }
    pack_add_fact(arena, &image->pack, &FACT_IMPORTS, &imports);
}

static void list_exported_symbols(MappedImage *image, Exports *exports)
{
    Arena *arena = image->arena;
    ExportList all = exports_list(image);
    VEC(const char *) names = {0};
    VEC_EACH (export, &all)
        if (export->symbol[0])
            VEC_PUSH(arena, &names, export->symbol);
    VEC_SORT(&names, text_compare);
    VEC_EACH (name, &names)
        VEC_PUSH(arena, &exports->symbols, pack_strings_add(arena, &exports->strings, *name));
}

/* A trie is small and quick to search, so it is kept as it is, and a large library costs one copy. */
static void add_exports(MappedImage *image, const MachO *macho)
{
    const View *trie = &macho->export_trie;
    Exports exports = {0};
    if (trie->size) {
        exports.trie.count = (uint32_t)((trie->size + sizeof(uint32_t) - 1) / sizeof(uint32_t));
        exports.trie.items = arena_reserve(image->arena, exports.trie.count, sizeof(uint32_t));
        exports.trie.items[exports.trie.count - 1] = 0;
        memcpy(exports.trie.items, trie->data, trie->size);
    } else {
        list_exported_symbols(image, &exports);
    }
    pack_add_fact(image->arena, &image->pack, &FACT_EXPORTS, &exports);
}

/* The section has a pointer to an objc_duplicate_class for each name that the runtime is not to complain about. */
static void read_expected_duplicates(MappedImage *image, const Section *section, LaunchNotes *notes)
{
    guard_spend(image->guard, section->size);
    for (uint64_t i = 0; i < section->size / image->word_size; i++) {
        Pointer entry = image_pointer(image, section->address + i * image->word_size);
        uint64_t address = exports_local_target(image, entry);
        if (!address || !image_find_region(image, address + DUPLICATE_CLASS_NAME))
            continue;
        const char *name = image_text(image, address + DUPLICATE_CLASS_NAME);
        VEC_PUSH(image->arena, &notes->expected_duplicates, pack_strings_intern(image->arena, &notes->strings, name));
    }
}

static void add_launch_notes(MappedImage *image, const MachO *macho)
{
    LaunchNotes notes = {0};
    load_checks_run(image->arena, macho, &notes);
    if (macho->kind == PACK_KIND_EXECUTABLE)
        VEC_EACH (section, &macho->sections)
            if (section_is_objc(section, "__objc_dupclass"))
                read_expected_duplicates(image, section, &notes);
    if (notes.refusals.count || notes.expected_duplicates.count)
        pack_add_fact(image->arena, &image->pack, &FACT_LAUNCH_NOTES, &notes);
}

void link_facts_add(MappedImage *image)
{
    assert(image->files.count == 1 && image->pack.kind != PACK_KIND_OBJECTS);
    const MachO *macho = &image->files.items[0];
    add_imports(image);
    add_exports(image, macho);
    add_launch_notes(image, macho);
}
