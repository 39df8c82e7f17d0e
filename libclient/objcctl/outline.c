/* Chooses a report's format, and prints an outline for a terminal. markdown.c has the other printer. */
#include "outline.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 80, LEAST_WIDTH = 20, GREATEST_WIDTH = 120, INDENT = 2 };

int report_format_choose(Context *context, ReportFormat *format)
{
    const char *name = value_get_text(context->arguments, "format");
    if (name && context->json)
        return error_set(context->error, ERROR_INVALID, "choose one of --json and --format");
    if (name ? text_equal(name, "summary") : !context->json && isatty(STDOUT_FILENO))
        *format = FORMAT_SUMMARY;
    else
        *format = text_equal(name, "markdown") ? FORMAT_MARKDOWN : FORMAT_LINES;
    return 0;
}

const char *inputs_title(Arena *arena, Value paths)
{
    WordList components = words_of(arena, paths.items[0].text, "/");
    const char *first = components.count ? components.items[components.count - 1] : "/";
    return paths.count == 1 ? first : arena_printf(arena, "%s and %u more", first, paths.count - 1);
}

/* A selector has no space in it, so a method's name ends in the word after the one that opened it. */
static bool is_split_method(const char *word, const char *next)
{
    bool opens = (strstr(word, "-[") || strstr(word, "+[")) && !strchr(word, ']');
    return opens && strchr(next, ']');
}

WordList prose_words(Arena *arena, const char *text)
{
    WordList parts = words_of(arena, text, " ");
    WordList words = {0};
    for (uint32_t i = 0; i < parts.count; i++) {
        const char *word = parts.items[i];
        if (i + 1 < parts.count && is_split_method(word, parts.items[i + 1])) {
            i++;
            word = arena_printf(arena, "%s %s", word, parts.items[i]);
        }
        VEC_PUSH(arena, &words, word);
    }
    return words;
}

/* The terminal's, else that of $COLUMNS. Longer lines than GREATEST_WIDTH are hard to read, even where they fit. */
static int choose_width(void)
{
    struct winsize size;
    uint64_t columns;
    const char *variable = getenv("COLUMNS");
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        columns = size.ws_col;
    else if (!variable || !text_to_number(variable, &columns))
        columns = DEFAULT_WIDTH;
    if (columns < LEAST_WIDTH)
        return LEAST_WIDTH;
    return columns > GREATEST_WIDTH ? GREATEST_WIDTH : (int)columns;
}

/* Prints one paragraph, a word at a time. */
typedef struct {
    Arena *arena;
    int width;
    int indent;         /* of the first line */
    int hanging_indent; /* of the others */
    int column;         /* 0 until a word is printed */
} Paragraph;

/* A word that is wider than a line stays whole, so that it can still be copied. */
static void add_word(Paragraph *paragraph, Style style, const char *word)
{
    int width = printed_width(paragraph->arena, word);
    int gap = paragraph->column ? 1 : paragraph->indent;
    if (paragraph->column && paragraph->column + gap + width > paragraph->width) {
        print_newline();
        paragraph->column = 0;
        gap = paragraph->hanging_indent;
    }
    print(STYLE_PLAIN, "%*s", gap, "");
    print_text(style, word);
    paragraph->column += gap + width;
}

static void add_text(Paragraph *paragraph, Style style, const char *text)
{
    WordList words = prose_words(paragraph->arena, text);
    VEC_EACH (word, &words)
        add_word(paragraph, style, *word);
}

static void print_heading(Arena *arena, int width, const Section *section)
{
    Paragraph paragraph = {arena, width, 0, INDENT};
    if (section->label)
        add_word(&paragraph, section->style, arena_printf(arena, "%s:", section->label));
    add_text(&paragraph, STYLE_STRONG, section->heading);
    if (section->tag)
        add_word(&paragraph, STYLE_FAINT, arena_printf(arena, "[%s]", section->tag));
    print_newline();
}

static void print_items(Arena *arena, int width, const Section *section)
{
    uint32_t shown = section->shown < section->items.count ? section->shown : section->items.count;
    if (!shown)
        return;
    const Paragraph fresh = {arena, width, INDENT, section->items_are_names ? INDENT : 2 * INDENT};
    Paragraph paragraph = fresh;
    for (uint32_t i = 0; i < shown; i++) {
        const char *item = section->items.items[i];
        if (section->items_are_names) {
            add_word(&paragraph, STYLE_IMAGE, arena_printf(arena, "%s%s", item, i + 1 < shown ? "," : ""));
        } else {
            add_text(&paragraph, STYLE_PLAIN, item);
            print_newline();
            paragraph = fresh;
        }
    }
    if (shown < section->items.count)
        add_word(&paragraph, STYLE_FAINT, arena_printf(arena, "and %u more", section->items.count - shown));
    if (paragraph.column)
        print_newline();
}

static void print_remark(Arena *arena, int width, const Remark *remark)
{
    const char *label = arena_printf(arena, "%s:", remark->label);
    Paragraph paragraph = {arena, width, INDENT, INDENT + (int)strlen(label) + 1};
    add_word(&paragraph, STYLE_FAINT, label);
    add_text(&paragraph, STYLE_PLAIN, remark->text);
    print_newline();
}

/* Such a section is a count, and a run of them needs no blank lines in between. */
static bool is_heading_only(const Section *section)
{
    return !section->shown && !section->remarks.count;
}

static void print_summary(Arena *arena, const Outline *outline)
{
    int width = choose_width();
    const Section *previous = NULL;
    VEC_EACH (section, &outline->sections) {
        if (previous && !(is_heading_only(previous) && is_heading_only(section)))
            print_newline();
        print_heading(arena, width, section);
        print_items(arena, width, section);
        VEC_EACH (remark, &section->remarks)
            print_remark(arena, width, remark);
        previous = section;
    }
    if (previous)
        print_newline();
    print_line(STYLE_STRONG, "%s", outline->totals);
}

void outline_print(Arena *arena, const Outline *outline, ReportFormat format)
{
    assert(format != FORMAT_LINES);
    if (format == FORMAT_MARKDOWN)
        outline_print_markdown(arena, outline);
    else
        print_summary(arena, outline);
}
