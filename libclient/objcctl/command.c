/* The commands and the options that they share, and how each is found and spelled. */
#include "command.h"

/* clang-format off */
const CommandGroup COMMAND_GROUPS[] = {
#define GROUP(title) {title, {
#define COMMAND(constant) &(constant),
#define END_OF_GROUP }},
#include "commands.def"
    {0},
};

const Argument GLOBAL_OPTIONS[] = {
    {"world", ARGUMENT_TEXT, "WORLD", "the world; default $OBJCD_WORLD, else \"default\"", 'w'},
    {"socket", ARGUMENT_PATH, "PATH", "talk to the objcd at this socket, and start none"},
    {"json", ARGUMENT_FLAG, NULL, "print JSON Lines"},
    {"help", ARGUMENT_FLAG, NULL, "show help, for the command if one is given", 'h'},
    {"version", ARGUMENT_FLAG, NULL, "show the version"},
    {0},
};

static const struct {
    unsigned set;
    Argument option;
} SHARED_OPTIONS[] = {
    {OPTIONS_FILE, {"file", ARGUMENT_PATH, "PATH", "answer from this input and store nothing; may be repeated", 'f',
                    ARGUMENT_REPEATS}},
    {OPTIONS_SCAN, {"arch", ARGUMENT_TEXT, "ARCH",
                    "the slice to read; default the world's, else arm64, arm64e, x86_64 or the only one"}},
    {OPTIONS_SCAN, {"platform", ARGUMENT_TEXT, "PLATFORM",
                    "what to take from an xcframework, such as ios-simulator; default ios, else macos"}},
    {OPTIONS_SCAN, {"no-deps", ARGUMENT_FLAG, NULL, "leave out the libraries that the inputs link"}},
    {OPTIONS_LINK_MAP, {"link-map", ARGUMENT_PATH, "FILE",
                        "the linker's map of an image, to name the static library that code came from; may be repeated",
                        .flags = ARGUMENT_REPEATS}},
    {OPTIONS_LOAD, {"base", ARGUMENT_PATH, "BASE",
                    "the OS: builtin (the default), none, or a shared cache, root folder or saved system"}},
    {OPTIONS_LOAD, {"no-weak-imports", ARGUMENT_FLAG, NULL, "take weakly imported classes that no image has as absent"}},
};
/* clang-format on */

CommandList command_list(Arena *arena)
{
    CommandList list = {0};
    for (const CommandGroup *group = COMMAND_GROUPS; group->title; group++)
        for (const Command *const *command = group->commands; *command; command++)
            VEC_PUSH(arena, &list, *command);
    return list;
}

int command_find(Arena *arena, const char *name, const Command **command, Error *error)
{
    CommandList commands = command_list(arena);
    const char *nearest = NULL;
    size_t least = strlen(name) > 3 ? 3 : 2;
    VEC_EACH (each, &commands) {
        size_t distance = text_distance(arena, name, (*each)->name);
        if (!distance) {
            *command = *each;
            return 0;
        }
        if (distance < least) {
            least = distance;
            nearest = (*each)->name;
        }
    }
    if (nearest)
        return error_set(error, ERROR_INVALID, "no command '%s'; did you mean %s?", name, nearest);
    return error_set(error, ERROR_INVALID, "no command '%s'; objcctl --help lists them", name);
}

bool command_owns_option(const Command *command, const char *name)
{
    for (const Argument *option = command->options; option->name; option++)
        if (text_equal(option->name, name))
            return true;
    return false;
}

ArgumentList command_options(Arena *arena, const Command *command)
{
    ArgumentList list = {0};
    for (const Argument *option = command ? command->options : GLOBAL_OPTIONS; option->name; option++)
        VEC_PUSH(arena, &list, option);
    for (size_t i = 0; command && i < COUNT_OF(SHARED_OPTIONS); i++)
        if (command->shared_options & SHARED_OPTIONS[i].set &&
            !command_owns_option(command, SHARED_OPTIONS[i].option.name))
            VEC_PUSH(arena, &list, &SHARED_OPTIONS[i].option);
    return list;
}

const char *option_spelling(Arena *arena, const Argument *option)
{
    return option->letter ? arena_printf(arena, "-%c", option->letter) : arena_printf(arena, "--%s", option->name);
}

const char *command_synopsis(Arena *arena, const Command *command)
{
    TextBuilder synopsis = {0}, required = {0};
    ArgumentList options = command_options(arena, command);
    bool has_optional = false;
    VEC_EACH (option, &options) {
        if ((*option)->flags & ARGUMENT_REQUIRED)
            text_add(arena, &required,
                     arena_printf(arena, " %s %s", option_spelling(arena, *option), (*option)->metavar));
        else
            has_optional = true;
    }
    text_add(arena, &synopsis,
             arena_printf(arena, "%s%s%s", command->name, has_optional ? " [OPTION]..." : "", text_of(&required)));
    for (const Argument *operand = command->operands; operand->name; operand++) {
        bool optional = operand->flags & ARGUMENT_OPTIONAL;
        text_add(arena, &synopsis,
                 arena_printf(arena, " %s%s%s%s", optional ? "[" : "", operand->metavar, optional ? "]" : "",
                              operand->flags & ARGUMENT_REPEATS ? "..." : ""));
    }
    return text_of(&synopsis);
}

const char *option_synopsis(Arena *arena, const Argument *option)
{
    return arena_printf(arena, "%s--%s%s%s", option->letter ? arena_printf(arena, "-%c, ", option->letter) : "",
                        option->name, option->metavar ? " " : "", option->metavar ?: "");
}

const char *command_key(Arena *arena, const char *name)
{
    char *key = arena_strdup(arena, name);
    for (char *dash = strchr(key, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    return key;
}

WordList words_of(Arena *arena, const char *text, const char *separators)
{
    WordList words = {0};
    char *copy = arena_strdup(arena, text ?: "");
    char *rest;
    for (char *word = strtok_r(copy, separators, &rest); word; word = strtok_r(NULL, separators, &rest))
        VEC_PUSH(arena, &words, word);
    return words;
}
