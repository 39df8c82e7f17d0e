/*
 * A write: scan if it names files, wait for its turn, prepare, commit to the store, and then, back on the loop,
 * publish, announce and acknowledge. Everything that can fail comes before the commit.
 */
#include "events.h"
#include "log.h"
#include "scanner.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct WriteJob WriteJob;

/* What sets one kind of write apart from the others. */
typedef struct {
    int (*prepare)(WriteJob *task);
    bool makes_world;  /* if there is none of that name */
    bool moves_images; /* its events are about images, and not about the request itself */
    bool frees_space;  /* it must work on a full disk */
} WriteKind;

struct WriteJob {
    Job job;
    const WriteKind *kind;
    WorldName name;
    char world_arch[32];
    Spool scanned; /* the pack, if objcd ran the scanner */

    Hosted *hosted;
    uint64_t byte_limit;
    StoredWorld stored; /* as the write leaves it */
    uint64_t stored_bytes;
    bool committed, deleted;
    Write write;
};

static bool is_temporary(const WriteJob *task)
{
    return task->name.text[0] == '/';
}

static int run_checkpoint(Job *job)
{
    if (store_checkpoint(job->server->store, &job->error) < 0)
        log_line(LOG_WARNING, "cannot checkpoint: %s", job->error.message);
    return 0;
}

static int begin_write(Job *job)
{
    WriteJob *task = (WriteJob *)job;
    Server *server = job->server;
    Hosted *hosted;
    int r = worlds_find(server, &task->name, &hosted, &job->error);
    if (r < 0)
        return r;
    if (!hosted && !task->kind->makes_world)
        return world_not_found(&task->name, &job->error);
    if (!hosted && (r = worlds_add(server, &task->name, &hosted, &job->error)) < 0)
        return r;
    uint64_t others = job->user->segment_bytes - hosted->bytes, limit = server->quotas->limit[QUOTA_SEGMENT_BYTES];
    task->byte_limit = limit > others ? limit - others : 1;
    task->hosted = hosted;
    task->stored = hosted->stored;
    return 0;
}

static int read_pack(WriteJob *task)
{
    Job *job = &task->job;
    Bytes bytes = value_as_bytes(value_get(value_get(job->arguments, "source"), "pack"));
    Pack *pack = ARENA_NEW(&job->arena, Pack);
    task->write.pack = pack;
    int r = bytes.data ? 0 : spool_view(&task->scanned, &bytes, &job->error);
    if (r == 0 && (r = pack_decode(&job->arena, bytes, pack, &job->error)) == 0 && !is_temporary(task))
        store_begin_early(task->hosted->store, task->stored.owner, pack);
    return r;
}

static void store_changes(Store *store, const StoredWorld *world, void *context)
{
    const WriteJob *task = context;
    VEC_EACH (blob, &task->write.blobs)
        store_put_blob(store, world->owner, blob->digest, blob->data);
    VEC_EACH (edit, &task->write.edits)
        store_put_operation(store, world, (StoredOperation){edit->sequence, edit->body}, edit->digests);
    if (task->deleted)
        store_delete_world(store, world);
}

static int commit(WriteJob *task, Store *store)
{
    const Quotas *quotas = task->job.server->quotas;
    /* A temporary world's store is in memory, so it counts as its segment does. */
    bool temporary = is_temporary(task);
    Transaction transaction = {.world = task->stored,
                               .make_changes = store_changes,
                               .context = task,
                               .frees_space = task->kind->frees_space,
                               .limit = temporary ? task->byte_limit : quotas->limit[QUOTA_STORED_BYTES]};
    int r = store_commit(store, &transaction, &task->job.error);
    if (r == -ERROR_LIMIT)
        return quota_refuse(quotas, temporary ? QUOTA_SEGMENT_BYTES : QUOTA_STORED_BYTES, &task->job.error);
    if (r < 0)
        return r;
    task->committed = true;
    task->stored = transaction.world;
    task->stored_bytes = transaction.usage;
    return 0;
}

/* Has the journal work out a request's edits. A write with edits is a new generation. */
static int prepare_edits(WriteJob *task, WriteRequest *request)
{
    int r = world_prepare(&task->hosted->world, request, &task->write, &task->job.error);
    if (r == 0 && task->write.edits.count)
        task->stored.generation++;
    return r;
}

static int prepare_register(WriteJob *task)
{
    int r = read_pack(task);
    return r < 0 ? r : prepare_edits(task, request_register);
}

static int prepare_unregister(WriteJob *task)
{
    return prepare_edits(task, request_unregister);
}

static int prepare_change(WriteJob *task)
{
    return prepare_edits(task, request_change);
}

/* The default world is only emptied, since every user always has one. */
static int prepare_drop(WriteJob *task)
{
    int r = prepare_edits(task, request_drop);
    if (r < 0)
        return r;
    task->deleted = !text_equal(task->name.text, DEFAULT_WORLD);
    task->stored.shared = false;
    return 0;
}

static int prepare_share(WriteJob *task)
{
    task->stored.shared = value_get_bool(task->job.arguments, "shared");
    VEC_PUSH(&task->job.arena, &task->write.result, {"shared", value_bool(task->stored.shared)});
    return 0;
}

