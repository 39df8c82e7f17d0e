/* The commands for reading what a binary declares: impls and header. */
#include "context.h"

static void print_implementation(Context *context, Value row, void *state)
{
    (void)state;
    Arena *arena = context->scratch;
    const char *outcome = value_get_text(row, "state"), *hidden_by = value_get_text(row, "hidden_by");
    print(STYLE_PLAIN, "%s  ", format_field(arena, row, "method"));
    print_text(STYLE_IMAGE, format_image(arena, row));
    print(STYLE_PLAIN, "  %s  ", format_field(arena, row, "address"));
    if (hidden_by)
        print(STYLE_WARNING, "loses to %s", hidden_by);
    else if (text_equal(outcome, "not_loaded"))
        print_text(STYLE_FAINT, "not loaded");
    else
        print_text(STYLE_GOOD, outcome);
    if (value_get_bool(row, "duplicate"))
        print_text(STYLE_WARNING, ", on a duplicate that lost its name");
    print_newline();
}

static int run_impls(Context *context)
{
    QueryRun run = {&QUESTION_IMPLS, .print = print_implementation};
    int r = context_query(context, &run);
    if (r < 0 || run.rows)
        return r;
    const char *pattern = value_get_text(context->arguments, "pattern");
    print_note("nothing implements %s%s", pattern,
               strpbrk(pattern, "*?[") ? "" : "; a selector includes its colons, and * matches anything");
    return EXIT_FINDINGS;
}

const Command COMMAND_IMPLS = {
    "impls",
    "List who implements a selector",
    "List each method whose selector matches PATTERN, a glob, and say whether it wins on its class or what it loses "
    "to. Every +load is called. A PATTERN such as '-[UI* set*]' also picks the side and the classes.",
    "impls total\nimpls '+[* load]'",
    {{"pattern", ARGUMENT_TEXT, "PATTERN"}},
    .shared_options = OPTIONS_QUERY,
    .run = run_impls,
};

static void print_interface(Context *context, Value row, void *state)
{
    bool *started = state;
    if (*started)
        print_newline();
    *started = true;
    WordList lines = words_of(context->scratch, value_get_text(row, "text"), "\n");
    VEC_EACH (line, &lines) {
        const char *comment = strstr(*line, "//") ?: strchr(*line, '\0');
        print_escaped(text_starts_with(*line, "@interface") ? STYLE_STRONG : STYLE_PLAIN,
                      arena_copy(context->scratch, *line, (size_t)(comment - *line)));
        if (*comment)
            print_escaped(STYLE_FAINT, comment);
        print_newline();
    }
}

static int run_header(Context *context)
{
    bool started = false;
    return context_not_found_is_answer(
        context, context_query(context, &(QueryRun){&QUESTION_HEADER, .print = print_interface, .state = &started}));
}

const Command COMMAND_HEADER = {
    "header",
    "Print a class and its categories as Objective-C",
    "Print the @interface of class NAME with its protocols, ivars, properties and methods, then each category with "
    "its image. For a system class, print the categories on it. The output compiles: a name or type that C cannot "
    "express is left in a comment.",
    "header Cart",
    {{"class", ARGUMENT_TEXT, "NAME"}},
    .shared_options = OPTIONS_QUERY,
    .run = run_header,
};
