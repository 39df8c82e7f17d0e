/* Serves `register`: a write that starts from a pack, which objcd-scan makes first if the request names files. */
#include "handlers.h"
#include "scanner.h"
#include "writes.h"

#include <unistd.h>

typedef struct {
    WriteJob task;
    char world_arch[32]; /* empty if the world has none yet */
    Spool scanned;       /* the pack, if objcd ran the scanner */
} RegisterJob;

static int prepare_register(WriteJob *task)
{
    Job *job = &task->job;
    Bytes bytes = value_as_bytes(value_get(value_get(job->arguments, "source"), "pack"));
    int r = bytes.data ? 0 : spool_view(&((RegisterJob *)task)->scanned, &bytes, &job->error);
    if (r < 0)
        return r;
    Pack *pack = ARENA_NEW(&job->arena, Pack);
    r = pack_decode(&job->arena, bytes, pack, &job->error);
    if (r < 0)
        return r;
    if (!world_name_is_temporary(&task->name))
        store_begin_early(task->hosted->store, task->stored.owner, pack);
    task->write.pack = pack;
    return write_prepare_edits(task, request_register);
}

static void free_pack(WriteJob *task)
{
    spool_free(&((RegisterJob *)task)->scanned);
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

static bool is_wanted(void *context)
{
    const Job *job = context;
    return !atomic_load(&job->cancelled);
}

static int run_scan(Job *job)
{
    RegisterJob *registration = (RegisterJob *)job;
    Value source = value_get(job->arguments, "source");
    Scan scan = {.paths = value_get_list(source, "paths"),
                 .data = value_as_bytes(value_get(source, "data")),
                 .name = value_get_text(source, "name"),
                 .options = job->arguments,
                 .world_arch = *registration->world_arch ? registration->world_arch : NULL,
                 .tick = is_wanted,
                 .context = job};
    Bytes pack;
    int r = scanner_run(&job->arena, &scan, &pack, &job->error);
    if (r < 0)
        return r;
    spool_write(&registration->scanned, pack.data, pack.size);
    scanner_free(&pack);
    return spool_check(&registration->scanned, &job->error);
}

/* objcd's current folder means nothing to its client. */
static int check_paths(Value map, const char *key, Error *error)
{
    ValueList paths = value_get_list(map, key);
    VEC_EACH (path, &paths) {
        if (path->type != VALUE_TEXT)
            return error_set(error, ERROR_INVALID, "register: %s must be a list of texts with no NUL", key);
        if (path->text[0] != '/')
            return error_set(error, ERROR_INVALID, "register: the path \"%s\" in %s must be absolute", path->text, key);
    }
    return 0;
}

static bool is_pack(Value source)
{
    return source.count == 1 && value_as_bytes(value_get(source, "pack")).data;
}

static bool is_list_of_paths(Value source)
{
    return source.count == 1 && value_get_list(source, "paths").count;
}

static bool is_named_content(Value source)
{
    const char *name = value_get_text(source, "name");
    return source.count == 2 && value_as_bytes(value_get(source, "data")).data && name && *name;
}

static int check_scan(const Request *request, Value source)
{
    Error *error = request->error;
    if (!is_list_of_paths(source) && !is_named_content(source))
        return error_set(error, ERROR_INVALID,
                         "register: the source must be one of {paths: [absolute path, ...]}, {data: bin, name: text} "
                         "and {pack: bin}");
    if (request->connection->user->uid != geteuid())
        return error_set(error, ERROR_DENIED,
                         "objcd scans files only for its own user; send a pack, which objcctl and objcd-scan make");
    int r = check_paths(source, "paths", error);
    if (r == 0)
        r = check_paths(request->arguments, "search", error);
    if (r == 0)
        r = check_paths(request->arguments, "dsym", error);
    return r;
}

int serve_register(Request *request)
{
    static const WriteKind kind = {prepare_register, free_pack, .makes_world = true, .moves_images = true};
    static const JobSteps scan_steps = {write_is_ready, begin_scan, run_scan, write_continue};
    Value arguments = request->arguments;
    WorldName name;
    int r = write_find_target(request, &name);
    if (r < 0)
        return r;
    bool is_for_checking = value_get_bool(arguments, "keep_going") || value_get_number(arguments, "process");
    if (is_for_checking && !world_name_is_temporary(&name))
        return error_set(request->error, ERROR_INVALID, "register: keep_going and process are for temporary worlds");
    Value source = value_get(arguments, "source");
    bool needs_scan = !is_pack(source);
    r = needs_scan ? check_scan(request, source) : 0;
    if (r < 0)
        return r;

    WriteJob *task;
    r = write_make_job(request, &kind, &name, sizeof(RegisterJob), &task);
    if (r < 0)
        return r;
    ((RegisterJob *)task)->scanned = SPOOL_OF(name.owner);
    if (needs_scan)
        job_queue(&request->server->lanes, &task->job, LANE_SCANS, &scan_steps);
    else
        write_queue(task);
    return 0;
}