static int prepare_and_commit(void *context)
{
    WriteJob *task = context;
    Job *job = &task->job;
    Hosted *hosted = task->hosted;
    int r = hosted->store ? 0 : store_open(NULL, &hosted->store, &job->error);
    if (r < 0)
        return r;
    task->write = (Write){&job->arena, job->method->signature->name, job->arguments, .byte_limit = task->byte_limit};
    r = task->kind->prepare(task);
    if (r < 0)
        return r;
    bool changed = task->write.edits.count || task->deleted || task->stored.shared != hosted->stored.shared;
    Value result = value_merge(&job->arena, value_map(task->write.result.items, task->write.result.count),
                               MAP_OF({"world", value_text(task->name.text)}, {"changed", value_bool(changed)},
                                      {"generation", value_number(task->stored.generation)}));
    spool_pack(&job->result, result);
    r = spool_check(&job->result, &job->error);
    return r < 0 || !changed ? r : commit(task, hosted->store);
}

static int run_write(Job *job)
{
    WriteJob *task = (WriteJob *)job;
    int r = arena_run(&job->arena, prepare_and_commit, task, &job->error);
    if (task->write.pack && !task->committed)
        store_abandon(task->hosted->store);
    if (task->write.world)
        (r < 0 ? world_abandon : world_accept)(&task->write);
    /* Other users may have the segment mapped, so once sharing ends the next write must go to a new one. */
    if (task->committed && task->hosted->stored.shared && !task->stored.shared && !task->write.edits.count)
        world_close(&task->hosted->world);
    return r;
}

static void publish(WriteJob *task)
{
    Job *job = &task->job;
    Server *server = job->server;
    Hosted *hosted = task->hosted;
    Segment *old = hosted->segment ? segment_ref(hosted->segment) : NULL;
    Snapshot before = old ? hosted_snapshot(hosted) : (Snapshot){0};
    hosted->stored = task->stored;
    *(is_temporary(task) ? &hosted->memory_store_bytes : &job->user->stored_bytes) = task->stored_bytes;
    hosted_publish(server, hosted);

    Snapshot after = hosted_snapshot(hosted);
    /* A method's first parameter is its world, which the event names already. */
    Transition transition = {&task->name,
                             old ? &before : NULL,
                             &after,
                             task->stored.generation,
                             task->kind->moves_images ? NULL : job->method->signature->name,
                             value_map(job->arguments.fields + 1, job->arguments.count - 1)};
    if (task->write.edits.count)
        events_announce(server, &transition);
    if (!task->stored.shared)
        events_withdraw(server, &task->name, task->stored.generation);
    segment_unref(old);
}

static void log_write(const WriteJob *task)
{
    const Job *job = &task->job;
    if (job->outcome < 0)
        log_line(job->outcome == -ERROR_STORE || job->outcome == -ERROR_SYSTEM ? LOG_ERR : LOG_NOTICE,
                 "%s/%s: %s refused: %s", job->user->name, task->name.text, job->method->signature->name,
                 job->error.message);
    else if (task->committed && !is_temporary(task))
        log_line(LOG_INFO, "%s/%s: %s by pid %d, generation %" PRIu64, job->user->name, task->name.text,
                 job->method->signature->name, job->connection->pid, task->stored.generation);
}

static void end_write(Job *job)
{
    static const JobSteps checkpoint = {.run = run_checkpoint};
    WriteJob *task = (WriteJob *)job;
    Hosted *hosted = task->hosted;
    if (task->committed)
        publish(task);
    else if (hosted && hosted->segment)
        hosted_publish(job->server, hosted); /* it may have been replayed, after a write that spoiled it */
    if (hosted && (task->committed ? task->deleted : !hosted->segment))
        worlds_remove(job->server, hosted);
    if (task->committed && !is_temporary(task) && store_wants_checkpoint(job->server->store))
        job_queue_upkeep(job->server, LANE_WRITES, &checkpoint);
    spool_free(&task->scanned);
    log_write(task);
}

static const JobSteps WRITE_STEPS = {begin_write, run_write, end_write};

/* Nothing else can touch a temporary world while its connection waits, so it need not queue behind the store. */
static LaneKind lane_of(const WriteJob *task)
{
    return is_temporary(task) ? LANE_SCANS : LANE_WRITES;
}

static int begin_scan(Job *job)
{
    WriteJob *task = (WriteJob *)job;
    Hosted *hosted;
    int r = worlds_find(job->server, &task->name, &hosted, &job->error);
    if (r == 0 && hosted && hosted->segment) {
        Snapshot now = hosted_snapshot(hosted);
        snprintf(task->world_arch, sizeof task->world_arch, "%s", text_at(&now, now.commit->arch) ?: "");
    }
    return r;
}

static bool is_wanted(void *job)
{
    return !atomic_load(&((Job *)job)->cancelled);
}

