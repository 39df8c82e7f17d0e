/*
 * Judges an app against its system. The built-in one knows public names and their versions, but not what an OS lacks;
 * a real one knows exactly what it has, but not since when. Each check here is silent where its system cannot tell.
 */
#include "system_rules.h"

#include "linked_symbols.h"
#include "minimum_os.h"
#include "os_libraries.h"
#include "survey.h"
#include "symbols_finding.h"
#include "world_system.h"

#include <assert.h>

static const Library *library_at(const Snapshot *world, const Image *image, uint32_t index)
{
    return ITEMS(Library, world, image->libraries) + index;
}

bool system_has_own_copy(const Inspection *inspection, const Image *image)
{
    const Snapshot *world = inspection->world;
    const char *file_name = image_file_name(world, ref_of(world, image));
    if (!system_is_complete(&world->system) || !os_library_is_swift(file_name))
        return false;
    const char *path = arena_printf(inspection->query->per_item, SWIFT_RUN_PATH "/%s", file_name);
    return system_find_library(&world->system, path);
}

/* Whether a load command must be met by the OS, since no file of the app's meets it. */
static bool needs_system(const Inspection *inspection, const Image *image, uint32_t index)
{
    const Library *library = library_at(inspection->world, image, index);
    return library->name && library->flags & LIBRARY_SYSTEM && library_is_required(library) &&
           !image_library(inspection->query, inspection->world, image, index);
}

/* By ordinal, the system's libraries that an image cannot do without; 0 for the others. */
static SystemLibraryId *required_libraries(const Inspection *inspection, const Image *image)
{
    const Snapshot *world = inspection->world;
    size_t count = (size_t)image->libraries.count + 1;
    SystemLibraryId *libraries = ARENA_ARRAY(inspection->query->per_item, SystemLibraryId, count);
    for (uint32_t i = 0; i < image->libraries.count; i++)
        if (needs_system(inspection, image, i))
            libraries[i + 1] = world_find_system_library(world, text_at(world, library_at(world, image, i)->name));
    return libraries;
}

/* The ordinal of an import that must be found, if it names a library; else 0. */
static uint32_t required_ordinal(const Image *image, const ImportedSymbol *import)
{
    bool names_library = import->ordinal > 0 && (uint32_t)import->ordinal <= image->libraries.count;
    return names_library && !(import->flags & IMPORT_WEAK) ? (uint32_t)import->ordinal : 0;
}

/* ---- duplicate-class ---- */

/* A class of that name, from a loaded library if there is one. */
static SystemClassId find_namesake(const Snapshot *world, const char *name)
{
    SystemClassId visible = world_find_system_class(world, bytes_of(name));
    return visible ? visible : system_find_class(&world->system, bytes_of(name));
}

void system_check_class_name(const Inspection *inspection, const Class *cls)
{
    const Snapshot *world = inspection->world;
    const System *system = &world->system;
    /* The table that a store of format 1 keeps has some classes that are not Apple's. */
    if (!cls->image || !cls->name || world->commit->system_file.count)
        return;
    /* A class that is in no class list never asks for its name. */
    if (!class_holds_name(world, cls) && !(cls->flags & CLASS_DUPLICATE))
        return;
    const char *name = AT(char, world, cls->name);
    SystemClassId twin = find_namesake(world, name);
    /* An image that is itself one of the system's libraries has every right to the name. */
    if (!twin || pack_is_system_library(text_at(world, AT(Image, world, cls->image)->install_name) ?: ""))
        return;
    if (system_has_own_copy(inspection, AT(Image, world, cls->image)))
        return;

    Arena *arena = inspection->query->per_item;
    SystemLibraryId library = system_class(system, twin).library;
    const char *owner = system_library(system, library).name;
    Party party = {cls->image, text_at(world, cls->source)};
    const char *place = party_name(arena, world, party);
    const char *places = parties_places(arena, world, (Parties){&party, 1});
    Finding finding = {
        .rule = &RULE_DUPLICATE_CLASS,
        .subject = name,
        .parties = {&party, 1},
        .fix = "rename the class, with a prefix of your own",
    };
    /* Where the table is only the nearest one, this platform may not have the class at all. */
    if (world_has_loaded(world, library) && !system->hides_versions) {
        bool lost = cls->flags & CLASS_DUPLICATE || !system_is_complete(system);
        finding.message = arena_printf(arena, "class %s is defined in %s and in the system's %s", name, place, owner);
        finding.winner = arena_printf(arena, "the one in %s", lost ? owner : place);
        finding.why = lost ? "a class of a loaded system library keeps its name"
                           : "the first class read keeps the name, and the system's library is loaded later";
        finding.cause =
            arena_printf(arena, "classes in %s have the names of classes in the system's %s", places, owner);
    } else {
        finding.level = LEVEL_NOTE;
        finding.message = arena_printf(
            arena, "class %s in %s has the name of a class in the system's %s, and they clash if that is loaded", name,
            place, owner);
        finding.cause =
            arena_printf(arena, "classes in %s clash with the system's %s, if that is loaded", places, owner);
    }
    finding_report(inspection, &finding);
}

