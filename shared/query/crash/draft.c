/* Gathers one crash from the parts that the readers meet, and merges it into the log. */
#include "draft.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_IMAGES = 8192,
    COMPARED_FRAMES = 16,
    PAGE_MASK = 0xfff,
};

/* ---- Copies ---- */

static const char *copy_text(Arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strnlen(text, CRASH_MOST_TEXT)) : NULL;
}

const char *draft_keep(Draft *draft, const char *text)
{
    return copy_text(draft->memory.per_crash, text);
}

static Failure copy_failure(Arena *arena, Failure failure)
{
    failure.subject = copy_text(arena, failure.subject);
    failure.selector = copy_text(arena, failure.selector);
    failure.importer = copy_text(arena, failure.importer);
    failure.exporter = copy_text(arena, failure.exporter);
    return failure;
}

static StackFrame copy_frame(Arena *arena, StackFrame frame)
{
    frame.image = copy_text(arena, frame.image);
    frame.uuid = copy_text(arena, frame.uuid);
    frame.symbol = copy_text(arena, frame.symbol);
    return frame;
}

static Backtrace copy_backtrace(Arena *arena, const Backtrace *backtrace)
{
    Backtrace copy = {backtrace->kind};
    VEC_EACH (frame, &backtrace->frames)
        VEC_PUSH(arena, &copy.frames, copy_frame(arena, *frame));
    return copy;
}

/* Fills in whatever `process` lacks. */
static void complete_process(Arena *arena, CrashedProcess *process, const CrashedProcess *from)
{
    process->name = process->name ?: copy_text(arena, from->name);
    process->path = process->path ?: copy_text(arena, from->path);
    process->uuid = process->uuid ?: copy_text(arena, from->uuid);
    process->arch = process->arch ?: copy_text(arena, from->arch);
    process->ending = process->ending ?: copy_text(arena, from->ending);
    if (!process->os_version) {
        process->os_version = from->os_version;
        process->platform = from->platform;
    }
}

/* ---- Telling crashes apart ---- */

static bool names_a_cause(const Failure *failure)
{
    return failure->kind > FAILURE_REDACTED;
}

static bool equal_or_absent(const char *a, const char *b)
{
    return !a || !b || text_equal(a, b);
}

static bool is_same_failure(const Failure *a, const Failure *b)
{
    if (a->kind != b->kind || a->side != b->side)
        return false;
    if (a->importer && b->importer && !text_equal(text_leaf(a->importer), text_leaf(b->importer)))
        return false;
    return equal_or_absent(a->selector, b->selector) && equal_or_absent(a->subject, b->subject);
}

/*
 * Images slide by whole pages, so an address keeps its last bits from one run to the next. A frame that repeats the
 * one before it is left out, since symbolication adds one for each inlined function.
 */
static uint64_t fingerprint_of(const Backtrace *backtrace)
{
    uint64_t fingerprint = 0;
    uint64_t previous = 0;
    int compared = 0;
    VEC_EACH (frame, &backtrace->frames) {
        uint64_t place = frame->address ?: frame->offset;
        if (place != previous) {
            fingerprint = fingerprint * 4099 + (place & PAGE_MASK);
            compared++;
        }
        if (compared == COMPARED_FRAMES)
            break;
        previous = place;
    }
    return fingerprint;
}

/* One crash often comes twice: in the log and in its report, or as a report's translation and then as its JSON. */
static bool is_same_crash(const Crash *a, const Crash *b)
{
    bool same_failure = is_same_failure(&a->failure, &b->failure);
    if (!a->backtrace.frames.count || !b->backtrace.frames.count)
        return same_failure;
    if (!same_failure && names_a_cause(&a->failure) && names_a_cause(&b->failure))
        return false;
    return fingerprint_of(&a->backtrace) == fingerprint_of(&b->backtrace);
}

/* 0 without frames; more if they can be matched to images for certain. */
static int worth_of(const Backtrace *backtrace)
{
    VEC_EACH (frame, &backtrace->frames)
        if (frame->uuid && frame->has_offset)
            return 2;
    return backtrace->frames.count > 0;
}

static void merge_crash(Arena *arena, Crash *kept, const Crash *crash)
{
    if (!names_a_cause(&kept->failure) && crash->failure.kind > kept->failure.kind)
        kept->failure = copy_failure(arena, crash->failure);
    if (worth_of(&crash->backtrace) > worth_of(&kept->backtrace)) {
        kept->backtrace = copy_backtrace(arena, &crash->backtrace);
        kept->cut_short = crash->cut_short;
    }
    complete_process(arena, &kept->process, &crash->process);
}

