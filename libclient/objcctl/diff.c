/* objcctl diff: two builds in two temporary worlds. */
#include "context.h"

static void print_change(Context *context, Value row, void *state)
{
    (void)state;
    Arena *arena = context->scratch;
    const char *old = value_get_text(row, "old"), *new = value_get_text(row, "new");
    const char *kind = format_field(arena, row, "kind");
    bool method = strcmp(kind, "method") == 0;
    print(!old   ? STYLE_GOOD
          : !new ? STYLE_ERROR
                 : STYLE_WARNING,
          "%s %s:", strcmp(kind, "load") == 0 ? "+load" : kind, format_field(arena, row, "change"));
    /* The phrase for a method that came or went names it already. */
    if (!method)
        print(STYLE_STRONG, " %s:", format_field(arena, row, "subject"));
    print_line(STYLE_PLAIN, " %s%s%s", old ?: "", old && new ? " -> " : "", new ?: "");
}

static int load_build(Context *context, const char *operand, Value options, Snapshot *build)
{
    Value path = value_get(context->arguments, operand);
    return context_load(context, value_list((ValueList){&path, 1}), options, build);
}

static int run_diff(Context *context)
{
    Snapshot old, new;
    Value options = MAP_OF({"keep_going", value_bool(true)});
    int r = load_build(context, "old", options, &old);
    if (r < 0 || (r = load_build(context, "new", options, &new)) < 0)
        return r;
    const char *old_arch = text_at(&old, old.commit->arch), *new_arch = text_at(&new, new.commit->arch);
    if (old_arch && new_arch && !text_equal(old_arch, new_arch))
        print_warning("this compares %s with %s; --arch picks one slice of both", old_arch, new_arch);
    QueryRun run = {&QUESTION_DIFF, &old, &new, .print = print_change};
    r = context_query(context, &run);
    return r < 0 ? r : run.rows ? EXIT_FINDINGS : EXIT_CLEAN;
}

const Command COMMAND_DIFF = {
    "diff",
    "Compare the behaviour of two builds",
    "Print a line for each +load that was added, removed or reordered; each static initializer that was added or "
    "removed; each class that was added, removed, moved or given another superclass; each duplicate; and each "
    "method of the other classes that was added, removed or has another winner. OLD and NEW are builds or packs. "
    "Moved addresses and folders are no difference. Of an app, its own process is compared, without its extensions. "
    "Differences give exit status 1.",
    "diff Shop-1.0.objcpack Shop.ipa",
    {{"old", ARGUMENT_PATH, "OLD"}, {"new", ARGUMENT_PATH, "NEW"}},
    .shared_options = OPTIONS_INPUT,
    .run = run_diff,
};