/* ---- newer-os ---- */

typedef struct {
    const char *subject;
    const char *phrase; /* to follow "links" */
    const char *plural; /* of its kind */
    const char *weakly; /* how to link it weakly */
    uint32_t since;
} Newer;

static void report_newer(const Inspection *inspection, const Image *image, const Image *program, Newer newer)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->per_item;
    Party party = {ref_of(world, image)};
    const char *linker = party_name(arena, world, party);
    const char *os = platform_os_name(text_at(world, program->platform) ?: "");
    const char *needed = system_version_text(arena, newer.since);
    const char *minimum = system_version_text(arena, program->minimum_os);
    Finding finding = {
        .rule = &RULE_NEWER_OS,
        .subject = newer.subject,
        .parties = {&party, 1},
        .message = arena_printf(arena, "%s links %s, which came with %s %s, so dyld would stop the launch on %s",
                                linker, newer.phrase, os, needed, minimum),
        .fix = arena_printf(arena, "%s, or raise the minimum OS to %s", newer.weakly, needed),
        .cause = arena_printf(arena, "%s that %s links came with %s %s, after the minimum OS of %s", newer.plural,
                              linker, os, needed, minimum),
    };
    finding_report(inspection, &finding);
}

static void check_class_versions(const Inspection *inspection, const Image *image, const Image *program,
                                 const SystemLibraryId *libraries, const Imports *imports)
{
    const System *system = &inspection->world->system;
    Arena *arena = inspection->query->per_item;
    VEC_EACH (import, &imports->symbols) {
        const char *symbol = pack_strings_at(&imports->strings, import->symbol);
        if (!libraries[required_ordinal(image, import)] || !text_starts_with(symbol, CLASS_SYMBOL_PREFIX))
            continue;
        const char *name = symbol + strlen(CLASS_SYMBOL_PREFIX);
        SystemClassInfo cls = system_class(system, system_find_class(system, bytes_of(name)));
        if (cls.since <= program->minimum_os)
            continue;
        const char *phrase = arena_printf(arena, "the class %s of %s", name, system_library(system, cls.library).name);
        const char *weakly = "build the code for the app's minimum OS, which makes the link weak, and test for the "
                             "class before using it";
        report_newer(inspection, image, program, (Newer){name, phrase, "classes", weakly, cls.since});
    }
}

int system_check_versions(const Inspection *inspection, const Image *image)
{
    const Snapshot *world = inspection->world;
    const Image *program = minimum_os_setter(inspection, image);
    if (!program->minimum_os || world->commit->builtin == 0)
        return 0;
    Arena *arena = inspection->query->per_item;
    SystemLibraryId *libraries = required_libraries(inspection, image);
    for (uint32_t ordinal = 1; ordinal <= image->libraries.count; ordinal++) {
        /* The table dates what is public. A framework can have been private for years before. */
        const char *path = text_at(world, library_at(world, image, ordinal - 1)->name);
        if (libraries[ordinal] && strstr(path, "/PrivateFrameworks/"))
            libraries[ordinal] = 0;
        SystemLibraryInfo library = system_library(&world->system, libraries[ordinal]);
        if (library.since <= program->minimum_os)
            continue;
        Newer newer = {
            .subject = path,
            .phrase = arena_printf(arena, "the framework %s", library.name),
            .plural = "frameworks",
            .weakly = "link it weakly (-weak_framework, or Optional in Xcode)",
            .since = library.since,
        };
        report_newer(inspection, image, program, newer);
        /* That finding stands for the framework's classes too. */
        libraries[ordinal] = 0;
    }

    /* The rule missing-symbol warns of an image that was read without its imports. */
    const void *imports = NULL;
    int r = 0;
    if (image_has_fact(world, image, &FACT_IMPORTS))
        r = query_read_fact(inspection->query, world, image, &FACT_IMPORTS, &imports);
    if (r == 0 && imports)
        check_class_versions(inspection, image, program, libraries, imports);
    arena_reset(arena);
    return r;
}

/* ---- missing-library and missing-symbol ---- */

/* "iOS 17.2", or "this OS" if the system does not say. */
static const char *os_phrase(Arena *arena, const System *system)
{
    SystemInfo info = system_info(system);
    if (!info.platform || !info.os_version)
        return "this OS";
    return arena_printf(arena, "%s %s", platform_os_name(info.platform), system_version_text(arena, info.os_version));
}

