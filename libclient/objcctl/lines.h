/* Text that objcctl reads itself: operands from standard input, baselines, and crash reports. */
#pragma once

#include "context.h"

#include <stdio.h>

typedef int LineReader(Context *context, const char *line, size_t number, void *state);

/*
 * Passes each line that is not blank, without a byte order mark or trailing space, until `read_line` fails. Nothing
 * may have been read from `input` yet.
 */
int each_line(Context *context, FILE *input, const char *name, LineReader *read_line, void *state);

/* Returns an ExitStatus, or a negated ErrorCode, which is reported with the line's number. */
typedef int LineHandler(Context *context, const char *line, void *state);
/* Answers the lines that a LineHandler has put by. Returns an ExitStatus, or a negated ErrorCode, which ends the walk.
 */
typedef int BatchHandler(Context *context, void *state);

/*
 * Calls `handle` for each operand in a list, and in place of `-` for each line of standard input that is not blank.
 * It goes on after a bad one, and returns the gravest status: error, then findings, then unknown.
 */
int each_operand_or_line(Context *context, Value operands, LineHandler *handle, void *state);
/* The same, and it calls `answer` before each wait for more input, and at the end. */
int each_operand_in_batches(Context *context, Value operands, LineHandler *handle, BatchHandler *answer, void *state);

/* The graver of two, in the order above. */
ExitStatus status_gravest(ExitStatus a, ExitStatus b);

/* Adds what one read() gives to `text`, in context->arena. Returns how many bytes that was: 0 at the end of the file.
 */
int read_more(Context *context, int fd, const char *name, TextBuilder *text);
