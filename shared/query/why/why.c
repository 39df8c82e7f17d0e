/*
 * The questions `why` and `why_report`, which explain each crash in a line, a log or a report. They differ only in
 * what they take.
 *
 * A crash gives a row for each cause that the files bear out, the surest first, or else one row that says why there is
 * none. Its first row also carries its frames, its senders and its notes. `other` may hold more images to look in, such
 * as the archives that the app was built from, and dSYMs.
 */
#include "crash/crash_log.h"
#include "crash/messages.h"
#include "frames.h"
#include "inquiry.h"
#include "resolution.h"
#include "stand_ins.h"
#include "survey.h"
#include "swift_names.h"

enum { MOST_SENDERS = 100, MOST_SUSPECTS = 8 };

static void add_note(Inquiry *inquiry, ValueList *notes, const char *note)
{
    VEC_PUSH(inquiry->arena, notes, value_text(note));
}

/* ---- An unrecognized selector ---- */

/* The class to reason about: the one that the crash names, or else the one that it stands for. */
static const char *receiver_class_name(Inquiry *inquiry, ValueList *notes)
{
    const Snapshot *world = inquiry->world;
    const char *name = inquiry->cls;
    if (receiver_find(world, bytes_of(name), SIDE_INSTANCE))
        return name;
    const char *observed = "NSKVONotifying_";
    const char *kvo = strstr(name, observed);
    if (kvo)
        name = kvo + strlen(observed);
    if (kvo && receiver_find(world, bytes_of(name), SIDE_INSTANCE))
        return name;
    const char *public_class = stand_in_public_class(name);
    if (public_class)
        return public_class;

    const char *base = stand_in_generated_base(inquiry->arena, world, name);
    if (base)
        add_note(inquiry, notes,
                 arena_printf(inquiry->arena, "%s is taken for a subclass of %s that was made at run time",
                              inquiry->cls, base));
    return base ?: name;
}

static DefinitionList loaded_definitions(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    DefinitionList found = {0};
    Ref selector = selector_find(world, bytes_of(inquiry->selector));
    if (!selector)
        return found;
    RefList classes = snapshot_classes(inquiry->arena, world);
    VEC_EACH (cls, &classes)
        for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
            Definition definition = side_find(world, &AT(Class, world, *cls)->sides[side], selector);
            if (definition.list && !definition_is_implicit(world, definition))
                VEC_PUSH(inquiry->arena, &found, definition);
        }
    return found;
}

/* The frame that crashed comes first, if it is among them. */
static int find_senders(Inquiry *inquiry)
{
    inquiry->knows_code = code_is_known(inquiry->world);
    if (!inquiry->knows_code)
        return 0;
    SiteList *senders = &inquiry->senders;
    int r =
        code_find_users(inquiry->query, inquiry->world, TARGET_SELECTOR, inquiry->selector, inquiry->arena, senders);
    VEC_EACH (sender, senders)
        if (sender->function && sender->function == inquiry->first_own_frame.function) {
            Site crashed = *sender;
            *sender = senders->items[0];
            senders->items[0] = crashed;
        }
    return r;
}

static void explain_present(Inquiry *inquiry, Definition winner)
{
    blame_duplicates(inquiry, winner);
    blame_archived_method(inquiry, winner);
    if (inquiry->causes.count)
        return;
    Arena *arena = inquiry->arena;
    const char *method = definition_phrase(arena, inquiry->world, winner);
    inquiry_give_up(inquiry, arena_printf(arena, "here the message reaches %s", method),
                    "check that this is the build that crashed, and that the image was loaded by then");
    inquiry->causes.items->name = "present";
    inquiry->causes.items->definition = definition_row(arena, inquiry->world, winner);
}

static void explain_nothing(Inquiry *inquiry, Resolution resolution)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    const char *selector = inquiry->selector;
    const char *search = "search the libraries that the program was built from (--search DIR)";
    const char *fix = inquiry->evidence->has_searched ? "" : search;
    if (inquiry->declared) {
        const char *method = inquiry_system_phrase(inquiry, inquiry->declared);
        inquiry_give_up(inquiry, arena_printf(arena, "the system has %s, but the receiver did not answer it", method),
                        "");
    } else if (!inquiry->lineage.is_known) {
        const char *reason =
            arena_printf(arena, "they have no class %s, and load no method %s", inquiry->cls, selector);
        inquiry_give_up(inquiry, reason, fix);
    } else if (resolution.status == STATUS_UNKNOWN) {
        const char *reason = arena_printf(arena,
                                          "no loaded image implements %s, and %s in %s is not a file here; "
                                          "another version of that library may have it",
                                          selector, receiver_name(world, resolution.via),
                                          receiver_library(world, resolution.via) ?: "the system");
        inquiry_give_up(inquiry, reason, fix);
    } else {
        inquiry_give_up(inquiry, arena_printf(arena, "no loaded image implements %s", selector), fix);
        inquiry->causes.items->status = STATUS_NOT_FOUND;
    }
}

