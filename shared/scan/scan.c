/*
 * Sorts the inputs into processes. selection.h has found and read them, and process.h follows each process's links.
 *
 * The first process is that of the inputs themselves. With `every_process` there are more: one for each further
 * executable, and one for each extension, helper and plug-in inside a bundle.
 */
#include "scan.h"

#include "bounds.h"
#include "bundle.h"
#include "code/link_origins.h"
#include "dsym.h"
#include "selection.h"
#include "unlinked.h"

typedef struct {
    Catalog catalog;
    Selection selection;
    Processes processes;
    CarriedList carried;
} Scan;

static bool claim(Scan *scan, const File *file)
{
    return selection_claim(scan->catalog.arena, &scan->selection, file);
}

static Process *add_process(Scan *scan, const char *name, const char *arch)
{
    Process *process = ARENA_NEW(scan->catalog.arena, Process);
    *process = (Process){&scan->catalog, &scan->selection.given, arch, .placed.name = name};
    VEC_PUSH(scan->catalog.arena, &scan->processes, process);
    return process;
}

static const char *name_of(const File *file, const File *bundle)
{
    return (bundle ? bundle : file)->name;
}

/* The images of a pack keep what its own scan found for them. */
static void merge_process(Process *process, const Input *input, const PackProcess *from)
{
    VEC_EACH (placement, &from->placements) {
        bool is_new = !process_has(process, placement->key);
        PackPlacement *placed =
            process_place(process, &input->units[placement->image], placement->key, placement->role);
        if (is_new) {
            placed->resolved = placement->resolved;
            placed->search = placement->search;
        }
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

/* `homes` gets the process of each input. */
static int launch_inputs(Scan *scan, Process **homes)
{
    const Inputs *inputs = &scan->selection.inputs;
    Process *first = add_process(scan, inputs->count ? inputs->items[0].source->name : "", scan->catalog.arch);
    bool first_has_executable = false;
    for (uint32_t i = 0; i < inputs->count; i++) {
        const Input *input = &inputs->items[i];
        bool executable = has_executable(input);
        homes[i] = first;
        if (executable && first_has_executable && scan->catalog.options->every_process) {
            homes[i] = add_process(scan, input_name(input), first->arch);
            give(homes[i], input);
            int r = process_follow_libraries(homes[i]);
            if (r < 0)
                return r;
        } else if ((executable && !first_has_executable) || inputs->count == 1) {
            first->placed.name = input_name(input);
        }
        first_has_executable |= executable;
    }

    /* A library that a further executable links goes only where it is linked. */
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
    if (r < 0 || !helper->bundle)
        return r;
    return open_bundle(scan, helper->bundle, helper->file, process, alone ? unit : host);
}

/* `slice` is NULL if the file cannot be read. */
static bool is_library(const Embedded *embedded, const Slice *slice)
{
    if (embedded->bundle)
        return file_has_extension(embedded->bundle, "framework");
    return slice ? slice->kind == PACK_KIND_DYLIB : file_has_extension(embedded->file, "dylib");
}

static int open_embedded(Scan *scan, const Embedded *embedded, Process *process, Unit *host)
{
    Catalog *catalog = &scan->catalog;
    const Slices *slices;
    const Slice *slice = NULL;
    if (catalog_slices(catalog, embedded->file, &slices) == 0)
        slice = helper_slice(slices, process->arch);

    if (is_library(embedded, slice)) {
        VEC_PUSH(catalog->arena, &scan->carried, {embedded->file, process});
        return 0;
    }
    if (!catalog->options->every_process)
        return 0;
    if (!slice) {
        catalog_pass_over(catalog);
        return 0;
    }
    return slice->kind == PACK_KIND_OBJECTS ? 0 : launch_helper(scan, embedded, slice, process, host);
}

/* `process` is the bundle's own, and `host` the program that would load the plug-ins in it. */
static int open_bundle(Scan *scan, File *bundle, File *executable, Process *process, Unit *host)
{
    EmbeddedList list = {0};
    bundle_list_embedded(scan->catalog.arena, bundle, executable, &list);
    VEC_EACH (embedded, &list) {
        int r = claim(scan, embedded->file) ? open_embedded(scan, embedded, process, host) : 0;
        if (r < 0)
            return r;
    }
    return 0;
}

/* Adds what lies inside an input: a bundle's other code, or a pack's other processes. */
static int open_input(Scan *scan, const Input *input, Process *home)
{
    const ScanOptions *options = scan->catalog.options;
    if (input->pack && options->every_process) {
        for (uint32_t i = 1; i < input->pack->processes.count; i++) {
            const PackProcess *further = &input->pack->processes.items[i];
            merge_process(add_process(scan, further->name, NULL), input, further);
        }
    }
    if (input->bundle && input->units && (options->every_process || !options->no_deps))
        return open_bundle(scan, input->bundle, input->file, home, input->units);
    return 0;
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
        if (!pack_arch_compatible(input_pack_arch(input), process->arch))
            return false;
        VEC_EACH (placement, &input->pack->processes.items->placements)
            if (is_linkable(input->units[placement->image].description.kind))
                process_place(process, &input->units[placement->image], placement->key, PACK_ROLE_SEARCHED);
        return true;
    }
    if (catalog_slice(catalog, input->file, process->arch, &slice) < 0)
        return false;
    if (!is_linkable(slice->kind) || !claim(scan, input->file))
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
        VEC_EACH (input, &scan->selection.searched)
            if (input->source == *source)
                usable |= search_input(scan, process, input);
        if (!usable && process->arch)
            catalog_warn(catalog, arena_printf(catalog->arena, "%s holds no %s code to search",
                                               file_shown(catalog->arena, *source), process->arch));
    }
}

