/*
 * The command why. The question explains the crashes; this finds the text, and loads the process that each one is of.
 * It reads the text once itself, since a report says which architecture and which of an app's processes crashed.
 */
#include "crash/crash_log.h"
#include "crashes.h"
#include "lines.h"
#include "pack.h"
#include "survey.h"
#include "why_output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { PAUSE_MILLISECONDS = 500 };

/* A process, and the world of further images that goes with it. */
typedef struct {
    Snapshot world;
    const Snapshot *other;
    bool is_loaded;
} Subject;

typedef struct {
    Context *context;
    bool is_line; /* the text is the operand itself */
    Value arch;   /* to scan for, or nil for the default */
    Subject main;

    /* With -f: the app's extensions and helpers, once a crash seems to be of one. */
    Bytes encoded;
    Pack pack;
    Subject *further; /* by the process's number */

    WhyOutput output;
    ExitStatus status;
} Why;

/* ---- The processes ---- */

static bool has_files(const Why *why)
{
    return value_get(why->context->arguments, "file").count;
}

/* An app that dyld would refuse is just what a launch failure is about, so the load keeps going. */
static Value scan_changes(const Why *why)
{
    return MAP_NEW(why->context->arena, {"arch", why->arch}, {"keep_going", value_bool(true)}, {"dsym", NIL});
}

static int load_files(Why *why, const char *reported_arch)
{
    Context *context = why->context;
    Value files = value_get(context->arguments, "file");
    why->arch = value_get(context->arguments, "arch");
    if (why->arch.type == VALUE_NIL && reported_arch && !text_equal(reported_arch, "arm64")) {
        why->arch = value_text(arena_strdup(context->arena, reported_arch));
        if (context_load(context, files, scan_changes(why), &why->main.world) == 0)
            return 0;

        /* The files may lack that architecture. Then the UUIDs will say that they are of another build. */
        why->arch = NIL;
    }
    return context_load(context, files, scan_changes(why), &why->main.world);
}

static int load_main(Why *why, const CrashLog *log)
{
    if (why->main.is_loaded)
        return 0;
    why->main.is_loaded = true;
    const char *arch = NULL;
    VEC_EACH (crash, &log->crashes)
        arch = arch ?: crash->process.arch;
    int r = has_files(why) ? load_files(why, arch) : context_world(why->context, &why->main.world);
    if (r < 0)
        return r;

    /* With -f the searched images are in that world already. A stored world must not get them. */
    return crash_load_other(why->context, &why->main.world, !has_files(why), &why->main.other);
}

/* The file that dyld blames, or else the executable; NULL if the text names neither. */
static const char *crashed_file(const Crash *crash)
{
    const char *path = crash->failure.importer ?: crash->process.path;
    return path ? text_leaf(path) : crash->process.name;
}

static bool world_loads(const Snapshot *world, const char *name)
{
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        if (!(image->flags & IMAGE_UNLINKED) && text_equal(image_file_name(world, ref_of(world, image)), name))
            return true;
    return false;
}

static int scan_every_process(Why *why)
{
    if (why->further)
        return 0;
    Context *context = why->context;
    Value changes =
        value_merge(context->arena, scan_changes(why), MAP_OF({"every_process", value_bool(true)}, {"search", NIL}));
    int r = context_scan(context, value_get(context->arguments, "file"), changes, &why->encoded);
    if (r < 0)
        return r;
    r = pack_decode(context->arena, why->encoded, &why->pack, context->error);
    why->further = ARENA_ARRAY(context->arena, Subject, why->pack.processes.count);
    return r;
}

/* The first further process that loads a file of this name; 0 if none does. */
static uint32_t process_loading(const Pack *pack, const char *name)
{
    for (uint32_t i = 1; i < pack->processes.count; i++)
        VEC_EACH (placement, &pack->processes.items[i].placements)
            if (placement->role != PACK_ROLE_UNLINKED && text_equal(text_leaf(placement->key), name))
                return i;
    return 0;
}

