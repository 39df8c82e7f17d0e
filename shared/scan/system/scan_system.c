/*
 * Reads the libraries of the cache, then the loose ones that the cache lacks, and then links their classes.
 *
 * Each library is read in an arena of its own, which is freed before the next. So the memory that a whole OS needs is
 * little more than the builder's.
 */
#include "scan_system.h"

#include "bounds.h"
#include "cache.h"
#include "describe.h"
#include "library.h"
#include "platform.h"
#include "root.h"
#include "slices.h"

#define LIBOBJC "/usr/lib/libobjc.A.dylib"
/* Parts of the OS that are updated by themselves lie under this folder, and dyld looks there too. */
#define CRYPTEX "/System/Cryptexes/OS"

enum { WORK_PER_BYTE = 32, LEAST_WORK = 1 << 20 };

typedef struct {
    Arena *arena;
    SystemScan *scan;
    Error *error;

    File *root;         /* NULL if the input is a cache */
    SharedCache *cache; /* NULL for a root without one */
    RootListing listing;
    SystemInfo info;
    SystemDraft draft;
    PackTexts warnings;
    uint32_t done;
} Run;

/* The reading of one library. */
typedef struct {
    Run *run;
    void (*read)(void *job);
    Arena scratch;
    MappedImage image;
    const CachedLibrary *cached;
    File *file;
    Bytes slice;
} Job;

static int run_under_guard(void *context)
{
    Job *job = context;
    return guard_run(job->image.guard, job->read, job);
}

static int run_job(Job *job)
{
    job->image.arena = &job->scratch;
    Arena *const arenas[] = {&job->scratch, job->run->arena};
    int r = arenas_run(arenas, COUNT_OF(arenas), run_under_guard, job, job->run->error);
    arena_free(&job->scratch);
    return r;
}

static void report_progress(Run *run)
{
    uint32_t cached = run->cache ? run->cache->libraries.count : 0;
    if (run->scan->progress)
        run->scan->progress(run->done, cached + run->listing.code.count);
    run->done++;
}

/* ---- The cache ---- */

static void read_cached_library(void *context)
{
    Job *job = context;
    Run *run = job->run;
    if (!cache_holds_dylib(run->cache, job->cached))
        return;
    MachO macho = cache_parse_library(run->cache, &job->scratch, job->cached);
    describe_header(&job->image, &macho);
    library_add(&run->draft, &job->image, job->cached->path);
}

static int read_cache(Run *run)
{
    SharedCache *cache = run->cache;
    Map paths_by_address = {0};
    VEC_EACH (library, &cache->libraries) {
        report_progress(run);

        /* Older caches list a library once more for each of its aliases. */
        MapValue *first_path = map_at_number(run->arena, &paths_by_address, library->address);
        if (first_path->pointer) {
            library_add_alias(&run->draft, first_path->pointer, library->path);
            continue;
        }
        first_path->pointer = (void *)library->path;
        if (map_get(&run->draft.libraries, library->path).number)
            return error_set(run->error, ERROR_INPUT, "%s is damaged: it lists %.200s twice", cache->name,
                             library->path);

        cache->guard.subject = arena_printf(run->arena, "%s(%.200s)", cache->name, text_leaf(library->path));
        int r = run_job(&(Job){run, read_cached_library, .image = cache->memory, .cached = library});
        if (r < 0)
            return r;
    }
    VEC_EACH (alias, &cache->aliases)
        library_add_alias(&run->draft, cache->libraries.items[alias->library].path, alias->path);
    return 0;
}

/* ---- Loose libraries ---- */

static View view_of_slice(const Job *job)
{
    return (View){job->slice.data, job->slice.size, job->image.guard, "the file"};
}

static void read_loose_library(void *context)
{
    Job *job = context;
    Run *run = job->run;
    PackImage *pack = &job->image.pack;
    describe_load_linked(&job->image, view_of_slice(job));
    /* A simulator's root also has libraries for the Mac that hosts it. macOS has some that only Catalyst apps load. */
    bool is_for_catalyst = text_equal(run->info.platform, "macos") && text_equal(pack->platform, "maccatalyst");
    if (!platform_can_load(run->info.platform, pack->platform) && !is_for_catalyst)
        return;
    VEC_EACH (link, &pack->libraries) {
        const char *path = root_follow_link(run->arena, run->root, job->file, pack, pack_string(pack, link->name));
        link->name = image_name(&job->image, path);
    }
    library_add(&run->draft, &job->image, root_path_of(run->root, job->file));
}

/* Every OS has libobjc, so it tells what a root is for. It is built for the very version that it ships in. */
static void read_identity(void *context)
{
    Job *job = context;
    Run *run = job->run;
    MachO macho;
    macho_parse(&job->scratch, view_of_slice(job), &macho);
    if (!*macho.platform)
        guard_fail(job->image.guard, ERROR_INPUT, "does not say which platform it is for; use a later OS");
    run->info.arch = arena_strdup(run->arena, macho.arch);
    run->info.platform = arena_strdup(run->arena, macho.platform);
    run->info.os_version = macho.minimum_os;
}

static const Slice *choose_slice(const Slices *slices, const char *arch)
{
    if (arch)
        return slices_find(slices, arch);
    const Slice *slice = slices_find(slices, "arm64");
    if (!slice)
        slice = slices_find(slices, "x86_64");
    return slice ? slice : slices->items;
}