/* An image that was read by an earlier release lacks its protocols. That leaves out one cause, and is no failure. */
static int note_refusal(Inquiry *inquiry, int r, ValueList *notes)
{
    if (r != -ERROR_REFUSED)
        return r;
    Error *error = inquiry->query->error;
    add_note(inquiry, notes, arena_strdup(inquiry->arena, error->message));
    error->code = ERROR_NONE;
    return 0;
}

static int explain_selector(Inquiry *inquiry, ValueList *notes)
{
    const Snapshot *world = inquiry->world;
    const Failure *failure = &inquiry->crash->failure;
    inquiry->cls = failure->subject;
    inquiry->selector = failure->selector;
    inquiry->side = failure->side;
    const char *name = receiver_class_name(inquiry, notes);
    inquiry->lineage = lineage_of_name(inquiry->arena, world, name);
    int r = find_senders(inquiry);
    if (r < 0)
        return r;

    /* A class that is not known still answers what NSObject does. */
    const char *searched = inquiry->lineage.is_known ? name : lineage_root(&inquiry->lineage);
    Message message = {inquiry->side, bytes_of(searched), bytes_of(inquiry->selector)};
    Resolution resolution = resolve_message(world, &message);
    if (resolution.winner.list) {
        explain_present(inquiry, resolution.winner);
        return 0;
    }
    inquiry->declared = lineage_system_method(world, &inquiry->lineage, inquiry->side, inquiry->selector);
    inquiry->definitions = loaded_definitions(inquiry);

    /* The weaker causes look at what has been found before them, so this is in the order of their ranks. */
    blame_absent_methods(inquiry);
    blame_duplicates(inquiry, resolution.winner);
    r = note_refusal(inquiry, blame_missing_implementation(inquiry), notes);
    if (r < 0)
        return r;
    blame_newer_os(inquiry);
    r = blame_swizzles(inquiry);
    if (r < 0)
        return r;
    blame_other_side(inquiry);
    blame_spelling(inquiry);
    blame_swift(inquiry);
    blame_other_classes(inquiry);
    blame_system_spelling(inquiry);
    if (!inquiry->knows_code && !inquiry_has_surer(inquiry, RANK_RENAMED))
        add_note(inquiry, notes, "senders and swizzles are left out, as the code was not read; " REFERENCES_REMEDY);
    if (!inquiry->causes.count)
        explain_nothing(inquiry, resolution);
    return 0;
}

/* ---- Any crash ---- */

/* The selector is likely one of those that the frame refers to. Empty if they are not known, or too many to help. */
static const char *list_suspects(Inquiry *inquiry)
{
    Arena *arena = inquiry->arena;
    Site frame = inquiry->first_own_frame;
    TargetNames selectors = frame.code ? site_targets(arena, frame, TARGET_SELECTOR) : (TargetNames){0};
    if (!selectors.count || selectors.count > MOST_SUSPECTS)
        return "";
    TextBuilder names = {0};
    VEC_EACH (selector, &selectors)
        text_add_item(arena, &names, ", ", *selector);
    return arena_printf(arena, "; the app's first frame refers to %s", text_of(&names));
}

static void explain_silence(Inquiry *inquiry)
{
    const Crash *crash = inquiry->crash;
    Arena *arena = inquiry->arena;
    bool is_redacted = crash->failure.kind == FAILURE_REDACTED;
    const char *reason = "the report has no exception message";
    const char *fix = "";
    if (crash->failure.kind == FAILURE_EXCEPTION) {
        reason =
            arena_printf(arena, "the exception is not about a missing method or class: %s", crash->failure.subject);
    } else if (is_redacted || frames_show_unrecognized_selector(&crash->backtrace)) {
        reason = arena_printf(arena, "a selector was not recognized, but the message that names it is %s%s",
                              is_redacted ? "redacted" : "absent", list_suspects(inquiry));
        fix = "reproduce it under Xcode, whose console has the whole message";
    } else if (crash->process.ending) {
        reason = arena_printf(arena, "%s; the process ended with %s", reason, crash->process.ending);
    }
    inquiry_give_up(inquiry, reason, fix);
}

static int explain(Inquiry *inquiry, ValueList *notes)
{
    switch (inquiry->crash->failure.kind) {
    case FAILURE_SELECTOR:
        return explain_selector(inquiry, notes);
    case FAILURE_SYMBOL:
    case FAILURE_LIBRARY:
        return explain_launch_failure(inquiry);
    case FAILURE_NIB_CLASS:
        explain_nib_class(inquiry);
        return 0;
    default:
        explain_silence(inquiry);
        return 0;
    }
}

