/*
 * Turns the command line into a map of arguments, by the Command's own description.
 *
 * Options may come anywhere, and a method such as -[Cart total] looks like one. So this walks the words itself, and
 * hands getopt_long() only one option at a time. A command's own options are accepted from its name on.
 */
#include "arguments.h"

#include "crash/crash.h"

#include <getopt.h>

enum { FIRST_LONG_OPTION = 256 };

typedef struct {
    const Argument *argument;
    ValueList values;
} Slot;

typedef VEC(Slot) SlotList;

typedef struct {
    Arena *arena;
    Error *error;
    const Command *command;
    SlotList options; /* the global ones, then the command's */
    SlotList operands;
    WordList words; /* the operands as they were typed */
    VEC(struct option) long_options;
    TextBuilder letters;
} Parser;

static int usage_error(const Parser *parser, const char *problem)
{
    return error_set(parser->error, ERROR_INVALID, "%s; see objcctl %s%s--help", problem,
                     parser->command ? parser->command->name : "", parser->command ? " " : "");
}

static int check_choice(const Parser *parser, const Argument *argument, const char *label, const char *text)
{
    WordList choices = words_of(parser->arena, argument->choices, " ");
    TextBuilder list = {0};
    VEC_EACH (choice, &choices) {
        if (text_equal(*choice, text))
            return 0;
        text_add_item(parser->arena, &list, ", ", *choice);
    }
    if (!choices.count)
        return 0;
    return error_set(parser->error, ERROR_INVALID, "%s must be one of %s, not '%s'", label, text_of(&list), text);
}

static int read_number(const Parser *parser, ArgumentType type, const char *label, const char *text, Value *value)
{
    bool bare = type == ARGUMENT_ADDRESS && strncasecmp(text, "0x", 2) != 0;
    *value = value_number(0);
    if (text_to_number(bare ? arena_printf(parser->arena, "0x%s", text) : text, &value->number))
        return 0;
    return error_set(parser->error, ERROR_INVALID, "%s must be a number of at most 64 bits, %s, not '%s'", label,
                     type == ARGUMENT_ADDRESS ? "in hexadecimal" : "in decimal or after 0x in hexadecimal", text);
}

static int read_value(const Parser *parser, const Argument *argument, const char *label, const char *text, Value *value)
{
    if (argument->type == ARGUMENT_FLAG) {
        *value = value_bool(true);
        return 0;
    }
    if (!*text)
        return error_set(parser->error, ERROR_INVALID, "%s is empty", label);
    if (argument->type == ARGUMENT_NUMBER || argument->type == ARGUMENT_ADDRESS)
        return read_number(parser, argument->type, label, text, value);
    if (argument->type != ARGUMENT_NUMBERS) {
        *value = value_text(text);
        return check_choice(parser, argument, label, text);
    }
    WordList parts = words_of(parser->arena, text, ", ");
    ValueList numbers = {0};
    VEC_EACH (part, &parts) {
        int r = read_number(parser, ARGUMENT_NUMBER, arena_printf(parser->arena, "each of %s", label), *part, value);
        if (r < 0)
            return r;
        VEC_PUSH(parser->arena, &numbers, *value);
    }
    *value = value_list(numbers);
    return 0;
}

static int fill(const Parser *parser, Slot *slot, const char *label, const char *text)
{
    Value value;
    int r = read_value(parser, slot->argument, label, text, &value);
    if (r == 0)
        VEC_PUSH(parser->arena, &slot->values, value);
    return r;
}

static void accept_options(Parser *parser, const Command *command)
{
    ArgumentList options = command_options(parser->arena, command);
    /* The list ends with an empty entry, which moves to its new end. */
    if (parser->long_options.count)
        parser->long_options.count--;
    VEC_EACH (each, &options) {
        const Argument *option = *each;
        bool has_value = option->type != ARGUMENT_FLAG;
        VEC_PUSH(parser->arena, &parser->long_options,
                 {option->name, has_value ? required_argument : no_argument, NULL,
                  FIRST_LONG_OPTION + (int)parser->options.count});
        VEC_PUSH(parser->arena, &parser->options, {option});
        if (option->letter)
            text_add(parser->arena, &parser->letters,
                     arena_printf(parser->arena, "%c%s", option->letter, has_value ? ":" : ""));
    }
    VEC_PUSH(parser->arena, &parser->long_options, {0});
}

static int read_option(Parser *parser, int argc, char **argv)
{
    const char *word = argv[optind];
    int code = getopt_long(argc, argv, text_of(&parser->letters), parser->long_options.items, NULL);
    for (uint32_t i = 0; i < parser->options.count; i++) {
        Slot *slot = &parser->options.items[i];
        if (code == FIRST_LONG_OPTION + (int)i || code == slot->argument->letter)
            return fill(parser, slot, arena_printf(parser->arena, "--%s", slot->argument->name), optarg);
    }
    if (code == ':')
        return usage_error(parser, arena_printf(parser->arena, "%s needs a value", word));
    if (optopt >= FIRST_LONG_OPTION)
        return usage_error(parser, arena_printf(parser->arena, "%.*s takes no value", (int)strcspn(word, "="), word));
    if (parser->command)
        return usage_error(parser, arena_printf(parser->arena, "%s has no option %s", parser->command->name, word));
    return usage_error(parser, arena_printf(parser->arena, "no option %s comes before the command", word));
}

