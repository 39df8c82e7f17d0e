/* Reads an image's symbol table and function starts, on the spot or on an errand that also lists its exports. */
#include "link_edit.h"

#include "files.h"

#include <assert.h>

/* For less than this, waking a thread costs about what it saves. */
enum { LEAST_BYTES_FOR_ERRAND = 64 * 1024 };

static void read_symbols(MappedImage *image, uint32_t file, LinkEdit *tables)
{
    const MachO *macho = &image->files.items[file];
    image->guard->subject = macho->name;
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (!symbol_is_defined(symbol))
            continue;
        tables->has_local_symbols |= !(symbol.type & N_EXT);
        uint8_t first = view_u8(&macho->symbol_names, symbol.name);
        if (first == '-' || first == '+')
            origins_note_symbol(&tables->origins, symbol.address, macho_symbol_name(macho, symbol));
        else if (first == '_')
            VEC_PUSH(image->arena, &tables->c_symbols, {symbol, file});
    }
}

static LinkEdit read_tables(MappedImage *image)
{
    LinkEdit tables = {.origins = {image}};
    for (uint32_t file = 0; file < image->files.count; file++)
        read_symbols(image, file, &tables);
    if (image->pack.kind != PACK_KIND_OBJECTS)
        tables.function_starts = functions_listed(image, &image->files.items[0]);
    return tables;
}

static void read_under_guard(void *context)
{
    LinkEditErrand *errand = context;
    errand->exports = exports_list(&errand->twin);
    errand->result = read_tables(&errand->twin);
}

static int read_under_arena(void *context)
{
    LinkEditErrand *errand = context;
    return guard_run(&errand->guard, read_under_guard, errand);
}

static void run_errand(void *context)
{
    LinkEditErrand *errand = context;
    file_in_hand = errand->file.name;
    errand->base.result = arena_run(&errand->arena, read_under_arena, errand, &errand->base.error);
}

void link_edit_send_ahead(MappedImage *image, LinkEditErrand *errand)
{
    assert(image->files.count == 1 && image->pack.kind != PACK_KIND_OBJECTS);
    const MachO *macho = &image->files.items[0];
    if (macho->symbols.size + macho->export_trie.size + macho->function_starts.size < LEAST_BYTES_FOR_ERRAND)
        return;

    errand->guard = (Guard){macho->name, image->guard->budget, &errand->base.error};
    /* A view unwinds to the guard that it names, which must be one of the thread that reads it. */
    MachO *file = &errand->file;
    *file = *macho;
    View *views[] = {&file->file, &file->symbols, &file->symbol_names, &file->export_trie, &file->function_starts};
    for (size_t i = 0; i < COUNT_OF(views); i++)
        views[i]->guard = &errand->guard;
    errand->twin = (MappedImage){
        .arena = &errand->arena,
        .guard = &errand->guard,
        .word_size = image->word_size,
        .files = {file, 1},
        .pack.kind = image->pack.kind,
    };

    errand->base.errand = (Errand){run_errand, errand};
    errand->base.exports = &errand->exports;
    image->errand = &errand->base;
    errand_start(&errand->base.errand);
}

void link_edit_release(LinkEditErrand *errand)
{
    errand_finish(&errand->base.errand);
    arena_free(&errand->arena);
}

LinkEdit link_edit_read(MappedImage *image)
{
    if (!image->errand)
        return read_tables(image);
    image_finish_errand(image);
    LinkEdit tables = ((const LinkEditErrand *)image->errand)->result;
    tables.origins.image = image;
    return tables;
}
