/* The rule never-loaded: a library is embedded in the bundle, but dyld does not load it. */
#include "finding.h"
#include "link_causes.h"
#include "survey.h"

/* Xcode adds these to a debug build, and loads them itself to show previews. */
static bool is_for_previews(const char *file_name)
{
    return text_equal(file_name, "__preview.dylib") || text_ends_with(file_name, ".debug.dylib");
}

static void explain(const Inspection *inspection, const Image *image, const SearchRecord *record, Finding *finding)
{
    Arena *arena = inspection->query->arena;
    const char *name = finding->subject;
    const SearchedLink *missed = record && record->missed.count ? &record->missed.items[0] : NULL;
    if (missed && missed->outcome == LINK_SYSTEM) {
        finding->message = arena_printf(arena, "%s is embedded but dyld takes the system's copy", name);
        finding->fix = "stop embedding it";
    } else if (missed) {
        const char *wanted = pack_strings_at(&record->strings, missed->name);
        LinkCause cause = link_cause(inspection, image, wanted, record, *missed);
        finding->message =
            arena_printf(arena, "%s is linked weakly but %s, so the app runs without it", wanted, cause.clause);
        finding->fix = cause.fix;
    } else if (image_is_of_kind(inspection->world, image, PACK_KIND_OBJECTS)) {
        finding->message = arena_printf(arena, "%s is embedded but is a static library, which nothing can load", name);
        finding->fix = "choose Do Not Embed for it: the linker has already copied what the app uses";
    } else {
        finding->message = arena_printf(
            arena, "%s is embedded but nothing links it, so only dlopen or NSBundle can load its code", name);
        finding->fix = "link it, or stop embedding it";
    }
}

static int find_unlinked_images(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, world, *ref);
        if (!(image->flags & IMAGE_UNLINKED) || image->flags & IMAGE_SEARCHED)
            continue;
        const SearchRecord *record = image_search_record(inspection->query, world, image);
        const char *name = image_file_name(world, *ref);
        if (search_record_flags(record) & (SEARCH_DELAYED | SEARCH_BLAMED) || is_for_previews(name))
            continue;
        Finding finding = {.rule = &RULE_NEVER_LOADED, .subject = name, .parties = {&(Party){*ref}, 1}};
        explain(inspection, image, record, &finding);
        finding_report(inspection, &finding);
    }
    return 0;
}

const Rule RULE_NEVER_LOADED = {
    .name = "never-loaded",
    .level = LEVEL_NOTE,
    .summary = "An embedded library is not loaded",
    .explanation = "Its classes and categories are absent unless the app opens it with dlopen or NSBundle. If it does "
                   "not, the library only adds to the download.",
    .fix = "Link the library, or stop embedding it.",
    .run = find_unlinked_images,
};
