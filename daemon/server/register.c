/* Serves `register`: a write that starts from a pack, which objcd-scan makes first if the request names files. */
#include "base_path.h"
#include "handlers.h"
#include "lent_pack.h"
#include "sources.h"
#include "wire.h"
#include "writes.h"

typedef struct {
    WriteJob task;
    char world_arch[32]; /* empty if the world has none yet */

    /* The job's arena and arguments last for one step. These last from the scan to the write. */
    Mapping lent;          /* the pack, if the client lent it */
    Spool scanned;         /* the pack, if objcd ran the scanner */
    Bytes system;          /* if the base was a path */
    Spool system_warnings; /* a list of texts, as msgpack */
} RegisterJob;

static bool needs_scanner(Value arguments)
{
    return !source_pack(arguments).data && !pack_is_lent(arguments);
}

static int find_pack(RegisterJob *registration, Bytes *pack)
{
    Job *job = &registration->task.job;
    if (needs_scanner(job->arguments))
        return spool_view(&registration->scanned, pack, &job->error);
    const Mapping *lent = &registration->lent;
    *pack = lent->base ? (Bytes){lent->base, lent->size} : source_pack(job->arguments);
    return 0;
}

/* Puts the system that was read in the place of its path, and adds what the reading warned of. */
static int use_system(RegisterJob *registration, Pack *pack)
{
    Job *job = &registration->task.job;
    registration->task.write.arguments = base_path_replace(&job->arena, job->arguments, registration->system);
    Bytes encoded;
    int r = spool_view(&registration->system_warnings, &encoded, &job->error);
    if (r < 0)
        return r;
    Value list;
    r = wire_decode_framed(&job->arena, encoded, &list, &job->error);
    ValueList warnings = value_as_list(list);
    VEC_EACH (warning, &warnings)
        VEC_PUSH(&job->arena, &pack->warnings, value_as_text(*warning) ?: "");
    return r;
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
    if (r == 0 && registration->system.data)
        r = use_system(registration, pack);
    if (r < 0)
        return r;
    if (!world_name_is_temporary(&task->name))
        store_begin_early(task->hosted->store, task->stored.owner, pack);
    task->write.pack = pack;
    return write_prepare_edits(task, request_register);
}

static void free_inputs(WriteJob *task)
{
    RegisterJob *registration = (RegisterJob *)task;
    mapping_close(&registration->lent);
    spool_free(&registration->scanned);
    scanner_free(&registration->system);
    spool_free(&registration->system_warnings);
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
    spool_pack(&registration->system_warnings, value_list(base.warnings));
    return spool_check(&registration->system_warnings, &job->error);
}

static int run_scan(Job *job)
{
    RegisterJob *registration = (RegisterJob *)job;
    const char *base = base_path_in(job->arguments);
    int r = needs_scanner(job->arguments) ? scan_source(registration) : 0;
    if (r < 0 || !base)
        return r;
    return read_base(registration, base);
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
    r = source_check_base(request);
    if (r < 0)
        return r;
    Mapping lent = {0};
    r = pack_is_lent(arguments) ? lent_pack_map(request, &lent) : source_check(request);
    if (r < 0)
        return r;

    WriteJob *task;
    r = write_make_job(request, &kind, &name, sizeof(RegisterJob), &task);
    if (r < 0) {
        mapping_close(&lent);
        return r;
    }
    RegisterJob *registration = (RegisterJob *)task;
    registration->lent = lent;
    registration->scanned = SPOOL_OF(name.owner);
    registration->system_warnings = SPOOL_OF(name.owner);
    if (needs_scanner(arguments) || base_path_in(arguments))
        job_queue(&request->server->lanes, &task->job, LANE_SCANS, &scan_steps);
    else
        write_queue(task);
    return 0;
}
