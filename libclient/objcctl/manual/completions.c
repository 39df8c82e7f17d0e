/* Completion for bash and zsh. Neither talks to objcd, so pressing Tab never starts or waits for it. */
#include "manual.h"

#include <stdio.h>

static const char *command_names(Arena *arena)
{
    CommandList commands = command_list(arena);
    TextBuilder names = {0};
    VEC_EACH (command, &commands)
        text_add_item(arena, &names, " ", (*command)->name);
    return text_of(&names);
}

static const char *choices_of(Arena *arena, const Argument *argument)
{
    return text_equal(argument->metavar, "COMMAND") ? command_names(arena) : argument->choices;
}

static const char *bash_offer(Arena *arena, const Argument *argument)
{
    return argument->type == ARGUMENT_PATH ? "/" : choices_of(arena, argument) ?: "";
}

static void write_bash_options(Arena *arena, const Command *command)
{
    ArgumentList options = command_options(arena, command);
    VEC_EACH (each, &options) {
        const Argument *option = *each;
        printf(" options+=(--%s);", option->name);
        if (option->metavar)
            printf(" values[--%s]='%s';", option->name, bash_offer(arena, option));
        if (option->metavar && option->letter)
            printf(" values[-%c]='%s';", option->letter, bash_offer(arena, option));
    }
}

void write_bash_completion(Arena *arena)
{
    printf("# shellcheck shell=bash\n"
           "# Completion for objcctl. What is offered is a list of words, or / for files.\n"
           "_objcctl() {\n"
           "    local current=$2 previous=$3 command='' offer='' i options=()\n"
           "    local -A values=()\n   ");
    write_bash_options(arena, NULL);
    printf("\n"
           "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
           "        case ${COMP_WORDS[i]} in\n"
           "        =) ((i++)) ;;\n"
           "        -*) [[ ${values[${COMP_WORDS[i]}]+set} && ${COMP_WORDS[i + 1]} != = ]] && ((i++)) ;;\n"
           "        *) command=${COMP_WORDS[i]} && break ;;\n"
           "        esac\n"
           "    done\n"
           "    case $command in\n"
           "    '') offer='%s' ;;\n",
           command_names(arena));
    CommandList commands = command_list(arena);
    VEC_EACH (command, &commands) {
        printf("    %s)", (*command)->name);
        write_bash_options(arena, *command);
        printf(" offer='%s' ;;\n", bash_offer(arena, &(*command)->operands[0]));
    }
    puts("    esac\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    if [[ $previous && ${values[$previous]+set} ]]; then\n"
         "        offer=${values[$previous]}\n"
         "    elif [[ $current == -* ]]; then\n"
         "        offer=${options[*]}\n"
         "    fi\n"
         "    COMPREPLY=()\n"
         "    if [[ $offer == / ]]; then\n"
         "        compopt -o default 2>/dev/null\n"
         "    else\n"
         "        mapfile -t COMPREPLY < <(compgen -W \"$offer\" -- \"$current\")\n"
         "    fi\n"
         "}\n"
         "complete -F _objcctl objcctl");
}

/* For the inside of single quotes, where _arguments or _describe gives the `special` characters a meaning. */
static const char *zsh_quote(Arena *arena, const char *text, const char *special)
{
    TextBuilder quoted = {0};
    for (; *text; text++) {
        if (*text == '\'')
            text_add(arena, &quoted, "'\\'");
        else if (strchr(special, *text))
            text_add(arena, &quoted, "\\");
        text_add_bytes(arena, &quoted, text, 1);
    }
    return text_of(&quoted);
}

static const char *zsh_value(Arena *arena, const Argument *argument)
{
    const char *choices = choices_of(arena, argument);
    if (!argument->metavar)
        return "";
    if (choices)
        return arena_printf(arena, ":%s:(%s)", zsh_quote(arena, argument->metavar, ":"), choices);
    return arena_printf(arena, ":%s:%s", zsh_quote(arena, argument->metavar, ":"),
                        argument->type == ARGUMENT_PATH ? "_files" : " ");
}

static void write_zsh_options(Arena *arena, const Command *command, const char *indent)
{
    ArgumentList options = command_options(arena, command);
    VEC_EACH (each, &options) {
        const Argument *option = *each;
        const char *repeats = option->flags & ARGUMENT_REPEATS ? "*" : "";
        const char *rest =
            arena_printf(arena, "[%s]%s", zsh_quote(arena, option->help, "[]"), zsh_value(arena, option));
        printf("%s'%s--%s%s%s'\n", indent, repeats, option->name, option->metavar ? "=" : "", rest);
        if (option->letter)
            printf("%s'%s-%c%s%s'\n", indent, repeats, option->letter, option->metavar ? "+" : "", rest);
    }
}

void write_zsh_completion(Arena *arena)
{
    CommandList commands = command_list(arena);
    puts("#compdef objcctl\n"
         "local curcontext=$curcontext state line\n"
         "local -A opt_args\n"
         "local -a own commands globals\n"
         "globals=(");
    write_zsh_options(arena, NULL, "    ");
    puts(")\ncommands=(");
    VEC_EACH (command, &commands)
        printf("    '%s:%s'\n", (*command)->name, zsh_quote(arena, (*command)->summary, ""));
    puts(")\n"
         "_arguments -C $globals '(-)1:command:->command' '(-)*::argument:->argument' && return\n"
         "if [[ $state == command ]]; then\n"
         "    _describe command commands\n"
         "    return\n"
         "fi\n"
         "case $words[1] in");
    VEC_EACH (command, &commands) {
        printf("%s)\n    own=(\n", (*command)->name);
        write_zsh_options(arena, *command, "        ");
        for (const Argument *operand = (*command)->operands; operand->name; operand++)
            printf("        '%s%s'\n",
                   operand->flags & ARGUMENT_REPEATS    ? "*"
                   : operand->flags & ARGUMENT_OPTIONAL ? ":"
                                                        : "",
                   zsh_value(arena, operand));
        puts("    ) ;;");
    }
    puts("esac\n_arguments $globals $own");
}
