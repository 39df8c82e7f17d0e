/* Formats a line of the log, with its control characters escaped, for the journal or for a plain file. */
#include "log.h"

#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Arena arena;
    int priority;
    char text[4096];
} Line;

static int print(void *context)
{
    Line *line = context;
    const char *text = text_escape(&line->arena, line->text);
    if (getenv("JOURNAL_STREAM"))
        return fprintf(stderr, "<%d>%s\n", line->priority, text);
    return fprintf(stderr, "objcd: %s\n", text);
}

void log_line(int priority, const char *format, ...)
{
    Line line = {.priority = priority};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    Error ignored;
    arena_run(&line.arena, print, &line, &ignored);
    arena_free(&line.arena);
}
