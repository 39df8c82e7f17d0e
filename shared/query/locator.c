/* Finds the function at an address. It never blames a method without knowing that the method reaches that far. */
#include "locator.h"

#include "facts.h"
#include "survey.h"

#include <assert.h>
#include <stdlib.h>

/* ---- Methods ---- */

typedef struct {
    uint64_t start;
    uint32_t order;
    Definition definition;
} Extent;

typedef struct MethodExtents {
    VEC(Extent) all;
} MethodExtents;

static int compare_extents(const void *left, const void *right)
{
    const Extent *a = left;
    const Extent *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static const MethodExtents *extents_of(Arena *arena, const Snapshot *world, const Image *image)
{
    uint64_t thumb_bit = text_starts_with(text_at(world, image->arch) ?: "", "armv");
    RefList lists = image_method_lists(arena, world, image);
    MethodExtents *extents = ARENA_NEW(arena, MethodExtents);
    VEC_EACH (ref, &lists) {
        const MethodList *list = AT(MethodList, world, *ref);
        for (uint32_t i = 0; i < list->count; i++)
            if (list_methods(list)[i].address)
                VEC_PUSH(arena, &extents->all,
                         {list_methods(list)[i].address & ~thumb_bit, extents->all.count, {list, i}});
    }
    VEC_SORT(&extents->all, compare_extents);
    return extents;
}

static const char *method_name(Arena *arena, const Snapshot *world, Definition definition)
{
    return definition_symbol(arena, world, definition, definition_source_category(world, definition));
}

/* Given the last method that starts at or before the address. A size of 0 is unknown. */
static Status status_within(uint64_t offset, uint32_t size)
{
    if (!offset || offset < size)
        return STATUS_FOUND;
    return size ? STATUS_NOT_FOUND : STATUS_UNKNOWN;
}

static void find_method(const Locator *locator, Arena *arena, uint64_t address, Place *place)
{
    const Extent *extents = locator->methods->all.items;
    uint32_t end = 0;
    for (uint32_t high = locator->methods->all.count; end < high;) {
        uint32_t middle = end + (high - end) / 2;
        if (extents[middle].start <= address)
            end = middle + 1;
        else
            high = middle;
    }
    if (!end)
        return;
    uint32_t first = end - 1;
    while (first && extents[first - 1].start == extents[first].start)
        first--;
    place->offset = address - extents[first].start;
    place->status = status_within(place->offset, definition_method(extents[first].definition)->size);
    if (place->status != STATUS_FOUND)
        return;
    place->method = method_name(arena, locator->world, extents[first].definition);
    for (uint32_t i = first + 1; i < end; i++)
        VEC_PUSH(arena, &place->folded, value_text(method_name(arena, locator->world, extents[i].definition)));
}

static void find_system_method(const Locator *locator, Arena *arena, uint64_t address, Place *place)
{
    const System *system = &locator->world->system;
    SystemMethodId method = system_method_at(system, locator->library, address);
    if (!method)
        return;
    SystemMethodInfo info = system_method(system, method);
    place->offset = address - info.address;
    place->status = status_within(place->offset, info.size);
    if (place->status == STATUS_FOUND)
        place->method = system_method_name(arena, system, method);
}

Place locator_find(const Locator *locator, Arena *arena, uint64_t offset)
{
    Place place = {STATUS_NOT_FOUND, offset < locator->size};
    if (!place.inside)
        return place;
    if (locator->image)
        find_method(locator, arena, locator->base_address + offset, &place);
    else if (locator->library)
        find_system_method(locator, arena, locator->base_address + offset, &place);
    place.symbol = place.method;

    const FunctionSymbol *function = locator->symbols ? function_symbols_find(locator->symbols, offset) : NULL;
    if (function && !place.method) {
        place.status = STATUS_FOUND;
        place.symbol = pack_strings_at(&locator->symbols->strings, function->name);
        place.offset = offset - function->offset;
    }
    return place;
}

Value place_row(Arena *arena, const Locator *locator, uint64_t offset, const Place *place)
{
    return MAP_NEW(arena, {"status", value_text(status_name(place->status))},
                   {"image", value_text(place->inside ? locator->label : NULL)},
                   {"image_offset", place->inside ? value_number(offset) : NIL}, {"method", value_text(place->method)},
                   {"symbol", value_text(place->symbol)}, {"offset", place->symbol ? value_number(place->offset) : NIL},
                   {"folded", value_list(place->folded)});
}

/* ---- dSYMs ---- */

static void add_dsyms(Arena *arena, const Snapshot *world, DsymList *dsyms)
{
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        if (!image_has_fact(world, image, &FACT_FUNCTION_SYMBOLS))
            continue;

        /* The scanner adds ".arm64.symbols" to the file's name. */
        char *name = arena_strdup(arena, image_file_name(world, ref_of(world, image)));
        for (int i = 0; i < 2 && strrchr(name, '.'); i++)
            *strrchr(name, '.') = '\0';
        VEC_PUSH(arena, dsyms, {world, image, name, text_at(world, image->uuid) ?: ""});
    }
}

