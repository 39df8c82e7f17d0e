/*
 * `register`: compares a pack with what the world has, image by image, by key.
 *
 *   - An image that is new joins a new batch.
 *   - One that was rebuilt takes its predecessor's place, in whichever batch that is.
 *   - One that the world has as unlinked, and that is linked now, moves from its batch to the new one.
 *
 * If the inputs are those of a stored batch and anything about them differs, that whole batch is planned again where it
 * stands, as a relaunch would: the app may have gained, lost or reordered libraries.
 */
#include "arrival.h"
#include "edits.h"
#include "world.h"

typedef struct {
    Write *write;
    Arena *arena;
    Arrival arrival;
    const LoadedBatch *relaunched; /* the batch that is planned again, or NULL */
    PackTexts removed;             /* the keys of its images that the inputs no longer have */
    PlanImageList batch;           /* the images that form the new or relaunched batch */
    Map actions;                   /* key to "added" or "replaced" */
    Map moved, replaced;           /* key to PlanImage, for stored images that leave their batch or change in it */
} Registration;

static bool is_linked(const PlanImage *image)
{
    return role_is_linked(image->placement->role);
}

static bool is_new_or_changed(const PlanImage *image, const LoadedImage *stored)
{
    return !stored || !text_equal(stored->digest, image->digest) || (is_linked(image) && !stored->linked);
}

/* Either list may be cut short, where the rest would be empty. */
static bool finds_same_libraries(const PackTexts *a, const PackTexts *b)
{
    for (uint32_t i = 0; i < a->count || i < b->count; i++)
        if (!text_equal(i < a->count ? a->items[i] : "", i < b->count ? b->items[i] : ""))
            return false;
    return true;
}

