/*
 * `register`: compares a pack with what the world has, by key.
 *
 * New images form a batch, and a rebuilt one takes its predecessor's place. When the inputs are those of a stored batch
 * and something in them differs, that whole batch is planned again where it stands, as a relaunch would: the app may
 * have gained, lost or reordered libraries.
 */
#include "plan.h"
#include "requests.h"
#include "system_classes.h"

typedef struct {
    Write *write;
    Arena *arena;
    const Loader *loader;
    const char *inputs;
    const LoadedBatch *relaunched; /* the batch that is planned again */
    PlanImageList all, batch;      /* the pack's images, and those of them that form the batch */
    Map actions;                   /* key to "added" or "replaced" */
    Map moved, replaced;           /* key to PlanImage, for stored images that leave their batch or change in it */
} Registration;

static bool is_linked(const PlanImage *image)
{
    return image->placement->role == PACK_ROLE_GIVEN || image->placement->role == PACK_ROLE_DEPENDENCY;
}

static const LoadedImage *stored_image(const Registration *registration, const PlanImage *image)
{
    return map_get(&registration->loader->images, image->link.key).pointer;
}

static int read_options(Write *write)
{
    const char *base = value_get_text(write->arguments, "base");
    const char *fixed = text_at(write_view(write), write_view(write)->commit->base);
    if (base && !text_equal(base, "builtin") && !text_equal(base, "none"))
        return error_set(write->error, ERROR_INVALID, "the base must be builtin or none, not %s", base);
    if (base && fixed && !text_equal(base, fixed))
        return error_set(write->error, ERROR_REFUSED,
                         "this world's first batch fixed its base as %s; use another world for %s", fixed, base);
    ValueList traces = value_get_list(write->arguments, "trace");
    VEC_EACH (name, &traces) {
        unsigned trace = 0;
        while (trace < TRACE_COUNT && !text_equal(name->text, TRACES[trace].variable))
            trace++;
        if (trace == TRACE_COUNT)
            return error_set(write->error, ERROR_INVALID, "no trace %s; api_info lists them", name->text);
        write->call.traced |= 1U << trace;
    }
    return 0;
}

static int read_images(Registration *registration)
{
    Write *write = registration->write;
    uint64_t number = value_get_number(write->arguments, "process");
    if (number >= write->pack->processes.count)
        return error_set(write->error, ERROR_INVALID, "the pack has only %u processes", write->pack->processes.count);
    VEC_EACH (placement, &write->pack->processes.items[number].placements) {
        Bytes data = write->pack->images.items[placement->image];
        const char *digest = write->pack->digests.items[placement->image];
        PackImage *pack = map_get(&write->call.decoded, digest).pointer;
        if (!pack) {
            pack = map_at(write->arena, &write->call.decoded, digest)->pointer = ARENA_NEW(write->arena, PackImage);
            int r = pack_image_decode(write->arena, data, pack, write->error);
            if (r < 0)
                return error_set(write->error, -r, "%s: %s", placement->key, write->error->message);
            VEC_PUSH(write->arena, &write->blobs, {digest, data});
        }
        PlanImage *image = ARENA_NEW(write->arena, PlanImage);
        *image = (PlanImage){{placement->key, pack->install_name}, placement, pack, digest};
        VEC_PUSH(write->arena, &registration->all, image);
    }
    TextBuilder inputs = {0};
    VEC_EACH (input, &write->pack->inputs)
        text_add_bytes(write->arena, &inputs, *input, strlen(*input) + 1);
    if (inputs.count)
        registration->inputs = arena_printf(
            write->arena, "%s.%u", pack_digest(write->arena, (Bytes){inputs.items, inputs.count}), (unsigned)number);
    return 0;
}

/* The image that speaks for the batch: its executable, else the first that is linked. */
static const PackImage *leading_image(const Registration *registration)
{
    const PlanImage *leader = NULL;
    VEC_EACH (image, &registration->all)
        if (!leader || (is_linked(*image) && (!is_linked(leader) || (*image)->pack->kind == PACK_KIND_EXECUTABLE)))
            leader = *image;
    return leader ? leader->pack : NULL;
}

static int check_architectures(const Registration *registration, const char *arch)
{
    const Write *write = registration->write;
    const char *asked = value_get_text(write->arguments, "arch"),
               *held = text_at(write_view(write), write_view(write)->commit->arch);
    VEC_EACH (each, &registration->all) {
        const char *key = (*each)->link.key, *own = (*each)->pack->arch;
        if (!is_linked(*each))
            continue;
        if (asked && !pack_arch_compatible(own, asked) && !value_get_number(write->arguments, "process"))
            return error_set(write->error, ERROR_INPUT, "%s: the pack has only its %s slice, not %s", key, own, asked);
        if (!pack_arch_compatible(own, held ?: arch))
            return error_set(write->error, ERROR_INPUT,
                             "%s is %s, but %s %s. A world holds one architecture; use another world (-w NAME)", key,
                             own, held ? "this world is" : "the other images are", held ?: arch);
    }
    return 0;
}

