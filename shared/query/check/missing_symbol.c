/*
 * The rule missing-symbol: what dyld calls "Symbol not found".
 *
 * Each import names a library, and is looked for in that one and in what it re-exports. A finding is certain: where any
 * of those libraries is not a file here, the import is not judged. Nor is one that any image may answer, as in a flat
 * namespace, since the system's libraries are among those.
 */
#include "linked_symbols.h"
#include "survey.h"
#include "symbols_finding.h"
#include "system_rules.h"

/* A library that an image imports from. */
typedef struct {
    const Image *library; /* NULL if it cannot be judged */
    MissingSymbols missing;
} Source;

/* The sources are by ordinal. Place 0 is for the executable, from which a plug-in may import. */
static Source *list_sources(const Inspection *inspection, const Image *importer)
{
    const Snapshot *world = inspection->world;
    Source *sources = ARENA_ARRAY(inspection->query->per_item, Source, importer->libraries.count + (size_t)1);
    if (inspection->executable) {
        const char *name = image_file_name(world, ref_of(world, inspection->executable));
        sources[0] = (Source){inspection->executable, {importer, name}};
    }
    for (uint32_t i = 0; i < importer->libraries.count; i++) {
        const Image *library = image_library(inspection->query, world, importer, i);
        const char *name = text_at(world, ITEMS(Library, world, importer->libraries)[i].name);
        if (library && name && !image_is_of_kind(world, library, PACK_KIND_OBJECTS))
            sources[i + 1] = (Source){library, {importer, name}};
    }
    return sources;
}

static Source *source_of(Source *sources, const Image *importer, int32_t ordinal)
{
    if (ordinal == PACK_ORDINAL_EXECUTABLE)
        return &sources[0];
    return ordinal > 0 && (uint32_t)ordinal <= importer->libraries.count ? &sources[ordinal] : NULL;
}

static int check_imports(const Inspection *inspection, const Image *importer, const Imports *imports)
{
    Query *query = inspection->query;
    const Snapshot *world = inspection->world;
    Source *sources = list_sources(inspection, importer);
    VEC_EACH (import, &imports->symbols) {
        Source *source = source_of(sources, importer, import->ordinal);
        if (!source || !source->library || import->flags & IMPORT_WEAK)
            continue;
        const char *symbol = pack_strings_at(&imports->strings, import->symbol);
        SymbolStatus status;
        int r = library_find_symbol(query, world, source->library, symbol, &status);
        if (r < 0)
            return r;
        if (status != SYMBOL_ABSENT)
            continue;
        VEC_PUSH(query->per_item, &source->missing.symbols, symbol);
        source->missing.stops_launch |= !(import->flags & IMPORT_LAZY);
    }

    for (uint32_t i = 0; i <= importer->libraries.count; i++) {
        if (!sources[i].missing.symbols.count)
            continue;
        sources[i].missing.library = image_label(world, ref_of(world, sources[i].library));
        missing_symbols_report(inspection, &sources[i].missing);
    }
    return 0;
}

static void warn_of_old_images(const Inspection *inspection, const RefList *old)
{
    Arena *arena = inspection->query->arena;
    const char *images = image_label(inspection->world, old->items[0]);
    if (old->count > 1)
        images = arena_printf(arena, "%s and %u more", images, old->count - 1);
    query_warn(inspection->query,
               arena_printf(arena,
                            "an older release read %s without symbols and OS versions, so not all that stops a launch "
                            "was checked; register or pack the files again",
                            images));
}

static int find_missing_symbols(const Inspection *inspection)
{
    Query *query = inspection->query;
    const Snapshot *world = inspection->world;
    RefList old = {0};
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, world, *ref);
        if (image_is_of_kind(world, image, PACK_KIND_OBJECTS) || !image_is_bound(query, world, image))
            continue;
        if (!image_has_fact(world, image, &FACT_IMPORTS)) {
            VEC_PUSH(query->arena, &old, *ref);
            continue;
        }
        const void *imports;
        int r = query_read_fact(query, world, image, &FACT_IMPORTS, &imports);
        if (r < 0)
            return r;
        r = check_imports(inspection, image, imports);
        if (r < 0)
            return r;
        system_check_imports(inspection, image, imports);
        arena_reset(query->per_item);
    }
    if (old.count)
        warn_of_old_images(inspection, &old);
    return 0;
}

const Rule RULE_MISSING_SYMBOL = {
    .name = "missing-symbol",
    .level = LEVEL_ERROR,
    .summary = "A library lacks a symbol that is imported from it",
    .explanation = "dyld stops the launch with \"Symbol not found\". This is the usual result of building against one "
                   "version of a library and shipping another.",
    .fix = "Ship the version of the library that the importer was built against, or build the importer again.",
    .run = find_missing_symbols,
};
