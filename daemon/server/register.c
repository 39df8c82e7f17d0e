/* Serves `register`: a write that starts from a pack, which objcd-scan makes first if the request names files. */
#include "base_path.h"
#include "handlers.h"
#include "sources.h"
#include "writes.h"

typedef struct {
    WriteJob task;
    char world_arch[32]; /* empty if the world has none yet */
    Spool scanned;       /* the pack, if objcd ran the scanner */
    Bytes system;        /* if the base was a path */
    ValueList system_warnings;
} RegisterJob;

static int find_pack(RegisterJob *registration, Bytes *pack)
{
    Job *job = &registration->task.job;
    *pack = source_pack(job->arguments);
    return pack->data ? 0 : spool_view(&registration->scanned, pack, &job->error);
}

static int prepare_register(WriteJob *task)
{
    RegisterJob *registration = (RegisterJob *)task;
    Job *job = &task->job;
    Bytes bytes;
    int r = find_pack(registration, &bytes);
    if (r < 0)
        return r;
    Pack *pack = ARENA_NEW(&job->arena, Pack);
    r = pack_decode(&job->arena, bytes, pack, &job->error);
    if (r < 0)
        return r;
    VEC_EACH (warning, &registration->system_warnings)
        VEC_PUSH(&job->arena, &pack->warnings, value_as_text(*warning));
    if (!world_name_is_temporary(&task->name))
        store_begin_early(task->hosted->store, task->stored.owner, pack);
    task->write.pack = pack;
    return write_prepare_edits(task, request_register);
}

static void free_inputs(WriteJob *task)
{
    spool_free(&((RegisterJob *)task)->scanned);
    scanner_free(&((RegisterJob *)task)->system);
}

/* The scanner picks the world's slice of a fat file. */
static int begin_scan(Job *job)
{
    RegisterJob *registration = (RegisterJob *)job;
    Hosted *hosted;
    int r = worlds_find(job->server, &registration->task.name, &hosted, &job->error);
    if (r < 0 || !hosted)
        return r;
    const char *arch = value_get_text(hosted->summary, "arch");
    snprintf(registration->world_arch, sizeof registration->world_arch, "%s", arch ?: "");
    return 0;
}

static int scan_source(RegisterJob *registration)
{
    Job *job = &registration->task.job;
    Scan scan = source_scan(job);
    scan.world_arch = *registration->world_arch ? registration->world_arch : NULL;
    Bytes pack;
    int r = scanner_run(&job->arena, &scan, &pack, &job->error);
    if (r < 0)
        return r;
    spool_write(&registration->scanned, pack.data, pack.size);
    scanner_free(&pack);
    return spool_check(&registration->scanned, &job->error);
}

static int read_base(RegisterJob *registration, const char *path)
{
    Job *job = &registration->task.job;
    BasePath base = {path, .tick = source_scan(job).tick, .context = job};
    int r = find_pack(registration, &base.pack);
    if (r == 0)
        r = base_path_read(&job->arena, &base, &registration->system, &job->error);
    if (r < 0)
        return r;
    job->arguments = base_path_replace(&job->arena, job->arguments, registration->system);
    registration->system_warnings = base.warnings;
    return 0;
}

static int run_scan(Job *job)
{
    RegisterJob *registration = (RegisterJob *)job;
    const char *base = base_path_in(job->arguments);
    int r = source_pack(job->arguments).data ? 0 : scan_source(registration);
    return r == 0 && base ? read_base(registration, base) : r;
}

int serve_register(Request *request)
{
    static const WriteKind kind = {prepare_register, free_inputs, .makes_world = true, .moves_images = true};
    static const JobSteps scan_steps = {write_is_ready, begin_scan, run_scan, write_continue};
    Value arguments = request->arguments;
    WorldName name;
    int r = write_find_target(request, &name);
    if (r < 0)
        return r;
    bool is_for_checking = value_get_bool(arguments, "keep_going") || value_get_number(arguments, "process");
    if (is_for_checking && !world_name_is_temporary(&name))
        return error_set(request->error, ERROR_INVALID, "register: keep_going and process are for temporary worlds");
    r = source_check(request);
    if (r < 0)
        return r;

    WriteJob *task;
    r = write_make_job(request, &kind, &name, sizeof(RegisterJob), &task);
    if (r < 0)
        return r;
    ((RegisterJob *)task)->scanned = SPOOL_OF(name.owner);
    if (source_pack(arguments).data && !base_path_in(arguments))
        write_queue(task);
    else
        job_queue(&request->server->lanes, &task->job, LANE_SCANS, &scan_steps);
    return 0;
}
