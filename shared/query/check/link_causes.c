/* One function for each outcome of the search for a library that needs more than a line. */
#include "link_causes.h"

#include "minimum_os.h"
#include "os_libraries.h"
#include "survey.h"
#include "system.h"

typedef struct {
    Arena *arena;
    const char *name; /* in the load command */
    const char *file, *detail;

    /* Of the executable, or of the image that stands in for it. */
    const char *program, *platform, *arch;
    uint32_t minimum_os;
} Miss;

static LinkCause absent(const Miss *miss)
{
    if (miss->name[0] == '/')
        return (LinkCause){"is not there", "embed it under an install name that begins with @rpath, or link it weakly"};
    return (LinkCause){"is not there", "embed it where the run paths lead, or link it weakly"};
}

static LinkCause other_platform(const Miss *miss)
{
    Arena *arena = miss->arena;
    const char *needed = platform_phrase(arena, miss->platform);
    return (LinkCause){
        arena_printf(arena, "%s is built for %s and not for %s", miss->file, platform_phrase(arena, miss->detail),
                     needed),
        arena_printf(arena, "embed its build for %s; an .xcframework holds one for each platform", needed),
    };
}

static LinkCause other_arch(const Miss *miss)
{
    return (LinkCause){
        arena_printf(miss->arena, "%s has no %s code, only %s", miss->file, miss->arch, miss->detail),
        arena_printf(miss->arena, "embed a build that has %s", miss->arch),
    };
}

static LinkCause no_run_path(const Miss *miss)
{
    Arena *arena = miss->arena;
    const char *owner = text_starts_with(miss->detail, "@executable_path") ? miss->program : "the plug-in";
    return (LinkCause){
        arena_printf(arena, "%s lacks the run path %s that leads to %s", owner, miss->detail, miss->file),
        arena_printf(arena, "add %s to the Runpath Search Paths (LD_RUNPATH_SEARCH_PATHS) of %s", miss->detail, owner),
        arena_printf(arena, "libraries are out of reach, since %s lacks the run path %s", owner, miss->detail),
    };
}

/* A load command is a copy of the install name that the library had when the image was linked. */
static LinkCause elsewhere(const Miss *miss)
{
    Arena *arena = miss->arena;
    const char *own_name = miss->detail;
    if (!text_equal(own_name, miss->name) && own_name[0] == '@')
        return (LinkCause){
            arena_printf(arena, "that name does not lead to %s, whose install name is %s", miss->file, own_name),
            arena_printf(arena, "link against the embedded build, or use install_name_tool -change %s %s", miss->name,
                         own_name),
        };
    if (miss->name[0] != '@')
        return (LinkCause){
            arena_printf(arena, "that install name is %s, and does not lead to the embedded %s",
                         miss->name[0] == '/' ? "absolute" : "relative to the working folder", miss->file),
            "give the library an install name that begins with @rpath (DYLIB_INSTALL_NAME_BASE), and link again",
        };
    return (LinkCause){
        arena_printf(arena, "that name does not lead to %s", miss->file),
        "embed it where its install name says, or change that name and link again",
    };
}

static LinkCause swift_too_new(const Miss *miss)
{
    Arena *arena = miss->arena;
    const char *os = platform_os_name(miss->platform);
    const char *since = system_version_text(arena, os_library_swift_since(miss->platform, text_leaf(miss->name)));
    const char *minimum = system_version_text(arena, miss->minimum_os);
    return (LinkCause){
        arena_printf(arena, "is not embedded, and the system has it only from %s %s while the minimum OS is %s", os,
                     since, minimum),
        arena_printf(arena,
                     "embed Swift's libraries (ALWAYS_EMBED_SWIFT_STANDARD_LIBRARIES), or raise the minimum OS to %s",
                     since),
        arena_printf(arena, "libraries of Swift's are not embedded, and %s %s lacks them", os, minimum),
    };
}

static LinkCause swift_no_run_path(const Miss *miss)
{
    return (LinkCause){
        "no run path leads to the system's copy in " SWIFT_RUN_PATH,
        arena_printf(miss->arena,
                     "put " SWIFT_RUN_PATH " first in the Runpath Search Paths (LD_RUNPATH_SEARCH_PATHS) of %s",
                     miss->program),
        "libraries of Swift's are out of reach, since no run path leads to " SWIFT_RUN_PATH,
    };
}

LinkCause link_cause(const Inspection *inspection, const Image *image, const char *name, const SearchRecord *record,
                     SearchedLink link)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->arena;
    const Image *program = inspection->executable ? inspection->executable : image;
    Miss miss = {
        .arena = arena,
        .name = name,
        .file = record ? pack_strings_at(&record->strings, link.file) : "",
        .detail = record ? pack_strings_at(&record->strings, link.detail) : "",
        .program = image_label(world, ref_of(world, program)),
        .platform = text_at(world, program->platform) ?: "",
        .arch = text_at(world, program->arch),
        .minimum_os = minimum_os_setter(inspection, image)->minimum_os,
    };
    switch (link.outcome) {
    case LINK_OTHER_PLATFORM:
        return other_platform(&miss);
    case LINK_OTHER_ARCH:
        return other_arch(&miss);
    case LINK_STATIC:
        return (LinkCause){arena_printf(arena, "%s is a static library", miss.file),
                           "embed its dynamic build; or link the static one in, and stop embedding it"};
    case LINK_NOT_LIBRARY:
        return (LinkCause){arena_printf(arena, "%s is %s and not a dynamic library", miss.file, miss.detail),
                           "embed the library that was linked"};
    case LINK_NO_RUN_PATH:
        return no_run_path(&miss);
    case LINK_ELSEWHERE:
        return elsewhere(&miss);
    case LINK_OTHER_CASE:
        return (LinkCause){arena_printf(arena, "%s differs in case, which a device's disk does not ignore", miss.file),
                           "spell the path alike in the bundle, the install name and the run paths"};
    case LINK_SWIFT_TOO_NEW:
        return swift_too_new(&miss);
    case LINK_SWIFT_NO_RUN_PATH:
        return swift_no_run_path(&miss);
    default:
        return absent(&miss);
    }
}
