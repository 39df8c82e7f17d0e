/* Operands from standard input, one a line. */
#pragma once

#include "context.h"

/* Returns an ExitStatus, or a negated ErrorCode, which is reported with the line's number. */
typedef int LineHandler(Context *context, const char *line, void *state);

/*
 * Calls `handle` for each operand in a list, and in place of `-` for each line of standard input that is not blank.
 * It goes on after a bad one, and returns the gravest status: error, then findings, then unknown.
 */
int each_operand_or_line(Context *context, Value operands, LineHandler *handle, void *state);
