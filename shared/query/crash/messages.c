/* The wording of the runtime's, dyld's and the nib loader's messages. */
#include "messages.h"

#include "snapshot.h"

#include <ctype.h>

/* ---- Unrecognized selectors ---- */

/* The OS leaves a format's %s, or a word in angle brackets, in place of a name that it holds private. */
static bool is_redacted(const char *name)
{
    return name[0] == '%' || name[0] == '<';
}

/*
 * Reads the method from `open` to `close`, which are its brackets. The selector is its last word, since a class that is
 * made at run time can have spaces in its name, as "RLM:Managed 1 Dog" has.
 */
static bool read_method(Arena *arena, int sign, const char *open, const char *close, Failure *failure)
{
    const char *start = open + 1 + (open[1] == ' ');
    const char *end = close - (close[-1] == ' ');
    if (end <= start || end - start > CRASH_MOST_TEXT)
        return false;
    char *cls = arena_copy(arena, start, (size_t)(end - start));
    char *space = strrchr(cls, ' ');
    if (!space || cls[0] == '(')
        return false;
    *space = '\0';
    const char *selector = space + 1;

    /* A category may follow the class. A Swift class's private scope is in brackets too, but after a dot. */
    char *category = strchr(cls, '(');
    if (category && category[-1] != '.')
        *category = '\0';
    if (is_redacted(cls) || is_redacted(selector))
        *failure = (Failure){FAILURE_REDACTED};
    else
        *failure = (Failure){FAILURE_SELECTOR, cls, selector, sign == '+' ? SIDE_CLASS : SIDE_INSTANCE};
    return true;
}

static bool read_method_at(Arena *arena, const char *at, Failure *failure)
{
    if ((at[0] != '-' && at[0] != '+') || at[1] != '[')
        return false;
    const char *close = at + 2 + strcspn(at + 2, "[]");
    return *close == ']' && read_method(arena, at[0], at + 1, close, failure);
}

/* Reads the method that ends just before `words`, looking no further back than `start`. */
static bool read_method_before(Arena *arena, const char *start, const char *words, Failure *failure)
{
    const char *close = words;
    while (close > start && (close[-1] == ' ' || close[-1] == ':'))
        close--;
    if (close == start || close[-1] != ']')
        return false;
    close--;
    const char *open = close;
    while (open > start && open[-1] != '[' && open[-1] != ']')
        open--;
    if (open == start || open[-1] != '[')
        return false;
    open--;

    /* Markdown takes a leading sign for a bullet, and then the words that follow tell the side. */
    const char *after = words + strlen(CRASH_WORDS);
    int sign = open > start ? open[-1] : ' ';
    if (sign != '-' && sign != '+' && !text_starts_with(after, " sent to "))
        return false;
    if (sign != '-' && sign != '+')
        sign = text_starts_with(after, " sent to class") ? '+' : '-';
    return read_method(arena, sign, open, close, failure);
}

/*
 * A logger's prefix can name the method that logged, so only a method beside the words counts. It comes before them,
 * except for a Swift object that is no NSObject: "Unrecognized selector -[Shop.Cart total]".
 */
static bool read_selector_failure(Arena *arena, const char *start, const char *words, Failure *failure)
{
    const char *after = words + strlen(CRASH_WORDS);
    if (read_method_at(arena, after + strspn(after, ": "), failure)) {
        failure->lacks_nsobject = words[0] == 'U' && after[0] == ' ' && failure->kind == FAILURE_SELECTOR;
        return true;
    }
    if (read_method_before(arena, start, words, failure))
        return true;
    *failure = (Failure){FAILURE_REDACTED};
    return text_starts_with(after, " sent to ");
}

static bool find_selector_failures(Draft *draft, const char *previous, const char *line)
{
    /* The words themselves may be wrapped, but those that lie wholly in the line before have been seen. */
    size_t reach = strlen(CRASH_WORDS);
    const char *from = (size_t)(line - previous) > reach ? line - reach : previous;
    bool found = false;
    for (const char *words = strcasestr(from, CRASH_WORDS); words; words = strcasestr(words + reach, CRASH_WORDS)) {
        Failure failure;
        if (!read_selector_failure(draft->memory.per_line, previous, words, &failure))
            continue;
        draft_add_failure(draft, &failure);
        found = true;
    }
    return found;
}

bool messages_find_bare_method(Arena *arena, const char *line, Failure *failure)
{
    for (const char *at = line; *at; at++)
        if (read_method_at(arena, at, failure) && failure->kind == FAILURE_SELECTOR)
            return true;
    return false;
}

/* ---- dyld ---- */

/* What follows the first occurrence of a label, or NULL. */
static const char *after_label(const char *line, const char *label)
{
    const char *found = strstr(line, label);
    return found ? found + strlen(label) : NULL;
}

/* A symbol or a class, which some versions put in quotes or brackets. NULL if there is none, or it is redacted. */
static const char *read_name(Arena *arena, const char *at)
{
    at += strspn(at, " ('\"");
    size_t length = strcspn(at, " )'\",|\\");
    return length && !is_redacted(at) ? arena_copy(arena, at, length) : NULL;
}

