/* The rule never-loaded: a library is embedded in the bundle, but no load command leads to it. */
#include "finding.h"
#include "survey.h"

static int find_unlinked_images(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    VEC_EACH (ref, &inspection->images) {
        uint32_t flags = AT(Image, world, *ref)->flags;
        if (!(flags & IMAGE_UNLINKED) || flags & IMAGE_SEARCHED)
            continue;
        const char *name = image_file_name(world, *ref);
        Finding finding = {
            .rule = &RULE_NEVER_LOADED,
            .subject = name,
            .parties = {&(Party){*ref}, 1},
            .message =
                arena_printf(inspection->query->arena,
                             "%s is embedded but nothing links it, so only dlopen or NSBundle can load its code", name),
            .fix = "link it, or stop embedding it",
        };
        finding_report(inspection, &finding);
    }
    return 0;
}

const Rule RULE_NEVER_LOADED = {
    .name = "never-loaded",
    .level = LEVEL_NOTE,
    .summary = "Nothing links an embedded library",
    .explanation = "Its classes and categories are absent unless the app opens it with dlopen or NSBundle. If it does "
                   "not, the library only adds to the download.",
    .fix = "Link the library, or stop embedding it.",
    .run = find_unlinked_images,
};
