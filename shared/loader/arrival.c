/* Reads one process of a pack, checks that it suits a world, and turns its images into a Batch. */
#include "arrival.h"

#include <assert.h>

static int read_traces(ValueList names, unsigned *traced, Error *error)
{
    VEC_EACH (name, &names) {
        Trace trace = 0;
        while (trace < TRACE_COUNT && !text_equal(name->text, TRACES[trace].variable))
            trace++;
        if (trace == TRACE_COUNT)
            return error_set(error, ERROR_INVALID, "no trace %s; api_info lists them", name->text);
        *traced |= 1U << trace;
    }
    return 0;
}

static int read_system(Bytes file, LoadOptions *options, Error *error)
{
    if (options->base)
        return error_set(error, ERROR_INVALID, "give a base or a system, and not both");
    int r = system_open(&options->system, file, error);
    if (r < 0)
        return r;
    options->base = "system";
    options->system_digest = system_info(&options->system).digest;
    return 0;
}

int load_options_read(Value map, LoadOptions *options, Error *error)
{
    *options = (LoadOptions){
        .arch = value_get_text(map, "arch"),
        .base = value_get_text(map, "base"),
        .no_deps = value_get_bool(map, "no_deps"),
        .no_weak_imports = value_get_bool(map, "no_weak_imports"),
        .keep_going = value_get_bool(map, "keep_going"),
    };
    const char *base = options->base;
    if (base && !text_equal(base, "builtin") && !text_equal(base, "none"))
        return error_set(error, ERROR_INVALID, "the base must be builtin or none, not %s", base);
    Bytes system = value_as_bytes(value_get(map, "system"));
    int r = system.data ? read_system(system, options, error) : 0;
    if (r < 0)
        return r;
    return read_traces(value_get_list(map, "trace"), &options->traced, error);
}

static const Snapshot *world_of(const Arrival *arrival)
{
    return &arrival->loader->writer.view;
}

/* The world's, once its first batch has fixed it; else NULL. */
static const char *fixed_base(const Arrival *arrival)
{
    return text_at(world_of(arrival), world_of(arrival)->commit->base);
}

static int check_base(const Arrival *arrival, Error *error)
{
    const char *asked = arrival->options.base;
    const char *fixed = fixed_base(arrival);
    if (asked && fixed && !text_equal(asked, fixed))
        return error_set(error, ERROR_REFUSED,
                         "this world's first batch fixed its base as %s; use another world for %s", fixed, asked);
    if (asked && text_equal(fixed, "system") &&
        !text_equal(arrival->options.system_digest, world_system_digest(world_of(arrival))))
        return error_set(error, ERROR_REFUSED,
                         "this world's first batch fixed its base as another system; use another world for this one");
    return 0;
}

/* Several processes of one app share images, so each is decoded once. */
static int decode_image(Arrival *arrival, const PackPlacement *placement, PlanImage *image, Error *error)
{
    LoadRequest *request = arrival->request;
    const char *digest = arrival->pack->digests.items[placement->image];
    PackImage *decoded = map_get(&request->decoded, digest).pointer;
    if (!decoded) {
        decoded = ARENA_NEW(request->arena, PackImage);
        int r = pack_image_decode(request->arena, arrival->pack->images.items[placement->image], decoded, error);
        if (r < 0)
            return error_set(error, -r, "%s: %s", placement->key, error->message);
        map_at(request->arena, &request->decoded, digest)->pointer = decoded;
    }
    *image = (PlanImage){
        .link = {.key = placement->key, .install_name = decoded->install_name},
        .placement = placement,
        .pack = decoded,
        .digest = digest,
    };
    return 0;
}

static const char *identify_inputs(const Arrival *arrival)
{
    TextBuilder paths = {0};
    VEC_EACH (input, &arrival->pack->inputs)
        text_add_bytes(arrival->arena, &paths, *input, strlen(*input) + 1);
    if (!paths.count)
        return NULL;
    const char *digest = pack_digest(arrival->arena, (Bytes){paths.items, paths.count});
    return arena_printf(arrival->arena, "%s.%u", digest, (unsigned)arrival->process);
}

/* The executable's, else that of the first image that is linked; NULL if none is. */
static const char *leading_arch(const Arrival *arrival)
{
    const char *arch = NULL;
    VEC_EACH (image, &arrival->images)
        if (role_is_linked((*image)->placement->role) && (!arch || (*image)->pack->kind == PACK_KIND_EXECUTABLE))
            arch = (*image)->pack->arch;
    return arch;
}

