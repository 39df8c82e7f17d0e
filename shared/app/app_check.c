/*
 * Runs the question `check` on each process of an app, and makes one report of their findings.
 *
 * A program is loaded once. Each of its plug-ins is then loaded on top of it, checked, and undone, and only what the
 * plug-in added is looked at. So the whole costs in proportion to the app, however many plug-ins it has.
 */
#include "app_check.h"

#include "check/finding.h"
#include "findings_merge.h"

typedef struct {
    const AppCheck *check;
    AppReport *report;
    Error *error;
    PackSource source;
    Map warned;
    ValueList *rows;    /* by process: its findings */
    bool *adds_to_host; /* by process: its rows are only those of a plug-in, and its host's hold for it too */

    /* What must be released, even if memory runs out. */
    PrivateWorld world;
    OpenPlugIn plug_in;
    Arena host_memo;
} Checking;

static void warn(void *context, const char *warning)
{
    Checking *checking = context;
    Arena *arena = checking->check->arena;
    if (map_get(&checking->warned, warning).number)
        return;
    const char *kept = arena_strdup(arena, warning);
    map_add(arena, &checking->warned, kept);
    VEC_PUSH(arena, &checking->report->warnings, kept);
}

static void keep_traces(Checking *checking)
{
    PackTexts *traces = &checking->source.request.traces;
    VEC_EACH (trace, traces)
        VEC_PUSH(checking->check->arena, &checking->report->traces, *trace);
    traces->count = 0;
}

/* With no_deps nobody looked for the libraries, so nothing is known of them. */
static bool is_false_alarm(const Checking *checking, Value row)
{
    return checking->check->options.no_deps &&
           (finding_has_rule(row, &RULE_NEVER_LOADED) || finding_has_rule(row, &RULE_MISSING_LIBRARY));
}

typedef struct {
    Checking *checking;
    ValueList *rows;
} Collecting;

static bool keep_row(void *context, Value row)
{
    const Collecting *collecting = context;
    Arena *arena = collecting->checking->check->arena;
    if (!is_false_alarm(collecting->checking, row))
        VEC_PUSH(arena, collecting->rows, value_clone(arena, row));
    return true;
}

static void pass_on_warning(void *context, const char *warning)
{
    warn(((const Collecting *)context)->checking, warning);
}

static int inspect(Checking *checking, uint32_t process, const Snapshot *world, PlugInHost *host)
{
    const AppCheck *check = checking->check;
    if (check->is_wanted && !check->is_wanted(check->context))
        return error_set(checking->error, ERROR_REFUSED, "the check was cancelled");
    keep_traces(checking);
    Query query = {
        .world = world,
        .arguments = check->arguments,
        .emit = keep_row,
        .context = &(Collecting){checking, &checking->rows[process]},
        .error = checking->error,
        .memory_limit = check->memory_limit,
        .host = host,
        .warn = pass_on_warning,
        .callers_arena = check->arena,
    };
    return query_run(&QUESTION_CHECK, &query);
}

static int check_plug_in(Checking *checking, uint32_t process, PlugInHost *host)
{
    OpenPlugIn *plug_in = &checking->plug_in;
    int r = plug_in_open(plug_in, &checking->world, process, checking->error);
    if (r == 0) {
        /* What was learnt of the host points into its memory, so it is of no use if the world has moved. */
        Arena spare = {0};
        PlugInHost moved = {host->end, {&spare}};
        bool has_moved = plug_in->snapshot.base != checking->world.snapshot.base;
        PlugInHost *known = has_moved ? &moved : host;
        checking->adds_to_host[process] = !plug_in->replayed;
        r = inspect(checking, process, &plug_in->snapshot, plug_in->replayed ? NULL : known);
        arena_free(&spare);
    }
    plug_in_close(plug_in);
    return r;
}

/* A Catalyst app loads macOS libraries too. NULL if the image does not say, or is not loaded. */
static const char *platform_of(const Snapshot *world, const Image *image)
{
    const char *platform = image->flags & IMAGE_UNLINKED ? NULL : text_at(world, image->platform);
    return text_equal(platform, "maccatalyst") ? "macos" : platform;
}

/* A folder of builds, such as Carthage's, has each class once for each platform. */
static void warn_of_mixed_platforms(Checking *checking, const Snapshot *world)
{
    const Image *first = NULL;
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        if (!platform_of(world, image))
            continue;
        if (!first)
            first = image;
        if (text_equal(platform_of(world, first), platform_of(world, image)))
            continue;
        warn(checking,
             arena_printf(checking->check->arena,
                          "%s is for %s and %s for %s, so no process loads both; check one platform's files at a time",
                          image_label(world, ref_of(world, first)), text_at(world, first->platform),
                          image_label(world, ref_of(world, image)), text_at(world, image->platform)));
        return;
    }
}

