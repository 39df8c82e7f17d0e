/*
 * The lines of a text report: its header, the titles of backtraces, frames, and the list of images.
 *
 * Apple's reports, Xcode's, consoles and crash services all vary these a little, and a log may put a prefix before
 * each line. So no format is detected: each line is taken for what it looks like.
 */
#include "text_report.h"

#include "messages.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    WRAPPED_BYTES = 512,  /* how much of the line before a wrapped message can start in */
    LINES_NEAR_A_CUE = 8, /* how far a stack with no title may be from its message */
    LONGEST_IMAGE_NAME = 256,
};

/* ---- Cleaning ---- */

/* The length of the colour code, or other control sequence of a terminal, that starts here. */
static size_t control_sequence_length(const char *at, size_t size)
{
    if (size < 2 || at[1] != '[')
        return 1;
    size_t length = 2;
    while (length < size && at[length] >= ' ' && at[length] < '@')
        length++;
    return length < size ? length + 1 : length;
}

/* What the bytes that start here stand for, or 0 for nothing. Sets `length` to how many they are. */
static char meant_character(const char *at, size_t size, size_t *length)
{
    static const struct {
        const char *pasted;
        char meant;
    } CHANGES[] = {
        {"\u00a0", ' '}, {"\u202f", ' '},  {"\u2011", '-'},  {"\u2013", '-'}, {"\u2014", '-'},
        {"\u2212", '-'}, {"\u2018", '\''}, {"\u2019", '\''}, {"\u200b", 0},   {"\ufeff", 0},
        {"\\[", '['},    {"\\]", ']'},     {"\\_", '_'},     {"\\/", '/'},
    };
    *length = 1;
    if (*at == '\x1b')
        *length = control_sequence_length(at, size);
    if (*at == '\x1b' || *at == '\0')
        return 0;
    if (isspace((unsigned char)*at) && !(*at & 0x80))
        return ' ';
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        size_t pasted = strlen(CHANGES[i].pasted);
        if (*at == CHANGES[i].pasted[0] && pasted <= size && memcmp(at, CHANGES[i].pasted, pasted) == 0) {
            *length = pasted;
            return CHANGES[i].meant;
        }
    }
    return *at;
}

void text_clean_line(Arena *arena, Bytes line, TextBuilder *clean)
{
    /* Cleaning never makes a line longer, so it is done in place, on a copy. */
    uint32_t first = clean->count;
    text_add_bytes(arena, clean, line.data, line.size);
    char *start = clean->items + first;
    const char *end = start + line.size;
    char *out = start;
    for (const char *at = start; at < end;) {
        size_t length = 1;
        char character = *at;
        bool is_plain = character >= ' ' && character <= '~' && character != '\\';
        if (!is_plain)
            character = meant_character(at, (size_t)(end - at), &length);
        at += length;
        bool is_spare_blank = character == ' ' && (out == start || out[-1] == ' ');
        if (character && !is_spare_blank)
            *out++ = character;
    }
    if (out > start && out[-1] == ' ')
        out--;
    *out = '\0';
    clean->count = (uint32_t)(out - clean->items);
}

/* ---- Words ---- */

/* Reads a whole word that is a number, in decimal or after 0x, and returns its end; or NULL. */
static const char *read_number(const char *at, uint64_t *number)
{
    if (!isdigit((unsigned char)at[0]))
        return NULL;
    char *end;
    *number = strtoull(at, &end, at[1] == 'x' ? 16 : 10);
    return !*end || *end == ' ' || *end == ')' ? end : NULL;
}

static const char *read_address(const char *at, uint64_t *address)
{
    return text_starts_with(at, "0x") ? read_number(at, address) : NULL;
}

