/*
 * Prints an outline as GitHub's markdown.
 *
 * Names from binaries must stay text. Escaping markdown's own punctuation is not enough for that: GitHub goes on to
 * turn @rpath into a mention, #12 into a link and setValue:key: into an emoji, and spares only what is marked as code.
 * So every word that is not plain prose is printed as code.
 */
#include "outline.h"

#include <ctype.h>

/* GitHub refuses a comment of more than 65,536 characters. This leaves room for a few lines of the user's own. */
enum { SIZE_LIMIT = 64000, ROOM_FOR_ENDING = 200 };

/* What may stand around a word in a sentence. None of it means anything to markdown. */
#define OPENING_PUNCTUATION "(\""
#define CLOSING_PUNCTUATION ")\",.:;"

static bool is_ascii_alphanumeric(char character)
{
    return isalnum((unsigned char)character) && (unsigned char)character < 0x80;
}

/* Words such as dyld, class's and run-time, and numbers such as 13.0. */
static bool is_plain_word(const char *word)
{
    if (!is_ascii_alphanumeric(*word))
        return !*word;
    const char *joiners = isdigit((unsigned char)*word) && !word[strspn(word, "0123456789.")] ? "." : "'-";
    for (const char *at = word; *at; at++)
        if (!is_ascii_alphanumeric(*at) && !strchr(joiners, *at))
            return false;
    return true;
}

/* Backticks read best in the source. A name that could end them, or that looks like HTML, is spelled out instead. */
static void add_code(Arena *arena, TextBuilder *page, const char *name)
{
    const char *text = text_escape(arena, name);
    if (*text && !strpbrk(text, "`<>&")) {
        text_add(arena, page, arena_printf(arena, "`%s`", text));
        return;
    }
    text_add(arena, page, "<code>");
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at < 0x80 && ispunct((unsigned char)*at))
            text_add(arena, page, arena_printf(arena, "&#%d;", *at));
        else
            text_add_bytes(arena, page, at, 1);
    text_add(arena, page, "</code>");
}

static size_t count_of(const char *text, size_t size, char character)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == character;
    return count;
}

/* How much of a word is left without the punctuation after it. The parenthesis that ends Cart(Debug) is its own. */
static size_t size_without_punctuation(const char *word)
{
    size_t size = strlen(word);
    while (size && strchr(CLOSING_PUNCTUATION, word[size - 1]))
        size--;
    size_t opened = count_of(word, size, '(');
    for (size_t closed = count_of(word, size, ')'); closed < opened && word[size] == ')'; closed++)
        size++;
    return size;
}

static void add_prose(Arena *arena, TextBuilder *page, const char *text)
{
    WordList words = prose_words(arena, text);
    VEC_EACH (word, &words) {
        const char *start = *word + strspn(*word, OPENING_PUNCTUATION);
        size_t size = size_without_punctuation(start);
        const char *core = arena_copy(arena, start, size);
        if (word != words.items)
            text_add(arena, page, " ");
        text_add_bytes(arena, page, *word, (size_t)(start - *word));
        if (is_plain_word(core))
            text_add(arena, page, core);
        else
            add_code(arena, page, core);
        text_add(arena, page, start + size);
    }
}

static void add_heading(Arena *arena, TextBuilder *page, const Section *section)
{
    text_add(arena, page, "### ");
    if (section->label)
        text_add(arena, page, arena_printf(arena, "%c%s: ", toupper(*section->label), section->label + 1));
    add_prose(arena, page, section->heading);
    if (section->tag)
        text_add(arena, page, arena_printf(arena, " (`%s`)", section->tag));
    text_add(arena, page, "\n\n");
}

static void add_items(Arena *arena, TextBuilder *page, const Section *section, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        if (section->items_are_names) {
            add_code(arena, page, section->items.items[i]);
            text_add(arena, page, i + 1 < end ? ", " : "\n");
        } else {
            text_add(arena, page, "- ");
            add_prose(arena, page, section->items.items[i]);
            text_add(arena, page, "\n");
        }
    }
    if (first < end)
        text_add(arena, page, "\n");
}

/* The items past those that are shown, and at most `limit` of them. */
static void add_fold(Arena *arena, TextBuilder *page, const Section *section, uint32_t shown, uint32_t limit)
{
    uint32_t rest = section->items.count - shown;
    uint32_t folded = rest < limit ? rest : limit;
    text_add(arena, page, "<details><summary>");
    if (shown) {
        text_add(arena, page, arena_printf(arena, "and %u more", rest));
    } else {
        /* Markdown is not read inside this tag, so outline.h allows such a heading no names. */
        text_add(arena, page, section->heading);
    }
    text_add(arena, page, "</summary>\n\n");
    add_items(arena, page, section, shown, shown + folded);
    if (folded < rest)
        text_add(arena, page,
                 arena_printf(arena, "There is no room for %u; `--format lines` has all.\n\n", rest - folded));
    text_add(arena, page, "</details>\n\n");
}

static void add_section(Arena *arena, TextBuilder *page, const Section *section, uint32_t fold_limit)
{
    uint32_t shown = section->shown < section->items.count ? section->shown : section->items.count;
    bool is_all_folded = section->items.count && !shown;
    if (!is_all_folded)
        add_heading(arena, page, section);
    add_items(arena, page, section, 0, shown);
    if (shown < section->items.count)
        add_fold(arena, page, section, shown, fold_limit);
    VEC_EACH (remark, &section->remarks) {
        text_add(arena, page, arena_printf(arena, "**%s:** ", remark->label));
        add_prose(arena, page, remark->text);
        text_add(arena, page, "\n\n");
    }
}

/* Adds sections until the page is full, and returns how many of them did not fit. */
static uint32_t add_sections(Arena *arena, TextBuilder *page, const Outline *outline, uint32_t fold_limit)
{
    for (uint32_t i = 0; i < outline->sections.count; i++) {
        TextBuilder section = {0};
        add_section(arena, &section, &outline->sections.items[i], fold_limit);
        if (page->count + section.count > SIZE_LIMIT - ROOM_FOR_ENDING)
            return outline->sections.count - i;
        text_add(arena, page, text_of(&section));
    }
    return 0;
}

void outline_print_markdown(Arena *arena, const Outline *outline)
{
    /* If it does not all fit, the folded lists shrink first, and only then do the last sections go. */
    static const uint32_t fold_limits[] = {2000, 500, 100, 20, 0};
    TextBuilder page;
    uint32_t left_out = 0;
    for (size_t i = 0; i < COUNT_OF(fold_limits); i++) {
        page = (TextBuilder){0};
        text_add(arena, &page, "## ");
        add_prose(arena, &page, outline->title);
        text_add(arena, &page, arena_printf(arena, "\n\n**%s**\n\n", outline->totals));
        left_out = add_sections(arena, &page, outline, fold_limits[i]);
        if (!left_out)
            break;
    }
    if (left_out)
        text_add(arena, &page,
                 arena_printf(arena, "There is no room for %s; `--format lines` has all.\n\n",
                              format_count(arena, left_out, "more section", "more sections")));
    /* Every block ends in a blank line, which the last has no need of. */
    print_binary((Bytes){page.items, page.count - 1});
}
