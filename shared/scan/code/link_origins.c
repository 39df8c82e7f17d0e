/* Finds the image that a link map describes, and marks its classes, categories, initializers and functions. */
#include "link_origins.h"

#include "link_map.h"
#include "member_files.h"
#include "references.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    const LinkMap *map;
    PackImage image;
    References *references; /* NULL if the image was read without them */
    const char **file_names;
    uint32_t *members; /* for each of the map's files: 1 + an index into the image's members, once it has one */
} Linked;

/* A method's address on 32-bit ARM has the Thumb bit, which a map leaves out. */
static uint64_t code_address(const PackImage *image, uint64_t address)
{
    return text_starts_with(image->arch, "armv") ? address & ~UINT64_C(1) : address;
}

/* A map has no UUID. So each of these compares something that both have, and says how they differ, or gives NULL. */

static const char *compare_classes(const Linked *linked)
{
    const PackImage *image = &linked->image;
    Map addresses = {0};
    VEC_EACH (symbol, &linked->map->symbols)
        if (text_starts_with(symbol->name, CLASS_SYMBOL_PREFIX))
            map_at(linked->arena, &addresses, symbol->name + strlen(CLASS_SYMBOL_PREFIX))->number = symbol->address;
    Map own = {0};
    VEC_EACH (cls, &image->classes)
        map_add_number(linked->arena, &own, cls->address);
    VEC_EACH (cls, &image->classes) {
        const char *name = pack_string(image, cls->name);
        const LinkMapSymbol *symbol = link_map_symbol_at(linked->map, cls->address);
        uint64_t mapped = map_get(&addresses, name).number;
        bool is_there = symbol && text_ends_with(symbol->name, name);
        if (mapped && mapped != cls->address && !is_there)
            return arena_printf(linked->arena, "class %s is at 0x%" PRIx64 ", not at 0x%" PRIx64, name, cls->address,
                                mapped);
    }
    VEC_EACH (symbol, &linked->map->symbols) {
        bool is_class =
            text_starts_with(symbol->name, CLASS_SYMBOL_PREFIX) && linked->map->files.items[symbol->file].path;
        if (is_class && symbol->size > image->word_size && !map_get_number(&own, symbol->address).number)
            return arena_printf(linked->arena, "it has no class %s at 0x%" PRIx64,
                                symbol->name + strlen(CLASS_SYMBOL_PREFIX), symbol->address);
    }
    return NULL;
}

/* Several symbols can share an address, and then any of them may be the method's. */
static const char *compare_methods(const Linked *linked)
{
    const PackImage *image = &linked->image;
    Map sharers = {0};
    VEC_EACH (method, &image->methods)
        map_at_number(linked->arena, &sharers, method->address)->number++;
    VEC_EACH (method, &image->methods) {
        uint64_t address = code_address(image, method->address);
        const LinkMapSymbol *symbol = link_map_symbol_at(linked->map, address);
        if (!symbol || symbol->address != address || !text_ends_with(symbol->name, "]"))
            continue;
        bool has_alias = symbol > linked->map->symbols.items && symbol[-1].address == address;
        if (has_alias || map_get_number(&sharers, method->address).number > 1)
            continue;
        const char *selector = pack_string(image, method->selector);
        if (!text_ends_with(symbol->name, arena_printf(linked->arena, " %s]", selector)))
            return arena_printf(linked->arena, "its method at 0x%" PRIx64 " is %s, not %s", address, selector,
                                symbol->name);
    }
    return NULL;
}

/* Bitcode, in __LLVM, is often stripped after the link. */
static const char *compare_sections(const Linked *linked)
{
    if (!linked->references)
        return NULL;
    Map sizes = {0};
    VEC_EACH (section, &linked->references->sections)
        if (section->size)
            map_at_number(linked->arena, &sizes, section->address)->number = section->size;
    VEC_EACH (section, &linked->map->sections) {
        bool counts = section->size && !text_equal(section->segment, "__LLVM");
        if (counts && map_get_number(&sizes, section->address).number != section->size)
            return arena_printf(linked->arena, "its section %s has another size or address", section->name);
    }
    return NULL;
}