static const char *after_prefix(const char *line, const char *prefix)
{
    return text_starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

/* ---- The header ---- */

/* "Process: Shop [812]". */
static bool read_process(Draft *draft, const char *line)
{
    const char *name = after_prefix(line, "Process: ");
    const char *bracket = name ? strrchr(name, '[') : NULL;
    if (!bracket || bracket == name || !isdigit((unsigned char)bracket[1]))
        return false;
    draft_begin_report(draft);
    draft->crash.process.name =
        draft_keep(draft, arena_copy(draft->memory.per_line, name, (size_t)(bracket - 1 - name)));
    return true;
}

static bool read_header(Draft *draft, const char *line)
{
    CrashedProcess *process = &draft->crash.process;
    const char *os = after_prefix(line, "OS Version: ") ?: after_prefix(line, "# OS Version: ");
    const char *path = after_prefix(line, "Path: ");
    const char *code_type = after_prefix(line, "Code Type: ");
    const char *ending = after_prefix(line, "Exception Type: ");

    /* A crash service's header, and one that was pasted in part, may have no line before these. */
    if (os || code_type || text_starts_with(line, "Incident Identifier: "))
        draft_begin_report(draft);
    if (os)
        draft_set_os(draft, os);
    else if (code_type)
        draft_set_code_type(draft, code_type);
    else if (ending)
        process->ending = draft_keep(draft, ending);
    else if (path && draft->in_report && !process->path)
        process->path = draft_keep(draft, path);
    else
        return read_process(draft, line);
    return true;
}

/* ---- Images ---- */

/*
 *   0x104a00000 - 0x104a0bfff Shop arm64 <4c4c44db55553144a10cc8a09a074d7a> /private/var/.../Shop.app/Shop
 *   0x104a00000 - 0x104a0bfff +com.example.shop (1.0 - 1) <4C4C44DB-5555-3144-A10C-C8A09A074D7A> /Applications/...
 */
static bool read_image(Draft *draft, const char *line)
{
    Arena *arena = draft->memory.per_line;
    ReportedImage image = {0};
    uint64_t last;
    const char *at = read_address(line, &image.start);
    at = at ? after_prefix(at, " - ") : NULL;
    at = at ? read_address(at, &last) : NULL;
    if (!at || last < image.start || !image.start)
        return false;
    image.size = last - image.start + 1;
    at += strspn(at, " +");

    const char *uuid = strchr(at, '<');
    const char *path = strstr(uuid ?: at, " /");
    if (!uuid && !path)
        return false;
    image.uuid = uuid ? crash_uuid(arena, uuid + 1) : NULL;

    /* Between the name and the UUID comes a version in brackets, or else the architecture. */
    char *name = arena_copy(arena, at, (size_t)((uuid ?: path + 1) - at));
    char *detail = strstr(name, " (") ?: strstr(name, " arm") ?: strstr(name, " x86_64");
    if (detail && detail[1] != '(')
        image.arch = arena_copy(arena, detail + 1, strcspn(detail + 1, " "));
    name[detail ? (size_t)(detail - name) : strcspn(name, " ")] = '\0';
    image.name = path ? text_leaf(path + 1) : name;
    draft_add_image(draft, &image);
    return true;
}

/* ---- Backtraces ---- */

static bool find_title(const char *line, BacktraceKind *kind)
{
    *kind = BACKTRACE_EXCEPTION;
    if (strstr(line, "Last Exception Backtrace") || strstr(line, "Application Specific Backtrace") ||
        strstr(line, "irst throw") || text_starts_with(line, "Fatal Exception:"))
        return true;

    /* "Thread 0 Crashed:", "Thread 1:", or a crash service's "Crashed: com.apple.main-thread". */
    const char *thread = after_prefix(line, "Thread ");
    bool is_thread = thread && isdigit((unsigned char)thread[0]);
    const char *crashed = strstr(line, "Crashed");
    *kind = crashed ? BACKTRACE_CRASHED_THREAD : BACKTRACE_OTHER_THREAD;
    return is_thread || (crashed && crashed[strlen("Crashed")] == ':' && (crashed == line || line[0] == '#'));
}

/* Older systems give an exception's backtrace as one line of addresses: (0x1810a1c7c 0x104404008). */
static bool read_address_list(TextReader *reader, const char *line)
{
    const char *at = strstr(line, "(0x");
    if (!at || !reader->titled || reader->draft->stack.kind != BACKTRACE_EXCEPTION)
        return false;
    do {
        StackFrame frame = {0};
        at = read_address(at + 1, &frame.address);
        if (at)
            draft_add_frame(reader->draft, &frame);
    } while (at && *at == ' ');
    reader->titled = false;
    return true;
}

/* Cuts " (Profile.m:12)" or " (Profile.m:12:5)" off the end of a text, and returns the line's number; else 0. */
static uint64_t cut_source_line(char *text)
{
    char *open = strrchr(text, '(');
    const char *colon = open ? strchr(open, ':') : NULL;
    if (!colon || open == text || open[-1] != ' ' || !isdigit((unsigned char)colon[1]) || !text_ends_with(colon, ")"))
        return 0;
    open[-1] = '\0';
    return strtoull(colon + 1, NULL, 10);
}

/* Cuts " + 24" and what follows off a text. Returns what follows, or NULL if there is no such distance. */
static char *cut_distance(char *text, uint64_t *distance)
{
    for (char *plus = strstr(text, " + "); plus; plus = strstr(plus + 1, " + ")) {
        const char *end = read_number(plus + strlen(" + "), distance);
        if (end) {
            *plus = '\0';
            return text + (end - text);
        }
    }
    return NULL;
}

/*
 * What follows a frame's address. It is a symbol, or where the image was loaded, or both, in one of several spellings:
 *
 *   -[Profile parse:] + 24 (Profile.m:12)        0x104a00000 + 16412        Shop + 16412        (Missing UUID 4c4c...)
 *   0x104a00000 + 16412 (-[Profile parse:] + 24)
 */
static void read_frame_place(Arena *arena, const char *text, StackFrame *frame)
{
    const char *uuid = after_prefix(text, "(Missing UUID ");
    if (uuid)
        frame->uuid = crash_uuid(arena, uuid);

    char *name = arena_strdup(arena, text);
    uint64_t source_line = cut_source_line(name);
    uint64_t distance = 0;
    char *rest = cut_distance(name, &distance);

    uint64_t base;
    bool is_number = read_number(name, &base);
    bool is_image = text_equal(name, frame->image) || text_ends_with(name, "mh_execute_header");
    if (rest && (is_image || (is_number && base && base + distance == frame->address))) {
        frame->offset = distance;
        frame->has_offset = true;
        if (!text_starts_with(rest, " (") || !cut_distance(rest, &distance))
            return;
        name = rest + strlen(" (");
    } else if (is_number || is_image) {
        return;
    }
    if (!name[0] || strchr("(<?", name[0]))
        return;
    frame->symbol = name;
    frame->symbol_offset = distance;

    /* Crashlytics puts the line's number where the distance belongs. */
    frame->has_symbol_offset = rest && (!source_line || distance != source_line);
}

/*
 * Finds the frame's number among the words before its address, and returns where the image's name starts. The name
 * can hold spaces and digits, and so can a log's prefix: the line's first word wins, else the nearest.
 */
static const char *find_frame_number(const char *line, const char *name_end, uint64_t *number)
{
    const char *end = read_number(line + (line[0] == '#'), number);
    if (end && end < name_end)
        return end + 1;
    for (const char *at = name_end - 1; at > line; at--) {
        end = at[-1] == ' ' ? read_number(at, number) : NULL;
        if (end && end < name_end)
            return end + 1;
    }
    return NULL;
}

/* "1 Shop 0x104a0401c 0x104a00000 + 16412". Some crash services leave out the number. */
static bool read_frame(TextReader *reader, const char *line)
{
    Arena *arena = reader->draft->memory.per_line;
    StackFrame frame = {0};
    const char *name_end = strstr(line, " 0x");
    const char *place = name_end ? read_address(name_end + 1, &frame.address) : NULL;
    if (!place || *place == ')')
        return false;

    bool is_expected = reader->lines_since_cue <= LINES_NEAR_A_CUE;
    uint64_t number;
    const char *name = find_frame_number(line, name_end, &number);
    if (!name) {
        bool is_one_word = strchr(line, ' ') == name_end;
        if (!is_one_word || name_end[-1] == ':' || !is_expected)
            return false;
        name = line;
        number = reader->next_frame;
    }
    if (name_end - name > LONGEST_IMAGE_NAME || number > UINT16_MAX)
        return false;
    frame.image = arena_copy(arena, name, (size_t)(name_end - name));
    read_frame_place(arena, place + strspn(place, " "), &frame);

    bool continues = reader->next_frame && number >= reader->next_frame;
    if (!continues && !reader->titled) {
        /* Many a line of a log has a number and an address, so it takes more than those to start a stack. */
        bool looks_like_frame = strstr(place, " + ") || frame.uuid;
        if (!looks_like_frame && (number || !is_expected))
            return false;
        if (!is_expected && !reader->draft->in_report)
            draft_finish(reader->draft);
        draft_begin_stack(reader->draft, BACKTRACE_UNTITLED);
    }
    if (text_equal(frame.image, "???"))
        frame.image = NULL;
    draft_add_frame(reader->draft, &frame);
    reader->next_frame = number + 1;
    reader->titled = false;
    return true;
}

/*
 * "5 Shop -[Profile parse:] (Profile.m:12:5)", as Bugsnag has it. Any line of a log might look like that, so such a
 * stack counts only if it starts as an exception's does, and only while its numbers go up by one.
 */
static bool read_frame_without_address(TextReader *reader, const char *line)
{
    Draft *draft = reader->draft;
    uint64_t number;
    const char *image = read_number(line, &number);
    const char *place = image && *image == ' ' ? strchr(image + 1, ' ') : NULL;
    if (!place || number != reader->next_frame || (!number && !strstr(place, "exceptionPreprocess")))
        return false;
    image++;
    StackFrame frame = {.image = arena_copy(draft->memory.per_line, image, (size_t)(place - image))};
    read_frame_place(draft->memory.per_line, place + 1, &frame);
    if (!number && !reader->titled)
        draft_begin_stack(draft, BACKTRACE_EXCEPTION);
    if (frame.symbol || frame.has_offset)
        draft_add_frame(draft, &frame);
    reader->next_frame = number + 1;
    reader->titled = false;
    return true;
}

/* ---- Lines ---- */

/* Says whether frames may follow the line. */
static bool read_line(TextReader *reader, const char *previous, const char *line)
{
    Draft *draft = reader->draft;
    bool follows_name = reader->has_exception_name;
    bool has_message = messages_find(draft, previous, line);
    reader->has_exception_name = !has_message && text_starts_with(line, "Fatal Exception:");
    if (has_message)
        reader->next_frame = 0;

    /* A message may share its line with "Fatal Exception:". Xcode's "Thread 1:" before one is no title, though. */
    BacktraceKind kind;
    bool has_title = find_title(line, &kind) && (!has_message || kind == BACKTRACE_EXCEPTION);
    if (has_title) {
        draft_begin_stack(draft, kind);
        reader->titled = true;
        reader->next_frame = 0;
    }
    if (read_address_list(reader, line))
        return false;
    if (has_message || has_title)
        return true;
    if (read_header(draft, line) || read_image(draft, line))
        return false;
    if (read_frame(reader, line) || read_frame_without_address(reader, line))
        return true;
    bool is_reason = follows_name && strchr(line, ' ');
    if (is_reason)
        draft_add_failure(draft, &(Failure){FAILURE_EXCEPTION, line});
    return is_reason;
}

TextReader text_reader_new(Draft *draft)
{
    return (TextReader){draft, .lines_since_cue = LINES_NEAR_A_CUE + 1};
}

void text_reader_take_line(TextReader *reader, Bytes line)
{
    CrashMemory memory = reader->draft->memory;
    TextBuilder *window = &reader->window;
    if (window->count > WRAPPED_BYTES) {
        memmove(window->items, window->items + window->count - WRAPPED_BYTES, WRAPPED_BYTES);
        window->count = WRAPPED_BYTES;
    }
    text_add(memory.arena, window, " ");
    uint32_t start = window->count;
    text_clean_line(memory.arena, line, window);
    if (window->count == start) {
        window->count--;
        return;
    }

    if (read_line(reader, window->items, window->items + start)) {
        reader->lines_since_cue = 0;
    } else if (reader->lines_since_cue <= LINES_NEAR_A_CUE) {
        reader->lines_since_cue++;
    } else {
        reader->titled = false;
        reader->next_frame = 0;
    }
}

void text_reader_take_text(TextReader *reader, const char *text)
{
    while (text && *text) {
        size_t length = strcspn(text, "\n");
        text_reader_take_line(reader, (Bytes){text, length});
        text += length + (text[length] != '\0');
    }
}
