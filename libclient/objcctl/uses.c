/* The commands refs and swizzles: who refers to something, and who changes methods at run time. */
#include "context.h"

/* "-[Till checkout:] in Shop", for a row with the fields of site_row(). */
static void print_site(Arena *arena, Value row)
{
    const char *function = value_get_text(row, "function");
    if (function)
        print_text(STYLE_STRONG, function);
    else if (value_get(row, "address").type != VALUE_NIL)
        print(STYLE_STRONG, "the function at %s", format_field(arena, row, "address"));
    else
        print_text(STYLE_PLAIN, "somewhere");
    print_text(STYLE_PLAIN, " in ");
    print_text(STYLE_IMAGE, format_field(arena, row, "place"));
}

static void print_reference(Context *context, Value row, void *state)
{
    (void)state;
    print_site(context->scratch, row);
    if (value_get_list(row, "folded").count)
        print(STYLE_PLAIN, ", which shares its code with %s", format_field(context->scratch, row, "folded"));
    print_newline();
}

static int run_refs(Context *context)
{
    context_skip_names(context);
    QueryRun run = {&QUESTION_REFS, .print = print_reference};
    int r = context_query(context, &run);
    if (r < 0 || run.rows)
        return r;
    const char *name = value_get_text(context->arguments, "selector");
    name = name ?: value_get_text(context->arguments, "class");
    name = name ?: value_get_text(context->arguments, "symbol");
    print_note("no loaded code refers to %s", name);
    return EXIT_FINDINGS;
}

const Command COMMAND_REFS = {
    "refs",
    "Show who sends a selector, or uses a class or symbol",
    "Print a line for each function that refers to SELECTOR, or to the class or symbol that an option names. A "
    "function is named by its method, else by its symbol, else by its address. The exit status is 1 if there is none.\n"
    "A stored world must have been registered with --refs. For architectures other than arm64, arm64e and x86_64, "
    "only the image is known.",
    "refs -f Shop.ipa checkout:\nrefs -f Shop.ipa --class UIWebView\nrefs -f Shop.ipa --symbol dlopen",
    {{"selector", ARGUMENT_TEXT, "SELECTOR", .flags = ARGUMENT_OPTIONAL}},
    {{"class", ARGUMENT_TEXT, "NAME", "find the users of this class"},
     {"symbol", ARGUMENT_TEXT, "NAME", "find the users of this C function or variable"}},
    OPTIONS_QUERY | OPTIONS_REFS,
    run_refs,
};

static void print_swizzle(Context *context, Value row, void *state)
{
    (void)state;
    Arena *arena = context->scratch;
    if (value_get_list(row, "selectors").count)
        print_text(STYLE_WARNING, format_value(arena, value_get(row, "selectors"), " "));
    else
        print_text(STYLE_PLAIN, "(selectors chosen at run time)");
    print_text(STYLE_PLAIN, "  by ");
    print_site(arena, row);
    const char *helper = value_get_text(row, "helper");
    if (helper)
        print(STYLE_FAINT, ", through %s", helper);
    print_line(STYLE_FAINT, ", with %s", format_field(arena, row, "call"));
}

static int run_swizzles(Context *context)
{
    context_skip_names(context);
    QueryRun run = {&QUESTION_SWIZZLES, .print = print_swizzle};
    int r = context_query(context, &run);
    if (r < 0)
        return r;
    print_note("%s. This is evidence, not proof: the code may never run, and other ways to hook a method are not seen",
               format_count(context->arena, run.rows, "likely swizzle", "likely swizzles"));
    return EXIT_CLEAN;
}

const Command COMMAND_SWIZZLES = {
    "swizzles",
    "List the code that appears to swizzle methods",
    "Print a line for each function that calls method_exchangeImplementations, class_replaceMethod or "
    "method_setImplementation, or that hands selectors to a helper which does: its selectors, its name and its image. "
    "This is evidence, not proof, since the code may never run. A stored world must have been registered with --refs.",
    "swizzles -f Shop.ipa",
    .shared_options = OPTIONS_QUERY | OPTIONS_REFS,
    .run = run_swizzles,
};
