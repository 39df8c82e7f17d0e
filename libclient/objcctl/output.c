#include "output.h"

#include "readable.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static Arena line;            /* reset after each piece of output */
static bool coloured[3];      /* by descriptor */
static int first_write_error; /* errno is long gone by the time that main() asks */

void output_open(void)
{
    /* The socket would take a closed stream's number, and get its text. This holds the number, and fails as it would.
     */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_PATH);
    const char *no_color = getenv("NO_COLOR");
    bool wanted = !(no_color && *no_color) && !text_equal(getenv("TERM"), "dumb");
    coloured[STDOUT_FILENO] = wanted && isatty(STDOUT_FILENO);
    coloured[STDERR_FILENO] = wanted && isatty(STDERR_FILENO);
    setvbuf(stderr, NULL, _IOLBF, 0);
}

static void put(FILE *stream, const char *text)
{
    if (fputs_unlocked(text, stream) == EOF && stream == stdout && !first_write_error)
        first_write_error = errno;
}

static void flush_stdout(void)
{
    if (fflush(stdout) == EOF && !first_write_error)
        first_write_error = errno;
}

int output_flush(Error *error)
{
    for (const char *clash = readable_next_clash(); clash; clash = readable_next_clash())
        print_note("%s", clash);
    flush_stdout();
    errno = first_write_error;
    return first_write_error ? error_set_errno(error, ERROR_SYSTEM, "cannot write to standard output") : 0;
}

bool output_failed(void)
{
    return first_write_error != 0;
}

static void put_escaped(FILE *stream, Style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "\033[1m", [STYLE_FAINT] = "\033[2m",    [STYLE_IMAGE] = "\033[36m",
        [STYLE_GOOD] = "\033[32m",  [STYLE_WARNING] = "\033[33m", [STYLE_ERROR] = "\033[1;31m"};
    bool styled = style != STYLE_PLAIN && coloured[stream == stdout ? STDOUT_FILENO : STDERR_FILENO];
    if (styled)
        put(stream, codes[style]);
    put(stream, text);
    if (styled)
        put(stream, "\033[0m");
}

static void put_styled(FILE *stream, Style style, const char *text)
{
    put_escaped(stream, style, text_escape(&line, readable_text(&line, text)));
    arena_reset(&line);
}

__attribute__((format(printf, 3, 0))) static void put_formatted(FILE *stream, Style style, const char *format,
                                                                va_list arguments)
{
    put_styled(stream, style, arena_vprintf(&line, format, arguments));
}

void print(Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(stdout, style, format, arguments);
    va_end(arguments);
}

void print_text(Style style, const char *text)
{
    put_styled(stdout, style, text);
}

void print_escaped(Style style, const char *text)
{
    put_escaped(stdout, style, text);
}

void print_line(Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(stdout, style, format, arguments);
    va_end(arguments);
    print_newline();
}

void print_binary(Bytes content)
{
    if (fwrite(content.data, 1, content.size, stdout) < content.size && !first_write_error)
        first_write_error = errno;
}

void print_newline(void)
{
    put(stdout, "\n");
}

void print_tab(void)
{
    put(stdout, "\t");
}