static const char *compare_functions(const Linked *linked)
{
    const LinkMap *map = linked->map;
    const References *references = linked->references;
    if (!references)
        return NULL;
    VEC_EACH (symbol, &map->symbols) {
        const CodeFunction *function = references_function_at(references, symbol->address);
        bool is_function =
            symbol->size && symbol->name[0] && strchr("_-+", symbol->name[0]) && map->files.items[symbol->file].path;
        if (is_function && function && function->address != symbol->address &&
            !(function->flags & FUNCTION_END_IS_GUESSED))
            return arena_printf(linked->arena, "no function starts at 0x%" PRIx64 ", where the map has %s",
                                symbol->address, symbol->name);
    }
    return NULL;
}

/* A map that was cut short describes the first part of the image rightly. Classes lie near the end. */
static const char *compare_ends(const Linked *linked)
{
    const LinkMap *map = linked->map;
    uint64_t last = map->symbols.count ? map->symbols.items[map->symbols.count - 1].address : 0;
    if (last > linked->image.end_address)
        return "it ends before the map's last symbol";
    VEC_EACH (cls, &linked->image.classes)
        if (cls->address > last && !link_map_symbol_at(map, cls->address))
            return arena_printf(linked->arena, "the map ends before class %s, and may have been cut short",
                                pack_string(&linked->image, cls->name));
    return NULL;
}

static const char *find_difference(const Linked *linked)
{
    if (!pack_arch_compatible(linked->image.arch, linked->map->arch))
        return arena_printf(linked->arena, "it is for %s, and the map for %s", linked->image.arch, linked->map->arch);
    return compare_sections(linked) ?: compare_functions(linked) ?: compare_classes(linked) ?: compare_methods(linked) ?: compare_ends(linked);
}

/* libPay.a, or with as many folders as tell it from another of that name. */
static const char **name_files(Arena *arena, const LinkMap *map)
{
    VEC(const char *) paths = {0};
    Map indexes = {0};
    VEC_EACH (file, &map->files) {
        if (!file->path || map_get(&indexes, file->path).number)
            continue;
        VEC_PUSH(arena, &paths, file->path);
        map_at(arena, &indexes, file->path)->number = paths.count;
    }
    const char **short_names = member_files_choose_names(arena, paths.items, paths.count);
    const char **names = ARENA_ARRAY(arena, const char *, map->files.count);
    for (uint32_t i = 0; i < map->files.count; i++) {
        const LinkMapFile *file = &map->files.items[i];
        if (file->path)
            names[i] = arena_printf(arena, "%.1000s%.1000s", short_names[map_get(&indexes, file->path).number - 1],
                                    file->member);
    }
    return names;
}

static uint32_t member_at(Linked *linked, uint64_t address)
{
    const LinkMapSymbol *symbol = link_map_symbol_at(linked->map, address);
    const char *name = symbol ? linked->file_names[symbol->file] : NULL;
    if (!name || !*name)
        return 0;
    if (!linked->members[symbol->file]) {
        VEC_PUSH(linked->arena, &linked->image.members, {pack_add_string(linked->arena, &linked->image, name)});
        linked->members[symbol->file] = linked->image.members.count;
    }
    return linked->members[symbol->file];
}

/* A category that the linker has merged with others is the linker's own, so its first method speaks for it. */
static void mark_body(Linked *linked, uint64_t address, PackBody *body)
{
    const PackImage *image = &linked->image;
    body->member = member_at(linked, address);
    for (int side = 0; side < 2 && !body->member; side++)
        if (body->methods[side].count)
            body->member =
                member_at(linked, code_address(image, image->methods.items[body->methods[side].first].address));
}

