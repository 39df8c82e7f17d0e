/* A command's way from files to a world in objcctl's own memory: scan them in a child, and load the pack here. */
#include "context.h"

#include "base.h"
#include "progress.h"

/* Those of `register`, and those that only the scanner takes. */
static Value scan_options(Context *context, Value changes)
{
    Value own = MAP_OF({"no_names", value_get(context->arguments, "no_names")},
                       {"brief", value_get(context->arguments, "brief")},
                       {"link_map", value_get(context->arguments, "link_map")});
    return value_merge(context->arena, own, context_register_options(context, changes));
}

int context_scan_for(Context *context, const char *world, Value paths, Value changes, Bytes *pack)
{
    Arena *arena = context->arena;
    Scan scan = {value_as_list(paths), .options = scan_options(context, changes), .shares_descriptors = true};
    bool is_for_stored_world = world && !value_get(context->arguments, "file").count;
    int r = is_for_stored_world ? context_connect(context, 0) : 0;
    if (r < 0)
        return r;
    progress_begin(arena_printf(arena, "Reading %s", text_escape(arena, format_value(arena, paths, ", "))));
    if (is_for_stored_world)
        r = connection_scan(&context->connection, arena, world, &scan, pack, context->error);
    else
        r = scanner_run(arena, &scan, pack, context->error);
    progress_end();
    /* An input that is not there is a mistake, and must not pass for an answer of "not found". */
    if (r == -ERROR_NOT_FOUND)
        return error_set(context->error, ERROR_INPUT, "%s", context->error->message);
    if (r == 0)
        VEC_PUSH(arena, &context->held.packs, *pack);
    return r;
}

int context_scan(Context *context, Value paths, Value changes, Bytes *pack)
{
    return context_scan_for(context, NULL, paths, changes, pack);
}

static int open_pack(Context *context, Bytes encoded, Value options, PackSource *source)
{
    Pack *pack = ARENA_NEW(context->arena, Pack);
    *source = (PackSource){pack, .request.arena = context->arena};
    int r = pack_decode(context->arena, encoded, pack, context->error);
    if (r == 0)
        r = context_resolve_base(context, encoded, &options);
    return r < 0 ? r : load_options_read(options, &source->options, context->error);
}

static void print_traces(const PackTexts *traces)
{
    VEC_EACH (trace, traces)
        print_trace("objc: %s", *trace);
}

static Value describe_load(Arena *arena, const PrivateWorld *world)
{
    const Snapshot *snapshot = &world->snapshot;
    PackTexts warnings = {0};
    ValueList images = {0};
    VEC_EACH (warning, &world->source->pack->warnings)
        VEC_PUSH(arena, &warnings, *warning);
    VEC_EACH (placed, &world->launch.batch.images) {
        const LoadedImage *image = map_get(&world->loader->images, placed->key).pointer;
        VEC_PUSH(arena, &images,
                 MAP_NEW(arena, {"image", value_text(image_label(snapshot, image->ref))},
                         {"key", value_text(placed->key)}, {"linked", value_bool(image->linked)}));
        if (image->linked)
            warn_of_missing_libraries(arena, snapshot, AT(Image, snapshot, image->ref), &warnings);
    }
    return MAP_NEW(arena, {"images", value_list(images)},
                   {"warnings", value_texts(arena, warnings.items, warnings.count)});
}

int context_load_pack(Context *context, Bytes pack, Value changes, Snapshot *snapshot, Value *result)
{
    Value options = context_register_options(context, changes);
    PackSource *source = ARENA_NEW(context->arena, PackSource);
    int r = open_pack(context, pack, options, source);
    if (r < 0)
        return r;
    PrivateWorld *world = ARENA_NEW(context->arena, PrivateWorld);
    VEC_PUSH(context->arena, &context->held.worlds, world);
    progress_begin("Loading");
    r = private_world_open(world, source, (uint32_t)value_get_number(options, "process"), context->error);
    progress_end();
    if (r < 0)
        return r;
    print_traces(&source->request.traces);
    *snapshot = world->snapshot;
    *result = describe_load(context->arena, world);
    return 0;
}

int context_load(Context *context, Value paths, Value changes, Snapshot *snapshot)
{
    Bytes pack;
    int r = context_scan(context, paths, changes, &pack);
    if (r < 0)
        return r;
    Value result;
    r = context_load_pack(context, pack, changes, snapshot, &result);
    if (r == 0)
        context_print_warnings(result);
    return r;
}

int context_check(Context *context, Bytes pack, AppReport *report)
{
    PackSource source;
    int r = open_pack(context, pack, context_register_options(context, NIL), &source);
    if (r < 0)
        return r;
    AppCheck check = {context->arena, source.pack, source.options, context->arguments};
    progress_begin("Checking");
    r = app_check(&check, report, context->error);
    progress_end();
    VEC_EACH (warning, &report->warnings)
        print_warning("%s", *warning);
    print_traces(&report->traces);
    return r;
}