static int check_architectures(const Arrival *arrival, Error *error)
{
    /* A later process, such as a watch app, has an architecture of its own, whatever was asked for. */
    const char *asked = arrival->process == 0 ? arrival->options.arch : NULL;
    const char *held = text_at(world_of(arrival), world_of(arrival)->commit->arch);
    const char *needed = held ? held : leading_arch(arrival);
    VEC_EACH (each, &arrival->images) {
        const char *key = (*each)->link.key;
        const char *own = (*each)->pack->arch;
        if (!role_is_linked((*each)->placement->role))
            continue;
        if (asked && !pack_arch_compatible(own, asked))
            return error_set(error, ERROR_INPUT, "%s: the pack has only its %s slice, not %s", key, own, asked);
        if (!pack_arch_compatible(own, needed))
            return error_set(error, ERROR_INPUT,
                             "%s is %s, but %s %s. A world holds one architecture; use another world (-w NAME)", key,
                             own, held ? "this world is" : "the other images are", needed);
    }
    return 0;
}

int arrival_read(Arrival *arrival, Error *error)
{
    const Pack *pack = arrival->pack;
    int r = check_base(arrival, error);
    if (r < 0)
        return r;
    if (arrival->process >= pack->processes.count)
        return error_set(error, ERROR_INVALID, "the pack has only %u processes", pack->processes.count);
    VEC_EACH (placement, &pack->processes.items[arrival->process].placements) {
        PlanImage *image = ARENA_NEW(arrival->arena, PlanImage);
        r = decode_image(arrival, placement, image, error);
        if (r < 0)
            return r;
        VEC_PUSH(arrival->arena, &arrival->images, image);
    }
    if (!arrival->images.count)
        return error_set(error, ERROR_INPUT, "the pack lists no images");
    arrival->inputs = identify_inputs(arrival);
    arrival->request->traced = arrival->options.traced;
    return check_architectures(arrival, error);
}

const LoadedImage *arrival_known_image(const Arrival *arrival, const PlanImage *image)
{
    return map_get(&arrival->loader->images, image->link.key).pointer;
}

int arrival_plan(const Arrival *arrival, const PlanImageList *members, const LoadedBatch *replaced, Batch *batch,
                 Error *error)
{
    Arena *arena = arrival->arena;
    uint32_t number = replaced ? replaced->number : world_of(arrival)->commit->batch_count + 1;
    PlanImageList linked = {0};
    for (uint32_t i = 0; i < members->count; i++) {
        PlanImage *image = members->items[i];
        image->link.batch = number;
        image->link.order = i;
        if (role_is_linked(image->placement->role))
            VEC_PUSH(arena, &linked, image);
    }
    int r = plan_batch(arena, &arrival->loader->libraries, replaced ? number : 0, &linked, error);
    if (r < 0)
        return r;

    const char *base = fixed_base(arrival) ?: arrival->options.base;
    *batch = (Batch){
        .inputs = arrival->inputs,
        .no_weak_imports = arrival->options.no_weak_imports,
        .keep_going = arrival->options.keep_going,
        .knows_system = !text_equal(base, "none"),
        .system_digest = fixed_base(arrival) ? world_system_digest(world_of(arrival)) : arrival->options.system_digest,
    };
    VEC_EACH (each, members) {
        const PlanImage *image = *each;
        BatchImage placed = {
            .key = image->link.key,
            .digest = image->digest,
            .role = image->placement->role,
            .load_position = image->load_position,
            .init_position = image->init_position,
            .resolved = image->placement->resolved,
            .search = image->placement->search,
        };
        VEC_PUSH(arena, &batch->images, placed);
    }
    return 0;
}

void warn_of_missing_libraries(Arena *arena, const Snapshot *world, const Image *image, PackTexts *warnings)
{
    assert(!(image->flags & IMAGE_UNLINKED));
    const char *label = image_label(world, ref_of(world, image));
    for (uint32_t i = 0; i < image->libraries.count; i++) {
        const Library *library = ITEMS(Library, world, image->libraries) + i;
        if (library->image || library->flags & (LIBRARY_WEAK | LIBRARY_SYSTEM | LIBRARY_LAZY | LIBRARY_DORMANT))
            continue;
        const char *name = text_at(world, library->name) ?: "";
        VEC_PUSH(arena, warnings,
                 arena_printf(arena, "%s links %s, which was not found; its classes are placeholders", label, name));
    }
}
