/* objcctl check: each process of the inputs in a temporary world of its own, and their findings as one list. */
#include "files.h"
#include "findings.h"
#include "names.h"
#include "pack.h"
#include "check/rules.h"

typedef struct {
    Value row;
    ValueList processes;
    uint32_t order, last_process;
} Finding;

typedef struct {
    Context *context;
    Bytes encoded;
    Pack pack;
    Map linked; /* the keys of the images that some process loads */
    Map by_identity;
    VEC(Finding *) findings;
} Check;

static bool has_rule(Value finding, RuleId rule)
{
    return text_equal(value_get_text(finding, "rule"), RULES[rule].name);
}

typedef enum { LEVEL_ERROR, LEVEL_WARNING, LEVEL_NOTE, LEVEL_COUNT } Level;

static Level level_of(Value finding)
{
    const char *level = value_get_text(finding, "level");
    return text_equal(level, "error") ? LEVEL_ERROR : text_equal(level, "warning") ? LEVEL_WARNING : LEVEL_NOTE;
}

const char *finding_text(Arena *arena, Value finding)
{
    TextBuilder text = {0};
    text_add(arena, &text, format_field(arena, finding, "message"));
    if (value_get_text(finding, "winner"))
        text_add(arena, &text,
                 arena_printf(arena, "; %s wins: %s", format_field(arena, finding, "winner"),
                              format_field(arena, finding, "why")));
    if (value_get_text(finding, "fix"))
        text_add_item(arena, &text, ". Fix: ", format_field(arena, finding, "fix"));
    if (!value_get_bool(finding, "in_main_process"))
        text_add(arena, &text, arena_printf(arena, " (in %s)", format_field(arena, finding, "processes")));
    return text.items;
}

static bool embeds_unlinked(const PackProcess *process, const char *key)
{
    VEC_EACH (placement, &process->placements)
        if (placement->role == PACK_ROLE_UNLINKED && text_equal(placement->key, key))
            return true;
    return false;
}

static bool is_false_alarm(const Check *check, Value row, uint32_t process)
{
    /* With --no-deps nobody looked for the libraries, so nothing is known of them. */
    if (value_get_bool(check->context->arguments, "no_deps"))
        return has_rule(row, RULE_NEVER_LOADED) || has_rule(row, RULE_MISSING_LIBRARY);
    /* What a host embeds is not its plug-in's concern. */
    return has_rule(row, RULE_NEVER_LOADED) &&
           !embeds_unlinked(&check->pack.processes.items[process], value_get_text(row, "key"));
}

/* A finding that several processes share is reported once, at its gravest. */
static void add_finding(Check *check, Value row, uint32_t process)
{
    Arena *arena = check->context->arena;
    MapValue *known = map_at(arena, &check->by_identity, finding_identity(arena, row));
    Finding *finding = known->pointer;
    if (!finding || finding->last_process == process) {
        finding = known->pointer = ARENA_NEW(arena, Finding);
        finding->order = check->findings.count;
        finding->row = value_merge(arena, row, MAP_OF({"in_main_process", value_bool(!process)}));
        VEC_PUSH(arena, &check->findings, finding);
    } else if (level_of(row) < level_of(finding->row)) {
        finding->row = value_merge(arena, finding->row, row);
    }
    finding->last_process = process;
    VEC_PUSH(arena, &finding->processes, value_text(check->pack.processes.items[process].name));
}

static Value process_options(Arena *arena, uint32_t process)
{
    return MAP_NEW(arena, {"process", value_number(process)}, {"keep_going", value_bool(true)});
}

/* A plug-in is opened after its host's launch: it loses every class name, and its categories win. */
static int load_process(const Check *check, uint32_t process, Snapshot *world, Value *result)
{
    Context *context = check->context;
    const char *name;
    uint32_t host = check->pack.processes.items[process].host;
    int r = context_open_temporary(context, &name);
    if (r >= 0 && host != process)
        r = context_register(context, name, check->encoded, process_options(context->arena, host), result);
    if (r < 0)
        return r;
    r = context_register(context, name, check->encoded, process_options(context->arena, process), result);
    return r < 0 ? r : context_snapshot(context, name, world);
}

