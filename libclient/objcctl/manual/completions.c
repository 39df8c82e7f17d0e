/*
 * Writes the completion scripts for bash and zsh, from the table of commands.
 *
 * The names of worlds and classes are not known until Tab is pressed, so for those a script runs `objcctl complete`,
 * with the options on the line that say where to look. A class's name comes from a binary, so neither script ever lets
 * the shell expand one.
 */
#include "check/rule.h"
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

static const char *rule_names(Arena *arena)
{
    TextBuilder names = {0};
    for (size_t i = 0; i < RULE_COUNT; i++)
        text_add_item(arena, &names, " ", RULES[i]->name);
    return text_of(&names);
}

/* The values that are known now, with spaces between them; or NULL. */
static const char *choices_of(Arena *arena, const Argument *argument)
{
    if (text_equal(argument->metavar, "COMMAND"))
        return command_names(arena);
    if (text_equal(argument->metavar, "RULE"))
        return rule_names(arena);
    if (text_equal(argument->metavar, "LEVEL|RULE"))
        return arena_printf(arena, "%s %s %s %s", level_name(LEVEL_ERROR), level_name(LEVEL_WARNING),
                            level_name(LEVEL_NOTE), rule_names(arena));
    return argument->choices;
}

/* The KIND to ask `objcctl complete` for; or NULL. */
static const char *kind_of_names(const Argument *argument)
{
    if (text_equal(argument->name, "world"))
        return "worlds";
    return text_equal(argument->name, "class") || text_equal(argument->name, "superclass") ? "classes" : NULL;
}

static const char *bash_offer(Arena *arena, const Argument *argument)
{
    if (argument->type == ARGUMENT_PATH)
        return "/";
    if (kind_of_names(argument))
        return arena_printf(arena, "@%s", kind_of_names(argument));
    return choices_of(arena, argument) ?: "";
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

static void write_bash_operands(Arena *arena, const Command *command)
{
    const char *further = "";
    printf(" operands=(");
    for (const Argument *operand = command->operands; operand->name; operand++) {
        printf(" '%s'", bash_offer(arena, operand));
        if (operand->flags & ARGUMENT_REPEATS)
            further = bash_offer(arena, operand);
    }
    printf(" ); further='%s'", further);
}

void write_bash_completion(Arena *arena)
{
    printf("# shellcheck shell=bash\n"
           "# Completion for objcctl. What is offered is a list of words, or / for files, or @ and a kind of name.\n"
           "_objcctl_describe() {\n"
           "    case $1 in\n");
    CommandList commands = command_list(arena);
    VEC_EACH (command, &commands) {
        printf("    %s)", (*command)->name);
        write_bash_options(arena, *command);
        write_bash_operands(arena, *command);
        printf(" ;;\n");
    }
    printf("    esac\n"
           "}\n"
           "_objcctl() {\n"
           "    local current=$2 previous=$3 command='' further='' offer word name i position=0\n"
           "    local options=() operands=() where=()\n"
           "    local -A values=()\n   ");
    write_bash_options(arena, NULL);
    printf("\n"
           "    for ((i = 1; i < ${#COMP_WORDS[@]}; i++)); do\n"
           "        word=${COMP_WORDS[i]}\n"
           "        if [[ $word == -* ]]; then\n"
           "            [[ ${values[$word]+set} ]] || continue\n"
           "            [[ ${COMP_WORDS[++i]-} == = ]] && ((i++))\n"
           "            case $word in\n"
           "            -w | --world | --socket | -f | --file | --arch)\n"
           "                name=${COMP_WORDS[i]-}\n"
           "                [[ $name && $i != \"$COMP_CWORD\" ]] && where+=(\"$word\" \"${name/#\\~\\//$HOME/}\") ;;\n"
           "            esac\n"
           "        elif ((i >= COMP_CWORD)); then\n"
           "            continue\n"
           "        elif [[ $command ]]; then\n"
           "            ((position++))\n"
           "        else\n"
           "            command=$word\n"
           "            _objcctl_describe \"$command\"\n"
           "        fi\n"
           "    done\n"
           "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    if [[ $previous == -* && ${values[$previous]+set} ]]; then\n"
           "        offer=${values[$previous]}\n"
           "    elif [[ $current == -* ]]; then\n"
           "        offer=${options[*]}\n"
           "    elif [[ $command ]]; then\n"
           "        offer=${operands[position]-$further}\n"
           "    else\n"
           "        offer='%s'\n"
           "    fi\n",
           command_names(arena));
    puts("    COMPREPLY=()\n"
         "    if [[ $offer == / ]]; then\n"
         "        compopt -o default 2>/dev/null\n"
         "    elif [[ $offer == @* ]]; then\n"
         "        while IFS= read -r name; do\n"
         "            printf -v name %q \"$name\"\n"
         "            COMPREPLY+=(\"$name\")\n"
         "        done < <(\"${1/#\\~\\//$HOME/}\" complete \"${where[@]}\" -- \"${offer#@}\" ${current:+\"$current\"} "
         "2>/dev/null)\n"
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

/* What _arguments is to do for the argument's value. A space shows its name, and offers nothing. */
static const char *zsh_action(Arena *arena, const Argument *argument)
{
    const char *choices = choices_of(arena, argument);
    if (argument->type == ARGUMENT_PATH)
        return "_files";
    if (kind_of_names(argument))
        return arena_printf(arena, "{_objcctl_names %s}", kind_of_names(argument));
    return choices ? arena_printf(arena, "(%s)", choices) : " ";
}

static const char *zsh_value(Arena *arena, const Argument *argument)
{
    if (!argument->metavar)
        return "";
    return arena_printf(arena, ":%s:%s", zsh_quote(arena, argument->metavar, ":"), zsh_action(arena, argument));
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

static const char *zsh_operand_mark(const Argument *operand)
{
    if (operand->flags & ARGUMENT_REPEATS)
        return "*";
    return operand->flags & ARGUMENT_OPTIONAL ? ":" : "";
}

void write_zsh_completion(Arena *arena)
{
    CommandList commands = command_list(arena);
    puts("#compdef objcctl\n"
         "local curcontext=$curcontext state line\n"
         "local -A opt_args\n"
         "local -a own commands globals typed\n"
         "typed=(\"${(@Q)words[1,CURRENT-1]}\" \"${(@Q)words[CURRENT+1,-1]}\")\n"
         "_objcctl_names() {\n"
         "    local i\n"
         "    local -a where names expl\n"
         "    for ((i = 2; i <= $#typed; i++)); do\n"
         "        case $typed[i] in\n"
         "        -w | --world | --socket | -f | --file | --arch)\n"
         "            [[ $typed[i+1] ]] && where+=($typed[i] ${typed[i+1]/#\\~\\//$HOME/}) ;;\n"
         "        --world=?* | --socket=?* | --file=?* | --arch=?*) where+=($typed[i]) ;;\n"
         "        esac\n"
         "    done\n"
         "    names=(${(f)\"$(${typed[1]/#\\~\\//$HOME/} complete $where -- $1 ${(Q)PREFIX} 2>/dev/null)\"})\n"
         "    _wanted $1 expl $1 compadd -a names\n"
         "}\n"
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
            printf("        '%s%s'\n", zsh_operand_mark(operand), zsh_value(arena, operand));
        puts("    ) ;;");
    }
    puts("esac\n_arguments $globals $own");
}