static const char *backtrace_name(const Backtrace *backtrace)
{
    if (!backtrace->frames.count)
        return NULL;
    if (backtrace->kind <= BACKTRACE_UNTITLED)
        return "untitled";
    return backtrace->kind == BACKTRACE_EXCEPTION ? "exception" : "crashed-thread";
}

static void emit_causes(Inquiry *inquiry, uint32_t number, const NamedFrames *frames)
{
    Query *query = inquiry->query;
    Arena *arena = inquiry->arena;
    ValueList senders = {0};
    for (uint32_t i = 0; i < inquiry->senders.count && i < MOST_SENDERS; i++)
        VEC_PUSH(arena, &senders, site_row(arena, inquiry->senders.items[i]));
    ValueList frame_rows = frames->rows;
    ValueList notes = frames->notes;

    for (Rank rank = 0; rank < RANK_COUNT; rank++)
        VEC_EACH (cause, &inquiry->causes) {
            if (cause->rank != rank)
                continue;
            query_emit(query,
                       MAP_OF({"status", value_text(status_name(cause->status))}, {"cause", value_text(cause->name)},
                              {"message", value_text(cause->message)}, {"fix", value_text(cause->fix)},
                              {"definition", cause->definition}, {"crash", value_number(number)},
                              {"reason", value_text(failure_text(arena, &inquiry->crash->failure))},
                              {"backtrace", value_text(backtrace_name(&inquiry->crash->backtrace))},
                              {"other_build", value_bool(frames->other_build)},
                              {"sender_count", inquiry->knows_code ? value_number(inquiry->senders.count) : NIL},
                              {"senders", value_list(senders)}, {"frames", value_list(frame_rows)},
                              {"notes", value_list(notes)}));
            senders = frame_rows = notes = (ValueList){0};
        }
}

static bool is_wanted(const Query *query, uint32_t number)
{
    ValueList wanted = value_get_list(query->arguments, "crashes");
    VEC_EACH (item, &wanted)
        if (value_as_number(*item) == number)
            return true;
    return !wanted.count;
}

static int explain_log(Query *query, const CrashLog *log)
{
    Evidence evidence = {0};
    evidence_find_absent_images(query, &evidence);
    VEC_EACH (crash, &log->crashes)
        if (crash->failure.kind == FAILURE_NIB_CLASS)
            map_add(query->arena, &evidence.dropped_classes, swift_readable(query->arena, crash->failure.subject));

    FrameNamer namer = {query};
    for (uint32_t number = 1; number <= log->crashes.count && !query->stopped; number++) {
        if (!is_wanted(query, number))
            continue;
        const Crash *crash = &log->crashes.items[number - 1];
        NamedFrames frames;
        int r = frames_name(&namer, crash, &frames);
        if (r < 0)
            return r;
        Inquiry inquiry = {query, query->world, query->arena, &evidence, crash, .first_own_frame = frames.first_own};
        r = explain(&inquiry, &frames.notes);
        if (r < 0)
            return r;
        if (log->has_more && number == log->crashes.count)
            VEC_PUSH(query->arena, &frames.notes,
                     value_text(arena_printf(query->arena, "only the first %d different crashes are explained",
                                             CRASH_MOST_CRASHES)));
        emit_causes(&inquiry, number, &frames);
    }
    return 0;
}

static int answer(Query *query, Bytes text, bool takes_bare_method)
{
    CrashMemory memory = {query->arena, query->per_item, query->scratch};
    CrashLog log;
    int r = crash_log_read(memory, text, takes_bare_method, &log, query->error);
    return r < 0 ? r : explain_log(query, &log);
}

static int answer_why(Query *query)
{
    return answer(query, value_as_bytes(value_get(query->arguments, "line")), true);
}

static int answer_why_report(Query *query)
{
    return answer(query, value_as_bytes(value_get(query->arguments, "report")), false);
}

const Question QUESTION_WHY = {
    {"why",
     "The causes of an unrecognized selector; `other` is a world of more images to look in",
     {WORLD_PARAM, {"line", PARAM_TEXT}},
     {{"other", PARAM_TEXT}, PAGING_OPTIONS}},
    answer_why,
};

const Question QUESTION_WHY_REPORT = {
    {"why_report",
     "The causes and the frames of each crash in a report or a log; `crashes` picks some of them by number",
     {WORLD_PARAM, {"report", PARAM_DATA}},
     {{"other", PARAM_TEXT}, {"crashes", PARAM_NUMBERS}, PAGING_OPTIONS}},
    answer_why_report,
};