static void add_to_log(Draft *draft, const Crash *crash)
{
    Arena *arena = draft->memory.arena;
    CrashLog *log = draft->log;
    VEC_EACH (kept, &log->crashes)
        if (is_same_crash(kept, crash)) {
            merge_crash(arena, kept, crash);
            return;
        }
    if (log->crashes.count == CRASH_MOST_CRASHES) {
        log->has_more = true;
        return;
    }
    Crash added = {.cut_short = crash->cut_short};
    merge_crash(arena, &added, crash);
    VEC_PUSH(arena, &log->crashes, added);
}

/* ---- Finishing a crash ---- */

static void end_stack(Draft *draft)
{
    Backtrace *stack = &draft->stack;
    Backtrace *best = &draft->crash.backtrace;
    bool is_better = !best->frames.count || stack->kind > best->kind;
    if (stack->frames.count && is_better)
        *best = *stack;
    *stack = (Backtrace){BACKTRACE_UNTITLED};
}

static int compare_images(const void *left, const void *right)
{
    const ReportedImage *a = left;
    const ReportedImage *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* The images are sorted. */
static const ReportedImage *image_holding(const Draft *draft, uint64_t address)
{
    uint32_t low = 0;
    uint32_t high = draft->images.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const ReportedImage *image = &draft->images.items[middle];
        if (address < image->start)
            high = middle;
        else if (address - image->start >= image->size)
            low = middle + 1;
        else
            return image;
    }
    return NULL;
}

/* A text report lists its images last, so only now can a frame learn its image's UUID and its offset. */
static void apply_images(Draft *draft)
{
    CrashedProcess *process = &draft->crash.process;
    VEC_EACH (image, &draft->images)
        if (text_equal(image->name, process->name)) {
            process->uuid = image->uuid ?: process->uuid;
            process->arch = image->arch ?: process->arch;
            break;
        }

    VEC_SORT(&draft->images, compare_images);
    VEC_EACH (frame, &draft->crash.backtrace.frames) {
        const ReportedImage *image = frame->uuid ? NULL : image_holding(draft, frame->address);
        if (!image)
            continue;
        frame->image = image->name ?: frame->image;
        frame->uuid = image->uuid;
        frame->offset = frame->address - image->start;
        frame->has_offset = true;
    }
}

/* Logs are full of redacted lines, and of stacks that were printed for other reasons. */
static bool stands_alone(const Draft *draft)
{
    const Crash *crash = &draft->crash;
    if (names_a_cause(&crash->failure))
        return true;
    if (!crash->backtrace.frames.count)
        return false;
    return draft->in_report || crash->failure.kind == FAILURE_REDACTED || crash->backtrace.kind > BACKTRACE_UNTITLED;
}

static void hand_over(Draft *draft)
{
    end_stack(draft);
    apply_images(draft);
    if (stands_alone(draft))
        add_to_log(draft, &draft->crash);
    else
        merge_crash(draft->memory.arena, &draft->leftover, &draft->crash);
}

void draft_finish(Draft *draft)
{
    hand_over(draft);
    arena_reset(draft->memory.per_crash);
    *draft = (Draft){draft->memory, draft->log, draft->leftover, .stack.kind = BACKTRACE_UNTITLED};
}

/* ---- What the readers tell ---- */

static bool has_frames(const Draft *draft)
{
    return draft->crash.backtrace.frames.count || draft->stack.frames.count;
}

/* A report ends with its list of images. */
static bool is_inside_report(const Draft *draft)
{
    return draft->in_report && !draft->images.count;
}

void draft_begin_report(Draft *draft)
{
    if (draft->crash.failure.kind != FAILURE_UNSTATED || has_frames(draft) || draft->images.count)
        draft_finish(draft);
    draft->in_report = true;
}

void draft_add_failure(Draft *draft, const Failure *failure)
{
    bool is_over = has_frames(draft) || draft->images.count;
    if (is_over && !is_inside_report(draft))
        draft_finish(draft);

    /* Where mail has wrapped an unrecognized selector's message, its start was taken for another exception's. */
    Failure *current = &draft->crash.failure;
    bool is_continued = current->kind == FAILURE_EXCEPTION && failure->kind == FAILURE_SELECTOR &&
                        strstr(current->subject, failure->selector);
    if (is_continued)
        *current = (Failure){0};
    if (names_a_cause(current) && (!names_a_cause(failure) || is_same_failure(current, failure)))
        return;
    if (names_a_cause(current) && draft->in_report) {
        /* A second message in a report is about the same process. */
        hand_over(draft);
        draft->crash.backtrace = (Backtrace){0};
    } else if (names_a_cause(current)) {
        draft_finish(draft);
    }
    *current = copy_failure(draft->memory.per_crash, *failure);
}