static bool differs(const PlanImage *image, const LoadedImage *stored)
{
    return !stored || !text_equal(stored->digest, image->digest) || (is_linked(image) && !stored->linked);
}

/* Without dependencies the pack does not say what the app links now, so the stored batch stands. */
static void find_relaunch(Registration *registration)
{
    const LoadedBatch *stored =
        registration->inputs ? map_get(&registration->loader->batches, registration->inputs).pointer : NULL;
    if (value_get_bool(registration->write->arguments, "no_deps") && stored && stored->has_dependencies)
        return;
    VEC_EACH (image, &registration->all)
        if (differs(*image, stored_image(registration, *image)))
            registration->relaunched = stored;
}

static void sort_images(Registration *registration)
{
    Arena *arena = registration->arena;
    const LoadedBatch *relaunched = registration->relaunched;
    uint32_t number = relaunched ? relaunched->number : write_view(registration->write)->commit->batch_count + 1;
    VEC_EACH (each, &registration->all) {
        PlanImage *image = *each;
        const LoadedImage *stored = stored_image(registration, image);
        bool in_relaunch = stored && relaunched && stored->sequence == relaunched->sequence;
        bool moves = stored && !in_relaunch && is_linked(image) && !stored->linked;
        if (differs(image, stored)) {
            map_at(arena, &registration->actions, image->link.key)->pointer = stored && !moves ? "replaced" : "added";
            map_add(arena, &registration->write->call.fresh, image->link.key);
        }
        if (!stored || in_relaunch || moves) {
            image->link.batch = number;
            image->link.order = registration->batch.count;
            VEC_PUSH(arena, &registration->batch, image);
        }
        if (moves || (stored && !in_relaunch && differs(image, stored)))
            map_at(arena, moves ? &registration->moved : &registration->replaced, image->link.key)->pointer = image;
    }
}

static Value content_of(Arena *arena, const PlanImage *image)
{
    ValueList resolved = {0};
    VEC_EACH (key, &image->placement->resolved)
        VEC_PUSH(arena, &resolved, value_text(*key));
    return MAP_NEW(arena, {"digest", value_text(image->digest)}, {"resolved", value_list(resolved)});
}

/* Each batch carries the world's table, since any of them can become the first. */
static const char *system_table(const Registration *registration, const char *platform)
{
    Write *write = registration->write;
    if (write_view(write)->commit->batch_count)
        return registration->loader->system_digest ? arena_strdup(write->arena, registration->loader->system_digest)
                                                   : NULL;
    if (text_equal(value_get_text(write->arguments, "base"), "none"))
        return NULL;
    Blob blob = {.data = system_classes_for(platform)};
    blob.digest = pack_digest(write->arena, blob.data);
    VEC_PUSH(write->arena, &write->blobs, blob);
    return blob.digest;
}

static int describe_batch(const Registration *registration, const PackImage *leader, Value *body)
{
    Arena *arena = registration->arena;
    Write *write = registration->write;
    PlanImageList linked = {0};
    VEC_EACH (image, &registration->batch)
        if (is_linked(*image))
            VEC_PUSH(arena, &linked, *image);
    const LoadedBatch *relaunched = registration->relaunched;
    int r =
        plan_batch(arena, &registration->loader->libraries, relaunched ? relaunched->number : 0, &linked, write->error);
    if (r < 0)
        return r;
    ValueList entries = {0};
    VEC_EACH (each, &registration->batch) {
        const PlanImage *image = *each;
        Value place =
            MAP_OF({"key", value_text(image->link.key)}, {"role", value_text(pack_role_name(image->placement->role))},
                   {"load", value_number(image->load_position)}, {"init", value_number(image->init_position)});
        VEC_PUSH(arena, &entries, value_merge(arena, place, content_of(arena, image)));
    }
    *body = MAP_NEW(arena, {"op", value_text("batch")}, {"inputs", value_text(registration->inputs)},
                    {"arch", value_text(leader->arch)}, {"platform", value_text(leader->platform)},
                    {"system", value_text(system_table(registration, leader->platform))},
                    {"no_weak_imports", value_bool(value_get_bool(write->arguments, "no_weak_imports"))},
                    {"keep_going", value_bool(value_get_bool(write->arguments, "keep_going"))},
                    {"images", value_list(entries)});
    return 0;
}

static void edit_stored_batch(const Registration *registration, Operation *operation)
{
    Arena *arena = registration->arena;
    ValueList entries = value_get_list(operation->body, "images"), kept = {0};
    bool edited = false;
    VEC_EACH (entry, &entries) {
        const char *key = value_get_text(*entry, "key") ?: "";
        const PlanImage *replacement = map_get(&registration->replaced, key).pointer;
        bool moved = map_get(&registration->moved, key).pointer;
        edited |= replacement || moved;
        if (!moved)
            VEC_PUSH(arena, &kept, replacement ? value_merge(arena, *entry, content_of(arena, replacement)) : *entry);
    }
    if (edited)
        write_edit(registration->write, operation,
                   kept.count ? value_merge(arena, operation->body, MAP_OF({"images", value_list(kept)})) : NIL);
}

