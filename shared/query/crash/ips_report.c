/*
 * An .ips file is one line of JSON that describes it, and then the report. Before iOS 15 that report was text, and
 * now it is JSON too. Its messages have the same wording as in a log, so they go through the text reader.
 */
#include "ips_report.h"

static void read_first_line(Draft *draft, Value header)
{
    draft_begin_report(draft);
    CrashedProcess *process = &draft->crash.process;
    process->name = draft_keep(draft, value_get_text(header, "app_name"));
    process->uuid = crash_uuid(draft->memory.per_crash, value_get_text(header, "slice_uuid"));
    draft_set_os(draft, value_get_text(header, "os_version") ?: "");
}

static void read_process(Draft *draft, Value report)
{
    CrashedProcess *process = &draft->crash.process;
    process->name = draft_keep(draft, value_get_text(report, "procName")) ?: process->name;
    process->path = draft_keep(draft, value_get_text(report, "procPath"));
    draft_set_code_type(draft, value_get_text(report, "cpuType") ?: "");
    const char *os = value_get_text(value_get(report, "osVersion"), "train");
    if (os)
        draft_set_os(draft, os);

    Value exception = value_get(report, "exception");
    const char *type = value_get_text(exception, "type");
    const char *signal = value_get_text(exception, "signal");
    if (type && signal)
        type = arena_printf(draft->memory.per_line, "%s (%s)", type, signal);
    process->ending = draft_keep(draft, type);
}

/* Takes a text, or each text in a list or a map, however deep. */
static void take_texts(TextReader *reader, Value value)
{
    if (value.type == VALUE_TEXT)
        text_reader_take_text(reader, value.text);
    for (uint32_t i = 0; value.type == VALUE_LIST && i < value.count; i++)
        take_texts(reader, value.items[i]);
    for (uint32_t i = 0; value.type == VALUE_MAP && i < value.count; i++)
        take_texts(reader, value.fields[i].value);
}

/* The message may be missing or still have its %s, while the class and the selector stand among the arguments. */
static const char *exception_message(Arena *arena, Value reason)
{
    const char *message = value_get_text(reason, "composed_message");
    const char *format = value_get_text(reason, "format_string") ?: "";
    if ((message && !strstr(message, "%s")) || !format[0] || !text_starts_with(format + 1, "[%s %s]: " CRASH_WORDS))
        return message;
    ValueList arguments = value_get_list(reason, "arguments");
    const char *cls = arguments.count >= 2 ? value_as_text(arguments.items[0]) : NULL;
    const char *selector = arguments.count >= 2 ? value_as_text(arguments.items[1]) : NULL;
    return arena_printf(arena, "%c[%s %s]: " CRASH_WORDS, format[0], cls ?: "%s", selector ?: "%s");
}

static void read_messages(TextReader *reader, Value report)
{
    Arena *arena = reader->draft->memory.per_line;
    Value termination = value_get(report, "termination");
    take_texts(reader, value_get(termination, "reasons"));
    take_texts(reader, value_get(termination, "details"));
    take_texts(reader, value_get(report, "asi"));
    const char *message = exception_message(arena, value_get(report, "exceptionReason"));
    if (message)
        text_reader_take_text(reader, arena_printf(arena, "Exception Reason: %s", message));
}

static ReportedImage read_image(Arena *arena, Value image)
{
    const char *path = value_get_text(image, "path");
    return (ReportedImage){
        .start = value_get_number(image, "base"),
        .size = value_get_number(image, "size"),
        .name = value_get_text(image, "name") ?: text_leaf(path ?: ""),
        .uuid = crash_uuid(arena, value_get_text(image, "uuid")),
        .arch = value_get_text(image, "arch"),
    };
}

static StackFrame read_frame(Arena *arena, Value stated, ValueList images)
{
    StackFrame frame = {
        .offset = value_get_number(stated, "imageOffset"),
        .has_offset = true,
        .symbol = value_get_text(stated, "symbol"),
        .symbol_offset = value_get_number(stated, "symbolLocation"),
        .has_symbol_offset = value_get(stated, "symbolLocation").type == VALUE_NUMBER,
    };
    Value index = value_get(stated, "imageIndex");
    if (index.type != VALUE_NUMBER || index.number >= images.count)
        return frame;

    /* An address that is in no image belongs to a nameless one at 0. */
    ReportedImage image = read_image(arena, images.items[index.number]);
    frame.address = image.start + frame.offset;
    frame.image = image.name[0] ? image.name : NULL;
    frame.uuid = image.uuid;
    return frame;
}

static void read_stack(Draft *draft, BacktraceKind kind, ValueList frames, ValueList images)
{
    draft_begin_stack(draft, kind);
    for (uint32_t i = 0; i < frames.count && i < CRASH_MOST_FRAMES; i++) {
        if (value_get(frames.items[i], "imageOffset").type != VALUE_NUMBER)
            continue;
        StackFrame frame = read_frame(draft->memory.per_line, frames.items[i], images);
        draft_add_frame(draft, &frame);
    }
}

static Value crashed_thread(Value report)
{
    ValueList threads = value_get_list(report, "threads");
    VEC_EACH (thread, &threads)
        if (value_get_bool(*thread, "triggered"))
            return *thread;
    Value index = value_get(report, "faultingThread");
    return index.type == VALUE_NUMBER && index.number < threads.count ? threads.items[index.number] : NIL;
}

static void read_backtraces(TextReader *reader, Value report)
{
    Draft *draft = reader->draft;
    ValueList images = value_get_list(report, "usedImages");
    read_stack(draft, BACKTRACE_EXCEPTION, value_get_list(report, "lastExceptionBacktrace"), images);

    /* macOS may have the exception's backtrace only as text. */
    ValueList texts = value_get_list(report, "asiBacktraces");
    if (texts.count) {
        text_reader_take_text(reader, "Application Specific Backtrace");
        take_texts(reader, texts.items[0]);
    }
    read_stack(draft, BACKTRACE_CRASHED_THREAD, value_get_list(crashed_thread(report), "frames"), images);

    VEC_EACH (stated, &images) {
        ReportedImage image = read_image(draft->memory.per_line, *stated);
        if (image.name[0])
            draft_add_image(draft, &image);
    }
}

static bool is_report(Value document)
{
    static const char *const FIELDS[] = {"usedImages", "lastExceptionBacktrace", "exceptionReason", "faultingThread",
                                         "procName"};
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        if (value_get(document, FIELDS[i]).type != VALUE_NIL)
            return true;
    return false;
}

bool ips_report_read(TextReader *reader, const JsonDocument *document)
{
    Draft *draft = reader->draft;
    Value report = document->value;
    if (!is_report(report)) {
        bool is_first_line = document->complete && value_get_text(report, "bug_type");
        if (is_first_line)
            read_first_line(draft, report);
        return is_first_line;
    }

    draft_begin_report(draft);
    draft->crash.cut_short = !document->complete;
    read_process(draft, report);
    read_messages(reader, report);
    read_backtraces(reader, report);

    /* What follows a damaged place may still have the message, and is read as text. */
    if (document->complete)
        draft_finish(draft);
    return true;
}
