/* Scans an app with all that its check needs, and hands the pack to shared/app, which has the rules. */
#include "check_app.h"

#include "app_check.h"

typedef struct {
    const CheckApp *request;
    Value *result;
    Error *error;
    Bytes scanned;
    Arena work; /* the decoded pack, which is far larger than the result */
} Run;

static int scan_every_process(Run *run)
{
    Scan scan = run->request->scan;
    Value needed = MAP_OF({"every_process", value_bool(true)}, {"refs", value_bool(true)});
    scan.options = value_merge(&run->work, scan.options, needed);
    return scanner_run(&run->work, &scan, &run->scanned, run->error);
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
    int r = load_options_read(request->scan.options, &check.options, run->error);
    if (r == 0 && !request->pack.data)
        r = scan_every_process(run);
    if (r == 0)
        r = pack_decode(&run->work, request->pack.data ? request->pack : run->scanned, &pack, run->error);
    AppReport report;
    if (r == 0)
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
    return r;
}