static int load_further(Why *why, uint32_t number)
{
    Subject *subject = &why->further[number];
    if (subject->is_loaded)
        return 0;
    subject->is_loaded = true;
    Context *context = why->context;
    Value changes = value_merge(context->arena, scan_changes(why), MAP_OF({"process", value_number(number)}));
    Value result;
    int r = context_load_pack(context, why->encoded, changes, &subject->world, &result);
    return r < 0 ? r : crash_load_other(context, &subject->world, true, &subject->other);
}

/* A crash is the main process's, unless it names a file that only an extension, a helper or a plug-in loads. */
static int find_subject(Why *why, const Crash *crash, const Subject **subject)
{
    *subject = &why->main;
    const char *process = crash->process.path ? text_leaf(crash->process.path) : crash->process.name;
    bool is_main = !process || world_loads(&why->main.world, process);
    const char *name = is_main ? crashed_file(crash) : process;
    if (!has_files(why) || !name || world_loads(&why->main.world, name))
        return 0;
    int r = scan_every_process(why);
    if (r < 0)
        return r;
    uint32_t number = process_loading(&why->pack, name);
    if (!number)
        return 0;
    *subject = &why->further[number];
    return load_further(why, number);
}

/* ---- Asking ---- */

static void observe_row(Context *context, Value row, void *state)
{
    (void)context;
    Why *why = state;
    why->status = status_gravest(why->status, crash_row_status(row));
    ValueList notes = value_get_list(row, "notes");
    VEC_EACH (note, &notes)
        if (value_get_bool(row, "other_build"))
            print_warning("%s", note->text);
        else
            print_note("%s", note->text);
}

static void print_row(Context *context, Value row, void *state)
{
    why_print_row(context, &((Why *)state)->output, row);
}

static int ask(Why *why, const Subject *subject, Bytes text, ValueList numbers)
{
    const Question *question = why->is_line ? &QUESTION_WHY : &QUESTION_WHY_REPORT;
    Value arguments = MAP_OF({"report", value_bytes(text)}, {"crashes", value_list(numbers)});
    int r = context_query(
        why->context, &(QueryRun){question, &subject->world, subject->other, arguments, print_row, observe_row, why});
    why_print_end(why->context, &why->output);
    return r;
}

/* The crashes of each process are asked about together, since each asking reads the text again. */
static int explain_log(Why *why, Bytes text, const CrashLog *log)
{
    Arena *arena = why->context->arena;
    int r = load_main(why, log);
    uint32_t count = log->crashes.count;
    const Subject **subjects = ARENA_ARRAY(arena, const Subject *, count);
    for (uint32_t i = 0; r == 0 && i < count; i++)
        r = find_subject(why, &log->crashes.items[i], &subjects[i]);
    why->output.has_several = count > 1;

    for (uint32_t first = 0; r == 0 && first < count; first++) {
        const Subject *subject = subjects[first];
        if (!subject)
            continue;
        ValueList numbers = {0};
        for (uint32_t i = first; i < count; i++)
            if (subjects[i] == subject) {
                VEC_PUSH(arena, &numbers, value_number(i + 1));
                subjects[i] = NULL;
            }
        r = ask(why, subject, text, numbers);
    }
    return r;
}

static int read_crashes(Why *why, Bytes text, CrashLog *log)
{
    Context *context = why->context;
    Arena per_crash = {0};
    CrashMemory memory = {context->arena, &per_crash, context->scratch};
    int r = crash_log_read(memory, text, why->is_line, log, context->error);
    arena_free(&per_crash);
    return r;
}

static int explain_text(Why *why, Bytes text)
{
    CrashLog log;
    int r = read_crashes(why, text, &log);
    return r < 0 ? r : explain_log(why, text, &log);
}

/* ---- The text ---- */

static bool has_paused(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, PAUSE_MILLISECONDS) == 0;
}

/*
 * A live log never ends, and a program may wait for each answer before it writes again. So when the input pauses after
 * a crash, that is explained at once. A report is waited for, as its images come last.
 */