typedef struct {
    const char *name;
    Parties linkers;
} AbsentLibrary;

static void report_absent_library(const Inspection *inspection, const AbsentLibrary *library)
{
    Arena *arena = inspection->query->arena;
    TextBuilder linkers = {0};
    for (uint32_t i = 0; i < library->linkers.count; i++)
        series_add(arena, &linkers, i, library->linkers.count,
                   party_name(arena, inspection->world, library->linkers.items[i]));
    const char *os = os_phrase(arena, &inspection->world->system);
    Finding finding = {
        .rule = &RULE_MISSING_LIBRARY,
        .subject = library->name,
        .parties = library->linkers,
        .message = arena_printf(arena, "%s is linked by %s but %s does not have it, so dyld would stop the launch",
                                library->name, text_of(&linkers), os),
        .fix = "link it weakly (-weak_framework, or Optional in Xcode), or raise the minimum OS to one that has it",
        .cause = arena_printf(arena, "libraries are linked that %s does not have", os),
    };
    finding_report(inspection, &finding);
}

static bool is_absent(const Inspection *inspection, const Image *image, uint32_t index)
{
    if (!needs_system(inspection, image, index))
        return false;
    const Snapshot *world = inspection->world;
    const char *name = text_at(world, library_at(world, image, index)->name);
    /* Where a run path or a fallback leads in the system is known only for Swift's libraries. */
    bool has_known_path = pack_is_system_library(name) || text_starts_with(name, "@rpath/libswift");
    return has_known_path && !world_find_system_library(world, name);
}

void system_check_libraries(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    if (!system_is_complete(&world->system))
        return;
    Arena *arena = inspection->query->arena;
    VEC(AbsentLibrary) absent = {0};
    Map places = {0}; /* from a name to 1 + its place in `absent` */
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, world, *ref);
        if (!image_is_bound(inspection->query, world, image) || system_has_own_copy(inspection, image))
            continue;
        for (uint32_t i = 0; i < image->libraries.count; i++) {
            if (!is_absent(inspection, image, i))
                continue;
            const char *name = text_at(world, library_at(world, image, i)->name);
            MapValue *place = map_at(arena, &places, name);
            if (!place->number) {
                VEC_PUSH(arena, &absent, {name});
                place->number = absent.count;
            }
            assert(absent.items);
            /* An image can have two load commands for one library. */
            Parties *linkers = &absent.items[place->number - 1].linkers;
            if (!linkers->count || linkers->items[linkers->count - 1].image != *ref)
                VEC_PUSH(arena, linkers, {*ref});
        }
    }
    VEC_EACH (library, &absent)
        report_absent_library(inspection, library);
}

void system_check_imports(const Inspection *inspection, const Image *importer, const Imports *imports)
{
    const Snapshot *world = inspection->world;
    const System *system = &world->system;
    if (!system_is_complete(system) || system_has_own_copy(inspection, importer))
        return;
    Arena *arena = inspection->query->per_item;
    const SystemLibraryId *libraries = required_libraries(inspection, importer);
    MissingSymbols *missing = ARENA_ARRAY(arena, MissingSymbols, (size_t)importer->libraries.count + 1);
    SystemExports *exports = ARENA_ARRAY(arena, SystemExports, (size_t)importer->libraries.count + 1);
    VEC_EACH (import, &imports->symbols) {
        uint32_t ordinal = required_ordinal(importer, import);
        if (!libraries[ordinal])
            continue;
        if (!exports[ordinal].libraries.count)
            exports[ordinal] = system_exports_of(arena, system, libraries[ordinal]);
        const char *symbol = pack_strings_at(&imports->strings, import->symbol);
        if (!exports[ordinal].is_whole || system_find_exporter(system, &exports[ordinal], symbol))
            continue;
        VEC_PUSH(arena, &missing[ordinal].symbols, symbol);
        missing[ordinal].stops_launch |= !(import->flags & IMPORT_LAZY);
    }

    for (uint32_t ordinal = 1; ordinal <= importer->libraries.count; ordinal++) {
        MissingSymbols *symbols = &missing[ordinal];
        if (!symbols->symbols.count)
            continue;
        symbols->importer = importer;
        symbols->install_name = text_at(world, library_at(world, importer, ordinal - 1)->name);
        symbols->library =
            arena_printf(arena, "%s of %s", system_library(system, libraries[ordinal]).name, os_phrase(arena, system));
        symbols->fix = "build it for this OS, which makes newer symbols weak, or raise the minimum OS";
        missing_symbols_report(inspection, symbols);
    }
}