void draft_begin_stack(Draft *draft, BacktraceKind kind)
{
    end_stack(draft);

    /* Outside a report, an exception has one backtrace, so another is of another crash. */
    const Backtrace *best = &draft->crash.backtrace;
    bool is_second = kind == BACKTRACE_EXCEPTION && best->frames.count && best->kind == BACKTRACE_EXCEPTION;
    if (draft->images.count || (is_second && !draft->in_report))
        draft_finish(draft);
    draft->stack.kind = kind;
}

void draft_add_frame(Draft *draft, const StackFrame *frame)
{
    Backtrace *stack = &draft->stack;
    if (stack->kind == BACKTRACE_UNTITLED && frame->symbol && strstr(frame->symbol, "exceptionPreprocess"))
        stack->kind = BACKTRACE_EXCEPTION;

    /* A report can have hundreds of threads, and only the best stack is kept. */
    const Backtrace *best = &draft->crash.backtrace;
    bool is_wanted = !best->frames.count || stack->kind > best->kind;
    /* A thread that did not crash counts only where someone has pasted it by itself. */
    if (stack->kind == BACKTRACE_OTHER_THREAD && (draft->in_report || draft->crash.failure.kind != FAILURE_UNSTATED))
        return;
    if (is_wanted && stack->frames.count < CRASH_MOST_FRAMES)
        VEC_PUSH(draft->memory.per_crash, &stack->frames, copy_frame(draft->memory.per_crash, *frame));
}

void draft_add_image(Draft *draft, const ReportedImage *image)
{
    if (draft->images.count == MOST_IMAGES)
        return;
    ReportedImage copy = *image;
    copy.name = draft_keep(draft, image->name);
    copy.uuid = draft_keep(draft, image->uuid);
    copy.arch = draft_keep(draft, image->arch);
    VEC_PUSH(draft->memory.per_crash, &draft->images, copy);
}

void draft_set_os(Draft *draft, const char *description)
{
    static const struct {
        const char *name, *platform;
    } SYSTEMS[] = {
        {"iPhone OS", "ios"},   {"iOS", "ios"},         {"iPadOS", "ios"},        {"macOS", "macos"},
        {"Mac OS X", "macos"},  {"Apple TVOS", "tvos"}, {"tvOS", "tvos"},         {"Watch OS", "watchos"},
        {"watchOS", "watchos"}, {"xrOS", "visionos"},   {"visionOS", "visionos"},
    };
    CrashedProcess *process = &draft->crash.process;
    process->platform = NULL;
    for (size_t i = 0; i < COUNT_OF(SYSTEMS); i++)
        if (text_starts_with(description, SYSTEMS[i].name))
            process->platform = SYSTEMS[i].platform;

    /* A version of an OS that is not listed would be compared with another's. */
    process->os_version = 0;
    if (!process->platform && !isdigit((unsigned char)description[0]))
        return;
    const char *at = description + strcspn(description, "0123456789(");
    for (int shift = 16; shift >= 0 && isdigit((unsigned char)*at); shift -= 8) {
        char *end;
        process->os_version |= (uint32_t)(strtoul(at, &end, 10) & 0xff) << shift;
        at = *end == '.' ? end + 1 : end;
    }
}

void draft_set_code_type(Draft *draft, const char *code_type)
{
    if (text_starts_with(code_type, "ARM-64"))
        draft->crash.process.arch = "arm64";
    else if (text_starts_with(code_type, "X86-64"))
        draft->crash.process.arch = "x86_64";
}

const char *crash_uuid(Arena *arena, const char *text)
{
    char uuid[sizeof "01234567-89AB-CDEF-0123-456789ABCDEF"] = "";
    size_t length = 0;
    for (const char *at = text ?: ""; isxdigit((unsigned char)*at) || *at == '-'; at++) {
        if (*at == '-')
            continue;
        if (length == sizeof uuid - 1)
            return NULL;
        if (length == 8 || length == 13 || length == 18 || length == 23)
            uuid[length++] = '-';
        uuid[length++] = (char)toupper((unsigned char)*at);
    }

    /* A report gives zeros where it does not know. */
    bool is_known = length == sizeof uuid - 1 && uuid[strspn(uuid, "0-")];
    return is_known ? arena_strdup(arena, uuid) : NULL;
}
