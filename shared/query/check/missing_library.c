/* The rule missing-library: what dyld calls "Library not loaded". */
#include "finding.h"
#include "survey.h"

/* The test runner puts these on the search path, so a test bundle and its frameworks need not carry them. */
static bool comes_with_xcode(const char *library)
{
    static const char *const prefixes[] = {"@rpath/XCTest", "@rpath/libXCTest", "@rpath/XCUIAutomation.framework/",
                                           "@rpath/Testing.framework/", "@rpath/StoreKitTest.framework/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(library, prefixes[i]))
            return true;
    return false;
}

typedef struct {
    const char *name;
    Parties linkers;
} MissingLibrary;

static void report_missing_library(const Inspection *inspection, const MissingLibrary *library, bool has_plug_in)
{
    Arena *arena = inspection->query->arena;
    TextBuilder linkers = {0};
    for (uint32_t i = 0; i < library->linkers.count; i++)
        series_add(arena, &linkers, i, library->linkers.count,
                   image_label(inspection->world, library->linkers.items[i].image));
    const char *supplier = has_plug_in && comes_with_xcode(library->name) ? "Xcode's test runner"
                           : !inspection->executable                      ? "the host program"
                                                                          : NULL;
    finding_report(
        inspection,
        &(Finding){
            &RULE_MISSING_LIBRARY, supplier ? LEVEL_NOTE : LEVEL_OF_RULE, library->name, library->linkers,
            arena_printf(arena, "%s is linked by %s but is not there, so %s", library->name, text_of(&linkers),
                         supplier ? arena_printf(arena, "%s must supply it", supplier) : "dyld would stop the launch"),
            .fix = "embed it where the run paths lead, or link it weakly"});
}

static int find_missing_libraries(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    VEC(MissingLibrary *) missing = {0};
    Map by_name = {0};
    bool has_plug_in = false;
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, world, *ref);
        if (image->flags & IMAGE_UNLINKED)
            continue;
        has_plug_in |= text_equal(text_at(world, image->kind), "bundle");
        for (uint32_t i = 0; i < image->libraries.count; i++) {
            const Library *library = ITEMS(Library, world, image->libraries) + i;
            if (library->image || !library->name || library->flags & (LIBRARY_WEAK | LIBRARY_SYSTEM))
                continue;
            MapValue *known = map_at_number(inspection->query->arena, &by_name, library->name);
            if (!known->pointer) {
                MissingLibrary *added = known->pointer = ARENA_NEW(inspection->query->arena, MissingLibrary);
                *added = (MissingLibrary){AT(char, world, library->name)};
                VEC_PUSH(inspection->query->arena, &missing, added);
            }
            MissingLibrary *entry = known->pointer;
            VEC_PUSH(inspection->query->arena, &entry->linkers, {*ref});
        }
    }
    VEC_EACH (library, &missing)
        report_missing_library(inspection, *library, has_plug_in);
    return 0;
}

const Rule RULE_MISSING_LIBRARY = {
    .name = "missing-library",
    .level = LEVEL_ERROR,
    .summary = "A linked library is not the system's, not weak and not there",
    .explanation = "dyld stops the launch with \"Library not loaded\".",
    .fix = "Embed the library where the run paths lead, or link it weakly.",
    .run = find_missing_libraries,
};
