#include "lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Context *context;
    LineHandler *handle;
    void *state;
    ExitStatus status;
    size_t visited;
} Walk;

/* `number` is 0 for an operand. */
static void visit(Walk *walk, const char *text, size_t number)
{
    static const int gravity[] = {[EXIT_CLEAN] = 0, [EXIT_UNKNOWN] = 1, [EXIT_FINDINGS] = 2, [EXIT_ERROR] = 3};
    int r = walk->handle(walk->context, text, walk->state);
    if (r < 0 && number)
        print_error("line %zu: %s", number, walk->context->error->message);
    else if (r < 0)
        print_error("%s", walk->context->error->message);
    walk->visited++;
    ExitStatus status = r < 0 ? EXIT_ERROR : (ExitStatus)r;
    if (gravity[status] > gravity[walk->status])
        walk->status = status;
    arena_reset(walk->context->scratch);
}

/* A program that waits for each answer before it asks again gets it, and a long list still costs few writes. */
static ssize_t flush_and_read(void *cookie, char *buffer, size_t size)
{
    return output_flush(cookie) < 0 ? 0 : read(STDIN_FILENO, buffer, size);
}

static char *trim(char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t length = strlen(line);
    while (length && isspace((unsigned char)line[length - 1]))
        line[--length] = '\0';
    return text_starts_with(line, byte_order_mark) ? line + strlen(byte_order_mark) : line;
}

int each_line(Context *context, FILE *input, const char *name, LineReader *read_line, void *state)
{
    char *buffer = NULL;
    size_t capacity = 0, number = 0;
    int r = 0;
    for (ssize_t length; r == 0 && (length = getline(&buffer, &capacity, input)) > 0;) {
        number++;
        if (strlen(buffer) != (size_t)length) {
            r = error_set(context->error, ERROR_INPUT,
                          "line %zu of %s has NUL bytes, as UTF-16 does; save it as UTF-8, or pipe it through iconv -f "
                          "UTF-16",
                          number, name);
            continue;
        }
        for (char *rest = buffer; r == 0 && rest;) {
            const char *line = trim(strsep(&rest, "\r"));
            if (*line)
                r = read_line(context, line, number, state);
        }
    }
    if (r == 0 && ferror(input))
        r = error_set_errno(context->error, ERROR_SYSTEM, "cannot read %s", name);
    free(buffer);
    return r;
}

static int visit_line(Context *context, const char *line, size_t number, void *walk)
{
    (void)context;
    visit(walk, line, number);
    return 0;
}

static int visit_lines(Walk *walk)
{
    Error *error = walk->context->error;
    FILE *input = fopencookie(error, "r", (cookie_io_functions_t){.read = flush_and_read});
    if (!input)
        return error_set_errno(error, ERROR_SYSTEM, "cannot read standard input");
    int r = each_line(walk->context, input, "standard input", visit_line, walk);
    fclose(input);
    return r;
}

int each_operand_or_line(Context *context, Value operands, LineHandler *handle, void *state)
{
    Walk walk = {context, handle, state};
    ValueList list = value_as_list(operands);
    VEC_EACH (operand, &list) {
        int r = 0;
        if (text_equal(operand->text, "-"))
            r = visit_lines(&walk);
        else
            visit(&walk, operand->text, 0);
        if (r < 0)
            return r;
    }
    if (!walk.visited)
        print_note("standard input is empty, so there is nothing to answer");
    return (int)walk.status;
}
