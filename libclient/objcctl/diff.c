/* objcctl diff: loads two builds, each as a process of its own, and prints how their behaviour differs. */
#include "differences.h"

static Style style_of(Value difference)
{
    if (!value_get_text(difference, "old"))
        return STYLE_GOOD;
    return value_get_text(difference, "new") ? STYLE_WARNING : STYLE_ERROR;
}

static void print_difference(Context *context, Value difference, void *state)
{
    (void)state;
    print(style_of(difference), "%s:", difference_label(context->scratch, difference));
    print_line(STYLE_PLAIN, " %s", difference_text(context->scratch, difference));
}

static int print_each_difference(Context *context, const Snapshot *old, const Snapshot *new)
{
    QueryRun run = {&QUESTION_DIFF, old, new, .print = print_difference};
    int r = context_query(context, &run);
    if (r < 0)
        return r;
    return run.rows ? EXIT_FINDINGS : EXIT_CLEAN;
}

static int print_outline(Context *context, const Snapshot *old, const Snapshot *new, ReportFormat format)
{
    Arena *arena = context->arena;
    ValueList differences = {0};
    int r = differences_collect(context, old, new, &differences);
    if (r < 0)
        return r;
    Outline outline = {
        .title = arena_printf(arena, "Changes from %s to %s", value_get_text(context->arguments, "old"),
                              value_get_text(context->arguments, "new")),
    };
    differences_outline(arena, old, new, &differences, &outline);
    WordList caveats = builds_caveats(arena, old, new);
    if (format == FORMAT_MARKDOWN && caveats.count)
        VEC_PUSH(arena, &outline.sections,
                 {.heading = "About this comparison", .items = caveats, .shown = caveats.count});
    outline_print(arena, &outline, format);
    return differences.count ? EXIT_FINDINGS : EXIT_CLEAN;
}

static int run_diff(Context *context)
{
    context_skip_names(context);
    ReportFormat format;
    int r = report_format_choose(context, &format);
    if (r < 0)
        return r;
    Snapshot old;
    r = build_load(context, value_get(context->arguments, "old"), &old);
    if (r < 0)
        return r;
    Snapshot new;
    r = build_load(context, value_get(context->arguments, "new"), &new);
    if (r < 0)
        return r;
    builds_warn_of_architectures(context->arena, &old, &new);
    if (format == FORMAT_LINES)
        return print_each_difference(context, &old, &new);
    return print_outline(context, &old, &new, format);
}

const Command COMMAND_DIFF = {
    "diff",
    "Compare the behaviour of two builds",
    "OLD and NEW are builds or packs. Moved addresses and folders are no difference. Of an app, its own process is "
    "compared, without its extensions. Differences give exit status 1.\n"
    "A summary, or markdown, starts with what now runs before main, what changes on system classes, and what was "
    "removed and is still sent. Then come the counts of the rest.\n"
    "The format lines has a line for each +load that was added, removed or reordered; each static initializer that "
    "was added or removed; each class that was added, removed, moved or given another superclass; each duplicate; and "
    "each method of the other classes that was added, removed or has another winner.",
    "diff Shop-1.0.objcpack Shop.ipa\n"
    "diff --format markdown old/Shop.ipa new/Shop.ipa",
    {{"old", ARGUMENT_PATH, "OLD"}, {"new", ARGUMENT_PATH, "NEW"}},
    {FORMAT_OPTION},
    OPTIONS_INPUT | OPTIONS_REFS,
    run_diff,
};
