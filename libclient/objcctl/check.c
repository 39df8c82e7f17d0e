/* objcctl check: prints the findings of a whole app, and decides whether they fail the build. */
#include "check/finding.h"
#include "files.h"
#include "findings.h"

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

static void print_finding(Arena *arena, Value finding)
{
    static const Style styles[] = {
        [LEVEL_ERROR] = STYLE_ERROR, [LEVEL_WARNING] = STYLE_WARNING, [LEVEL_NOTE] = STYLE_STRONG};
    print_text(STYLE_IMAGE, format_field(arena, finding, "image"));
    print_text(STYLE_PLAIN, ": ");
    print(styles[finding_level(finding)], "%s:", format_field(arena, finding, "level"));
    print(STYLE_PLAIN, " %s ", finding_text(arena, finding));
    print_line(STYLE_FAINT, "[%s]", format_field(arena, finding, "rule"));
}

static void print_summary(Arena *arena, const AppReport *report, const uint32_t *counts, BaselineResult baseline)
{
    print_note("%s, %s and %s in %s of %s%s", format_count(arena, counts[LEVEL_ERROR], "error", "errors"),
               format_count(arena, counts[LEVEL_WARNING], "warning", "warnings"),
               format_count(arena, counts[LEVEL_NOTE], "note", "notes"),
               format_count(arena, report->images, "image", "images"),
               format_count(arena, report->processes, "process", "processes"),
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

    Bytes pack;
    int r = context_scan(context, value_get(context->arguments, "paths"), MAP_OF({"every_process", value_bool(true)}),
                         &pack);
    if (r < 0)
        return r;
    AppReport report;
    r = context_check(context, pack, &report);
    ValueList findings = report.findings;
    BaselineResult accepted = {0};
    if (r < 0 || (baseline && (r = baseline_apply(context, baseline, &findings, &accepted)) < 0) ||
        (new_baseline && (r = baseline_write(context, new_baseline, &findings)) < 0))
        return r;

    uint32_t counts[LEVEL_COUNT] = {0};
    VEC_EACH (finding, &findings) {
        counts[finding_level(*finding)]++;
        if (context->json)
            print_json(*finding);
        else if (!sarif)
            print_finding(arena, *finding);
    }
    if (sarif)
        sarif_print(arena, &findings);
    print_summary(arena, &report, counts, accepted);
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
    OPTIONS_INPUT | OPTIONS_REFS,
    run_check,
};
