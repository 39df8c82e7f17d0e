/* Reads files into slices and images on demand, and keeps the results and the warnings for the whole scan. */
#include "catalog.h"

#include "code/resources.h"
#include "member_files.h"

static int read_slices(Catalog *catalog, File *file, Slices *slices)
{
    Arena *arena = catalog->arena;
    const char *shown = file_shown(arena, file);
    Bytes content;
    int r = file_load(arena, file, &content, catalog->error);
    if (r < 0)
        return r;
    r = slices_read(arena, shown, content, slices, catalog->error);
    file_release(file, content);
    if (r < 0)
        return r;
    VEC_EACH (slice, slices)
        if (slice->kind == PACK_KIND_SYMBOLS)
            return error_set(catalog->error, ERROR_REFUSED, "%s " DSYM_REFUSAL, shown);
    return 0;
}

int catalog_slices(Catalog *catalog, File *file, const Slices **slices)
{
    *slices = map_get_number(&catalog->slices, (uintptr_t)file).pointer;
    if (*slices)
        return 0;
    Slices *read = ARENA_NEW(catalog->arena, Slices);
    int r = read_slices(catalog, file, read);
    if (r < 0)
        return r;
    map_at_number(catalog->arena, &catalog->slices, (uintptr_t)file)->pointer = read;
    *slices = read;
    return 0;
}

int catalog_slice(Catalog *catalog, File *file, const char *arch, const Slice **slice)
{
    const Slices *slices;
    int r = catalog_slices(catalog, file, &slices);
    if (r < 0)
        return r;
    *slice = slices_find(slices, arch);
    if (*slice)
        return 0;

    const char *present = slices_list_archs(catalog->arena, slices);
    const char *shown = file_shown(catalog->arena, file);
    const ScanOptions *options = catalog->options;
    if (!options->arch && text_equal(arch, options->world_arch))
        return error_set(catalog->error, ERROR_NOT_FOUND,
                         "%s has no %s code, the architecture that the world holds; it has %s; use another world (-w)",
                         shown, arch, present);
    return error_set(catalog->error, ERROR_NOT_FOUND,
                     "%s has no %s code; it has %s; choose an architecture with --arch", shown, arch, present);
}

int catalog_load_part(Catalog *catalog, File *file, const char *arch, Bytes *content, Part *part)
{
    const Slice *slice;
    int r = catalog_slice(catalog, file, arch, &slice);
    if (r < 0)
        return r;
    r = file_load(catalog->arena, file, content, catalog->error);
    if (r < 0)
        return r;
    *part = (Part){file_shown(catalog->arena, file), file->name};
    if (slice->offset + slice->size > content->size) {
        file_release(file, *content);
        return error_set(catalog->error, ERROR_INPUT, "%s was truncated while it was being read", part->name);
    }
    part->content = (Bytes){(const char *)content->data + slice->offset, slice->size};
    return 0;
}

void catalog_add_resources(Catalog *catalog, File *file, Part *part)
{
    if (!scan_wants_names(catalog->options))
        return;
    WordsFound *words = ARENA_NEW(catalog->arena, WordsFound);
    if (resources_read(catalog->arena, file, words, catalog->error) < 0)
        catalog_pass_over(catalog);
    part->resource_words = words;
}

void catalog_add_unit(Catalog *catalog, File *file, const Slice *slice, const Description *description)
{
    Unit *unit = ARENA_NEW(catalog->arena, Unit);
    *unit = (Unit){file->key, file, *description};
    map_at_number(catalog->arena, &catalog->units, (uintptr_t)slice)->pointer = unit;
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

static int describe_parts(Catalog *catalog, const Files *files, Part *parts, const char *arch, Description *description)
{
    Arena *arena = catalog->arena;
    catalog_add_resources(catalog, files->items[0], parts);
    file_in_hand = parts->name;
    if (files->count > 1) {
        file_in_hand = arena_printf(arena, "%s, with the other object files,", parts->name);
        name_parts(arena, files, parts);
    }

    int r =
        describe_image(arena, parts, files->count, scan_code_reading(catalog->options), description, catalog->error);
    if (r == 0 && !pack_arch_compatible(description->arch, arch))
        return error_set(catalog->error, ERROR_INPUT,
                         "%s is damaged: its %s slice holds %s code; build or fetch it again", parts->name, arch,
                         description->arch);
    return r;
}

int catalog_objects(Catalog *catalog, const Files *files, const char *arch, Unit **unit)
{
    Arena *arena = catalog->arena;
    Part *parts = ARENA_ARRAY(arena, Part, files->count);
    Bytes *contents = ARENA_ARRAY(arena, Bytes, files->count);
    *unit = ARENA_NEW(arena, Unit);
    **unit = (Unit){files->items[0]->key, files->items[0]};

    uint32_t loaded = 0;
    int r = 0;
    while (r == 0 && loaded < files->count) {
        r = catalog_load_part(catalog, files->items[loaded], arch, &contents[loaded], &parts[loaded]);
        if (r == 0)
            loaded++;
    }
    if (r == 0)
        r = describe_parts(catalog, files, parts, arch, &(*unit)->description);
    for (uint32_t i = 0; i < loaded; i++)
        file_release(files->items[i], contents[i]);
    return r;
}

int catalog_unit(Catalog *catalog, File *file, const char *arch, Unit **unit)
{
    const Slice *slice;
    int r = catalog_slice(catalog, file, arch, &slice);
    if (r < 0)
        return r;
    *unit = map_get_number(&catalog->units, (uintptr_t)slice).pointer;
    if (*unit)
        return 0;
    r = catalog_objects(catalog, &(Files){&file, 1}, arch, unit);
    if (r == 0)
        map_at_number(catalog->arena, &catalog->units, (uintptr_t)slice)->pointer = *unit;
    return r;
}

/* Copies of one library are common in an app. Their size finds them, which spares hashing every image here. */
uint32_t catalog_place(Catalog *catalog, Unit *unit)
{
    if (unit->number)
        return unit->number - 1;
    Pack *pack = catalog->pack;
    Bytes encoded = unit->description.encoded;
    MapValue *latest = map_at_number(catalog->arena, &catalog->numbers, encoded.size);
    bool is_copy =
        latest->number && memcmp(pack->images.items[latest->number - 1].data, encoded.data, encoded.size) == 0;
    if (!is_copy) {
        VEC_PUSH(catalog->arena, &pack->images, encoded);
        latest->number = pack->images.count;
    }
    unit->number = (uint32_t)latest->number;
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