static int run_scan(Job *job)
{
    WriteJob *task = (WriteJob *)job;
    Value source = value_get(job->arguments, "source");
    Scan scan = {.paths = value_get_list(source, "paths"),
                 .data = value_as_bytes(value_get(source, "data")),
                 .name = value_get_text(source, "name"),
                 .options = job->arguments,
                 .world_arch = *task->world_arch ? task->world_arch : NULL,
                 .tick = is_wanted,
                 .context = job};
    Bytes pack;
    int r = scanner_run(&job->arena, &scan, &pack, &job->error);
    if (r < 0)
        return r;
    spool_write(&task->scanned, pack.data, pack.size);
    scanner_free(&pack);
    return spool_check(&task->scanned, &job->error);
}

static void end_scan(Job *job)
{
    if (job->outcome < 0) {
        end_write(job);
        return;
    }
    job->next = &WRITE_STEPS;
    job->next_lane = lane_of((WriteJob *)job);
}

static int check_paths(ValueList paths, const char *what, Error *error)
{
    VEC_EACH (path, &paths) {
        if (path->type != VALUE_TEXT)
            return error_set(error, ERROR_INVALID, "register: %s must be a list of texts with no NUL", what);
        if (path->text[0] != '/')
            return error_set(error, ERROR_INVALID, "register: the path \"%s\" in %s must be absolute", path->text,
                             what);
    }
    return 0;
}

/* Returns whether objcd has to run the scanner, or an error. */
static int check_registration(const Request *request, bool temporary)
{
    Error *error = request->error;
    Value arguments = request->arguments, source = value_get(arguments, "source");
    ValueList paths = value_get_list(source, "paths");
    const char *name = value_get_text(source, "name");
    if (!temporary && (value_get_bool(arguments, "keep_going") || value_get_number(arguments, "process")))
        return error_set(error, ERROR_INVALID, "register: keep_going and process are for temporary worlds");
    if (source.count == 1 && value_as_bytes(value_get(source, "pack")).data)
        return false;
    bool has_data = source.count == 2 && value_as_bytes(value_get(source, "data")).data && name && *name;
    if (!has_data && (source.count != 1 || !paths.count))
        return error_set(error, ERROR_INVALID,
                         "register: the source must be one of {paths: [absolute path, ...]}, {data: bin, name: text} "
                         "and {pack: bin}");
    if (request->connection->user->uid != geteuid())
        return error_set(error, ERROR_DENIED,
                         "objcd scans files only for its own user; send a pack, which objcctl and objcd-scan make");
    int r = check_paths(paths, "paths", error);
    if (r == 0)
        r = check_paths(value_get_list(arguments, "dsym"), "dsym", error);
    return r < 0 || (r = check_paths(value_get_list(arguments, "search"), "search", error)) < 0 ? r : true;
}

static int check_target(const Request *request, WorldName *name)
{
    const char *text = value_get_text(request->arguments, "world");
    Hosted *hosted;
    int r = world_name_parse(request->connection, text, name, request->error);
    if (r == -ERROR_DENIED || (r == 0 && name->owner != request->connection->user))
        return error_set(request->error, ERROR_DENIED,
                         "%s would be another user's world, which only its owner writes; your own have no slash", text);
    if (r < 0 || text[0] != '/')
        return r;
    return worlds_find_readable(request->connection, text, &hosted, request->error);
}

static int queue_write(Request *request, const WriteKind *kind, const WorldName *name, bool scans)
{
    static const JobSteps scan_steps = {begin_scan, run_scan, end_scan};
    WriteJob *task = (WriteJob *)job_new(request, sizeof *task);
    if (!task)
        return -(int)request->error->code;
    task->kind = kind;
    task->name = *name;
    task->scanned = SPOOL_OF(name->owner);
    job_queue(&task->job, scans ? LANE_SCANS : lane_of(task), scans ? &scan_steps : &WRITE_STEPS);
    return 0;
}

static int serve_plain_write(Request *request, const WriteKind *kind)
{
    WorldName name;
    int r = check_target(request, &name);
    return r < 0 ? r : queue_write(request, kind, &name, false);
}

int serve_register(Request *request)
{
    static const WriteKind kind = {prepare_register, .makes_world = true, .moves_images = true};
    WorldName name;
    int r = check_target(request, &name);
    if (r < 0)
        return r;
    int scans = check_registration(request, name.text[0] == '/');
    return scans < 0 ? scans : queue_write(request, &kind, &name, scans);
}

int serve_unregister(Request *request)
{
    static const WriteKind kind = {prepare_unregister, .moves_images = true, .frees_space = true};
    return serve_plain_write(request, &kind);
}

int serve_drop(Request *request)
{
    static const WriteKind kind = {prepare_drop, .moves_images = true, .frees_space = true};
    return serve_plain_write(request, &kind);
}

int serve_change(Request *request)
{
    static const WriteKind kind = {prepare_change, .makes_world = true};
    return serve_plain_write(request, &kind);
}

int serve_share(Request *request)
{
    static const WriteKind kind = {prepare_share};
    WorldName name;
    int r = check_target(request, &name);
    if (r < 0)
        return r;
    if (name.text[0] == '/')
        return error_set(request->error, ERROR_REFUSED, "a temporary world cannot be shared");
    return queue_write(request, &kind, &name, false);
}
