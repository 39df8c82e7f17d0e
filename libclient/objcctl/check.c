/* objcctl check: prints the findings of a whole app, and decides whether they fail the build. */
#include "causes.h"
#include "check/finding.h"
#include "files.h"
#include "findings.h"

enum { WARNINGS_SHOWN = 5 };

/* Compilers print this form, and so editors and Xcode understand it. */
static void print_finding(Arena *arena, Value finding)
{
    print_text(STYLE_IMAGE, format_field(arena, finding, "image"));
    print_text(STYLE_PLAIN, ": ");
    print(level_style(finding_level(finding)), "%s:", format_field(arena, finding, "level"));
    print(STYLE_PLAIN, " %s ", finding_text(arena, finding));
    print_line(STYLE_FAINT, "[%s]", format_field(arena, finding, "rule"));
}

/* For programs. The totals go to stderr, so that stdout has nothing but findings. */
static void print_each_finding(Context *context, const Verdict *verdict)
{
    if (value_get_bool(context->arguments, "sarif")) {
        sarif_print(context->arena, &verdict->app.findings);
    } else {
        VEC_EACH (finding, &verdict->app.findings) {
            if (context->json)
                print_json(*finding);
            else
                print_finding(context->scratch, *finding);
            arena_reset(context->scratch);
        }
    }
    print_note("%s", verdict_totals(context->arena, verdict));
}

static void print_causes(Context *context, const Verdict *verdict, ReportFormat format)
{
    Arena *arena = context->arena;
    CauseList causes = causes_of(arena, &verdict->app.findings);
    Outline outline = {
        .title = arena_printf(arena, "Check of %s", inputs_title(arena, value_get(context->arguments, "paths"))),
        .totals = verdict_totals(arena, verdict),
    };
    causes_outline(arena, &causes, &outline);
    /* The warnings are on stderr, which the reader of a comment never sees. */
    WordList warnings = {verdict->app.warnings.items, verdict->app.warnings.count};
    if (format == FORMAT_MARKDOWN && warnings.count)
        VEC_PUSH(arena, &outline.sections, {.heading = "About this check", .items = warnings, .shown = WARNINGS_SHOWN});
    outline_print(arena, &outline, format);
}

static int refuse_conflicting_options(Context *context)
{
    Value arguments = context->arguments;
    const char *new_baseline = value_get_text(arguments, "write_baseline");
    bool sarif = value_get_bool(arguments, "sarif");
    if (sarif && context->json)
        return error_set(context->error, ERROR_INVALID, "choose one of --json and --sarif");
    if (sarif && value_get_text(arguments, "format"))
        return error_set(context->error, ERROR_INVALID, "choose one of --format and --sarif");
    if (new_baseline && value_get_text(arguments, "baseline"))
        return error_set(context->error, ERROR_INVALID, "choose one of --baseline and --write-baseline");
    if (new_baseline && file_is_standard_output(new_baseline))
        return error_set(context->error, ERROR_INVALID, "--write-baseline needs a file: the findings go to stdout");
    return 0;
}

static void print_verdict(Context *context, const Verdict *verdict, ReportFormat format)
{
    if (format == FORMAT_LINES || value_get_bool(context->arguments, "sarif"))
        print_each_finding(context, verdict);
    else
        print_causes(context, verdict, format);
    if (verdict->baseline.unused)
        print_note("%s no finding now; --write-baseline renews the file",
                   format_count(context->arena, verdict->baseline.unused, "line of the baseline matches",
                                "lines of the baseline match"));
}

static int run_check(Context *context)
{
    context_read_briefly(context);
    int r = refuse_conflicting_options(context);
    if (r < 0)
        return r;
    ReportFormat format;
    r = report_format_choose(context, &format);
    if (r < 0)
        return r;

    Verdict verdict;
    r = findings_gather(context, &verdict);
    if (r < 0)
        return r;
    const ValueList *findings = &verdict.app.findings;
    const char *new_baseline = value_get_text(context->arguments, "write_baseline");
    r = new_baseline ? baseline_write(context, new_baseline, findings) : 0;
    if (r < 0)
        return r;

    print_verdict(context, &verdict, format);
    if (new_baseline) {
        print_note("wrote %s, which accepts %s", new_baseline,
                   format_count(context->arena, findings->count, "finding", "findings"));
        return EXIT_CLEAN;
    }
    VEC_EACH (finding, findings)
        if (policy_fails(&verdict.policy, *finding))
            return EXIT_FINDINGS;
    return EXIT_CLEAN;
}

const Command COMMAND_CHECK = {
    "check",
    "Find what would stop a launch, or break it later",
    "Load the inputs as a launch would, and report what is wrong, why, and the usual fix. An app and each of its "
    "extensions are separate processes. Nothing is stored.\n"
    "A summary gives each cause once, and markdown is the same for a pull request. The format lines gives each finding "
    "as IMAGE: LEVEL: text [rule]. Errors and warnings give exit status 1, unless --fail-on says otherwise.",
    "check Shop.ipa\n"
    "check --fail-on error --fail-on missing-selector --format markdown Shop.ipa\n"
    "check --write-baseline objcd.baseline Shop.ipa\n"
    "check --baseline objcd.baseline --sarif Shop.ipa",
    {{"paths", ARGUMENT_PATH, "PATH", .flags = ARGUMENT_REPEATS}},
    {
        FORMAT_OPTION,
        {"sarif", ARGUMENT_FLAG, NULL, "print a SARIF 2.1.0 log, for code-scanning services"},
        {"fail-on", ARGUMENT_TEXT, "LEVEL|RULE",
         "the lowest level that fails: error, warning (the default) or note; or a rule that fails as well; may be "
         "repeated",
         .flags = ARGUMENT_REPEATS},
        IGNORE_OPTION,
        BASELINE_OPTION,
        {"write-baseline", ARGUMENT_PATH, "FILE", "write a file that accepts every finding, and exit with 0"},
        SEARCH_OPTION,
    },
    OPTIONS_INPUT | OPTIONS_REFS | OPTIONS_LINK_MAP,
    run_check,
};
