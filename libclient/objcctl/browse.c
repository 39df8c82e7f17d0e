/* The commands that search a world by name: impls and find. */
#include "context.h"

#include <inttypes.h>

static void print_implementation(Context *context, Value row, void *state)
{
    (void)state;
    Arena *arena = context->scratch;
    const char *outcome = value_get_text(row, "state");
    const char *hidden_by = value_get_text(row, "hidden_by");
    const char *since = value_get_text(row, "since");
    print(STYLE_PLAIN, "%s  ", format_field(arena, row, "method"));
    print_text(STYLE_IMAGE, format_image(arena, row));
    print(STYLE_PLAIN, "  %s  ", format_field(arena, row, "address"));
    if (hidden_by)
        print(STYLE_WARNING, "loses to %s", hidden_by);
    else if (text_equal(outcome, "not_loaded"))
        print_text(STYLE_FAINT, "not loaded");
    else
        print_text(STYLE_GOOD, outcome);
    if (since)
        print(STYLE_FAINT, ", since %s", since);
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
    print_note("no image implements %s%s", pattern,
               strpbrk(pattern, "*?[") ? ""
                                       : "; a selector includes its colons, * matches anything, and the system's "
                                         "methods are listed only for a named class, as in '-[UIView *]'");
    return EXIT_FINDINGS;
}

const Command COMMAND_IMPLS = {
    "impls",
    "List who implements a selector",
    "List each method whose selector matches PATTERN, a glob, and say whether it wins on its class or what it loses "
    "to. Every +load is called. A PATTERN such as '-[UI* set*]' also picks the side and the classes, "
    "and '-[UIView(Debug) *]' the category. The system's own methods are listed for a class that is named in full.",
    "impls total\nimpls '+[* load]'\nimpls '-[Cart(Debug) *]'",
    {{"pattern", ARGUMENT_TEXT, "PATTERN"}},
    .shared_options = OPTIONS_QUERY,
    .run = run_impls,
};

/* What the name belongs to; "" for a class or protocol, which is the name itself. */
static const char *describe_owner(Arena *arena, Value row)
{
    const char *kind = value_get_text(row, "kind");
    uint64_t implementations = value_get_number(row, "implementations");
    if (text_equal(kind, "class") || text_equal(kind, "protocol"))
        return "";
    if (value_get_text(row, "protocol"))
        return arena_printf(arena, "  declared by %s", format_field(arena, row, "protocol"));
    if (implementations > 1)
        return arena_printf(arena, "  of %s and %" PRIu64 " more", format_field(arena, row, "class"),
                            implementations - 1);
    if (text_equal(kind, "selector") && !implementations)
        return "  sent, but no image implements it";
    return arena_printf(arena, "  of %s", format_field(arena, row, "class"));
}

static void print_found(Context *context, Value row, void *state)
{
    (void)state;
    Arena *arena = context->scratch;
    print(STYLE_FAINT, "%-10s", format_field(arena, row, "kind"));
    print_text(STYLE_STRONG, format_field(arena, row, "name"));
    print_text(STYLE_PLAIN, describe_owner(arena, row));
    if (value_get_text(row, "image") && value_get_number(row, "implementations") <= 1)
        print(STYLE_IMAGE, "  %s", format_field(arena, row, "image"));
    print_newline();
}

static int run_find(Context *context)
{
    Value limit = value_get(context->arguments, "limit");
    if (limit.type == VALUE_NUMBER && !limit.number)
        return error_set(context->error, ERROR_INVALID, "--limit must be at least 1; leave it out to see every name");
    QueryRun run = {&QUESTION_FIND, .print = print_found};
    int r = context_query(context, &run);
    if (r < 0 || run.rows)
        return r;
    print_note("no name holds %s", format_value(context->arena, value_get(context->arguments, "words"), " and "));
    return EXIT_FINDINGS;
}

const Command COMMAND_FIND = {
    "find",
    "Search the names of classes, methods and more",
    "List the classes, protocols, selectors, properties and ivars whose names hold every WORD, in any case and any "
    "order. A name that is just those words comes first, then those that have them as whole words. Exit 1 if there is "
    "none.",
    "find survey manager\nfind --kind selector -f Shop.ipa pay",
    {{"words", ARGUMENT_TEXT, "WORD", .flags = ARGUMENT_REPEATS}},
    {{"kind", ARGUMENT_TEXT, "KIND", "only names of this kind; may be repeated", .flags = ARGUMENT_REPEATS,
      .choices = "class protocol selector property ivar"},
     {"limit", ARGUMENT_NUMBER, "N", "only the best N"}},
    OPTIONS_QUERY,
    run_find,
};
