/* The rule newer-os: something that is loaded needs a later version of the OS than the app's minimum. */
#include "finding.h"
#include "linked_symbols.h"
#include "minimum_os.h"
#include "os_libraries.h"
#include "survey.h"
#include "system.h"
#include "system_rules.h"

static const char *platform_of(const Snapshot *world, const Image *image)
{
    return text_at(world, image->platform) ?: "";
}

/* dyld loads such a library all the same, and it may well work. So the files prove no failure. */
static void check_embedded_library(const Inspection *inspection, const Image *library)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->arena;
    const Image *setter = minimum_os_setter(inspection, library);
    if (!setter->minimum_os || library->minimum_os <= setter->minimum_os)
        return;
    /* A Catalyst app may load a macOS library, whose version numbers are of another kind. */
    const char *platform = platform_of(world, setter);
    if (!text_equal(platform_of(world, library), platform))
        return;
    if (!image_is_of_kind(world, library, PACK_KIND_DYLIB))
        return;

    Ref ref = ref_of(world, library);
    const char *os = platform_os_name(platform);
    const char *needed = system_version_text(arena, library->minimum_os);
    const char *minimum = system_version_text(arena, setter->minimum_os);
    const char *program = image_label(world, ref_of(world, setter));
    Finding finding = {
        .rule = &RULE_NEWER_OS,
        .level = LEVEL_NOTE,
        .subject = image_file_name(world, ref),
        .parties = {&(Party){ref}, 1},
        .message = arena_printf(arena, "%s is built for %s %s but %s runs on %s, which may lack what it uses",
                                image_label(world, ref), os, needed, program, minimum),
        .fix = arena_printf(arena, "use a build of it for %s %s, or raise the minimum OS to %s", os, minimum, needed),
    };
    finding_report(inspection, &finding);
}

/* Code for a newer OS names Swift's libraries by their path in the system, so an embedded copy cannot stand in. */
static void check_swift_library(const Inspection *inspection, const Image *linker, const char *name)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->arena;
    const Image *program = minimum_os_setter(inspection, linker);
    const char *platform = platform_of(world, program);
    uint32_t since = os_library_swift_since(platform, text_leaf(name));
    if (!program->minimum_os || since <= program->minimum_os)
        return;

    Party party = {ref_of(world, linker)};
    const char *linker_name = party_name(arena, world, party);
    const char *os = platform_os_name(platform);
    const char *needed = system_version_text(arena, since);
    const char *minimum = system_version_text(arena, program->minimum_os);
    Finding finding = {
        .rule = &RULE_NEWER_OS,
        .subject = name,
        .parties = {&party, 1},
        .message = arena_printf(arena, "%s links %s, which came with %s %s, so dyld would stop the launch on %s",
                                linker_name, name, os, needed, minimum),
        .fix =
            arena_printf(arena, "build %s for %s %s, or raise the minimum OS to %s", linker_name, os, minimum, needed),
        .cause = arena_printf(arena, "libraries of Swift's that %s links came with %s %s, after the minimum OS of %s",
                              linker_name, os, needed, minimum),
    };
    finding_report(inspection, &finding);
}

static void check_swift_libraries(const Inspection *inspection, const Image *image)
{
    const Snapshot *world = inspection->world;
    for (uint32_t i = 0; i < image->libraries.count; i++) {
        const Library *library = ITEMS(Library, world, image->libraries) + i;
        const char *name = text_at(world, library->name) ?: "";
        if (!library->image && library_is_required(library) && text_starts_with(name, SWIFT_RUN_PATH "/"))
            check_swift_library(inspection, image, name);
    }
}

static int find_newer(const Inspection *inspection)
{
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, inspection->world, *ref);
        if (!image_is_bound(inspection->query, inspection->world, image))
            continue;
        check_embedded_library(inspection, image);
        check_swift_libraries(inspection, image);
        int r = system_check_versions(inspection, image);
        if (r < 0)
            return r;
    }
    return 0;
}

const Rule RULE_NEWER_OS = {
    .name = "newer-os",
    .level = LEVEL_ERROR,
    .summary = "Something needs a newer OS than the app's minimum",
    .explanation =
        "A class or library of the system that is linked strongly must exist, or dyld stops the launch. So the "
        "app runs on the developer's device and dies on an older one. An embedded library that was built for "
        "a newer OS is only a note, since it may use nothing that is new.",
    .fix = "Link it weakly and test for it at run time, use a build for the older OS, or raise the minimum OS.",
    .run = find_newer,
};