/* A Catalyst app loads macOS libraries too. */
static const char *platform_of(const Snapshot *world, const Image *image)
{
    const char *platform = image->flags & IMAGE_UNLINKED ? NULL : text_at(world, image->platform);
    return text_equal(platform, "maccatalyst") ? "macos" : platform && *platform ? platform : NULL;
}

/* A folder of builds, such as Carthage's, has each class once for each platform. */
static void warn_of_mixed_platforms(const Snapshot *world)
{
    const Image *first = NULL;
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        if (!platform_of(world, image))
            continue;
        first = first ?: image;
        if (!text_equal(platform_of(world, first), platform_of(world, image))) {
            print_warning("%s is for %s and %s for %s, so no process loads both; check one platform's files at a time",
                          image_label(world, ref_of(world, first)), text_at(world, first->platform),
                          image_label(world, ref_of(world, image)), text_at(world, image->platform));
            return;
        }
    }
}

/* Xcode's Products folder has an app and, beside it, all that went into it. */
static void warn_of_app_in_folder(const Check *check, const ValueList *rows)
{
    const PackProcess *process = check->pack.processes.items;
    uint32_t given = 0;
    bool duplicates = false;
    VEC_EACH (placement, &process->placements)
        given += placement->role == PACK_ROLE_GIVEN;
    VEC_EACH (row, rows)
        duplicates |= has_rule(*row, RULE_DUPLICATE_CLASS);
    if (duplicates && given > check->pack.inputs.count && text_ends_with(process->name, ".app"))
        print_warning("the code beside %s was loaded with it; to check its launch, give the app alone", process->name);
}

static int check_process(Check *check, uint32_t process)
{
    Context *context = check->context;
    Snapshot world;
    Value result;
    ValueList rows = {0};
    int r = load_process(check, process, &world, &result);
    if (r < 0 || (r = context_collect(context, "check", &world, &rows)) < 0)
        return r;
    if (!process) {
        warn_of_mixed_platforms(&world);
        warn_of_app_in_folder(check, &rows);
    }
    VEC_EACH (row, &rows)
        if (!is_false_alarm(check, *row, process))
            add_finding(check, *row, process);
    return context_drop_temporary(context, result);
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = *(Finding *const *)left, *b = *(Finding *const *)right;
    return (int)level_of(a->row) - (int)level_of(b->row)
               ?: strcmp(value_get_text(a->row, "rule"), value_get_text(b->row, "rule"))
               ?: strcmp(value_get_text(a->row, "subject"), value_get_text(b->row, "subject"))
               ?: (a->order > b->order) - (a->order < b->order);
}

static int collect_findings(Check *check, ValueList *findings)
{
    Context *context = check->context;
    Arena *arena = context->arena;
    int r = context_scan(context, value_get(context->arguments, "paths"), MAP_OF({"every_process", value_bool(true)}),
                         &check->encoded);
    if (r < 0 || (r = pack_decode(arena, check->encoded, &check->pack, context->error)) < 0)
        return r;
    VEC_EACH (warning, &check->pack.warnings)
        print_warning("%s", *warning);
    VEC_EACH (process, &check->pack.processes)
        VEC_EACH (placement, &process->placements)
            if (placement->role == PACK_ROLE_GIVEN || placement->role == PACK_ROLE_DEPENDENCY)
                map_add(arena, &check->linked, placement->key);
    for (uint32_t process = 0; process < check->pack.processes.count; process++)
        if ((r = check_process(check, process)) < 0)
            return r;
    VEC_SORT(&check->findings, compare_findings);
    VEC_EACH (each, &check->findings)
        VEC_PUSH(arena, findings,
                 value_merge(arena, (*each)->row, MAP_OF({"processes", value_list((*each)->processes)})));
    return 0;
}

