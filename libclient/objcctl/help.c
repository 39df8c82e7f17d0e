/* Prints --help, for objcctl and for each command, from the table of commands and the table of rules. */
#include "help.h"

#include "check/rule.h"
#include "traces.h"

enum { PAGE_WIDTH = 80, TERM_WIDTH = 26 };

const char HELP_DESCRIPTION[] =
    "Load Mach-O files as Apple's Objective-C runtime would, and ask what it would do. Nothing in them is executed. "
    "objcd keeps the result as a world, one simulated process, and starts by itself when it is needed.";

const Term HELP_EXIT_STATUSES[] = {
    {"0", "found, or clean"},
    {"1", "not found, findings or differences"},
    {"2", "error"},
    {"3", "unknown: the answer lies in a library that is not registered"},
    {0},
};

const Term HELP_VARIABLES[] = {
    {"OBJCD_WORLD", "the world, where -w is not given"},
    {"OBJCD_SOCKET", "objcd's socket; default $XDG_RUNTIME_DIR/objcd/socket, else in a private folder under /tmp"},
    {"OBJCD_STATE_DIR", "where an objcd that objcctl starts keeps its worlds; default $XDG_STATE_HOME/objcd, else "
                        "~/.local/state/objcd"},
    {"NO_COLOR", "if not empty, no colour on a terminal"},
    {"OBJC_HELP", "if set, list the OBJC_PRINT_ variables"},
    {0},
};

/* Continues a line that is `column` wide so far, and starts any further lines at `indent`. */
static void print_wrapped(Arena *arena, const char *text, int column, int indent)
{
    WordList words = words_of(arena, text, " ");
    VEC_EACH (word, &words) {
        int length = (int)strlen(*word);
        if (column > indent && column + 1 + length > PAGE_WIDTH) {
            print_newline();
            column = 0;
        }
        int gap = column > 0;
        if (column < indent)
            gap = indent - column;
        print(STYLE_PLAIN, "%*s%s", gap, "", *word);
        column += gap + length;
    }
    print_newline();
}

/* The meaning starts at `indent`: on the same line if the term leaves room, else on the next. */
static void print_term(Arena *arena, const char *term, const char *meaning, int indent)
{
    int column = 2 + (int)strlen(term);
    print(STYLE_PLAIN, "  %s", term);
    if (column + 2 > indent) {
        print_newline();
        column = 0;
    }
    print_wrapped(arena, meaning, column, indent);
}

static void print_heading(const char *heading)
{
    print_newline();
    print_line(STYLE_STRONG, "%s:", heading);
}

static void print_options(Arena *arena, const char *heading, const Command *command)
{
    ArgumentList options = command_options(arena, command);
    if (options.count)
        print_heading(heading);
    VEC_EACH (option, &options)
        print_term(arena, arena_printf(arena, "%s%s", (*option)->letter ? "" : "    ", option_synopsis(arena, *option)),
                   (*option)->help, TERM_WIDTH + 2);
}

static void print_overview(Arena *arena)
{
    enum { NAME_WIDTH = 20 };
    print_line(STYLE_STRONG, "Usage: objcctl [OPTION]... COMMAND [ARGUMENT]...");
    print_newline();
    print_wrapped(arena, HELP_DESCRIPTION, 0, 0);
    for (const CommandGroup *group = COMMAND_GROUPS; group->title; group++) {
        print_heading(group->title);
        for (const Command *const *command = group->commands; *command; command++) {
            print_term(arena, (*command)->name, (*command)->summary, NAME_WIDTH);
            print_line(STYLE_FAINT, "%*sobjcctl %.*s", NAME_WIDTH + 2, "", (int)strcspn((*command)->example, "\n"),
                       (*command)->example);
        }
    }
    print_options(arena, "Options, before or after the command", NULL);
    print_heading("Exit status");
    for (const Term *status = HELP_EXIT_STATUSES; status->term; status++)
        print_term(arena, status->term, status->meaning, 5);
    print_newline();
    print_line(STYLE_PLAIN, "objcctl COMMAND --help tells more, and so does man objcctl.");
}