/* A path can hold spaces, so it ends at a quote, or where the message goes on. A UUID may come before it. */
static const char *read_path(Arena *arena, const char *at)
{
    static const char *const FOLLOWERS[] = {" | ",      " Referenced from", " Expected in",
                                            " Reason:", " (which",          " (built"};
    at += strspn(at, " ");
    if (at[0] == '<')
        at += strcspn(at, ">");
    at += strspn(at, "> ");
    bool is_quoted = at[0] == '\'';
    at += is_quoted;
    char *path = arena_copy(arena, at, strcspn(at, is_quoted ? "'\"\\" : "\"\\"));
    for (size_t i = 0; i < COUNT_OF(FOLLOWERS); i++) {
        char *follower = strstr(path, FOLLOWERS[i]);
        if (follower)
            *follower = '\0';
    }
    return path[0] ? path : NULL;
}

/* Likewise, for a label that ends in the quote which opens the path or the name. */
static const char *quote_after(const char *line, const char *label)
{
    const char *found = after_label(line, label);
    return found ? found - 1 : NULL;
}

/* The reports of iOS 13 and 14 have their own words: "dependent dylib 'X' not found", "symbol 'X' not found". */
static bool find_launch_failure(Draft *draft, const char *line)
{
    Arena *arena = draft->memory.per_line;
    const char *symbol = after_label(line, "Symbol not found:") ?: after_label(line, "not found in flat namespace");
    if (!symbol && strstr(line, "' not found, expected in '"))
        symbol = quote_after(line, "symbol '");
    const char *library = after_label(line, "Library not loaded:") ?: quote_after(line, "DYLD, dependent dylib '");
    Failure failure = {0};
    if (symbol)
        failure = (Failure){FAILURE_SYMBOL, read_name(arena, symbol)};
    else if (library)
        failure = (Failure){FAILURE_LIBRARY, read_path(arena, library)};
    if (!failure.subject)
        return false;

    /* Only the lines that follow tell whether this repeats the message before it, so it starts a crash of its own. */
    if (!draft->in_report)
        draft_finish(draft);
    draft_add_failure(draft, &failure);
    return true;
}

/* These come on the message's line, or on lines of their own. */
static void find_launch_details(Draft *draft, const char *line)
{
    Failure *failure = &draft->crash.failure;
    if (failure->kind != FAILURE_SYMBOL && failure->kind != FAILURE_LIBRARY)
        return;
    const char *importer = after_label(line, "Referenced from:") ?: quote_after(line, "not found for '") ?: quote_after(line, ", needed by '");
    if (importer && !failure->importer)
        failure->importer = draft_keep(draft, read_path(draft->memory.per_line, importer));
    const char *exporter = after_label(line, "Expected in:") ?: quote_after(line, ", expected in '");
    if (exporter && !failure->exporter)
        failure->exporter = draft_keep(draft, read_path(draft->memory.per_line, exporter));
}

/* ---- Nibs, and other exceptions ---- */

/*
 * AppKit says: Unknown class 'Field', using 'NSView' instead. Encountered in Interface Builder file at path ...
 * Where nothing can take the class's place, UIKit throws: Could not instantiate class named Field
 */
static bool find_nib_failure(Draft *draft, const char *line)
{
    const char *name = after_label(line, "Unknown class ");
    if (!name || !strstr(name, "in Interface Builder file"))
        name = after_label(line, "Could not instantiate class named ");
    if (!name)
        return false;
    Failure failure = {FAILURE_NIB_CLASS, read_name(draft->memory.per_line, name)};
    if (failure.subject)
        draft_add_failure(draft, &failure);
    return failure.subject;
}

static bool find_other_exception(Draft *draft, const char *line)
{
    const char *reason = after_label(line, "Exception Reason: ");
    const char *exception = after_label(line, "due to uncaught exception '");
    if (exception)
        reason = after_label(exception, "reason: '");
    if (!reason || !reason[0] || reason[0] == '<')
        return false;
    size_t length = strlen(reason) - (exception && text_ends_with(reason, "'"));
    draft_add_failure(draft, &(Failure){FAILURE_EXCEPTION, arena_copy(draft->memory.per_line, reason, length)});
    return true;
}

/* ---- Any message ---- */

/* A log's prefix names the process: Shop[812:4411], or Shop(CoreFoundation)[812]. */
static void find_process_name(Draft *draft, const char *line)
{
    const char *bracket = strchr(line, '[');
    if (draft->crash.process.name || !bracket || !isdigit((unsigned char)bracket[1]))
        return;
    const char *start = bracket;
    while (start > line && start[-1] != ' ')
        start--;
    const char *name = arena_copy(draft->memory.per_line, start, strcspn(start, "(["));
    if (name[0] && !text_equal(name, "dyld"))
        draft->crash.process.name = draft_keep(draft, name);
}

bool messages_find(Draft *draft, const char *previous, const char *line)
{
    bool found = find_selector_failures(draft, previous, line) || find_launch_failure(draft, line) ||
                 find_nib_failure(draft, line) || find_other_exception(draft, line);
    if (found)
        find_process_name(draft, line);
    find_launch_details(draft, line);
    return found;
}

const char *failure_text(Arena *arena, const Failure *failure)
{
    switch (failure->kind) {
    case FAILURE_SELECTOR:
        return arena_printf(arena, "%s[%s %s]: " CRASH_WORDS, side_sign(failure->side), failure->subject,
                            failure->selector);
    case FAILURE_SYMBOL:
        return arena_printf(arena, "Symbol not found: %s", failure->subject);
    case FAILURE_LIBRARY:
        return arena_printf(arena, "Library not loaded: %s", failure->subject);
    case FAILURE_NIB_CLASS:
        return arena_printf(arena, "Unknown class %s in Interface Builder file", failure->subject);
    default:
        return failure->subject;
    }
}