static void print_finding(Arena *arena, Value finding)
{
    static const Style styles[] = {STYLE_ERROR, STYLE_WARNING, STYLE_STRONG};
    print_text(STYLE_IMAGE, format_field(arena, finding, "image"));
    print_text(STYLE_PLAIN, ": ");
    print(styles[level_of(finding)], "%s:", format_field(arena, finding, "level"));
    print(STYLE_PLAIN, " %s ", finding_text(arena, finding));
    print_line(STYLE_FAINT, "[%s]", format_field(arena, finding, "rule"));
}

static void print_summary(const Check *check, const uint32_t *counts, BaselineResult baseline)
{
    Arena *arena = check->context->arena;
    print_note("%s, %s and %s in %s of %s%s", format_count(arena, counts[LEVEL_ERROR], "error", "errors"),
               format_count(arena, counts[LEVEL_WARNING], "warning", "warnings"),
               format_count(arena, counts[LEVEL_NOTE], "note", "notes"),
               format_count(arena, check->linked.count, "image", "images"),
               format_count(arena, check->pack.processes.count, "process", "processes"),
               baseline.accepted ? arena_printf(arena, "; the baseline accepts %u more", baseline.accepted) : "");
    if (baseline.unused)
        print_note("%s no finding now; --write-baseline renews the file",
                   format_count(arena, baseline.unused, "line of the baseline matches", "lines of the baseline match"));
}

static int run_check(Context *context)
{
    Arena *arena = context->arena;
    const char *baseline = value_get_text(context->arguments, "baseline");
    const char *new_baseline = value_get_text(context->arguments, "write_baseline");
    bool sarif = value_get_bool(context->arguments, "sarif");
    if (sarif && context->json)
        return error_set(context->error, ERROR_INVALID, "choose one of --json and --sarif");
    if (baseline && new_baseline)
        return error_set(context->error, ERROR_INVALID, "choose one of --baseline and --write-baseline");
    if (new_baseline && file_is_standard_output(new_baseline))
        return error_set(context->error, ERROR_INVALID, "--write-baseline needs a file: the findings go to stdout");

    Check check = {context};
    ValueList findings = {0};
    BaselineResult accepted = {0};
    int r = collect_findings(&check, &findings);
    if (r < 0 || (baseline && (r = baseline_apply(context, baseline, &findings, &accepted)) < 0) ||
        (new_baseline && (r = baseline_write(context, new_baseline, &findings)) < 0))
        return r;

    uint32_t counts[LEVEL_COUNT] = {0};
    VEC_EACH (finding, &findings) {
        counts[level_of(*finding)]++;
        if (context->json)
            print_json(*finding);
        else if (!sarif)
            print_finding(arena, *finding);
    }
    if (sarif)
        sarif_print(arena, &findings);
    print_summary(&check, counts, accepted);
    if (new_baseline)
        print_note("wrote %s, which accepts %s", new_baseline,
                   format_count(arena, findings.count, "finding", "findings"));
    return !new_baseline && (counts[LEVEL_ERROR] || counts[LEVEL_WARNING]) ? EXIT_FINDINGS : EXIT_CLEAN;
}

const Command COMMAND_CHECK = {
    "check",
    "Find duplicate classes, lost categories and the like",
    "Load the inputs as a launch would, and report what is wrong as IMAGE: LEVEL: text [rule], with the winner, why "
    "it wins and the usual fix. An app and each of its extensions are separate processes. Nothing is stored.\n"
    "The errors are duplicate-class, missing-library and fatal-load; the warnings, category-conflict and "
    "category-override; the notes, never-loaded and needs-objc-flag. Errors and warnings give exit status 1.",
    "check Shop.ipa\ncheck --write-baseline objcd.baseline Shop.ipa\ncheck --baseline objcd.baseline --sarif Shop.ipa",
    {{"paths", ARGUMENT_PATH, "PATH", .flags = ARGUMENT_REPEATS}},
    {{"baseline", ARGUMENT_PATH, "FILE", "leave out the findings that this file accepts"},
     {"write-baseline", ARGUMENT_PATH, "FILE", "write a file that accepts every finding, and exit with 0"},
     {"sarif", ARGUMENT_FLAG, NULL, "print a SARIF 2.1.0 log, for code-scanning services"}},
    OPTIONS_INPUT,
    run_check,
};
