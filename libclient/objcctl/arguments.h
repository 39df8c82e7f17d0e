/* From a command line to a command and a map of its arguments. */
#pragma once

#include "command.h"

typedef struct {
    const Command *command; /* NULL if there is none */
    Value globals, arguments;
} CommandLine;

/* With --help or --version, the operands are not checked. */
int command_line_parse(Arena *arena, int argc, char **argv, CommandLine *line, Error *error);