/* stdout goes first, so that the two keep their order where they share a file. */
__attribute__((format(printf, 3, 0))) static void put_message(Style style, const char *level, const char *format,
                                                              va_list arguments)
{
    flush_stdout();
    if (level) {
        put(stderr, "objcctl: ");
        put_styled(stderr, style, level);
        put(stderr, " ");
    }
    put_formatted(stderr, STYLE_PLAIN, format, arguments);
    put(stderr, "\n");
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

/* JSON holds only Unicode. Other text is escaped, as is text that looks escaped, so \xNN always stands for a byte. */
static const char *json_text(const char *text)
{
    return text_is_utf8(text, strlen(text)) && !strstr(text, "\\x") ? text : text_escape(&line, text);
}

static json_t *json_of(Value value)
{
    json_t *json;
    switch (value.type) {
    case VALUE_BOOL:
        return json_boolean(value.number);
    case VALUE_NUMBER:
        if (value.number <= INT64_MAX)
            return json_integer((json_int_t)value.number);
        __attribute__((fallthrough));
    case VALUE_ADDRESS:
        return json_sprintf("0x%" PRIx64, value.number);
    case VALUE_TEXT:
        return json_string_nocheck(json_text(value.text));
    case VALUE_BYTES: /* text that was too long for the wire to pass as such */
        return json_string_nocheck(json_text(arena_copy(&line, value.text, value.count)));
    case VALUE_LIST:
        json = json_array();
        for (uint32_t i = 0; i < value.count; i++)
            json_array_append_new(json, json_of(value.items[i]));
        return json;
    case VALUE_MAP:
        json = json_object();
        for (uint32_t i = 0; i < value.count; i++)
            json_object_set_new_nocheck(json, json_text(value.fields[i].name), json_of(value.fields[i].value));
        return json;
    default:
        return json_null();
    }
}

static void *json_allocate(size_t size)
{
    return arena_alloc(&line, 1, size);
}

static void json_release(void *memory)
{
    (void)memory;
}

/* ASCII only, which keeps C1 and bidirectional controls from the terminal. */
static const char *dump_json(Value value)
{
    json_set_alloc_funcs(json_allocate, json_release);
    return json_dumps(json_of(value), JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
}

void print_json(Value row)
{
    put(stdout, dump_json(row));
    print_newline();
    arena_reset(&line);
}

const char *format_json(Arena *arena, Value value)
{
    const char *text = arena_strdup(arena, dump_json(value));
    arena_reset(&line);
    return text;
}

const char *format_value(Arena *arena, Value value, const char *separator)
{
    TextBuilder items = {0};
    switch (value.type) {
    case VALUE_BOOL:
        return value.number ? "yes" : "no";
    case VALUE_NUMBER:
        return arena_printf(arena, "%" PRIu64, value.number);
    case VALUE_ADDRESS:
        return arena_printf(arena, "0x%" PRIx64, value.number);
    case VALUE_TEXT:
        return value.count ? value.text : "-";
    case VALUE_BYTES:
        return arena_copy(arena, value.text, value.count);
    case VALUE_LIST:
        for (uint32_t i = 0; i < value.count; i++)
            text_add_item(arena, &items, separator, format_value(arena, value.items[i], separator));
        return items.count ? items.items : "-";
    default:
        return "-";
    }
}

const char *format_field(Arena *arena, Value row, const char *name)
{
    return format_value(arena, value_get(row, name), ", ");
}

const char *format_image(Arena *arena, Value row)
{
    const char *image = format_field(arena, row, "image"), *member = value_get_text(row, "member");
    if (!member)
        return image;
    const char *archive = arena_printf(arena, "%s(", text_leaf(image));
    if (text_starts_with(member, archive))
        return arena_printf(arena, "%s(%s", image, member + strlen(archive));
    return arena_printf(arena, "%s(%s)", image, member);
}

const char *format_count(Arena *arena, uint64_t count, const char *one, const char *many)
{
    return arena_printf(arena, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

const char *format_bytes(Arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024)
        return format_count(arena, bytes, "byte", "bytes");
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return arena_printf(arena, "%.1f %s", size, units[unit]);
}

int printed_width(Arena *arena, const char *text)
{
    int width = 0;
    for (text = text_escape(arena, readable_text(arena, text)); *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

typedef struct {
    int width;
    bool numeric;
} ColumnShape;

/* A nil row stands for the headings. */
static void print_cells(Arena *arena, const Column *columns, const ColumnShape *shapes, Value row)
{
    for (size_t i = 0; columns[i].heading; i++) {
        const char *text = row.type == VALUE_NIL ? columns[i].heading : format_field(arena, row, columns[i].field);
        int padding = shapes[i].width - printed_width(arena, text);
        print(STYLE_PLAIN, "%*s", (i ? 2 : 0) + (shapes[i].numeric ? padding : 0), "");
        print_text(row.type == VALUE_NIL ? STYLE_FAINT : STYLE_PLAIN, text);
        if (!shapes[i].numeric && columns[i + 1].heading)
            print(STYLE_PLAIN, "%*s", padding, "");
    }
    print_newline();
}

void print_columns(Arena *arena, const Column *columns, ValueList rows)
{
    VEC(ColumnShape) shapes = {0};
    for (const Column *column = columns; column->heading; column++) {
        ColumnShape shape = {printed_width(arena, column->heading)};
        VEC_EACH (row, &rows) {
            int width = printed_width(arena, format_field(arena, *row, column->field));
            shape.width = width > shape.width ? width : shape.width;
            shape.numeric |= value_get(*row, column->field).type == VALUE_NUMBER;
        }
        VEC_PUSH(arena, &shapes, shape);
    }
    if (rows.count)
        print_cells(arena, columns, shapes.items, NIL);
    VEC_EACH (row, &rows)
        print_cells(arena, columns, shapes.items, *row);
}
