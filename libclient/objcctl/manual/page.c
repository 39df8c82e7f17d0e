/* Writes the manual page objcctl(1), in man(7) markup, from the same tables as --help. */
#include "manual.h"
#include "traces.h"

#include <stdio.h>

/* groff would print these as typographic characters, and then an example could not be pasted. NULL for the others. */
static const char *escape_of(char character)
{
    switch (character) {
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '\\':
        return "\\e";
    case '^':
        return "\\(ha";
    case '~':
        return "\\(ti";
    default:
        return NULL;
    }
}

/* The empty character in front keeps a line that starts with a dot from being taken for a request. */
static void write_line(const char *font, const char *text)
{
    printf("\\&%s", font);
    for (; *text; text++) {
        const char *escape = escape_of(*text);
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*text);
    }
    puts(*font ? "\\fR" : "");
}

static void write_term(const char *term, const char *meaning)
{
    puts(".TP");
    write_line("\\fB", term);
    write_line("", meaning);
}

static void write_terms(const char *section, const Term *terms)
{
    printf(".SH %s\n", section);
    for (; terms->term; terms++)
        write_term(terms->term, terms->meaning);
}

static void write_options(Arena *arena, const Command *command)
{
    ArgumentList options = command_options(arena, command);
    VEC_EACH (option, &options)
        write_term(option_synopsis(arena, *option), (*option)->help);
}

static void write_command(Arena *arena, const Command *command)
{
    puts(".PP");
    write_line("\\fB", command_synopsis(arena, command));
    puts(".RS");
    WordList paragraphs = words_of(arena, command->description, "\n");
    VEC_EACH (paragraph, &paragraphs) {
        if (paragraph != paragraphs.items)
            puts(".PP");
        write_line("", *paragraph);
    }
    for (const Term *rule = help_rules(arena, command); rule->term; rule++)
        write_term(rule->term, rule->meaning);
    write_options(arena, command);
    puts(".PP\n.EX");
    WordList examples = words_of(arena, command->example, "\n");
    VEC_EACH (example, &examples)
        write_line("", arena_printf(arena, "$ objcctl %s", *example));
    puts(".EE\n.RE");
}

void write_manual_page(Arena *arena)
{
    puts(".TH OBJCCTL 1 \"\" \"objcd " OBJCD_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\nobjcctl \\- ask what the Objective-C runtime would do with Mach-O files\n"
         ".SH SYNOPSIS\n.B objcctl\n[\\fIOPTION\\fR]... \\fICOMMAND\\fR [\\fIARGUMENT\\fR]...\n.SH DESCRIPTION");
    write_line("", HELP_DESCRIPTION);
    puts(".PP");
    write_line("", "Results go to standard output, and notes and errors to standard error. Backslashes, control "
                   "characters and invalid bytes in a name are written as \\xNN. An operand such as '-[Cart total]' "
                   "needs no -- before it.");
    puts(".SH OPTIONS\nThese go before or after the command.");
    write_options(arena, NULL);
    puts(".SH COMMANDS");
    for (const CommandGroup *group = COMMAND_GROUPS; group->title; group++) {
        printf(".SS %s\n", group->title);
        for (const Command *const *command = group->commands; *command; command++)
            write_command(arena, *command);
    }
    write_terms("EXIT STATUS", HELP_EXIT_STATUSES);
    write_terms("ENVIRONMENT", HELP_VARIABLES);
    for (size_t i = 0; i < TRACE_COUNT; i++)
        write_term(TRACES[i].variable, arena_printf(arena, "if YES, %s", TRACES[i].summary));
    puts(".SH SEE ALSO\n.BR objcd (1)");
}