static int explain_so_far(Why *why, TextBuilder *text)
{
    Bytes so_far = {text->items, text->count};
    CrashLog log;
    if (read_crashes(why, so_far, &log) < 0)
        return 0;
    VEC_EACH (crash, &log.crashes)
        if (crash->cut_short || crash->process.ending || crash->process.path || crash->process.os_version)
            return 0;
    int r = explain_log(why, so_far, &log);
    text->count = 0;
    return r < 0 ? r : output_flush(why->context->error);
}

static int explain_stream(Why *why, int fd, const char *name)
{
    TextBuilder text = {0};
    uint32_t searched = 0; /* how much of the text is known to have no crash that can be explained early */
    for (;;) {
        int size = read_more(why->context, fd, name, &text);
        if (size < 0)
            return size;
        if (size == 0 || text.count > CRASH_MOST_BYTES)
            break;
        if (text.items[text.count - 1] != '\n' || !has_paused(fd))
            continue;
        const char *words = "nrecognized selector";
        bool may_have_crash = memmem(text.items + searched, text.count - searched, words, strlen(words));
        int r = may_have_crash ? explain_so_far(why, &text) : 0;
        if (r < 0)
            return r;
        searched = text.count;
    }

    CrashLog log;
    Bytes rest = {text.items, text.count};
    int r = read_crashes(why, rest, &log);
    if (r < 0)
        return why->main.is_loaded ? 0
                                   : error_set(why->context->error, -r, "%s: %s", name, why->context->error->message);
    return explain_log(why, rest, &log);
}

/* A line of a log has spaces or brackets. What has neither, or ends as a report's name does, is meant as a file. */
static bool is_file_name(const char *operand)
{
    static const char *const ENDINGS[] = {".ips", ".crash", ".txt", ".log", ".json"};
    if (access(operand, F_OK) == 0 || !strpbrk(operand, " \n["))
        return true;
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        if (text_ends_with(operand, ENDINGS[i]) && !strpbrk(operand, ":["))
            return true;
    return false;
}

static int explain_operand(Why *why, const char *operand)
{
    if (text_equal(operand, "-"))
        return explain_stream(why, STDIN_FILENO, "standard input");
    why->is_line = !is_file_name(operand);
    if (why->is_line)
        return explain_text(why, bytes_of(operand));

    int fd = open(operand, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(why->context->error, ERROR_INPUT, "%s names no method, and cannot be read as a file",
                               operand);
    int r = explain_stream(why, fd, operand);
    close(fd);
    return r;
}

static int run_why(Context *context)
{
    context_skip_names(context);
    Why why = {context};
    int r = explain_operand(&why, value_get_text(context->arguments, "line"));
    return r < 0 ? r : (int)why.status;
}

const Command COMMAND_WHY = {
    "why",
    "Explain a crash from its report, its log or one line",
    "CRASH is a file, - for standard input, or the \"unrecognized selector sent to instance\" line itself. The file "
    "can "
    "be an .ips or text report, a console log, or a stack from a crash service. For each different crash in it, print "
    "the causes that the files bear out, the surest first, then who sends the selector, and then the frames.\n"
    "It explains unrecognized selectors, dyld's \"Symbol not found\" and \"Library not loaded\", and a nib's \"Unknown "
    "class\". Any other crash still gets its frames named. Images are matched by UUID, so no load address is needed.\n"
    "The exit status is 0 if every crash has a cause. Otherwise it is 3, or 1 where every ancestor of the class is "
    "known.",
    "why -f Shop.app --dsym Shop.app.dSYM Shop.ips\n"
    "why -f Shop.app --search Pods '-[PriceLabel shimmer]: unrecognized selector sent to instance 0x106a06d10'",
    {{"line", ARGUMENT_PATH, "CRASH"}},
    {{"search", ARGUMENT_PATH, "DIR", "also look in the libraries under this folder; may be repeated", 0,
      ARGUMENT_REPEATS},
     DSYM_OPTION},
    OPTIONS_QUERY | OPTIONS_REFS,
    run_why,
};
