#include "scan.h"

#include "bounds.h"
#include "bundle.h"
#include "code/link_origins.h"
#include "dsym.h"
#include "inputs.h"
#include "process.h"

/* A library inside a bundle. Whether anything links it is known only once every process is. */
typedef struct {
    File *file;
    Process *process;
} Carried;

typedef struct {
    Catalog catalog;
    Inputs inputs, searched;
    GivenNames given;
    VEC(Process *) processes;
    VEC(Carried) carried;
    Map handled; /* the files that are given, or have been met inside a bundle */
} Scan;

static bool is_first_sight(Scan *scan, const File *file)
{
    return map_add(scan->catalog.arena, &scan->handled, file->key);
}

static const Description *main_image_of(const Input *input)
{
    return &input->units[input->pack->processes.items->placements.items->image].description;
}

static Slices slices_of(Scan *scan, const Input *input)
{
    const Slices *known;
    Slices slices = {0};
    if (input->pack)
        VEC_PUSH(scan->catalog.arena, &slices, {main_image_of(input)->arch});
    else if (catalog_slices(&scan->catalog, input->file, &known) == 0)
        slices = *known;
    return slices;
}

/* The architecture that most inputs have; among equals, the best ranked. */
static int choose_arch(Scan *scan, const Inputs *inputs)
{
    Catalog *catalog = &scan->catalog;
    PackTexts archs = {0};
    Map seen = {0};
    VEC_EACH (input, inputs) {
        Slices slices = slices_of(scan, input);
        VEC_EACH (slice, &slices)
            if (archs.count < 64 && map_add(catalog->arena, &seen, slice->arch))
                VEC_PUSH(catalog->arena, &archs, slice->arch);
    }
    TextBuilder present = {0};
    uint32_t most = 0;
    bool tied = false;
    VEC_EACH (arch, &archs) {
        uint32_t count = 0;
        VEC_EACH (input, inputs) {
            Slices slices = slices_of(scan, input);
            count += slices_find(&slices, *arch) != NULL;
        }
        text_add_item(catalog->arena, &present, ", ", *arch);
        if (count > most || (count == most && arch_rank(*arch) < arch_rank(catalog->arch))) {
            catalog->arch = *arch;
            most = count;
            tied = false;
        } else if (count == most && arch_rank(catalog->arch) == ARCH_RANK_OTHER) {
            tied = tied || !pack_arch_compatible(*arch, catalog->arch);
        }
    }
    if (tied)
        return error_set(
            catalog->error, ERROR_INPUT, "there is code for %s in %s%s; choose an architecture with --arch",
            text_of(&present), file_shown(catalog->arena, inputs->items->source),
            inputs->items[inputs->count - 1].source != inputs->items->source ? " and the other inputs" : "");
    return 0;
}

static int check_arch(Scan *scan, const Input *input)
{
    Catalog *catalog = &scan->catalog;
    const Slice *slice;
    if (!input->pack)
        return catalog_slice(catalog, input->file, catalog->arch, &slice);
    const char *arch = main_image_of(input)->arch;
    if (pack_arch_compatible(arch, catalog->arch))
        return 0;
    return error_set(catalog->error, ERROR_INPUT,
                     "%s is an image pack of %s code, not %s%s; make a pack for that architecture, or use %s",
                     file_shown(catalog->arena, input->file), arch, catalog->arch,
                     !catalog->options->arch && catalog->options->world_arch ? ", which the world holds" : "",
                     catalog->options->world_arch ? "another world (-w)" : "its own");
}

/* A folder can mix architectures, but each path that was given must have something to offer. */
static int keep_usable_inputs(Scan *scan)
{
    Inputs *inputs = &scan->inputs;
    uint32_t kept = 0;
    for (uint32_t first = 0, end; first < inputs->count; first = end) {
        const File *source = inputs->items[first].source;
        bool usable = false;
        for (end = first; end < inputs->count && inputs->items[end].source == source; end++)
            usable = usable || check_arch(scan, &inputs->items[end]) == 0;
        if (!usable)
            return check_arch(scan, &inputs->items[first]);
        for (uint32_t i = first; i < end; i++)
            if (check_arch(scan, &inputs->items[i]) < 0)
                catalog_pass_over(&scan->catalog);
            else if (is_first_sight(scan, inputs->items[i].file))
                inputs->items[kept++] = inputs->items[i];
    }
    inputs->count = kept;
    return 0;
}

/*
 * Gives each input its image. The object files share one, which stands where the first of them does. It has that one's
 * key, unless that is one of several in a folder or archive, which then names them all.
 */
