/* Text that is read a line at a time: operands from standard input, and baselines. */
#pragma once

#include "context.h"

#include <stdio.h>

typedef int LineReader(Context *context, const char *line, size_t number, void *state);

/* Passes each line that is not blank, without a byte order mark or trailing space, until `read_line` fails. */
int each_line(Context *context, FILE *input, const char *name, LineReader *read_line, void *state);

/* Returns an ExitStatus, or a negated ErrorCode, which is reported with the line's number. */
typedef int LineHandler(Context *context, const char *line, void *state);

/*
 * Calls `handle` for each operand in a list, and in place of `-` for each line of standard input that is not blank.
 * It goes on after a bad one, and returns the gravest status: error, then findings, then unknown.
 */
int each_operand_or_line(Context *context, Value operands, LineHandler *handle, void *state);
