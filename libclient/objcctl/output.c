/*
 * objcctl's two streams, and the escaping and colouring of what goes to them.
 *
 * They are buffered here and not by stdio, which gives up when a descriptor is non-blocking and full. Node.js, and so
 * many a CI runner, leaves its children's pipes that way.
 */
#include "output.h"

#include "readable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    int fd;
    bool is_coloured;
    bool flushes_lines;
    int first_error; /* errno is long gone by the time that main() asks */
    size_t used;
    char buffer[64 * 1024];
} Stream;

static Stream out;
static Stream err;
static Arena line; /* reset after each piece of output */

/*
 * The socket would take a closed stream's number, and get its text. This holds the number with a descriptor that is
 * open the wrong way round, so that using it fails as it would have.
 */
static void hold_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void output_open(void)
{
    hold_closed_streams();
    const char *no_color = getenv("NO_COLOR");
    bool wants_colour = !(no_color && *no_color) && !text_equal(getenv("TERM"), "dumb");
    out.fd = STDOUT_FILENO;
    out.flushes_lines = isatty(out.fd);
    out.is_coloured = wants_colour && out.flushes_lines;
    err.fd = STDERR_FILENO;
    err.flushes_lines = true;
    err.is_coloured = wants_colour && isatty(err.fd);
}

static void write_now(Stream *stream, const void *bytes, size_t size)
{
    if (!stream->first_error && !os_write_all(stream->fd, bytes, size))
        stream->first_error = errno;
}

static void flush(Stream *stream)
{
    write_now(stream, stream->buffer, stream->used);
    stream->used = 0;
}

static void put_bytes(Stream *stream, const void *bytes, size_t size)
{
    if (size > sizeof stream->buffer - stream->used)
        flush(stream);
    if (size > sizeof stream->buffer) {
        write_now(stream, bytes, size);
    } else if (size) {
        memcpy(stream->buffer + stream->used, bytes, size);
        stream->used += size;
    }
}

static void put(Stream *stream, const char *text)
{
    put_bytes(stream, text, strlen(text));
    if (stream->flushes_lines && strchr(text, '\n'))
        flush(stream);
}

int output_flush(Error *error)
{
    for (const char *clash = readable_next_clash(); clash; clash = readable_next_clash())
        print_note("%s", clash);
    flush(&out);
    errno = out.first_error;
    return out.first_error ? error_set_errno(error, ERROR_SYSTEM, "cannot write to standard output") : 0;
}

bool output_failed(void)
{
    return out.first_error != 0;
}

static void put_escaped(Stream *stream, Style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "\033[1m", [STYLE_FAINT] = "\033[2m",    [STYLE_IMAGE] = "\033[36m",
        [STYLE_GOOD] = "\033[32m",  [STYLE_WARNING] = "\033[33m", [STYLE_ERROR] = "\033[1;31m"};
    bool styled = style != STYLE_PLAIN && stream->is_coloured;
    if (styled)
        put(stream, codes[style]);
    put(stream, text);
    if (styled)
        put(stream, "\033[0m");
}

static void put_styled(Stream *stream, Style style, const char *text)
{
    put_escaped(stream, style, text_escape(&line, readable_text(&line, text)));
    arena_reset(&line);
}

__attribute__((format(printf, 3, 0))) static void put_formatted(Stream *stream, Style style, const char *format,
                                                                va_list arguments)
{
    put_styled(stream, style, arena_vprintf(&line, format, arguments));
}

void print(Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(&out, style, format, arguments);
    va_end(arguments);
}

void print_text(Style style, const char *text)
{
    put_styled(&out, style, text);
}

void print_escaped(Style style, const char *text)
{
    put_escaped(&out, style, text);
}

void print_line(Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(&out, style, format, arguments);
    va_end(arguments);
    print_newline();
}

void print_binary(Bytes content)
{
    put_bytes(&out, content.data, content.size);
}

void print_newline(void)
{
    put(&out, "\n");
}

void print_tab(void)
{
    put(&out, "\t");
}

/* stdout goes first, so that the two keep their order where they share a file. */
__attribute__((format(printf, 3, 0))) static void put_message(Style style, const char *level, const char *format,
                                                              va_list arguments)
{
    flush(&out);
    if (level) {
        put(&err, "objcctl: ");
        put_styled(&err, style, level);
        put(&err, " ");
    }
    put_formatted(&err, STYLE_PLAIN, format, arguments);
    put(&err, "\n");
}

#define MESSAGE_PRINTER(name, style, level)           \
    void name(const char *format, ...)                \
    {                                                 \
        va_list arguments;                            \
        va_start(arguments, format);                  \
        put_message(style, level, format, arguments); \
        va_end(arguments);                            \
    }

MESSAGE_PRINTER(print_note, STYLE_STRONG, "note:")
MESSAGE_PRINTER(print_warning, STYLE_WARNING, "warning:")
MESSAGE_PRINTER(print_error, STYLE_ERROR, "error:")
MESSAGE_PRINTER(print_trace, STYLE_PLAIN, NULL)