static int read_inputs(Scan *scan)
{
    Catalog *catalog = &scan->catalog;
    Files objects = {0};
    Input *first_object = NULL;
    bool has_siblings = false;
    VEC_EACH (input, &scan->inputs) {
        const Slice *slice;
        if (input->pack)
            continue;
        int r = catalog_slice(catalog, input->file, catalog->arch, &slice);
        if (r == 0 && slice->kind == PACK_KIND_OBJECTS) {
            has_siblings = has_siblings || (first_object && first_object->source == input->source);
            first_object = first_object ? first_object : input;
            VEC_PUSH(catalog->arena, &objects, input->file);
        } else if (r == 0 && (r = catalog_unit(catalog, input->file, catalog->arch, &input->units)) == 0) {
            given_names_add(catalog->arena, &scan->given, input->units);
        }
        if (r < 0)
            return r;
    }
    int r = first_object ? catalog_objects(catalog, &objects, catalog->arch, &first_object->units) : 0;
    if (r == 0 && has_siblings && first_object->source->name[0])
        first_object->units->key = first_object->source->key;
    return r;
}

static Process *add_process(Scan *scan, const char *name, const char *arch)
{
    Process *process = ARENA_NEW(scan->catalog.arena, Process);
    *process = (Process){&scan->catalog, &scan->given, arch, .placed.name = name};
    VEC_PUSH(scan->catalog.arena, &scan->processes, process);
    return process;
}

static const char *name_of(const File *file, const File *bundle)
{
    return (bundle ? bundle : file)->name;
}

static void merge_process(Process *process, const Input *input, const PackProcess *from)
{
    VEC_EACH (placement, &from->placements) {
        bool known = process_has(process, placement->key);
        PackPlacement *placed =
            process_place(process, &input->units[placement->image], placement->key, placement->role);
        placed->resolved = known ? placed->resolved : placement->resolved;
    }
}

static bool has_executable(const Input *input)
{
    if (!input->pack)
        return input->units && input->units->description.kind == PACK_KIND_EXECUTABLE;
    VEC_EACH (placement, &input->pack->processes.items->placements)
        if (placement->role == PACK_ROLE_GIVEN &&
            input->units[placement->image].description.kind == PACK_KIND_EXECUTABLE)
            return true;
    return false;
}

static void give(Process *process, const Input *input)
{
    if (input->pack)
        merge_process(process, input, input->pack->processes.items);
    else if (input->units)
        process_give(process, input->units);
}

static const char *input_name(const Input *input)
{
    return input->pack ? input->pack->processes.items->name : name_of(input->file, input->bundle);
}

static bool further_process_has(const Scan *scan, const char *key)
{
    for (uint32_t i = 1; i < scan->processes.count; i++)
        if (process_has(scan->processes.items[i], key))
            return true;
    return false;
}

/* `homes` gets the process of each input. A library that a further executable links goes only where it is linked. */
static int launch_inputs(Scan *scan, Process **homes)
{
    const Inputs *inputs = &scan->inputs;
    Process *first = add_process(scan, inputs->count ? inputs->items->source->name : "", scan->catalog.arch);
    bool taken = false;
    for (uint32_t i = 0; i < inputs->count; i++) {
        const Input *input = &inputs->items[i];
        bool executable = has_executable(input);
        homes[i] = first;
        if (executable && taken && scan->catalog.options->every_process) {
            give(homes[i] = add_process(scan, input_name(input), first->arch), input);
            int r = process_follow_libraries(homes[i]);
            if (r < 0)
                return r;
        } else if ((executable && !taken) || inputs->count == 1) {
            first->placed.name = input_name(input);
        }
        taken = taken || executable;
    }
    for (uint32_t i = 0; i < inputs->count; i++)
        if (homes[i] == first && !further_process_has(scan, inputs->items[i].file->key))
            give(first, &inputs->items[i]);
    return process_follow_libraries(first);
}

/* A watch app has an architecture of its own. */
static const Slice *helper_slice(const Slices *slices, const char *arch)
{
    const Slice *best = slices_find(slices, arch);
    if (best)
        return best;
    VEC_EACH (slice, slices)
        if (!best || arch_rank(slice->arch) < arch_rank(best->arch))
            best = slice;
    return best;
}

static int open_bundle(Scan *scan, File *bundle, File *executable, Process *process, Unit *host);

