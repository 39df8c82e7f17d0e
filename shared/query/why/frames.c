/* Matches a report's images with the files, and gives each frame the name that `addr` would. */
#include "frames.h"

#include "facts.h"
#include "survey.h"

/* How one of a report's images compares with the files. */
typedef struct {
    Locator locator;    /* has no label if nothing can name the image's frames */
    const Image *image; /* the file with its UUID, or else with its name */
    bool other_build;   /* that file has another UUID */
    const char *note;
} Match;

/* The file that has this name, a loaded one if there are several. */
static const Image *image_named(const Snapshot *world, const char *name)
{
    const Image *found = NULL;
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        bool is_better = !found || !(image->flags & IMAGE_UNLINKED);
        if (is_better && !(image->flags & IMAGE_SEARCHED) &&
            text_equal(image_file_name(world, ref_of(world, image)), name))
            found = image;
    }
    return found;
}

static const char *note_other_dsym(Query *query, const char *name, const char *uuid)
{
    DsymList dsyms = query_dsyms(query);
    VEC_EACH (dsym, &dsyms)
        if (text_equal(dsym->name, name))
            return arena_printf(query->arena,
                                "the dSYM of %s is of another build: its UUID is %s, and the report's is %s", name,
                                dsym->uuid, uuid);
    return NULL;
}

static int match_by_uuid(Query *query, const char *name, const char *uuid, Match *match)
{
    const Snapshot *world = query->world;
    int r = locator_by_uuid(query, uuid, &match->locator);
    if (r < 0)
        return r;
    match->image = match->locator.image ?: image_named(world, name);
    match->other_build = match->image && !match->locator.image;
    if (match->other_build)
        match->note =
            arena_printf(query->arena,
                         "%s is not the build that crashed: its UUID is %s, and the report's is %s; its frames "
                         "are not named from it, and what is said of it may not hold",
                         name, text_at(world, match->image->uuid) ?: "missing", uuid);
    else if (!match->locator.symbols)
        match->note = note_other_dsym(query, name, uuid);
    return 0;
}

/* A console and some crash services give no UUIDs. */
static int match_by_name(Query *query, const char *name, Match *match)
{
    match->image = image_named(query->world, name);
    if (!match->image)
        return 0;
    match->note = arena_printf(query->arena,
                               "the report gives no UUID for %s, so its frames are named rightly only if this is the "
                               "build that crashed",
                               name);
    return locator_of_image(query, match->image, &match->locator);
}

/* The name and the UUID may each be NULL. */
static int find_match(FrameNamer *namer, const char *name, const char *uuid, const Match **found)
{
    Query *query = namer->query;
    const char *key = uuid ?: name ?: "";
    *found = map_get(&namer->matches, key).pointer;
    if (*found)
        return 0;
    Match *match = ARENA_NEW(query->arena, Match);
    map_at(query->arena, &namer->matches, key)->pointer = match;
    *found = match;
    return uuid ? match_by_uuid(query, name, uuid, match) : match_by_name(query, name, match);
}

static void add_note(Arena *arena, NamedFrames *frames, const char *note)
{
    VEC_EACH (known, &frames->notes)
        if (text_equal(known->text, note))
            return;
    if (note)
        VEC_PUSH(arena, &frames->notes, value_text(note));
}

/*
 * Nothing is loaded below 4 GiB in a 64-bit process, so a smaller address is an offset into the image, which is what
 * Crashlytics gives.
 */
static bool find_offset(const Snapshot *world, const StackFrame *frame, uint64_t *offset)
{
    *offset = frame->has_offset ? frame->offset : frame->address;
    return frame->has_offset || (world->commit->word_size == 8 && frame->address <= UINT32_MAX && !frame->symbol);
}

typedef struct {
    const StackFrame *stated;
    const Match *match;
    bool has_offset;
    uint64_t offset;

    /*
     * A return address lies just after its call. If the call ends a function, as a throw often does, that is already
     * the next function. So such a frame is looked up this many bytes earlier.
     */
    uint64_t step_back;
} Frame;

static Value frame_row(Arena *arena, const Frame *frame)
{
    const StackFrame *stated = frame->stated;
    const Locator *locator = &frame->match->locator;
    Place place = {STATUS_UNKNOWN};
    if (locator->label && frame->has_offset) {
        place = locator_find(locator, arena, frame->offset - frame->step_back);
        place.offset += frame->step_back;
    }
    Value row = place_row(arena, locator, frame->offset, &place);
    row = value_merge(arena, MAP_OF({"address", stated->address ? value_address(stated->address) : NIL}), row);

    /* Where the files say nothing, what the report says stands. */
    if (!place.inside)
        row = value_merge(arena, row,
                          MAP_OF({"image", value_text(stated->image)},
                                 {"image_offset", frame->has_offset ? value_number(frame->offset) : NIL}));
    if (!place.symbol)
        row = value_merge(arena, row,
                          MAP_OF({"symbol", value_text(stated->symbol)},
                                 {"offset", stated->has_symbol_offset ? value_number(stated->symbol_offset) : NIL}));
    return row;
}

/* The method of the image that a report has named, for a frame with no offset. */
static uint64_t address_of_method(const Snapshot *world, const Image *image, const char *name)
{
    Message message;
    Error ignored;
    if (!name || message_parse(name, &message, &ignored) < 0)
        return 0;
    Definition winner = resolve_message(world, &message).winner;
    return winner.list && definition_image(world, winner) == ref_of(world, image) ? definition_method(winner)->address
                                                                                  : 0;
}

