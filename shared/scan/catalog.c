#include "catalog.h"

#include "code/resources.h"
#include "member_files.h"

int catalog_slices(Catalog *catalog, File *file, const Slices **slices)
{
    Arena *arena = catalog->arena;
    if ((*slices = map_get_number(&catalog->slices, (uintptr_t)file).pointer))
        return 0;
    Slices *read = ARENA_NEW(arena, Slices);
    Bytes content;
    int r = file_load(arena, file, &content, catalog->error);
    if (r < 0)
        return r;
    r = slices_read(arena, file_shown(arena, file), content, read, catalog->error);
    file_release(file, content);
    VEC_EACH (slice, read)
        if (r == 0 && slice->kind == PACK_KIND_SYMBOLS)
            r = error_set(catalog->error, ERROR_REFUSED,
                          "%s is a dSYM, with only debug symbols; use the binary that it describes",
                          file_shown(arena, file));
    if (r == 0)
        *slices = map_at_number(arena, &catalog->slices, (uintptr_t)file)->pointer = read;
    return r;
}

int catalog_slice(Catalog *catalog, File *file, const char *arch, const Slice **slice)
{
    const Slices *slices;
    int r = catalog_slices(catalog, file, &slices);
    if (r < 0 || (*slice = slices_find(slices, arch)))
        return r;
    TextBuilder present = {0};
    VEC_EACH (held, slices)
        text_add_item(catalog->arena, &present, ", ", held->arch);
    const char *shown = file_shown(catalog->arena, file);
    const ScanOptions *options = catalog->options;
    if (!options->arch && text_equal(arch, options->world_arch))
        return error_set(catalog->error, ERROR_NOT_FOUND,
                         "%s has no %s code, the architecture that the world holds; it has %s; use another world (-w)",
                         shown, arch, text_of(&present));
    return error_set(catalog->error, ERROR_NOT_FOUND,
                     "%s has no %s code; it has %s; choose an architecture with --arch", shown, arch,
                     text_of(&present));
}

static int load_part(Catalog *catalog, File *file, const char *arch, Bytes *content, Part *part)
{
    const Slice *slice;
    int r = catalog_slice(catalog, file, arch, &slice);
    if (r < 0 || (r = file_load(catalog->arena, file, content, catalog->error)) < 0)
        return r;
    *part = (Part){file_shown(catalog->arena, file), file->name};
    if (slice->offset + slice->size > content->size) {
        file_release(file, *content);
        return error_set(catalog->error, ERROR_INPUT, "%s was truncated while it was being read", part->name);
    }
    part->content = (Bytes){(const char *)content->data + slice->offset, slice->size};
    return 0;
}

/* Two archives can have one file name, and their members must still be told apart. */
static void name_parts(Arena *arena, const Files *files, Part *parts)
{
    const char **keys = ARENA_ARRAY(arena, const char *, files->count);
    for (uint32_t i = 0; i < files->count; i++)
        keys[i] = files->items[i]->key;
    const char **names = member_files_choose_names(arena, keys, files->count);
    for (uint32_t i = 0; i < files->count; i++) {
        parts[i].key = keys[i];
        parts[i].leaf = names[i];
    }
}

int catalog_objects(Catalog *catalog, const Files *files, const char *arch, Unit **unit)
{
    Arena *arena = catalog->arena;
    Part *parts = ARENA_ARRAY(arena, Part, files->count);
    Bytes *contents = ARENA_ARRAY(arena, Bytes, files->count);
    uint32_t loaded = 0;
    int r = 0;
    while (loaded < files->count &&
           (r = load_part(catalog, files->items[loaded], arch, &contents[loaded], &parts[loaded])) == 0)
        loaded++;
    *unit = ARENA_NEW(arena, Unit);
    **unit = (Unit){files->items[0]->key, files->items[0]};
    if (r == 0 && loaded > 1) {
        file_in_hand = arena_printf(arena, "%s, with the other object files,", parts->name);
        name_parts(arena, files, parts);
    }
    WordsFound words = {0};
    if (r == 0 && scan_wants_names(catalog->options)) {
        const char *in_hand = file_in_hand;
        r = resources_read(arena, files->items[0], &words, catalog->error);
        parts->resource_words = &words;
        file_in_hand = in_hand;
    }
    if (r == 0)
        r = describe_image(arena, parts, loaded, catalog->options->refs, &(*unit)->description, catalog->error);
    if (r == 0 && !pack_arch_compatible((*unit)->description.arch, arch))
        r = error_set(catalog->error, ERROR_INPUT, "%s is damaged: its %s slice holds %s code; build or fetch it again",
                      parts->name, arch, (*unit)->description.arch);
    while (loaded--)
        file_release(files->items[loaded], contents[loaded]);
    return r;
}

int catalog_unit(Catalog *catalog, File *file, const char *arch, Unit **unit)
{
    const Slice *slice;
    int r = catalog_slice(catalog, file, arch, &slice);
    if (r < 0 || (*unit = map_get_number(&catalog->units, (uintptr_t)slice).pointer))
        return r;
    if ((r = catalog_objects(catalog, &(Files){&file, 1}, arch, unit)) == 0)
        map_at_number(catalog->arena, &catalog->units, (uintptr_t)slice)->pointer = *unit;
    return r;
}

uint32_t catalog_place(Catalog *catalog, Unit *unit)
{
    if (!unit->number) {
        Bytes encoded = unit->description.encoded;
        MapValue *number = map_at_number(catalog->arena, &catalog->numbers, encoded.size);
        if (!number->number ||
            memcmp(catalog->pack->images.items[number->number - 1].data, encoded.data, encoded.size) != 0) {
            VEC_PUSH(catalog->arena, &catalog->pack->images, encoded);
            number->number = catalog->pack->images.count;
        }
        unit->number = (uint32_t)number->number;
    }
    return unit->number - 1;
}

void catalog_warn(Catalog *catalog, const char *warning)
{
    if (map_add(catalog->arena, &catalog->warnings, warning))
        VEC_PUSH(catalog->arena, &catalog->pack->warnings, warning);
}

void catalog_pass_over(Catalog *catalog)
{
    catalog_warn(catalog, arena_printf(catalog->arena, "passed over: %s", catalog->error->message));
}

int arch_rank(const char *arch)
{
    static const char *const PREFERRED[ARCH_RANK_OTHER] = {"arm64", "arm64e", "x86_64"};
    int rank = 0;
    while (rank < ARCH_RANK_OTHER && !text_equal(arch, PREFERRED[rank]))
        rank++;
    return rank;
}