/* An app only carries these: Finder, Spotlight, the Dock or another program loads them. */
static bool is_plug_in_of_others(const File *file)
{
    static const char *const EXTENSIONS[] = {"qlgenerator", "mdimporter", "docktileplugin", "prefPane",   "saver",
                                             "action",      "component",  "driver",         "mailbundle", "vst3"};
    const File *folder = file;
    for (int i = 0; i < 3 && folder; i++) /* Name.saver/Contents/MacOS/Name */
        folder = folder->parent;
    for (size_t i = 0; folder && i < COUNT_OF(EXTENSIONS); i++)
        if (file_has_extension(folder, EXTENSIONS[i]))
            return true;
    return false;
}

/* An executable is a process by itself, and a plug-in is one together with its host, which is placed first. */
static int launch_helper(Scan *scan, const Embedded *helper, const Slice *slice, const Process *parent, Unit *host)
{
    Catalog *catalog = &scan->catalog;
    bool alone = slice->kind == PACK_KIND_EXECUTABLE;
    const char *arch = alone && !pack_arch_compatible(slice->arch, parent->arch) ? slice->arch : parent->arch;
    Unit *unit;
    if (catalog_unit(catalog, helper->file, arch, &unit) < 0) {
        catalog_pass_over(catalog);
        return 0;
    }
    Process *process = add_process(scan, name_of(helper->file, helper->bundle), arch);
    if (!alone && !is_plug_in_of_others(helper->file))
        process_give(process, host);
    process_give(process, unit);
    int r = process_follow_libraries(process);
    return r < 0 || !helper->bundle ? r : open_bundle(scan, helper->bundle, helper->file, process, alone ? unit : host);
}

static bool is_library(const Embedded *embedded, const Slice *slice)
{
    if (embedded->bundle)
        return file_has_extension(embedded->bundle, "framework");
    return slice ? slice->kind == PACK_KIND_DYLIB : file_has_extension(embedded->file, "dylib");
}

static int open_bundle(Scan *scan, File *bundle, File *executable, Process *process, Unit *host)
{
    Catalog *catalog = &scan->catalog;
    EmbeddedList list = {0};
    bundle_list_embedded(catalog->arena, bundle, executable, &list);
    VEC_EACH (embedded, &list) {
        const Slices *slices;
        if (!is_first_sight(scan, embedded->file))
            continue;
        const Slice *slice =
            catalog_slices(catalog, embedded->file, &slices) < 0 ? NULL : helper_slice(slices, process->arch);
        int r = 0;
        if (is_library(embedded, slice))
            VEC_PUSH(catalog->arena, &scan->carried, {embedded->file, process});
        else if (catalog->options->every_process && !slice)
            catalog_pass_over(catalog);
        else if (catalog->options->every_process && slice->kind != PACK_KIND_OBJECTS)
            r = launch_helper(scan, embedded, slice, process, host);
        if (r < 0)
            return r;
    }
    return 0;
}

/* A framework is linked even if the run paths led to another copy of its library, where a link used to be. */
static const char *identity_of(const File *file)
{
    const File *framework = bundle_framework_of(file);
    return (framework ? framework : file)->key;
}

static void place_unlinked(Scan *scan)
{
    Catalog *catalog = &scan->catalog;
    Map linked = {0};
    VEC_EACH (process, &scan->processes)
        VEC_EACH (library, &(*process)->libraries)
            map_add(catalog->arena, &linked, identity_of((*library)->file));
    VEC_EACH (carried, &scan->carried) {
        Unit *unit;
        if (map_get(&linked, identity_of(carried->file)).number)
            continue;
        if (catalog_unit(catalog, carried->file, carried->process->arch, &unit) < 0)
            catalog_pass_over(catalog);
        else
            process_place(carried->process, unit, unit->key, PACK_ROLE_UNLINKED);
    }
}

static bool is_linkable(PackKind kind)
{
    return kind == PACK_KIND_OBJECTS || kind == PACK_KIND_DYLIB;
}

/* Returns whether the input has code of the process's architecture. */
static bool search_input(Scan *scan, Process *process, const Input *input)
{
    Catalog *catalog = &scan->catalog;
    const Slice *slice;
    Unit *unit;
    if (input->pack) {
        if (!pack_arch_compatible(main_image_of(input)->arch, process->arch))
            return false;
        VEC_EACH (placement, &input->pack->processes.items->placements)
            if (is_linkable(input->units[placement->image].description.kind))
                process_place(process, &input->units[placement->image], placement->key, PACK_ROLE_SEARCHED);
        return true;
    }
    if (catalog_slice(catalog, input->file, process->arch, &slice) < 0)
        return false;
    if (!is_linkable(slice->kind) || !is_first_sight(scan, input->file))
        return true;
    if (catalog_unit(catalog, input->file, process->arch, &unit) < 0)
        catalog_pass_over(catalog);
    else
        process_place(process, unit, unit->key, PACK_ROLE_SEARCHED);
    return true;
}