DsymList query_dsyms(Query *query)
{
    DsymList dsyms = {0};
    add_dsyms(query->arena, query->world, &dsyms);
    if (query->other)
        add_dsyms(query->arena, query->other, &dsyms);
    return dsyms;
}

/* With no binary to go by, the dSYM gives the label too. */
static int attach_dsym(Query *query, const char *uuid, Locator *locator)
{
    DsymList dsyms = query_dsyms(query);
    VEC_EACH (dsym, &dsyms) {
        if (!text_equal(dsym->uuid, uuid))
            continue;
        if (!locator->label) {
            locator->label = dsym->name;
            locator->size = UINT32_MAX;
        }
        const void *symbols = NULL;
        int r = query_read_fact(query, dsym->world, dsym->image, &FACT_FUNCTION_SYMBOLS, &symbols);
        locator->symbols = symbols;
        return r;
    }
    return 0;
}

/* ---- Making a locator ---- */

int locator_of_image(Query *query, const Image *image, Locator *locator)
{
    const Snapshot *world = query->world;
    *locator = (Locator){
        .world = world,
        .label = image_label(world, ref_of(world, image)),
        .image = image,
        .base_address = image->base_address,
        .size = image->end_address > image->base_address ? image->end_address - image->base_address : 0,
        .methods = extents_of(query->arena, world, image),
    };
    return attach_dsym(query, text_at(world, image->uuid), locator);
}

static Locator locator_of_library(const Snapshot *world, SystemLibraryId library)
{
    SystemLibraryInfo info = system_library(&world->system, library);
    return (Locator){
        .world = world,
        .label = info.name,
        .library = library,
        .base_address = info.base_address,
        .size = info.end_address > info.base_address ? info.end_address - info.base_address : 0,
    };
}

/* By install name, or else by file name. Only a real system has addresses. */
static SystemLibraryId find_library(const System *system, const char *name)
{
    if (!system_is_complete(system))
        return 0;
    SystemLibraryId found = system_find_library(system, name);
    SYSTEM_EACH(library, system_libraries(system))
    if (!found && text_equal(system_library(system, library).name, name))
        found = library;
    return found;
}

int locator_by_name(Query *query, const char *name, Locator *locator)
{
    const Image *image;
    int r = image_find(query->arena, query->world, name, &image, query->error);
    if (r == 0)
        return locator_of_image(query, image, locator);
    SystemLibraryId library = r == -ERROR_NOT_FOUND ? find_library(&query->world->system, name) : 0;
    if (!library)
        return r;
    query->error->code = 0;
    *locator = locator_of_library(query->world, library);
    return 0;
}

static SystemLibraryId find_library_by_uuid(const System *system, const char *uuid)
{
    uint8_t bytes[SYSTEM_UUID_SIZE];
    for (size_t i = 0; i < sizeof bytes; i++) {
        uuid += *uuid == '-';
        char digits[] = {uuid[0], uuid[1], '\0'};
        bytes[i] = (uint8_t)strtoul(digits, NULL, 16);
        uuid += 2;
    }
    return system_find_library_by_uuid(system, bytes);
}

int locator_by_uuid(Query *query, const char *uuid, Locator *locator)
{
    assert(strlen(uuid) == 2 * SYSTEM_UUID_SIZE + 4);
    const Snapshot *world = query->world;
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        if (text_equal(text_at(world, image->uuid), uuid) && !image_has_fact(world, image, &FACT_FUNCTION_SYMBOLS))
            return locator_of_image(query, image, locator);

    SystemLibraryId library = find_library_by_uuid(&world->system, uuid);
    *locator = library ? locator_of_library(world, library) : (Locator){world};
    return attach_dsym(query, uuid, locator);
}
