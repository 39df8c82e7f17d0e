/*
 * Splits input into lines. It reads the descriptor itself, and not through stdio, so that it knows when it is about
 * to wait: a program that waits for each answer before it asks again gets it, and a long list still costs few writes.
 */
#include "lines.h"

#include "os.h"

#include <ctype.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024 };

int read_more(Context *context, int fd, const char *name, TextBuilder *text)
{
    char block[READ_BYTES];
    ssize_t size = os_read(fd, block, sizeof block);
    if (size < 0)
        return error_set_errno(context->error, ERROR_INPUT, "cannot read %s", name);
    text_add_bytes(context->arena, text, block, (size_t)size);
    return (int)size;
}

/* ---- Lines ---- */

typedef struct {
    Context *context;
    const char *name;
    LineReader *read_line;
    BatchHandler *before_waiting; /* or NULL */
    void *state;
    size_t number;
} Splitter;

static char *trim(char *line)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    size_t length = strlen(line);
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    return text_starts_with(line, BYTE_ORDER_MARK) ? line + strlen(BYTE_ORDER_MARK) : line;
}

/* `line` has no LF, and there is room for a NUL after it. A lone CR ends a line too, though it is not counted. */
static int take_line(Splitter *splitter, char *line, size_t length)
{
    Context *context = splitter->context;
    splitter->number++;
    if (memchr(line, '\0', length))
        return error_set(context->error, ERROR_INPUT,
                         "line %zu of %s has NUL bytes, as UTF-16 does; save it as UTF-8, or pipe it through iconv -f "
                         "UTF-16",
                         splitter->number, splitter->name);
    line[length] = '\0';
    int r = 0;
    for (char *rest = line; r == 0 && rest;) {
        const char *part = trim(strsep(&rest, "\r"));
        if (*part)
            r = splitter->read_line(context, part, splitter->number, splitter->state);
    }
    return r;
}

/* Takes the whole lines out of the buffer. Only its last `fresh` bytes can hold an LF. */
static int take_lines(Splitter *splitter, TextBuilder *buffer, size_t fresh)
{
    char *line = buffer->items;
    char *end = buffer->items + buffer->count;
    for (char *lf = memchr(end - fresh, '\n', fresh); lf; lf = memchr(line, '\n', (size_t)(end - line))) {
        int r = take_line(splitter, line, (size_t)(lf - line));
        if (r != 0)
            return r;
        line = lf + 1;
    }
    buffer->count = (uint32_t)(end - line);
    if (line != buffer->items)
        memmove(buffer->items, line, buffer->count);
    return 0;
}

static int split(Splitter *splitter, int fd)
{
    TextBuilder buffer = {0};
    for (;;) {
        int r = splitter->before_waiting ? splitter->before_waiting(splitter->context, splitter->state) : 0;
        if (r < 0)
            return r;
        int size = read_more(splitter->context, fd, splitter->name, &buffer);
        if (size < 0)
            return size;
        if (size == 0)
            return buffer.count ? take_line(splitter, buffer.items, buffer.count) : 0;
        r = take_lines(splitter, &buffer, (size_t)size);
        if (r != 0)
            return r;
    }
}

int each_line(Context *context, FILE *input, const char *name, LineReader *read_line, void *state)
{
    return split(&(Splitter){context, name, read_line, NULL, state}, fileno(input));
}

/* ---- Operands ---- */

typedef struct {
    LineHandler *handle;
    BatchHandler *answer; /* or NULL */
    void *state;
    ExitStatus status;
    size_t visited;
} Walk;

ExitStatus status_gravest(ExitStatus a, ExitStatus b)
{
    static const int GRAVITY[] = {[EXIT_CLEAN] = 0, [EXIT_UNKNOWN] = 1, [EXIT_FINDINGS] = 2, [EXIT_ERROR] = 3};
    return GRAVITY[b] > GRAVITY[a] ? b : a;
}

/* `number` is 0 for an operand. */
static int visit(Context *context, const char *text, size_t number, void *state)
{
    Walk *walk = state;
    int r = walk->handle(context, text, walk->state);
    if (r < 0 && number)
        print_error("line %zu: %s", number, context->error->message);
    else if (r < 0)
        print_error("%s", context->error->message);
    walk->visited++;
    walk->status = status_gravest(walk->status, r < 0 ? EXIT_ERROR : (ExitStatus)r);
    arena_reset(context->scratch);
    return 0;
}

static int answer_batch(Context *context, Walk *walk)
{
    int r = walk->answer ? walk->answer(context, walk->state) : EXIT_CLEAN;
    if (r < 0)
        return r;
    walk->status = status_gravest(walk->status, (ExitStatus)r);
    return 0;
}

static int answer_and_flush(Context *context, void *walk)
{
    int r = answer_batch(context, walk);
    return r < 0 ? r : output_flush(context->error);
}

int each_operand_in_batches(Context *context, Value operands, LineHandler *handle, BatchHandler *answer, void *state)
{
    Walk walk = {handle, answer, state};
    ValueList list = value_as_list(operands);
    VEC_EACH (operand, &list) {
        Splitter splitter = {context, "standard input", visit, answer_and_flush, &walk};
        int r =
            text_equal(operand->text, "-") ? split(&splitter, STDIN_FILENO) : visit(context, operand->text, 0, &walk);
        if (r < 0)
            return r;
    }
    int r = answer_batch(context, &walk);
    if (r < 0)
        return r;
    if (!walk.visited)
        print_note("standard input is empty, so there is nothing to answer");
    return (int)walk.status;
}

int each_operand_or_line(Context *context, Value operands, LineHandler *handle, void *state)
{
    return each_operand_in_batches(context, operands, handle, NULL, state);
}
