/*
 * A command describes itself once. Parsing, --help, the manual page and the completions all read that description.
 * Each command is defined beside its code, and has a row in commands.def.
 */
#pragma once

#include "value.h"

typedef struct Context Context;

typedef enum { EXIT_CLEAN, EXIT_FINDINGS, EXIT_ERROR, EXIT_UNKNOWN } ExitStatus;

typedef enum {
    ARGUMENT_FLAG,
    ARGUMENT_TEXT,
    ARGUMENT_PATH,    /* text, which shells complete as a file */
    ARGUMENT_NUMBER,  /* decimal, or hexadecimal after 0x */
    ARGUMENT_ADDRESS, /* hexadecimal, with or without 0x, as debuggers and crash reports print it */
    ARGUMENT_NUMBERS, /* a list, written with commas */
} ArgumentType;

enum {
    ARGUMENT_REPEATS = 1,  /* its value is a list */
    ARGUMENT_OPTIONAL = 2, /* of an operand */
    ARGUMENT_REQUIRED = 4, /* of an option */
};

/* An operand or an option. Its value is in Context.arguments under its name, with _ for -, as in the RPC method. */
typedef struct {
    const char *name;
    ArgumentType type;
    const char *metavar; /* PATH; NULL for a flag */
    const char *help;    /* of an option: a phrase with no capital and no full stop */
    char letter;         /* of an option that has a short form */
    unsigned flags;
    const char *choices; /* the only values, with spaces between them */
} Argument;

/* Options that several commands share. */
enum {
    OPTIONS_FILE = 1,      /* -f PATH, which context_world() obeys */
    OPTIONS_SCAN = 2,      /* --arch, --platform, --no-deps */
    OPTIONS_LOAD = 4,      /* --base, --no-weak-imports */
    OPTIONS_REFS = 8,      /* no option: the command needs references from code, so its scans always read them */
    OPTIONS_LINK_MAP = 16, /* --link-map, for a command that reads one build */
    OPTIONS_INPUT = OPTIONS_SCAN | OPTIONS_LOAD,
    OPTIONS_QUERY = OPTIONS_FILE | OPTIONS_INPUT | OPTIONS_LINK_MAP,
};

typedef struct Command {
    const char *name;
    const char *summary;     /* a phrase of at most 60 characters, with no full stop */
    const char *description; /* sentences on one line; \n starts a paragraph */
    const char *example;     /* what follows "objcctl "; \n separates several */
    Argument operands[4];    /* ends at the first without a name; only the last may repeat or be optional */
    Argument options[16];    /* likewise; one of these hides a shared option of the same name */
    unsigned shared_options;
    /* Returns an ExitStatus, or a negated ErrorCode, which is printed and gives EXIT_ERROR. */
    int (*run)(Context *context);
} Command;

typedef struct {
    const char *title;
    const Command *commands[24]; /* ends at the first NULL */
} CommandGroup;

typedef VEC(const Command *) CommandList;
typedef VEC(const Argument *) ArgumentList;
typedef VEC(const char *) WordList;

/* Each ends at the first without a title or name. */
extern const CommandGroup COMMAND_GROUPS[];
extern const Argument GLOBAL_OPTIONS[];

CommandList command_list(Arena *arena);
int command_find(Arena *arena, const char *name, const Command **command, Error *error);
bool command_owns_option(const Command *command, const char *name);
/* Its own options, then the shared ones; for NULL, the global ones. */
ArgumentList command_options(Arena *arena, const Command *command);
/* "register [OPTION]... PATH...". */
const char *command_synopsis(Arena *arena, const Command *command);
/* "-f, --file PATH". */
const char *option_synopsis(Arena *arena, const Argument *option);
/* "-f", or "--json" for one that has no letter. */
const char *option_spelling(Arena *arena, const Argument *option);
/* The RPC name of a command, or the key of an argument: the name with _ for -. */
const char *command_key(Arena *arena, const char *name);
/* The parts of a description, example or list of choices; none for NULL. */
WordList words_of(Arena *arena, const char *text, const char *separators);

#define GROUP(title)
#define COMMAND(constant) extern const Command constant;
#define END_OF_GROUP
#include "commands.def"
