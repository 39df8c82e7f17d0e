/*
 * All that objcctl writes. Names come from binaries, so whatever passes through here is escaped (see text_escape()),
 * a newline or tab in a format too: only the functions named for them write those. main() checks for write errors.
 *
 * Whatever is escaped here is for people, so Swift's stored names in it are also made readable (see readable.h).
 */
#pragma once

#include "value.h"

/* Colour shows only on a terminal, and not under NO_COLOR. */
typedef enum { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_IMAGE, STYLE_GOOD, STYLE_WARNING, STYLE_ERROR } Style;

void output_open(void);
/* Flushes stdout, and fails if any of it could not be written. */
int output_flush(Error *error);
/* Whether a write has failed, so that a long loop can end. */
bool output_failed(void);

/* Part of a line on stdout. */
__attribute__((format(printf, 2, 3))) void print(Style style, const char *format, ...);
void print_text(Style style, const char *text);
/* For a header or a graph, whose maker has escaped each name in it by that language's rules. */
void print_escaped(Style style, const char *text);
/* The rest of a line. */
__attribute__((format(printf, 2, 3))) void print_line(Style style, const char *format, ...);
void print_newline(void);
void print_tab(void);
/* A file's content, as it is. */
void print_binary(Bytes content);
/* One line of JSON. */
void print_json(Value row);

/* A line on stderr: "objcctl: LEVEL: text", where the level is note, warning or error. */
__attribute__((format(printf, 1, 2))) void print_note(const char *format, ...);
__attribute__((format(printf, 1, 2))) void print_warning(const char *format, ...);
__attribute__((format(printf, 1, 2))) void print_error(const char *format, ...);
/* A line on stderr with nothing in front. */
__attribute__((format(printf, 1, 2))) void print_trace(const char *format, ...);

/* For people: 0x560 for an address, yes or no, a list with `separator` between its items; `-` for nil or empty. */
const char *format_value(Arena *arena, Value value, const char *separator);
/* format_value() of a row's field, with ", " in lists. */
const char *format_field(Arena *arena, Value row, const char *name);
/* A row's `image`, and its `member` if it has one, as the linker writes them: libCart.a(Cart.o). */
const char *format_image(Arena *arena, Value row);
/* What print_json() prints, without the newline. */
const char *format_json(Arena *arena, Value value);
/* In characters, once escaped. */
int printed_width(Arena *arena, const char *text);
/* "1 class", "2 classes". */
const char *format_count(Arena *arena, uint64_t count, const char *one, const char *many);
/* "1.5 MiB". */
const char *format_bytes(Arena *arena, uint64_t bytes);

typedef struct {
    const char *heading, *field;
} Column;

/* Rows as aligned columns under their headings; nothing if there is no row. `columns` ends with an empty one. */
void print_columns(Arena *arena, const Column *columns, ValueList rows);