static bool is_same_search(Bytes a, Bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/*
 * The same file can be loaded otherwise than before, when files around it have come or gone. Even a library that is
 * still missing can be so for another reason.
 */
static bool is_placed_otherwise(const PlanImage *image, const LoadedImage *stored)
{
    const PackPlacement *placement = image->placement;
    return is_linked(image) != stored->linked || !finds_same_libraries(&placement->resolved, &stored->resolved) ||
           !is_same_search(placement->search, stored->search);
}

static PackTexts find_removed(const Registration *registration, const LoadedBatch *stored)
{
    Map present = {0};
    VEC_EACH (image, &registration->arrival.images)
        map_add(registration->arena, &present, (*image)->link.key);
    PackTexts removed = {0};
    VEC_EACH (image, &stored->images)
        if (!map_get(&present, (*image)->link.key).number)
            VEC_PUSH(registration->arena, &removed, arena_strdup(registration->arena, (*image)->link.key));
    return removed;
}

static void find_relaunch(Registration *registration)
{
    const Arrival *arrival = &registration->arrival;
    const LoadedBatch *stored = arrival->inputs ? map_get(&arrival->loader->batches, arrival->inputs).pointer : NULL;
    /* Without dependencies the pack does not say what the app links now, so a batch that has some stands. */
    bool no_deps = arrival->options.no_deps;
    if (!stored || (no_deps && stored->has_dependencies))
        return;

    PackTexts removed = find_removed(registration, stored);
    bool differs = removed.count > 0;
    VEC_EACH (image, &arrival->images) {
        const LoadedImage *known = arrival_known_image(arrival, *image);
        if (is_new_or_changed(*image, known))
            differs = true;
        else if (!no_deps && known->sequence == stored->sequence)
            differs |= is_placed_otherwise(*image, known);
    }
    if (differs) {
        registration->relaunched = stored;
        registration->removed = removed;
    }
}

static void sort_image(Registration *registration, PlanImage *image)
{
    Arena *arena = registration->arena;
    const char *key = image->link.key;
    const LoadedImage *stored = arrival_known_image(&registration->arrival, image);
    bool is_relaunched = stored && registration->relaunched && stored->sequence == registration->relaunched->sequence;
    bool stays_elsewhere = stored && !is_relaunched;
    bool moves = stays_elsewhere && is_linked(image) && !stored->linked;

    if (!stays_elsewhere || moves)
        VEC_PUSH(arena, &registration->batch, image);
    if (!is_new_or_changed(image, stored))
        return;
    map_at(arena, &registration->actions, key)->pointer = stored && !moves ? "replaced" : "added";
    map_add(arena, &registration->write->load.traced_images, key);
    if (stays_elsewhere)
        map_at(arena, moves ? &registration->moved : &registration->replaced, key)->pointer = image;
}

/* The batch's other images keep their recorded positions. */
static void edit_stored_batch(const Registration *registration, Operation *operation)
{
    Batch *batch = &operation->batch;
    uint32_t kept = 0;
    bool edited = false;
    VEC_EACH (image, &batch->images) {
        const PlanImage *replacement = map_get(&registration->replaced, image->key).pointer;
        if (replacement) {
            image->digest = replacement->digest;
            image->resolved = replacement->placement->resolved;
            image->search = replacement->placement->search;
        }
        bool moved = map_get(&registration->moved, image->key).pointer;
        if (!moved)
            batch->images.items[kept++] = *image;
        edited |= replacement || moved;
    }
    batch->images.count = kept;
    if (!kept)
        write_delete(registration->write, operation);
    else if (edited)
        write_update(registration->write, operation);
}

static int edit_and_replay(const Registration *registration, Operation planned)
{
    Write *write = registration->write;
    OperationList journal = {0};
    int r = write_read_journal(write, &journal);
    if (r < 0)
        return r;
    VEC_EACH (operation, &journal) {
        if (registration->relaunched && operation->sequence == registration->relaunched->sequence) {
            /* A world that was stored with its own table of system classes keeps it. */
            planned.batch.system_table = operation->batch.system_table;
            operation->batch = planned.batch;
            write_update(write, operation);
        } else if (operation->required) {
            edit_stored_batch(registration, operation);
        }
    }
    if (!registration->relaunched && registration->batch.count)
        write_add(write, &journal, planned);
    return write_replay(write, &journal, KEEP_SKIPPED);
}

static int load_batch(Registration *registration)
{
    Write *write = registration->write;
    Operation planned = {.kind = OPERATION_BATCH};
    int r = arrival_plan(&registration->arrival, &registration->batch, registration->relaunched, &planned.batch,
                         write->error);
    if (r < 0)
        return r;
    bool only_adds = !registration->relaunched && !registration->moved.count && !registration->replaced.count;
    /* Readers are passed a system together with a segment, so a world that gains one needs a new segment. */
    bool gains_system = planned.batch.system_digest && !write->world->system;
    return only_adds && !gains_system ? write_append(write, planned) : edit_and_replay(registration, planned);
}

/* One content can lie under several keys, and is stored once. */
static void offer_blobs(const Registration *registration)
{
    Write *write = registration->write;
    Map offered = {0};
    VEC_EACH (image, &registration->arrival.images)
        if (map_add(write->arena, &offered, (*image)->digest))
            VEC_PUSH(write->arena, &write->blobs,
                     {(*image)->digest, write->pack->images.items[(*image)->placement->image]});
}

/* A rebuilt image may lack a class that a stored change names. */
static void warn_of_skipped_changes(Write *write, PackTexts *warnings)
{
    Map known = {0};
    VEC_EACH (skipped, &write->world->loader->skipped)
        map_add_number(write->arena, &known, skipped->sequence);
    VEC_EACH (skipped, &write->replayed->skipped)
        if (map_add_number(write->arena, &known, skipped->sequence))
            VEC_PUSH(
                write->arena, warnings,
                arena_printf(write->arena, "a stored change no longer applies, and is skipped: %s", skipped->reason));
}

/* Of the linked images. */
typedef struct {
    uint64_t images, classes, categories, methods, duplicates;
} Counts;

static void count_image(const Snapshot *view, const Image *image, Counts *counts)
{
    counts->images++;
    counts->classes += image->class_count;
    counts->categories += image->categories.count;
    counts->methods += image->method_count;
    for (uint32_t i = 0; i < image->classes.count; i++)
        if (ITEMS(Class, view, image->classes)[i].flags & CLASS_DUPLICATE)
            counts->duplicates++;
}

static void report_images(const Registration *registration, PackTexts *warnings)
{
    Write *write = registration->write;
    const Snapshot *view = write_view(write);
    ValueList rows = {0};
    Counts counts = {0};
    VEC_EACH (each, &registration->arrival.images) {
        const char *key = (*each)->link.key;
        const LoadedImage *loaded = map_get(&write_loader(write)->images, key).pointer;
        if (!loaded)
            continue;
        const char *action = map_get(&registration->actions, key).pointer ?: "unchanged";
        VEC_PUSH(write->arena, &rows,
                 MAP_NEW(write->arena, {"image", value_text(image_label(view, loaded->ref))}, {"key", value_text(key)},
                         {"linked", value_bool(loaded->linked)}, {"action", value_text(action)}));
        if (loaded->linked) {
            warn_of_missing_libraries(write->arena, view, AT(Image, view, loaded->ref), warnings);
            count_image(view, AT(Image, view, loaded->ref), &counts);
        }
    }
    write_report(write, "images", value_list(rows));
    write_report(write, "counts",
                 MAP_OF({"images", value_number(counts.images)}, {"classes", value_number(counts.classes)},
                        {"categories", value_number(counts.categories)}, {"methods", value_number(counts.methods)},
                        {"duplicates", value_number(counts.duplicates)}));
}

static void report(const Registration *registration)
{
    Write *write = registration->write;
    Arena *arena = write->arena;
    PackTexts warnings = {0};
    VEC_EACH (warning, &write->pack->warnings)
        VEC_PUSH(arena, &warnings, *warning);
    if (write->replayed)
        warn_of_skipped_changes(write, &warnings);
    report_images(registration, &warnings);

    ValueList processes = {0};
    ValueList hosts = {0};
    VEC_EACH (process, &write->pack->processes) {
        VEC_PUSH(arena, &processes, value_text(process->name));
        VEC_PUSH(arena, &hosts, value_number(process->host));
    }
    write_report(write, "removed", value_texts(arena, registration->removed.items, registration->removed.count));
    write_report(write, "warnings", value_texts(arena, warnings.items, warnings.count));
    write_report(write, "traces", value_texts(arena, write->load.traces.items, write->load.traces.count));
    write_report(write, "processes", value_list(processes));
    write_report(write, "hosts", value_list(hosts));
}

/* A system that comes with the request is taken into shared memory, and offered to the store under its name there. */
static int read_options(Write *write, LoadOptions *options)
{
    Bytes sent = value_as_bytes(value_get(write->arguments, "system"));
    if (!sent.data)
        return load_options_read(write->arguments, options, write->error);
    int r = shared_system_get(write->arena, sent, &write->system, write->error);
    if (r < 0)
        return r;
    Value shared = MAP_OF({"system", value_bytes(system_bytes(&write->system->system))});
    r = load_options_read(value_merge(write->arena, write->arguments, shared), options, write->error);
    options->system_digest = arena_strdup(write->arena, write->system->digest);
    VEC_PUSH(write->arena, &write->blobs, {options->system_digest, sent});
    return r;
}

int request_register(Write *write)
{
    Registration registration = {write, write->arena};
    Arrival *arrival = &registration.arrival;
    *arrival = (Arrival){
        .arena = write->arena,
        .loader = write->world->loader,
        .pack = write->pack,
        .process = value_get_number(write->arguments, "process"),
        .request = &write->load,
    };
    int r = read_options(write, &arrival->options);
    if (r == 0)
        r = arrival_read(arrival, write->error);
    if (r < 0)
        return r;

    offer_blobs(&registration);
    find_relaunch(&registration);
    VEC_EACH (image, &arrival->images)
        sort_image(&registration, *image);
    if (registration.actions.count || registration.relaunched)
        r = load_batch(&registration);
    if (r == 0)
        report(&registration);
    return r;
}
