/*
 * The rule missing-library: what dyld calls "Library not loaded".
 *
 * The world says which links lead nowhere, and the scanner's record of its search says why. The images that miss one
 * library for one cause share a finding.
 */
#include "finding.h"
#include "link_causes.h"
#include "survey.h"
#include "system_rules.h"

typedef struct {
    const char *name;
    LinkCause cause;
    const char *verb; /* linked, re-exported or inserted */
    Parties linkers;
} MissingLibrary;

typedef struct {
    const Inspection *inspection;
    VEC(MissingLibrary *) missing;
    Map by_description;
    bool has_plug_in;
} Survey;

/* The test runner puts these on the search path, so a test bundle and its frameworks need not carry them. */
static bool comes_with_xcode(const char *library)
{
    static const char *const PREFIXES[] = {
        "@rpath/XCTest",    "@rpath/libXCTest",   "@rpath/XCUIAutomation.framework/", "@rpath/Testing.framework/",
        "@rpath/_Testing_", "@rpath/lib_Testing", "@rpath/StoreKitTest.framework/",
    };
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_starts_with(library, PREFIXES[i]))
            return true;
    return false;
}

static void add_miss(Survey *survey, const Image *linker, const char *name, const char *verb, LinkCause cause)
{
    Arena *arena = survey->inspection->query->arena;
    const char *description = arena_printf(arena, "%s\n%s", name, cause.clause);
    MapValue *known = map_at(arena, &survey->by_description, description);
    MissingLibrary *library = known->pointer;
    if (!library) {
        library = ARENA_NEW(arena, MissingLibrary);
        *library = (MissingLibrary){name, cause, verb};
        known->pointer = library;
        VEC_PUSH(arena, &survey->missing, library);
    }
    if (!text_equal(library->verb, verb))
        library->verb = "linked";

    /* An image can have two load commands for one library. */
    Ref ref = ref_of(survey->inspection->world, linker);
    if (!library->linkers.count || library->linkers.items[library->linkers.count - 1].image != ref)
        VEC_PUSH(arena, &library->linkers, {ref});
}

static void survey_links(Survey *survey, const Image *image, const SearchRecord *record)
{
    const Inspection *inspection = survey->inspection;
    const Snapshot *world = inspection->world;
    for (uint32_t i = 0; i < image->libraries.count; i++) {
        const Library *library = ITEMS(Library, world, image->libraries) + i;
        if (!library->name || library->flags & LIBRARY_SYSTEM || !library_is_required(library))
            continue;
        if (image_library(inspection->query, world, image, i))
            continue;
        const char *name = text_at(world, library->name);
        LinkCause cause = link_cause(inspection, image, name, record, search_record_link(record, i));
        bool reexported = library->flags & LIBRARY_REEXPORT;
        if (reexported && search_record_link(record, i).outcome <= LINK_ABSENT)
            cause.fix = "embed it where the run paths lead; dyld takes no re-exported library for weak";
        add_miss(survey, image, name, reexported ? "re-exported" : "linked", cause);
    }
}

static void survey_inserted(Survey *survey, const Image *image, const SearchRecord *record)
{
    VEC_EACH (link, &record->inserted) {
        if (!link_is_missing(link->outcome))
            continue;
        const char *name = pack_strings_at(&record->strings, link->name);
        LinkCause cause = link_cause(survey->inspection, image, name, record, *link);
        cause.fix = "put it at that path, or take it out of the executable's DYLD_INSERT_LIBRARIES";
        add_miss(survey, image, name, "inserted", cause);
    }
}

/* Who may yet bring the library, so that its absence here proves no failure. NULL if nobody can. */
static const char *supplier_of(const Survey *survey, const MissingLibrary *library)
{
    if (survey->has_plug_in && comes_with_xcode(library->name))
        return "Xcode's test runner";
    return survey->inspection->executable ? NULL : "the host program";
}

static void report(const Survey *survey, const MissingLibrary *library)
{
    const Inspection *inspection = survey->inspection;
    Arena *arena = inspection->query->arena;
    const Parties *parties = &library->linkers;
    TextBuilder linkers = {0};
    for (uint32_t i = 0; i < parties->count; i++)
        series_add(arena, &linkers, i, parties->count, party_name(arena, inspection->world, parties->items[i]));

    const char *supplier = supplier_of(survey, library);
    const char *result = supplier ? arena_printf(arena, "%s must supply it", supplier) : "dyld would stop the launch";
    Finding finding = {
        .rule = &RULE_MISSING_LIBRARY,
        .level = supplier ? LEVEL_NOTE : LEVEL_OF_RULE,
        .subject = library->name,
        .parties = *parties,
        .message = arena_printf(arena, "%s is %s by %s but %s, so %s", library->name, library->verb, text_of(&linkers),
                                library->cause.clause, result),
        .fix = library->cause.fix,
        .cause = library->cause.group,
    };
    finding_report(inspection, &finding);
}

static int find_missing_libraries(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    Survey survey = {inspection};
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, world, *ref);
        if (!image_is_bound(inspection->query, world, image))
            continue;
        survey.has_plug_in |= image_is_of_kind(world, image, PACK_KIND_BUNDLE);
        const SearchRecord *record = image_search_record(inspection->query, world, image);
        survey_links(&survey, image, record);
        if (record)
            survey_inserted(&survey, image, record);
    }
    VEC_EACH (library, &survey.missing)
        report(&survey, *library);
    system_check_libraries(inspection);
    return 0;
}

const Rule RULE_MISSING_LIBRARY = {
    .name = "missing-library",
    .level = LEVEL_ERROR,
    .summary = "dyld cannot load a library that is linked",
    .explanation =
        "dyld stops the launch with \"Library not loaded\". The library may be absent, lie where no run path "
        "leads, or be built for another platform or architecture.",
    .fix = "Each finding names its own cause and cure. Most often, embed the library where the run paths lead.",
    .run = find_missing_libraries,
};
