/* Prints rows as a table, with each column as wide as its widest cell, and numbers to the right. */
#include "output.h"

#include "readable.h"

int printed_width(Arena *arena, const char *text)
{
    int width = 0;
    for (text = text_escape(arena, readable_text(arena, text)); *text; text++)
        width += (*text & 0xc0) != 0x80; /* every byte of UTF-8 but a continuation starts a character */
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