/* Runs `read` on a file's slice for an architecture, unless it has none or that is no library. */
static int read_file(Run *run, File *file, const char *arch, void (*read)(void *job))
{
    const char *name = file_shown(run->arena, file);
    Bytes content;
    int r = file_load(run->arena, file, &content, run->error);
    if (r < 0)
        return r;

    Slices slices = {0};
    r = slices_read(run->arena, name, content, &slices, run->error);
    const Slice *slice = r < 0 ? NULL : choose_slice(&slices, arch);
    if (r == -ERROR_REFUSED) /* a sound file of a kind that no app loads, such as kernel code */
        r = 0;
    if (slice && slice->kind == PACK_KIND_DYLIB) {
        Guard guard = {name, LEAST_WORK + WORK_PER_BYTE * slice->size, run->error};
        Bytes bytes = {(const char *)content.data + slice->offset, slice->size};
        r = run_job(&(Job){run, read, .image.guard = &guard, .file = file, .slice = bytes});
    }
    file_release(file, content);
    return r;
}

/* A link to a folder, as a framework's Versions/Current, is another way to every library in that folder. */
static void add_aliases_through(Run *run, File *link)
{
    File *target = file_find_in_root(run->arena, run->root, link->parent, link->name);
    if (!target)
        return;
    const char *link_path = root_path_of(run->root, link);
    const char *target_path = root_path_of(run->root, target);
    if (target->type != FILE_FOLDER) {
        library_add_alias(&run->draft, target_path, link_path);
        return;
    }
    size_t length = strlen(target_path);
    VEC_EACH (file, &run->listing.code) {
        const char *path = root_path_of(run->root, *file);
        if (text_starts_with(path, target_path) && path[length] == '/')
            library_add_alias(&run->draft, path, arena_printf(run->arena, "%s%s", link_path, path + length));
    }
}

static int read_loose_libraries(Run *run)
{
    VEC_EACH (file, &run->listing.code) {
        report_progress(run);
        /* Like dyld, prefer the cache's copy of a library. */
        if (map_get(&run->draft.libraries, root_path_of(run->root, *file)).number)
            continue;
        int r = read_file(run, *file, run->info.arch, read_loose_library);
        if (r < 0)
            return r;
    }
    VEC_EACH (link, &run->listing.links)
        add_aliases_through(run, *link);
    VEC_EACH (file, &run->listing.code) {
        const char *path = root_path_of(run->root, *file);
        if (text_starts_with(path, CRYPTEX "/"))
            library_add_alias(&run->draft, path, path + strlen(CRYPTEX));
    }
    return 0;
}

/* ---- The steps ---- */

static int open_cache(Run *run, File *file)
{
    int r = cache_open(run->arena, file, &run->cache, run->error);
    if (r < 0)
        return r;
    run->info.arch = run->cache->arch;
    run->info.platform = run->cache->platform;
    run->info.os_version = run->cache->os_version;
    return 0;
}

static int identify_loose_root(Run *run)
{
    const char *name = file_shown(run->arena, run->root);
    const char *arch = run->scan->arch;
    File *libobjc = file_find_in_root(run->arena, run->root, run->root, LIBOBJC);
    if (libobjc && libobjc->type == FILE_REGULAR) {
        int r = read_file(run, libobjc, arch, read_identity);
        if (r < 0 || run->info.arch)
            return r;
    }
    if (arch && (libobjc || root_find_cache(run->arena, run->root, NULL)))
        return error_set(run->error, ERROR_INPUT, "%s has no system for %s; use one for that architecture", name, arch);
    return error_set(run->error, ERROR_INPUT,
                     "%s is not the root of an OS: it has neither a shared cache nor the library %s; give a cache's "
                     "main file, or a folder such as a simulator's RuntimeRoot",
                     name, LIBOBJC);
}

static int open_input(Run *run)
{
    File *input = run->scan->input;
    if (input->type != FILE_FOLDER) {
        if (file_format(input) == FORMAT_SHARED_CACHE)
            return open_cache(run, input);
        return error_set(run->error, ERROR_INPUT,
                         "%s is not a dyld shared cache, a root folder or a saved system; objcctl help system says "
                         "where to find one",
                         file_shown(run->arena, input));
    }

    run->root = input;
    File *cache = root_find_cache(run->arena, input, run->scan->arch);
    int r = cache ? open_cache(run, cache) : identify_loose_root(run);
    if (r == 0)
        run->listing = root_list(run->arena, input, &run->warnings);
    return r;
}

int scan_system(Arena *arena, SystemScan *scan, Bytes *system, Error *error)
{
    /* A saved system comes here only through a pipe, which whoever asked for it could not map. */
    if (scan->input->content.data && system_is_file(scan->input->content)) {
        *system = scan->input->content;
        return 0;
    }

    Run run = {arena, scan, error, .info.complete = true};
    const char *name = file_shown(arena, scan->input);
    int r = open_input(&run);
    if (r < 0)
        return r;

    SystemBuilder *builder = system_builder_new(arena, run.info);
    run.draft = (SystemDraft){arena, builder, class_links_new(arena, builder)};
    r = run.cache ? read_cache(&run) : 0;
    if (r < 0)
        return r;
    r = read_loose_libraries(&run);
    if (r < 0)
        return r;
    report_progress(&run);
    file_in_hand = name;

    const char *warning = class_links_follow(run.draft.links);
    if (warning)
        VEC_PUSH(arena, &run.warnings, warning);
    VEC_EACH (each, &run.warnings)
        VEC_PUSH(arena, &scan->warnings, arena_printf(arena, "%s: %s", name, *each));

    /* This changes nothing in a cache, whose builder has done the same. */
    system_slide_ivars(builder);
    r = system_builder_finish(builder, system, error);
    if (r < 0)
        return error_set(error, error->code, "%s: %s", name, error->message);
    return 0;
}
