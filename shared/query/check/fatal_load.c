/*
 * The rule fatal-load: what would abort the launch, other than a missing library or symbol. The loader records as a
 * Fault what the Objective-C runtime refuses, and the scanner notes the load commands that dyld refuses.
 */
#include "finding.h"
#include "linked_symbols.h"
#include "survey.h"

static void report_faults(const Inspection *inspection)
{
    const Snapshot *world = inspection->world;
    const Query *query = inspection->query;
    RefList faults = CHAIN_IN_ORDER(Fault, query->arena, world, world->commit->faults.head);
    VEC_EACH (ref, &faults) {
        if (query->host && *ref < query->host->end)
            continue;
        const Fault *fault = AT(Fault, world, *ref);
        Finding finding = {
            .rule = &RULE_FATAL_LOAD,
            .subject = text_at(world, fault->subject) ?: "?",
            .parties = {&(Party){fault->image}, 1},
            .message = text_at(world, fault->message),
        };
        finding_report(inspection, &finding);
    }
}

/* The refusal's subject goes between `before` and `after`. */
typedef struct {
    const char *before, *after;
    const char *fix;
} Wording;

#define LINK_AGAIN "link it again with Apple's linker, and see that no later step edits its load commands"

static const Wording WORDINGS[] = {
    [REFUSAL_REPEATED_RUN_PATH] = {"has the run path ", " (LC_RPATH) twice",
                                   "pass that -rpath only once, or remove one with install_name_tool -delete_rpath"},
    [REFUSAL_REPEATED_LIBRARY] = {"links ", " twice",
                                  "link it once; install_name_tool -change can give two libraries one name"},
    [REFUSAL_REPEATED_COMMAND] = {"has more than one ", " command", LINK_AGAIN},
    [REFUSAL_MISSING_COMMAND] = {"has no ", " command", LINK_AGAIN},
    [REFUSAL_MISPLACED_COMMAND] = {"has the command ", " of another kind of file", LINK_AGAIN},
    [REFUSAL_UNKNOWN_COMMAND] = {"requires the unknown load command ", "", LINK_AGAIN},
    [REFUSAL_REPEATED_SEGMENT] = {"has two segments named ", "", LINK_AGAIN},
    [REFUSAL_SEGMENT_PERMISSIONS] = {"gives its segment ", " permissions that are not allowed",
                                     "link it without -segprot for that segment"},
    [REFUSAL_SEGMENT_NOT_READ_ONLY] = {"does not mark its segment ", " as read-only (SG_READ_ONLY)", LINK_AGAIN},
};

static void report_refusal(const Inspection *inspection, Ref image, uint32_t kind, const char *subject)
{
    static const Wording OF_LATER_RELEASE = {"has a fault in its load commands (", ")", LINK_AGAIN};
    Arena *arena = inspection->query->arena;
    const Wording *wording = kind < COUNT_OF(WORDINGS) && WORDINGS[kind].before ? &WORDINGS[kind] : &OF_LATER_RELEASE;
    Finding finding = {
        .rule = &RULE_FATAL_LOAD,
        .subject = subject[0] ? subject : "?",
        .parties = {&(Party){image}, 1},
        .message = arena_printf(arena, "%s %s%s%s, so a current dyld refuses to load it",
                                image_label(inspection->world, image), wording->before, subject, wording->after),
        .fix = wording->fix,
    };
    if (kind == REFUSAL_MISSING_COMMAND && text_equal(subject, "LC_UUID"))
        finding.fix = "link it without -no_uuid";
    finding_report(inspection, &finding);
}

static int find_fatal_loads(const Inspection *inspection)
{
    Query *query = inspection->query;
    const Snapshot *world = inspection->world;
    report_faults(inspection);
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, world, *ref);
        if (!image_is_bound(query, world, image))
            continue;
        const LaunchNotes *notes;
        int r = image_launch_notes(query, world, image, &notes);
        if (r < 0)
            return r;
        VEC_EACH (refusal, &notes->refusals)
            report_refusal(inspection, *ref, refusal->kind, pack_strings_at(&notes->strings, refusal->subject));
    }
    return 0;
}

const Rule RULE_FATAL_LOAD = {
    .name = "fatal-load",
    .level = LEVEL_ERROR,
    .summary = "dyld or the runtime would abort the launch",
    .explanation = "The image holds something that is refused, such as a repeated run path, or a +load method in a "
                   "category of a Swift class.",
    .fix = "Each finding names its own cause and cure.",
    .run = find_fatal_loads,
};