static int find_site(Query *query, const Frame *frame, Site *site)
{
    const Snapshot *world = query->world;
    const Image *image = frame->match->locator.image;
    if (!image || !image_has_fact(world, image, &FACT_REFERENCES))
        return 0;
    ImageCode *code;
    int r = code_of_image(query, world, image, &code);
    if (r < 0)
        return r;
    uint64_t address = frame->has_offset ? image->base_address + frame->offset - frame->step_back
                                         : address_of_method(world, image, frame->stated->symbol);
    Site found = code_site_at(code, address);
    if (found.function)
        *site = found;
    return 0;
}

/* Crash services differ in how many underscores they leave on a C function's name. */
static bool frame_is_in(const StackFrame *frame, const char *function)
{
    return frame->symbol && strstr(frame->symbol, function);
}

/* The index after that of the innermost throw; 0 if there is none. */
static uint32_t after_throw(const Backtrace *backtrace)
{
    for (uint32_t i = 0; i < backtrace->frames.count; i++)
        if (frame_is_in(&backtrace->frames.items[i], "objc_exception_throw"))
            return i + 1;
    return 0;
}

/*
 * An unrecognized selector is thrown from the runtime's forwarding, with only doesNotRecognizeSelector: in between. A
 * device often gives that method a neighbour's name, so this goes by the distance. Forwarding that lies further out is
 * a proxy's, and worked.
 */
static uint32_t after_failed_forwarding(const Backtrace *backtrace)
{
    enum { MOST_FRAMES_BETWEEN = 3 }; /* NSObject's method, an override of it, and ___forwarding___ */
    uint32_t first = after_throw(backtrace);
    for (uint32_t i = first; first && i <= first + MOST_FRAMES_BETWEEN && i < backtrace->frames.count; i++) {
        if (frame_is_in(&backtrace->frames.items[i], "forwardInvocation:"))
            break;
        if (frame_is_in(&backtrace->frames.items[i], "forwarding_prep_"))
            return i + 1;
    }
    return 0;
}

bool frames_show_unrecognized_selector(const Backtrace *backtrace)
{
    VEC_EACH (frame, &backtrace->frames)
        if (frame_is_in(frame, "doesNotRecognizeSelector:"))
            return true;
    return after_failed_forwarding(backtrace);
}

/* If it does, a bare address that is left over lies in code that the report does not list, and more would not help. */
static bool places_any_frame(const Snapshot *world, const Backtrace *backtrace)
{
    uint64_t offset;
    VEC_EACH (frame, &backtrace->frames)
        if (find_offset(world, frame, &offset))
            return true;
    return false;
}

/* The executable may be of another build though no frame is in it. */
static int check_executable(FrameNamer *namer, const CrashedProcess *process, NamedFrames *frames)
{
    if (!process->uuid)
        return 0;
    const Match *match;
    int r = find_match(namer, process->name, process->uuid, &match);
    if (r == 0 && match->other_build) {
        frames->other_build = true;
        add_note(namer->query->arena, frames, match->note);
    }
    return r;
}

static void note_gaps(Query *query, const Crash *crash, bool used_dsym, bool has_own, NamedFrames *frames)
{
    Arena *arena = query->arena;
    if (crash->cut_short)
        add_note(arena, frames, "the report's JSON is cut short or damaged, so only its start was read");
    if (!frames->rows.count || frames->notes.count)
        return;
    if (!has_own && !used_dsym)
        add_note(arena, frames, "no frame is in any of these files");
    else if (!used_dsym && query_dsyms(query).count)
        add_note(arena, frames, "no dSYM that was given has the UUID of an image in the backtrace");
}

int frames_name(FrameNamer *namer, const Crash *crash, NamedFrames *frames)
{
    Query *query = namer->query;
    Arena *arena = query->arena;
    const Backtrace *backtrace = &crash->backtrace;
    *frames = (NamedFrames){0};

    /* A crashed thread may run on through the app's own handler of exceptions. Frames above a throw do not count. */
    uint32_t below_throw = after_failed_forwarding(backtrace) ?: after_throw(backtrace);
    bool places_frames = places_any_frame(query->world, backtrace);
    bool used_dsym = false;
    bool has_own = false;
    for (uint32_t i = 0; i < backtrace->frames.count; i++) {
        Frame frame = {&backtrace->frames.items[i]};
        int r = find_match(namer, frame.stated->image, frame.stated->uuid, &frame.match);
        if (r < 0)
            return r;
        frame.has_offset = find_offset(query->world, frame.stated, &frame.offset);
        bool is_program_counter = i == 0 && backtrace->kind != BACKTRACE_EXCEPTION;
        frame.step_back = frame.offset && !is_program_counter;
        if (frame.has_offset || frame.match->other_build)
            add_note(arena, frames, frame.match->note);
        else if (!frame.stated->symbol && (frame.match->image || (!frame.stated->image && !places_frames)))
            add_note(arena, frames, "the text does not say where the images were loaded; give the whole crash report");
        frames->other_build |= frame.match->other_build;
        used_dsym |= frame.match->locator.symbols != NULL;

        bool is_first_own = frame.match->image && !has_own && i >= below_throw;
        Value refers = NIL;
        if (is_first_own) {
            has_own = true;
            r = find_site(query, &frame, &frames->first_own);
            if (r < 0)
                return r;
            const char *selector = crash->failure.selector;
            if (selector && frames->first_own.code)
                refers = value_bool(site_refers_to(frames->first_own, TARGET_SELECTOR, selector) ||
                                    site_refers_to(frames->first_own, TARGET_SPELLED_SELECTOR, selector));
        }
        Value marks = MAP_OF({"first_own", value_bool(is_first_own)}, {"refers_to_selector", refers});
        VEC_PUSH(arena, &frames->rows, value_merge(arena, frame_row(arena, &frame), marks));
    }
    int r = check_executable(namer, &crash->process, frames);
    note_gaps(query, crash, used_dsym, has_own, frames);
    return r;
}