static int place_everything(Scan *scan)
{
    const Inputs *inputs = &scan->selection.inputs;
    Process **homes = ARENA_ARRAY(scan->catalog.arena, Process *, inputs->count);
    int r = launch_inputs(scan, homes);
    for (uint32_t i = 0; r == 0 && i < inputs->count; i++)
        r = open_input(scan, &inputs->items[i], homes[i]);
    if (r < 0)
        return r;

    if (!scan->catalog.options->no_deps)
        unlinked_place(&scan->catalog, &scan->processes, &scan->carried);
    place_searched(scan, scan->processes.items[0]);
    return dsym_place_all(scan->processes.items[0]);
}

static int add_to_pack(Catalog *catalog, const PackProcess *placed)
{
    /* Each input places an image, so only a scan that has nothing but --search can come up empty. */
    if (!placed->placements.count) {
        const char *shown = file_shown(catalog->arena, catalog->options->search.items[0]);
        const char *for_arch = catalog->arch ? arena_printf(catalog->arena, " for %s", catalog->arch) : "";
        return error_set(catalog->error, ERROR_NOT_FOUND, "%s holds no library or object file%s", shown, for_arch);
    }
    if (placed->placements.count > LIMIT_BATCH_IMAGES)
        return error_set(catalog->error, ERROR_LIMIT, "%s is over the limit of %d images in a batch", placed->name,
                         (int)LIMIT_BATCH_IMAGES);
    VEC_PUSH(catalog->arena, &catalog->pack->processes, *placed);
    return 0;
}

int scan(Arena *arena, const ScanOptions *options, Pack *pack, Error *error)
{
    Scan state = {.catalog = {arena, options, error, pack}};
    int r = selection_make(&state.catalog, &state.selection);
    if (r < 0)
        return r;
    r = place_everything(&state);
    if (r < 0)
        return r;
    VEC_EACH (process, &state.processes) {
        r = add_to_pack(&state.catalog, &(*process)->placed);
        if (r < 0)
            return r;
    }
    VEC_EACH (link_map, &options->link_maps) {
        r = link_origins_add(arena, *link_map, pack, error);
        if (r < 0)
            return r;
    }
    return 0;
}
