/* Explains dyld's "Symbol not found" and "Library not loaded" with the findings that `check` has for them. */
#include "inquiry.h"
#include "pack_image.h"
#include "survey.h"
#include "world_system.h"

/* ---- What `check` finds ---- */

static bool keep_finding(void *context, Value row)
{
    Inquiry *inquiry = context;
    Arena *arena = inquiry->query->arena;
    VEC_PUSH(arena, &inquiry->evidence->findings, value_clone(arena, row));
    return true;
}

/* `check` runs within this query, so that it shares its memory and its limit. Only where its rows go is changed. */
static int gather_findings(Inquiry *inquiry)
{
    if (inquiry->evidence->has_findings)
        return 0;
    inquiry->evidence->has_findings = true;
    Query *query = inquiry->query;
    const Query saved = *query;
    query->emit = keep_finding;
    query->context = inquiry;
    query->warn = NULL;
    query->rows_to_skip = 0;
    query->rows_left = UINT64_MAX;
    int r = QUESTION_CHECK.answer(query);
    Memo memo = query->memo;
    *query = saved;
    query->memo = memo;
    return r;
}

static bool list_has(ValueList texts, const char *text)
{
    VEC_EACH (item, &texts)
        if (text_equal(value_as_text(*item), text))
            return true;
    return false;
}

/* The class's name for _OBJC_CLASS_$_Cart or _OBJC_METACLASS_$_Cart; NULL for any other symbol. */
static const char *class_of_symbol(const char *symbol)
{
    const char *mark = text_starts_with(symbol, "_OBJC_") ? strstr(symbol, "CLASS_$_") : NULL;
    return mark ? mark + strlen("CLASS_$_") : NULL;
}

/* A report may hide a library's folders, so only the file's name is compared. */
static bool is_about(Value finding, const Failure *failure)
{
    const char *rule = value_get_text(finding, "rule");
    const char *subject = value_get_text(finding, "subject") ?: "";
    if (failure->kind == FAILURE_LIBRARY) {
        bool is_of_library = text_equal(rule, "missing-library") || text_equal(rule, "newer-os");
        return is_of_library && text_equal(text_leaf(subject), text_leaf(failure->subject));
    }
    if (text_equal(rule, "newer-os"))
        return text_equal(subject, class_of_symbol(failure->subject));
    return text_equal(rule, "missing-symbol") && list_has(value_get_list(finding, "symbols"), failure->subject);
}

static void blame_finding(Inquiry *inquiry, Value finding)
{
    /* A finding names only the first few of its symbols. */
    const char *subject = inquiry->crash->failure.subject;
    const char *message = value_get_text(finding, "message");
    if (inquiry->crash->failure.kind == FAILURE_SYMBOL && !strstr(message, class_of_symbol(subject) ?: subject + 1))
        message = arena_printf(inquiry->arena, "%s is missing: %s", subject, message);
    inquiry_add(inquiry,
                (Cause){RANK_LAUNCH, value_get_text(finding, "rule"), message, value_get_text(finding, "fix") ?: ""});
}

/* Several images may lack the symbol. The one that dyld named is enough. */
static void blame_findings(Inquiry *inquiry)
{
    const Failure *failure = &inquiry->crash->failure;
    const char *importer = failure->importer ? text_leaf(failure->importer) : NULL;
    VEC_EACH (finding, &inquiry->evidence->findings)
        if (is_about(*finding, failure) && list_has(value_get_list(*finding, "files"), importer))
            blame_finding(inquiry, *finding);
    if (inquiry->causes.count)
        return;
    VEC_EACH (finding, &inquiry->evidence->findings)
        if (is_about(*finding, failure))
            blame_finding(inquiry, *finding);
}

/* ---- What only the report shows ---- */

/* A simulator's libraries lie below its runtime's folder. */
static bool is_in_system(const char *path)
{
    return path && (pack_is_system_library(path) || strstr(path, "/RuntimeRoot/"));
}

/* The OS that crashed lacks something that the SDK had. `check` cannot see that without that OS's files. */
static bool blame_system(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    const System *system = &world->system;
    Arena *arena = inquiry->arena;
    const Failure *failure = &inquiry->crash->failure;
    bool is_library = failure->kind == FAILURE_LIBRARY;
    const char *library = is_library ? failure->subject : failure->exporter;
    if (!is_in_system(library))
        return false;

    const char *cls = class_of_symbol(failure->subject);
    uint32_t since = 0;
    if (is_library)
        since = system_library(system, system_find_library(system, library)).since;
    else if (cls)
        since = system_class(system, system_find_class(system, bytes_of(cls))).since;
    const char *older = inquiry_older_os(inquiry, since);
    const char *importer = failure->importer ? text_leaf(failure->importer) : "the program";

    Cause cause = {RANK_LAUNCH, is_library ? "missing-library" : "missing-symbol"};
    cause.fix = "link it weakly and guard its uses with @available, or raise the minimum OS";
    if (older) {
        cause.name = "newer-os";
        cause.message = arena_printf(arena, "%s needs %s, which came with version %s of the OS, but %s", importer,
                                     cls ?: failure->subject, system_version_text(arena, since), older);
    } else if (is_library) {
        cause.message =
            arena_printf(arena, "%s links %s, which the OS that it ran on does not have", importer, library);
    } else {
        cause.message =
            arena_printf(arena, "%s imports %s from the system's %s, and the OS that it ran on does not have it",
                         importer, failure->subject, text_leaf(library));
    }
    inquiry_add(inquiry, cause);
    return true;
}

static bool loads_file(const Snapshot *world, const char *name)
{
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        if (!(image->flags & IMAGE_UNLINKED) && text_equal(image_file_name(world, ref_of(world, image)), name))
            return true;
    return false;
}

int explain_launch_failure(Inquiry *inquiry)
{
    int r = gather_findings(inquiry);
    if (r < 0)
        return r;
    blame_findings(inquiry);
    if (inquiry->causes.count || blame_system(inquiry))
        return 0;

    Arena *arena = inquiry->arena;
    const Failure *failure = &inquiry->crash->failure;
    const char *importer = failure->importer ? text_leaf(failure->importer) : NULL;
    if (importer && !loads_file(inquiry->world, importer))
        inquiry_give_up(inquiry,
                        arena_printf(arena, "%s, which needs %s, is not loaded here", importer, failure->subject),
                        "give the app or the extension that crashed");
    else
        inquiry_give_up(inquiry, arena_printf(arena, "here nothing is known to lack %s", failure->subject),
                        "check that this is the build that crashed, and that it was signed and installed whole");
    return 0;
}