/* Xcode's Products folder has an app and, beside it, all that went into it. */
static void warn_of_app_in_folder(Checking *checking)
{
    const Pack *pack = checking->check->pack;
    const PackProcess *process = &pack->processes.items[0];
    uint32_t given = 0;
    VEC_EACH (placement, &process->placements)
        given += placement->role == PACK_ROLE_GIVEN;
    bool has_duplicates = false;
    VEC_EACH (row, &checking->rows[0])
        has_duplicates |= finding_has_rule(*row, &RULE_DUPLICATE_CLASS);
    if (has_duplicates && given > pack->inputs.count && text_ends_with(process->name, ".app"))
        warn(checking, arena_printf(checking->check->arena,
                                    "the code beside %s was loaded with it; to check its launch, give the app alone",
                                    process->name));
}

/* Only a program can be a host. A process that names any other as its host has all that it needs, and runs alone. */
static bool is_program(const Pack *pack, uint32_t process)
{
    uint32_t host = pack->processes.items[process].host;
    return host == process || pack->processes.items[host].host != host;
}

/*
 * The loader refuses a real system that does not suit a program. That ends the check only for the app itself: a watch
 * app inside it runs on another OS, and gets the built-in system.
 */
static int open_program(Checking *checking, uint32_t program)
{
    PackSource *source = &checking->source;
    const LoadOptions *asked = &checking->check->options;
    source->options.base = asked->base;
    source->options.system_digest = asked->system_digest;
    int r = private_world_open(&checking->world, source, program, checking->error);
    if (r != -ERROR_INPUT || program == 0 || !asked->system_digest)
        return r;

    private_world_close(&checking->world);
    source->options.base = "builtin";
    source->options.system_digest = NULL;
    warn(checking, arena_printf(checking->check->arena,
                                "%s is for another OS than the base, so it was checked against the built-in system",
                                checking->check->pack->processes.items[program].name));
    return private_world_open(&checking->world, source, program, checking->error);
}

static int check_program(Checking *checking, uint32_t program)
{
    const Pack *pack = checking->check->pack;
    const Snapshot *world = &checking->world.snapshot;
    int r = open_program(checking, program);
    if (r == 0)
        r = inspect(checking, program, world, NULL);
    if (r < 0)
        return r;
    if (program == 0) {
        warn_of_mixed_platforms(checking, world);
        warn_of_app_in_folder(checking);
    }

    PlugInHost host = {world->end, {&checking->host_memo}};
    for (uint32_t process = program + 1; r == 0 && process < pack->processes.count; process++)
        if (pack->processes.items[process].host == program && !is_program(pack, process))
            r = check_plug_in(checking, process, &host);
    arena_free(&checking->host_memo);
    private_world_close(&checking->world);
    return r;
}

/* Those that some process loads. */
static uint32_t count_images(Arena *arena, const Pack *pack)
{
    Map keys = {0};
    VEC_EACH (process, &pack->processes)
        VEC_EACH (placement, &process->placements)
            if (role_is_linked(placement->role))
                map_add(arena, &keys, placement->key);
    return keys.count;
}

static int check_processes(void *context)
{
    Checking *checking = context;
    Arena *arena = checking->check->arena;
    const Pack *pack = checking->check->pack;
    VEC_EACH (warning, &pack->warnings)
        warn(checking, *warning);

    checking->rows = ARENA_ARRAY(arena, ValueList, pack->processes.count);
    checking->adds_to_host = ARENA_ARRAY(arena, bool, pack->processes.count);
    for (uint32_t process = 0; process < pack->processes.count; process++) {
        int r = is_program(pack, process) ? check_program(checking, process) : 0;
        if (r < 0)
            return r;
    }
    checking->report->findings = findings_merge(arena, pack, checking->rows, checking->adds_to_host);
    checking->report->images = count_images(arena, pack);
    checking->report->processes = pack->processes.count;
    return 0;
}

int app_check(const AppCheck *check, AppReport *report, Error *error)
{
    *report = (AppReport){0};
    Checking checking = {check, report, error};
    checking.source = (PackSource){
        .pack = check->pack,
        .options = check->options,
        .request = {.arena = check->arena, .byte_limit = check->memory_limit},
    };
    /* What would abort the launch is a finding here, and no reason to stop. */
    checking.source.options.keep_going = true;
    checking.host_memo.limit = check->memory_limit;

    int r = arena_run(check->arena, check_processes, &checking, error);
    plug_in_close(&checking.plug_in);
    private_world_close(&checking.world);
    arena_free(&checking.host_memo);
    return r;
}

Value app_report_to_value(Arena *arena, const Pack *pack, const AppReport *report)
{
    ValueList processes = {0};
    VEC_EACH (process, &pack->processes)
        VEC_PUSH(arena, &processes, value_text(process->name));
    return MAP_NEW(arena, {"findings", value_list(report->findings)}, {"processes", value_list(processes)},
                   {"images", value_number(report->images)},
                   {"warnings", value_texts(arena, report->warnings.items, report->warnings.count)});
}
