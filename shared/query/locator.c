/* Finds the function at an address. It never blames a method without knowing that the method reaches that far. */
#include "locator.h"

#include "addresses.h"
#include "facts.h"
#include "survey.h"

#include <assert.h>
#include <stdlib.h>

/* ---- Methods ---- */

static const char *method_name(Arena *arena, const Snapshot *world, Definition definition)
{
    return definition_symbol(arena, world, definition, definition_source_category(world, definition));
}

static void find_method(const Locator *locator, Arena *arena, uint64_t address, Place *place)
{
    const Snapshot *world = locator->world;
    AddressMatch match = image_method_at(world, locator->image, address);
    place->status = match.status;
    if (match.status != STATUS_FOUND)
        return;
    place->offset = match.offset;
    place->method = method_name(arena, world, match.method);
    DefinitionList folded = image_methods_folded(arena, world, locator->image, match);
    for (uint32_t i = 1; i < folded.count; i++)
        VEC_PUSH(arena, &place->folded, value_text(method_name(arena, world, folded.items[i])));
}

static void find_system_method(const Locator *locator, Arena *arena, uint64_t address, Place *place)
{
    const System *system = &locator->world->system;
    SystemMethodId method = system_method_at(system, locator->library, address);
    if (!method)
        return;
    SystemMethodInfo info = system_method(system, method);
    place->offset = address - info.address;
    if (place->offset && place->offset >= info.size) {
        place->status = info.size ? STATUS_NOT_FOUND : STATUS_UNKNOWN;
        return;
    }
    place->status = STATUS_FOUND;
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
    query->error->code = ERROR_NONE;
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
