/* Scans an app with all that its check needs, and hands the pack to shared/app, which has the rules. */
#include "check_app.h"

#include "app_check.h"
#include "base_path.h"

typedef struct {
    const CheckApp *request;
    Value *result;
    Error *error;
    Bytes scanned;
    Bytes system; /* if the base is a path */
    Arena work;   /* the decoded pack, which is far larger than the result */
} Run;

static int scan_every_process(Run *run)
{
    Scan scan = run->request->scan;
    Value needed = MAP_OF({"every_process", value_bool(true)}, {"refs", value_bool(true)}, {"brief", value_bool(true)});
    scan.options = value_merge(&run->work, scan.options, needed);
    return scanner_run(&run->work, &scan, &run->scanned, run->error);
}

static int read_options(Run *run, Bytes pack, BasePath *base, LoadOptions *options)
{
    const Scan *scan = &run->request->scan;
    *base = (BasePath){base_path_in(scan->options), .pack = pack, .tick = scan->tick, .context = scan->context};
    if (!base->path)
        return load_options_read(scan->options, options, run->error);
    int r = base_path_read(&run->work, base, &run->system, run->error);
    return r < 0 ? r
                 : load_options_read(base_path_replace(&run->work, scan->options, run->system), options, run->error);
}

static int scan_and_check(void *context)
{
    Run *run = context;
    const CheckApp *request = run->request;
    Pack pack;
    AppCheck check = {
        .arena = &run->work,
        .pack = &pack,
        .arguments = request->scan.options,
        .memory_limit = request->memory_limit,
        .is_wanted = request->scan.tick,
        .context = request->scan.context,
    };
    int r = request->pack.data ? 0 : scan_every_process(run);
    if (r < 0)
        return r;
    Bytes encoded = request->pack.data ? request->pack : run->scanned;
    r = pack_decode(&run->work, encoded, &pack, run->error);
    if (r < 0)
        return r;
    BasePath base;
    r = read_options(run, encoded, &base, &check.options);
    if (r < 0)
        return r;
    VEC_EACH (warning, &base.warnings)
        VEC_PUSH(&run->work, &pack.warnings, value_as_text(*warning));

    AppReport report;
    r = app_check(&check, &report, run->error);
    if (r == 0)
        *run->result = value_clone(request->arena, app_report_to_value(&run->work, &pack, &report));
    return r;
}

int check_app_run(const CheckApp *request, Value *result, Error *error)
{
    Run run = {request, result, error, .work.limit = request->memory_limit};
    Arena *arenas[] = {request->arena, &run.work};
    int r = arenas_run(arenas, COUNT_OF(arenas), scan_and_check, &run, error);
    arena_free(&run.work);
    scanner_free(&run.scanned);
    scanner_free(&run.system);
    return r;
}
