/* Checks each process of a pack, and gives their findings as one list. */
#include "check/finding.h"
#include "findings.h"
#include "pack.h"

typedef struct {
    Value row;
    ValueList processes;
    uint32_t order, last_process;
} Shared;

typedef struct {
    Context *context;
    Bytes encoded;
    Pack pack;
    Map linked; /* the keys of the images that some process loads */
    Map by_identity;
    VEC(Shared *) findings;
} Check;

static bool embeds_unlinked(const PackProcess *process, const char *key)
{
    VEC_EACH (placement, &process->placements)
        if (placement->role == PACK_ROLE_UNLINKED && text_equal(placement->key, key))
            return true;
    return false;
}

static bool is_false_alarm(const Check *check, Value row, uint32_t process)
{
    /* With --no-deps nobody looked for the libraries, so nothing is known of them. */
    if (value_get_bool(check->context->arguments, "no_deps"))
        return finding_has_rule(row, &RULE_NEVER_LOADED) || finding_has_rule(row, &RULE_MISSING_LIBRARY);
    /* What a host embeds is not its plug-in's concern. */
    return finding_has_rule(row, &RULE_NEVER_LOADED) &&
           !embeds_unlinked(&check->pack.processes.items[process], value_get_text(row, "key"));
}

/* A finding that several processes share is reported once, at its gravest. */
static void add_finding(Check *check, Value row, uint32_t process)
{
    Arena *arena = check->context->arena;
    MapValue *known = map_at(arena, &check->by_identity, finding_identity(arena, row));
    Shared *finding = known->pointer;
    if (!finding || finding->last_process == process) {
        finding = known->pointer = ARENA_NEW(arena, Shared);
        finding->order = check->findings.count;
        finding->row = value_merge(arena, row, MAP_OF({"in_main_process", value_bool(!process)}));
        VEC_PUSH(arena, &check->findings, finding);
    } else if (finding_level(row) < finding_level(finding->row)) {
        finding->row = value_merge(arena, finding->row, row);
    }
    finding->last_process = process;
    VEC_PUSH(arena, &finding->processes, value_text(check->pack.processes.items[process].name));
}

static Value process_options(Arena *arena, uint32_t process)
{
    return MAP_NEW(arena, {"process", value_number(process)}, {"keep_going", value_bool(true)});
}

/* A plug-in is opened after its host's launch: it loses every class name, and its categories win. */
static int load_process(const Check *check, uint32_t process, Snapshot *world, Value *result)
{
    Context *context = check->context;
    const char *name;
    uint32_t host = check->pack.processes.items[process].host;
    int r = context_open_temporary(context, &name);
    if (r >= 0 && host != process)
        r = context_register(context, name, check->encoded, process_options(context->arena, host), result);
    if (r < 0)
        return r;
    r = context_register(context, name, check->encoded, process_options(context->arena, process), result);
    return r < 0 ? r : context_snapshot(context, name, world);
}

/* A Catalyst app loads macOS libraries too. */
static const char *platform_of(const Snapshot *world, const Image *image)
{
    const char *platform = image->flags & IMAGE_UNLINKED ? NULL : text_at(world, image->platform);
    return text_equal(platform, "maccatalyst") ? "macos" : platform && *platform ? platform : NULL;
}

/* A folder of builds, such as Carthage's, has each class once for each platform. */
static void warn_of_mixed_platforms(const Snapshot *world)
{
    const Image *first = NULL;
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        if (!platform_of(world, image))
            continue;
        first = first ?: image;
        if (!text_equal(platform_of(world, first), platform_of(world, image))) {
            print_warning("%s is for %s and %s for %s, so no process loads both; check one platform's files at a time",
                          image_label(world, ref_of(world, first)), text_at(world, first->platform),
                          image_label(world, ref_of(world, image)), text_at(world, image->platform));
            return;
        }
    }
}

/* Xcode's Products folder has an app and, beside it, all that went into it. */
static void warn_of_app_in_folder(const Check *check, const ValueList *rows)
{
    const PackProcess *process = check->pack.processes.items;
    uint32_t given = 0;
    bool duplicates = false;
    VEC_EACH (placement, &process->placements)
        given += placement->role == PACK_ROLE_GIVEN;
    VEC_EACH (row, rows)
        duplicates |= finding_has_rule(*row, &RULE_DUPLICATE_CLASS);
    if (duplicates && given > check->pack.inputs.count && text_ends_with(process->name, ".app"))
        print_warning("the code beside %s was loaded with it; to check its launch, give the app alone", process->name);
}

static int check_process(Check *check, uint32_t process)
{
    Context *context = check->context;
    Snapshot world;
    Value result;
    ValueList rows = {0};
    int r = load_process(check, process, &world, &result);
    if (r < 0 || (r = context_collect(context, &QUESTION_CHECK, &world, &rows)) < 0)
        return r;
    if (!process) {
        warn_of_mixed_platforms(&world);
        warn_of_app_in_folder(check, &rows);
    }
    VEC_EACH (row, &rows)
        if (!is_false_alarm(check, *row, process))
            add_finding(check, *row, process);
    return context_drop_temporary(context, result);
}

static int compare_findings(const void *left, const void *right)
{
    const Shared *a = *(Shared *const *)left, *b = *(Shared *const *)right;
    return (int)finding_level(a->row) - (int)finding_level(b->row)
               ?: strcmp(value_get_text(a->row, "rule"), value_get_text(b->row, "rule"))
               ?: strcmp(value_get_text(a->row, "subject"), value_get_text(b->row, "subject"))
               ?: (a->order > b->order) - (a->order < b->order);
}

int context_check(Context *context, Bytes pack, AppReport *report)
{
    Check *check = &(Check){context, pack};
    Arena *arena = context->arena;
    ValueList *findings = &report->findings;
    *report = (AppReport){0};
    int r = pack_decode(arena, check->encoded, &check->pack, context->error);
    if (r < 0)
        return r;
    VEC_EACH (warning, &check->pack.warnings)
        print_warning("%s", *warning);
    VEC_EACH (process, &check->pack.processes)
        VEC_EACH (placement, &process->placements)
            if (placement->role == PACK_ROLE_GIVEN || placement->role == PACK_ROLE_DEPENDENCY)
                map_add(arena, &check->linked, placement->key);
    for (uint32_t process = 0; process < check->pack.processes.count; process++)
        if ((r = check_process(check, process)) < 0)
            return r;
    report->images = check->linked.count;
    report->processes = check->pack.processes.count;
    VEC_SORT(&check->findings, compare_findings);
    VEC_EACH (each, &check->findings)
        VEC_PUSH(arena, findings,
                 value_merge(arena, (*each)->row, MAP_OF({"processes", value_list((*each)->processes)})));
    return 0;
}