static int read_word(Parser *parser, const char *word)
{
    if (parser->command) {
        VEC_PUSH(parser->arena, &parser->words, word);
        return 0;
    }
    int r = command_find(parser->arena, word, &parser->command, parser->error);
    if (r == 0)
        accept_options(parser, parser->command);
    return r;
}

/* The shell splits -[Cart total] in two unless it is quoted. */
static int check_quoting(const Parser *parser)
{
    for (uint32_t i = 1; i < parser->words.count; i++) {
        const char *first = parser->words.items[i - 1];
        const char *second = parser->words.items[i];
        if ((text_starts_with(first, "-[") || text_starts_with(first, "+[")) && !strchr(first, ']') &&
            text_ends_with(second, "]") && !strchr(second, '['))
            return error_set(parser->error, ERROR_INVALID, "a method needs quotes: '%s %s'", first, second);
    }
    return 0;
}

static int read_operands(Parser *parser)
{
    Arena *arena = parser->arena;
    const Command *command = parser->command;
    uint32_t next = 0;
    for (const Argument *operand = command->operands; operand->name; operand++) {
        Slot slot = {operand};
        while (next < parser->words.count && (!slot.values.count || operand->flags & ARGUMENT_REPEATS)) {
            int r = fill(parser, &slot, operand->metavar, parser->words.items[next++]);
            if (r < 0)
                return r;
        }
        if (!slot.values.count && !(operand->flags & ARGUMENT_OPTIONAL))
            return usage_error(parser, arena_printf(arena, "%s needs %s", command->name, operand->metavar));
        VEC_PUSH(arena, &parser->operands, slot);
    }
    if (next == parser->words.count)
        return 0;
    return usage_error(parser, arena_printf(arena, "%s takes no %soperand, but got '%s'", command->name,
                                            next ? "further " : "", parser->words.items[next]));
}

/* A query of a stored world would ignore --arch and the like, and so answer another question than was asked. */
static int check_options(const Parser *parser, Value arguments)
{
    Arena *arena = parser->arena;
    const Command *command = parser->command;
    bool lacks_file = command->shared_options & OPTIONS_FILE && !value_get_list(arguments, "file").count;
    ArgumentList options = command_options(arena, command);
    VEC_EACH (each, &options) {
        const Argument *option = *each;
        bool given = value_get(arguments, command_key(arena, option->name)).type != VALUE_NIL;
        if (!given && option->flags & ARGUMENT_REQUIRED)
            return usage_error(parser, arena_printf(arena, "%s needs %s %s", command->name,
                                                    option_spelling(arena, option), option->metavar));
        if (given && lacks_file && !command_owns_option(command, option->name))
            return usage_error(
                parser, arena_printf(arena, "--%s tells how to read -f PATH, which was not given", option->name));
    }
    return 0;
}

/* Of an option that does not repeat, the last value counts. */
static Value map_of_slots(Arena *arena, const Slot *slots, uint32_t from, uint32_t to)
{
    FieldList fields = {0};
    for (uint32_t i = from; i < to; i++) {
        ValueList values = slots[i].values;
        if (!values.count)
            continue;
        bool repeats = slots[i].argument->flags & ARGUMENT_REPEATS;
        Value value = repeats ? value_list(values) : values.items[values.count - 1];
        VEC_PUSH(arena, &fields, {command_key(arena, slots[i].argument->name), value});
    }
    return value_map(fields.items, fields.count);
}

/* No option looks like "-", "-[Cart total]" or a line of a log that starts with dashes. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && word[1] != '[' && !strcasestr(word, CRASH_WORDS);
}

int command_line_parse(Arena *arena, int argc, char **argv, CommandLine *line, Error *error)
{
    Parser parser = {arena, error};
    text_add(arena, &parser.letters, "+:");
    accept_options(&parser, NULL);
    uint32_t globals = parser.options.count;
    int r = 0;
    bool options_ended = false;
    while (r == 0 && optind < argc) {
        if (options_ended || !is_option(argv[optind])) {
            r = read_word(&parser, argv[optind++]);
        } else if (text_equal(argv[optind], "--")) {
            options_ended = true;
            optind++;
        } else {
            r = read_option(&parser, argc, argv);
        }
    }
    *line = (CommandLine){parser.command, map_of_slots(arena, parser.options.items, 0, globals)};
    if (r < 0 || !parser.command || value_get_bool(line->globals, "help") || value_get_bool(line->globals, "version"))
        return r;
    r = check_quoting(&parser);
    if (r == 0)
        r = read_operands(&parser);
    if (r < 0)
        return r;
    line->arguments = value_merge(arena, map_of_slots(arena, parser.operands.items, 0, parser.operands.count),
                                  map_of_slots(arena, parser.options.items, globals, parser.options.count));
    return check_options(&parser, line->arguments);
}