static int apply_batch(const Registration *registration, Value body)
{
    Write *write = registration->write;
    if (!registration->relaunched && !registration->moved.count && !registration->replaced.count)
        return write_append(write, body);
    OperationList journal = {0};
    int r = write_read_journal(write, &journal);
    if (r < 0)
        return r;
    VEC_EACH (operation, &journal)
        if (registration->relaunched && operation->sequence == registration->relaunched->sequence)
            write_edit(write, operation, body);
        else if (operation->required)
            edit_stored_batch(registration, operation);
    if (!registration->relaunched && registration->batch.count)
        write_add(write, &journal, body);
    return write_replay(write, &journal, false);
}

static void warn_of_missing_libraries(Write *write, const Image *image, ValueList *warnings)
{
    const Snapshot *view = write_view(write);
    for (uint32_t i = 0; i < image->libraries.count; i++) {
        const Library *library = ITEMS(Library, view, image->libraries) + i;
        if (!library->image && !(library->flags & (LIBRARY_WEAK | LIBRARY_SYSTEM)))
            VEC_PUSH(
                write->arena, warnings,
                value_text(arena_printf(write->arena, "%s links %s, which is not there; its classes are placeholders",
                                        image_label(view, ref_of(view, image)), text_at(view, library->name) ?: "")));
    }
}

/* A rebuilt image may lack a class that a stored change names. */
static void warn_of_skipped_changes(Write *write, const Loader *before, ValueList *warnings)
{
    Map known = {0};
    VEC_EACH (skipped, &before->skipped)
        map_add_number(write->arena, &known, skipped->sequence);
    VEC_EACH (skipped, &write->replayed->skipped)
        if (map_add_number(write->arena, &known, skipped->sequence))
            VEC_PUSH(write->arena, warnings,
                     value_text(arena_printf(write->arena, "a stored change no longer applies, and is skipped: %s",
                                             skipped->reason)));
}

static void report(const Registration *registration)
{
    Write *write = registration->write;
    const Snapshot *view = write_view(write);
    const Loader *loader = write->replayed ? write->replayed : registration->loader;
    ValueList images = {0}, warnings = {0}, processes = {0}, hosts = {0};
    uint64_t linked = 0, classes = 0, categories = 0, methods = 0, duplicates = 0;
    VEC_EACH (warning, &write->pack->warnings)
        VEC_PUSH(write->arena, &warnings, value_text(*warning));
    if (write->replayed)
        warn_of_skipped_changes(write, registration->loader, &warnings);
    VEC_EACH (process, &write->pack->processes) {
        VEC_PUSH(write->arena, &processes, value_text(process->name));
        VEC_PUSH(write->arena, &hosts, value_number(process->host));
    }
    VEC_EACH (each, &registration->all) {
        const LoadedImage *loaded = map_get(&loader->images, (*each)->link.key).pointer;
        if (!loaded)
            continue;
        const Image *image = AT(Image, view, loaded->ref);
        VEC_PUSH(
            write->arena, &images,
            MAP_NEW(write->arena, {"image", value_text(image_label(view, loaded->ref))},
                    {"key", value_text((*each)->link.key)}, {"linked", value_bool(loaded->linked)},
                    {"action", value_text(map_get(&registration->actions, (*each)->link.key).pointer ?: "unchanged")}));
        if (!loaded->linked)
            continue;
        warn_of_missing_libraries(write, image, &warnings);
        linked++;
        classes += image->class_count;
        categories += image->categories.count;
        methods += image->method_count;
        for (uint32_t i = 0; i < image->classes.count; i++)
            duplicates += (ITEMS(Class, view, image->classes)[i].flags & CLASS_DUPLICATE) != 0;
    }
    write_report(write, "images", value_list(images));
    write_report(write, "counts",
                 MAP_OF({"images", value_number(linked)}, {"classes", value_number(classes)},
                        {"categories", value_number(categories)}, {"methods", value_number(methods)},
                        {"duplicates", value_number(duplicates)}));
    write_report(write, "warnings", value_list(warnings));
    write_report(write, "traces", value_list(write->call.traces));
    write_report(write, "processes", value_list(processes));
    write_report(write, "hosts", value_list(hosts));
}

int request_register(Write *write)
{
    Registration registration = {write, write->arena, write->world->loader};
    int r = read_options(write);
    if (r < 0 || (r = read_images(&registration)) < 0)
        return r;
    const PackImage *leader = leading_image(&registration);
    if (!leader)
        return error_set(write->error, ERROR_INPUT, "the pack lists no images");
    if ((r = check_architectures(&registration, leader->arch)) < 0)
        return r;
    find_relaunch(&registration);
    sort_images(&registration);
    Value body;
    if (registration.actions.count &&
        ((r = describe_batch(&registration, leader, &body)) < 0 || (r = apply_batch(&registration, body)) < 0))
        return r;
    report(&registration);
    return 0;
}