static Bytes encode_with_members(Linked *linked)
{
    PackImage *image = &linked->image;
    linked->file_names = name_files(linked->arena, linked->map);
    linked->members = ARENA_ARRAY(linked->arena, uint32_t, linked->map->files.count);
    image->members.count = 0;
    VEC_EACH (cls, &image->classes)
        mark_body(linked, cls->address, &cls->body);
    VEC_EACH (category, &image->categories)
        mark_body(linked, category->address, &category->body);
    VEC_EACH (initializer, &image->initializers)
        initializer->member = member_at(linked, code_address(image, initializer->address));
    if (linked->references) {
        VEC_EACH (function, &linked->references->functions)
            function->member = member_at(linked, function->address);
        VEC_EACH (fact, &image->fact_data)
            if (text_equal(fact->name, FACT_REFERENCES.name))
                *fact = fact_encode(linked->arena, &FACT_REFERENCES, linked->references);
    }
    return pack_image_encode(linked->arena, image);
}

static int decode_image(Linked *linked, Bytes encoded, Error *error)
{
    int r = pack_image_decode(linked->arena, encoded, &linked->image, error);
    if (r < 0)
        return r;
    Bytes fact = pack_find_fact(&linked->image, &FACT_REFERENCES);
    const void *references = NULL;
    if (fact.data)
        r = fact_decode(linked->arena, &FACT_REFERENCES, fact, &references, error);
    linked->references = (References *)references;
    return r;
}

/* The file name of each image that a process loads, by its index; NULL for the others. */
static const char **name_images(Arena *arena, const Pack *pack)
{
    const char **names = ARENA_ARRAY(arena, const char *, pack->images.count);
    VEC_EACH (process, &pack->processes)
        VEC_EACH (placement, &process->placements)
            if (placement->role != PACK_ROLE_SEARCHED)
                names[placement->image] = text_leaf(placement->key);
    return names;
}

/* The images that have the name of the linker's output are tried. If there is none, it was renamed, and all are. */
static int apply_map(Arena *arena, const LinkMap *map, Pack *pack, Error *error)
{
    const char **names = name_images(arena, pack);
    const char *output = text_leaf(map->output);
    bool has_namesake = false;
    for (uint32_t i = 0; i < pack->images.count; i++)
        has_namesake |= text_equal(names[i], output);

    const char *difference = NULL;
    bool applied = false;
    for (uint32_t i = 0; i < pack->images.count; i++) {
        if (!names[i] || (has_namesake && !text_equal(names[i], output)))
            continue;
        Linked linked = {arena, map};
        int r = decode_image(&linked, pack->images.items[i], error);
        if (r < 0)
            return r;
        difference = linked.image.kind == PACK_KIND_OBJECTS ? "it is not linked" : find_difference(&linked);
        if (difference)
            continue;
        pack->images.items[i] = encode_with_members(&linked);
        applied = true;
    }
    if (applied)
        return 0;
    if (!has_namesake)
        return error_set(
            error, ERROR_INPUT,
            "is the link map of %s, and matches none of the images; give the map of one of them, from the same build",
            output);
    return error_set(error, ERROR_INPUT,
                     "is the link map of another build of %s: %s; give the map that was written with this one", output,
                     difference);
}

int link_origins_add(Arena *arena, File *link_map, Pack *pack, Error *error)
{
    const char *shown = file_shown(arena, link_map);
    if (link_map->type != FILE_REGULAR)
        return error_set(error, ERROR_INPUT,
                         "%s is a folder; --link-map takes the file that the linker writes with -map", shown);
    Bytes text;
    int r = file_load(arena, link_map, &text, error);
    if (r < 0)
        return r;
    LinkMap map;
    r = link_map_parse(arena, text, &map, error);
    file_release(link_map, text);
    if (r == 0)
        r = apply_map(arena, &map, pack, error);
    return r < 0 ? error_set(error, -r, "%s %s", shown, error->message) : 0;
}
