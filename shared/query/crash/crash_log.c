/* Walks a text from start to end, and gives each JSON document or line to its reader. */
#include "crash_log.h"

#include "ips_report.h"
#include "messages.h"

typedef struct {
    TextReader reader;
    const char *at, *end;
    const char *json_end; /* no document starts before this, so that no byte is read as JSON twice */
} Walk;

/* A line ends at LF, at CR, or at the end of the text. */
static Bytes line_at(const Walk *walk)
{
    const char *end = walk->at;
    while (end < walk->end && *end != '\n' && *end != '\r')
        end++;
    return (Bytes){walk->at, (size_t)(end - walk->at)};
}

/* Returns whether a report's JSON starts here, and then moves past it. */
static bool take_json(Walk *walk)
{
    /* Blanks and a byte order mark may come first. */
    const char *start = walk->at;
    while (start < walk->end && *start && strchr(" \t\xef\xbb\xbf", *start))
        start++;
    if (start == walk->end || *start != '{' || start < walk->json_end)
        return false;
    Arena *arena = walk->reader.draft->memory.per_line;
    JsonDocument document = json_read(arena, (Bytes){start, (size_t)(walk->end - start)});
    walk->json_end = start + document.size;
    if (!ips_report_read(&walk->reader, &document))
        return false;
    walk->at = walk->json_end;
    return true;
}

static void read_all(Draft *draft, Bytes text)
{
    const char *start = text.data;
    Walk walk = {text_reader_new(draft), start, start + text.size, start};
    while (walk.at < walk.end) {
        if (!take_json(&walk)) {
            Bytes line = line_at(&walk);
            text_reader_take_line(&walk.reader, line);
            walk.at += line.size;
            walk.at += walk.at < walk.end;
        }
        arena_reset(draft->memory.per_line);
    }
    draft_finish(draft);
}

/* By its byte order mark, or else by the NUL that goes with each of its first ASCII letters. */
static bool is_utf16(Bytes text)
{
    const uint8_t *bytes = text.data;
    if (text.size < 8)
        return false;
    if (bytes[0] >= 0xfe && bytes[1] >= 0xfe)
        return true;
    for (int i = 0; i < 8; i += 2)
        if (!bytes[i] == !bytes[i + 1])
            return false;
    return true;
}

static bool find_bare_method(Arena *arena, Bytes text, Failure *failure)
{
    TextBuilder line = {0};
    text_clean_line(arena, text, &line);
    return !strcasestr(text_of(&line), CRASH_WORDS) && messages_find_bare_method(arena, text_of(&line), failure);
}

int crash_log_read(CrashMemory memory, Bytes text, bool takes_bare_method, CrashLog *log, Error *error)
{
    *log = (CrashLog){0};
    if (text.size > CRASH_MOST_BYTES)
        return error_set(error, ERROR_LIMIT, "the text is over the limit of 1 GiB; give the part around the crash");
    if (is_utf16(text))
        return error_set(
            error, ERROR_INPUT,
            "the text has NUL bytes, as UTF-16 does; save it as UTF-8, or pipe it through iconv -f UTF-16");

    Draft draft = {memory, log, .stack.kind = BACKTRACE_UNTITLED};
    if (text.size)
        read_all(&draft, text);
    if (log->crashes.count)
        return 0;

    Crash *leftover = &draft.leftover;
    if (leftover->backtrace.frames.count ||
        (takes_bare_method && find_bare_method(memory.arena, text, &leftover->failure))) {
        VEC_PUSH(memory.arena, &log->crashes, *leftover);
        return 0;
    }
    if (leftover->failure.kind == FAILURE_REDACTED)
        return error_set(error, ERROR_INVALID,
                         "the message is redacted, so it names no method, and no backtrace comes with it; give the "
                         "crash report, or Xcode's console");
    if (takes_bare_method)
        return error_set(error, ERROR_INVALID,
                         "the line names no method; paste the one that reads '-[Class selector]: unrecognized selector "
                         "sent to instance', or give a crash report");
    return error_set(error, ERROR_INPUT,
                     "no line of the log says 'unrecognized selector', 'Symbol not found', 'Library not loaded' or "
                     "'Unknown class', and it has no backtrace of a crash");
}
