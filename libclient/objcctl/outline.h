/*
 * An *outline* is a short report for people: a title, a few sections, and a line of totals. `check` and `diff` each
 * make one, and it is then printed for a terminal or as markdown.
 *
 * Every text in it is plain, and may hold names from binaries. The printers do all the escaping.
 */
#pragma once

#include "context.h"

/* What --format chooses. */
typedef enum { FORMAT_LINES, FORMAT_SUMMARY, FORMAT_MARKDOWN } ReportFormat;

/* clang-format off */
#define FORMAT_OPTION \
    {"format", ARGUMENT_TEXT, "FORMAT", "summary (the default on a terminal), lines (the default elsewhere) or markdown", \
     .choices = "lines summary markdown"}
/* clang-format on */

typedef struct {
    const char *label; /* Why, Fix */
    const char *text;
} Remark;

typedef struct {
    Style style;         /* of the label */
    const char *label;   /* error; or NULL */
    const char *heading; /* it holds no names if the section has items and shows none of them */
    const char *tag;     /* the rule; or NULL */
    WordList items;
    bool items_are_names; /* so several fit on a line. Otherwise each is a phrase */
    uint32_t shown;       /* how many of the items are seen at once. A terminal counts the rest; markdown folds them */
    VEC(Remark) remarks;
} Section;

typedef struct {
    const char *title; /* for markdown */
    VEC(Section) sections;
    const char *totals; /* it holds no names */
} Outline;

/* The format that the command line asks for, else the default. It refuses --format with --json. */
int report_format_choose(Context *context, ReportFormat *format);

/* A summary is wrapped to the terminal's width. Markdown is GitHub's, and fits in a comment on a pull request. */
void outline_print(Arena *arena, const Outline *outline, ReportFormat format);

/* What to call a list of paths in a title: "Shop.ipa", or "libAds.a and 2 more". */
const char *inputs_title(Arena *arena, Value paths);

/* For the printers. */
void outline_print_markdown(Arena *arena, const Outline *outline);
/* Splits a text at its spaces, but for those inside a method's name, as in -[Cart total]. */
WordList prose_words(Arena *arena, const char *text);