static void place_searched(Scan *scan, Process *process)
{
    Catalog *catalog = &scan->catalog;
    VEC_EACH (source, &catalog->options->search) {
        bool usable = false;
        VEC_EACH (input, &scan->searched)
            usable |= input->source == *source && search_input(scan, process, input);
        if (!usable && process->arch)
            catalog_warn(catalog, arena_printf(catalog->arena, "%s holds no %s code to search",
                                               file_shown(catalog->arena, *source), process->arch));
    }
}

static int place_everything(Scan *scan)
{
    const ScanOptions *options = scan->catalog.options;
    Process **homes = ARENA_ARRAY(scan->catalog.arena, Process *, scan->inputs.count);
    int r = launch_inputs(scan, homes);
    for (uint32_t i = 0; r == 0 && i < scan->inputs.count; i++) {
        const Input *input = &scan->inputs.items[i];
        if (input->bundle && input->units && (options->every_process || !options->no_deps))
            r = open_bundle(scan, input->bundle, input->file, homes[i], input->units);
        for (uint32_t j = 1; input->pack && options->every_process && j < input->pack->processes.count; j++) {
            const PackProcess *further = &input->pack->processes.items[j];
            merge_process(add_process(scan, further->name, NULL), input, further);
        }
    }
    if (r == 0 && !options->no_deps)
        place_unlinked(scan);
    if (r == 0)
        place_searched(scan, scan->processes.items[0]);
    return r < 0 ? r : dsym_place_all(scan->processes.items[0]);
}

static int find_inputs(Scan *scan)
{
    Catalog *catalog = &scan->catalog;
    const ScanOptions *options = catalog->options;
    Map sources = {0};
    int r = 0;
    if (options->arch && options->world_arch && !pack_arch_compatible(options->arch, options->world_arch))
        return error_set(catalog->error, ERROR_REFUSED,
                         "the world holds %s, not %s; use another world (-w) for that architecture",
                         options->world_arch, options->arch);
    catalog->arch = options->arch ? options->arch : options->world_arch;
    VEC_EACH (source, &options->inputs) {
        if (!map_add(catalog->arena, &sources, (*source)->key))
            continue;
        if ((r = inputs_collect(catalog, *source, &scan->inputs)) < 0)
            return r;
        const Pack *pack = scan->inputs.items[scan->inputs.count - 1].pack;
        if (!pack) {
            VEC_PUSH(catalog->arena, &catalog->pack->inputs, (*source)->key);
            continue;
        }
        VEC_EACH (path, &pack->inputs)
            VEC_PUSH(catalog->arena, &catalog->pack->inputs, *path);
        VEC_EACH (warning, &pack->warnings)
            catalog_warn(catalog, *warning);
    }
    if (!catalog->arch && (r = choose_arch(scan, &scan->inputs)) < 0)
        return r;
    VEC_EACH (source, &options->search)
        if ((r = inputs_search(catalog, *source, &scan->searched)) < 0)
            return r;
    return catalog->arch ? 0 : choose_arch(scan, &scan->searched);
}

int scan(Arena *arena, const ScanOptions *options, Pack *pack, Error *error)
{
    Scan state = {{arena, options, error, pack}};
    int r;
    if ((r = find_inputs(&state)) < 0 || (r = keep_usable_inputs(&state)) < 0 || (r = read_inputs(&state)) < 0 ||
        (r = place_everything(&state)) < 0)
        return r;
    VEC_EACH (process, &state.processes) {
        const PackProcess *placed = &(*process)->placed;
        if (!placed->placements.count)
            return error_set(error, ERROR_NOT_FOUND, "%s holds no library or object file%s%s",
                             file_shown(arena, options->search.items[0]), state.catalog.arch ? " for " : "",
                             state.catalog.arch ? state.catalog.arch : "");
        if (placed->placements.count > LIMIT_BATCH_IMAGES)
            return error_set(error, ERROR_LIMIT, "%s is over the limit of %d images in a batch", placed->name,
                             (int)LIMIT_BATCH_IMAGES);
        VEC_PUSH(arena, &pack->processes, *placed);
    }
    VEC_EACH (link_map, &options->link_maps) {
        r = link_origins_add(arena, *link_map, pack, error);
        if (r < 0)
            return r;
    }
    return 0;
}