const Term *help_rules(Arena *arena, const Command *command)
{
    Term *terms = ARENA_ARRAY(arena, Term, RULE_COUNT + 1);
    for (size_t i = 0; command == &COMMAND_CHECK && i < RULE_COUNT; i++) {
        const Rule *rule = RULES[i];
        terms[i].term = arena_printf(arena, "%s (%s)", rule->name, level_name(rule->level));
        terms[i].meaning = arena_printf(arena, "%s. %s Fix: %s", rule->summary, rule->explanation, rule->fix);
    }
    return terms;
}

static void print_rules(Arena *arena, const Command *command)
{
    enum { RULE_INDENT = 6 };
    const Term *rules = help_rules(arena, command);
    if (rules->term)
        print_heading("Rules");
    for (const Term *rule = rules; rule->term; rule++)
        print_term(arena, rule->term, rule->meaning, RULE_INDENT);
}

static void print_command(Arena *arena, const Command *command)
{
    print_line(STYLE_STRONG, "Usage: objcctl %s", command_synopsis(arena, command));
    WordList paragraphs = words_of(arena, command->description, "\n");
    VEC_EACH (paragraph, &paragraphs) {
        print_newline();
        print_wrapped(arena, *paragraph, 0, 0);
    }
    print_rules(arena, command);
    print_options(arena, "Options", command);
    print_options(arena, "Options of every command", NULL);
    WordList examples = words_of(arena, command->example, "\n");
    print_heading(examples.count == 1 ? "Example" : "Examples");
    VEC_EACH (example, &examples)
        print_line(STYLE_PLAIN, "  objcctl %s", *example);
}

static Value describe_command(Arena *arena, const Command *command)
{
    ArgumentList options = command_options(arena, command);
    WordList lines = words_of(arena, command->example, "\n");
    ValueList rows = {0};
    ValueList examples = {0};
    VEC_EACH (each, &options) {
        const Argument *option = *each;
        VEC_PUSH(arena, &rows,
                 MAP_NEW(arena, {"option", value_text(option->name)},
                         {"letter", value_text(option->letter ? arena_copy(arena, &option->letter, 1) : NULL)},
                         {"value", value_text(option->metavar)}, {"help", value_text(option->help)}));
    }
    VEC_EACH (example, &lines)
        VEC_PUSH(arena, &examples, value_text(*example));
    return MAP_NEW(arena, {"command", value_text(command->name)}, {"summary", value_text(command->summary)},
                   {"usage", value_text(command_synopsis(arena, command))},
                   {"description", value_text(command->description)}, {"options", value_list(rows)},
                   {"examples", value_list(examples)});
}

void help_print(Context *context, const Command *command)
{
    if (context->json) {
        CommandList commands = command_list(context->arena);
        VEC_EACH (each, &commands)
            if (!command || *each == command)
                print_json(describe_command(context->arena, *each));
    } else if (command) {
        print_command(context->arena, command);
    } else {
        print_overview(context->arena);
    }
}

void help_print_traces(void)
{
    print_trace("objc: Set a variable to YES to trace what objcctl register, or a query with -f, loads.");
    print_trace("objc: OBJC_HELP: list these variables");
    for (size_t i = 0; i < TRACE_COUNT; i++)
        print_trace("objc: %s: %s", TRACES[i].variable, TRACES[i].summary);
}

static int run_help(Context *context)
{
    const char *name = value_get_text(context->arguments, "command");
    const Command *command = NULL;
    int r = name ? command_find(context->arena, name, &command, context->error) : 0;
    if (r == 0)
        help_print(context, command);
    return r;
}

const Command COMMAND_HELP = {
    "help",
    "Show help for a command",
    "Show a command's options and examples, or list the commands.",
    "help resolve",
    {{"command", ARGUMENT_TEXT, "COMMAND", .flags = ARGUMENT_OPTIONAL}},
    .run = run_help,
};
