/* Takes a write through its steps (writes.h), and serves every kind but `register`. */
#include "writes.h"

#include "events.h"
#include "handlers.h"
#include "loading.h"
#include "log.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

static bool is_temporary(const WriteJob *task)
{
    return world_name_is_temporary(&task->name);
}

/* Nothing else can touch a temporary world while its connection waits, so it need not queue behind the store. */
static LaneKind lane_of(const WriteJob *task)
{
    return is_temporary(task) ? LANE_SCANS : LANE_WRITES;
}

/*
 * A world is loaded in another lane, so that other worlds' writes go on meanwhile. That is asked for once: if it fails,
 * the write tries again by itself, and so has the error to report.
 */
bool write_is_ready(Job *job)
{
    WriteJob *task = (WriteJob *)job;
    Error ignored;
    Hosted *hosted;
    if (worlds_find(job->server, &task->name, &hosted, &ignored) < 0 || !hosted || hosted->segment)
        return true;
    if (hosted->busy)
        return false;
    if (task->kind->ignores_content || task->has_asked_for_load || hosted->damage || !hosted->stored.id)
        return true;
    task->has_asked_for_load = true;
    return loading_start(job->server, hosted, &ignored) < 0;
}

static int find_or_add_world(WriteJob *task, Hosted **hosted)
{
    Job *job = &task->job;
    int r = worlds_find(job->server, &task->name, hosted, &job->error);
    if (r < 0 || *hosted)
        return r;
    if (!task->kind->makes_world)
        return world_not_found(&task->name, &job->error);
    return worlds_add(job->server, &task->name, hosted, &job->error);
}

static int begin_write(Job *job)
{
    WriteJob *task = (WriteJob *)job;
    Hosted *hosted;
    int r = find_or_add_world(task, &hosted);
    if (r < 0)
        return r;
    if (hosted->damage && !task->kind->ignores_content)
        return hosted_refuse_damaged(hosted, &job->error);
    assert(!hosted->busy);
    hosted->busy = true;
    task->hosted = hosted;
    task->stored = hosted->stored;

    uint64_t limit = job->server->quotas->limit[QUOTA_SEGMENT_BYTES];
    uint64_t in_other_worlds = job->user->segment_bytes - hosted->bytes;
    task->byte_limit = limit > in_other_worlds ? limit - in_other_worlds : 1; /* 0 would mean no limit */
    return 0;
}

static void store_changes(Store *store, const StoredWorld *world, void *context)
{
    const WriteJob *task = context;
    VEC_EACH (blob, &task->write.blobs)
        store_put_blob(store, world->owner, blob->digest, blob->data);
    VEC_EACH (edit, &task->write.edits)
        store_put_operation(store, world, (StoredOperation){edit->sequence, edit->body}, edit->digests);
    if (task->emptied.loader || task->deletes_world)
        store_empty_world(store, world, task->emptied_bytes);
    if (task->deletes_world)
        store_delete_world(store, world);
}

static int store_edits(WriteJob *task)
{
    const Quotas *quotas = task->job.server->quotas;
    /* A temporary world's store is in memory, so it counts as its segment does. */
    bool temporary = is_temporary(task);
    Transaction transaction = {.world = task->stored,
                               .make_changes = store_changes,
                               .context = task,
                               .frees_space = task->kind->frees_space,
                               .limit = temporary ? task->byte_limit : quotas->limit[QUOTA_STORED_BYTES]};
    int r = store_commit(task->hosted->store, &transaction, &task->job.error);
    if (r == -ERROR_LIMIT)
        return quota_refuse(quotas, temporary ? QUOTA_SEGMENT_BYTES : QUOTA_STORED_BYTES, &task->job.error);
    if (r < 0)
        return r;
    task->committed = true;
    task->stored = transaction.world;
    task->stored_bytes = transaction.usage;
    return 0;
}

static bool makes_new_generation(const WriteJob *task)
{
    return task->write.edits.count || task->emptied.loader;
}

/* The reply is made first, since nothing may fail once the write is stored. */
static int prepare_and_store(void *context)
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
    task->stored.generation += makes_new_generation(task);

    bool changed = makes_new_generation(task) || task->deletes_world || task->stored.shared != hosted->stored.shared;
    Value common = MAP_OF({"world", value_text(task->name.text)}, {"changed", value_bool(changed)},
                          {"generation", value_number(task->stored.generation)});
    Value own = value_map(task->write.result.items, task->write.result.count);
    spool_pack(&job->result, value_merge(&job->arena, own, common));
    r = spool_check(&job->result, &job->error);
    if (r < 0 || !changed)
        return r;
    return store_edits(task);
}

/* Brings the world's loader into line with what has been stored. */
static void settle_loader(WriteJob *task, bool succeeded)
{
    World *world = &task->hosted->world;
    if (task->write.world && succeeded)
        world_accept(&task->write);
    else if (task->write.world)
        world_abandon(&task->write);

    bool ends_sharing = task->hosted->stored.shared && !task->stored.shared;
    if (task->committed && task->emptied.loader) {
        world_close(world);
        world->loader = task->emptied.loader;
        world->generation = task->emptied.generation;
    } else if (task->committed && ends_sharing) {
        /* Other users may have the segment mapped, so the next write must go to a new one. */
        world_close(world);
    } else {
        world_close(&task->emptied);
    }
}

static int run_write(Job *job)
{
    WriteJob *task = (WriteJob *)job;
    int r = arena_run(&job->arena, prepare_and_store, task, &job->error);
    if (task->hosted->store)
        store_abandon(task->hosted->store);
    settle_loader(task, r == 0);
    return r;
}

static void announce(WriteJob *task, const Snapshot *before)
{
    const Job *job = &task->job;
    Snapshot after = hosted_snapshot(task->hosted);
    Transition transition = {before, &after, task->stored.generation};
    if (!task->kind->moves_images) {
        transition.operation = job->method->signature->name;
        /* A method's first parameter is its world, which the event names already. */
        transition.arguments = value_map(job->arguments.fields + 1, job->arguments.count - 1);
    }
    events_announce(job->server, &task->name, &transition);
}

static void publish(WriteJob *task)
{
    Server *server = task->job.server;
    Hosted *hosted = task->hosted;
    hosted->stored = task->stored;
    if (is_temporary(task))
        hosted->memory_store_bytes = task->stored_bytes;
    else
        task->job.user->stored_bytes = task->stored_bytes;
    if (task->emptied.loader) {
        free(hosted->damage);
        hosted->damage = NULL;
    }

    Segment *old = hosted->segment ? segment_ref(hosted->segment) : NULL;
    Snapshot before = old ? hosted_snapshot(hosted) : (Snapshot){0};
    hosted_publish(server, hosted);
    if (makes_new_generation(task))
        announce(task, old ? &before : NULL);
    if (!task->stored.shared)
        events_withdraw(server, &task->name, task->stored.generation);
    segment_unref(old);
}

/* Hands the world back to the loop, and serves the requests that waited for it. */
static void release_world(WriteJob *task)
{
    Server *server = task->job.server;
    Hosted *hosted = task->hosted;
    hosted->busy = false;
    hosted_note_failure(hosted, &task->job.error);
    if (task->committed)
        publish(task);
    else if (hosted_exists(hosted))
        hosted_publish(server, hosted); /* the write may have had to load it */

    JobList postponed = TAILQ_HEAD_INITIALIZER(postponed);
    TAILQ_CONCAT(&postponed, &hosted->postponed, link);
    bool is_gone = task->committed ? task->deletes_world : !hosted_exists(hosted);
    if (is_gone)
        worlds_remove(server, hosted);
    requests_resume(&postponed, NULL);
    lanes_wake(&server->lanes);
    loading_trim(server);
}

static int run_checkpoint(Job *job)
{
    if (store_checkpoint(job->server->store, &job->error) < 0)
        log_line(LOG_WARNING, "cannot checkpoint: %s", job->error.message);
    return 0;
}

static void queue_checkpoint(Server *server)
{
    static const JobSteps steps = {.run = run_checkpoint};
    Job *job = calloc(1, sizeof *job);
    if (!job)
        return;
    job->server = server;
    job_queue(&server->lanes, job, LANE_WRITES, &steps);
}

static void log_write(const WriteJob *task)
{
    const Job *job = &task->job;
    const char *method = job->method->signature->name;
    if (job->outcome < 0) {
        bool is_objcds_trouble = job->outcome == -ERROR_STORE || job->outcome == -ERROR_SYSTEM;
        log_line(is_objcds_trouble ? LOG_ERR : LOG_NOTICE, "%s/%s: %s refused: %s", job->user->name, task->name.text,
                 method, job->error.message);
    } else if (task->committed && !is_temporary(task)) {
        log_line(LOG_INFO, "%s/%s: %s by pid %d, generation %" PRIu64, job->user->name, task->name.text, method,
                 job->connection->pid, task->stored.generation);
    }
}

static void end_write(Job *job)
{
    WriteJob *task = (WriteJob *)job;
    log_write(task);
    if (task->committed && !is_temporary(task) && store_wants_checkpoint(job->server->store))
        queue_checkpoint(job->server);
    if (task->hosted)
        release_world(task);
    if (task->kind->clean_up)
        task->kind->clean_up(task);
}

static const JobSteps WRITE_STEPS = {write_is_ready, begin_write, run_write, end_write};

void write_queue(WriteJob *task)
{
    job_queue(&task->job.server->lanes, &task->job, lane_of(task), &WRITE_STEPS);
}

void write_continue(Job *job)
{
    if (job->outcome < 0)
        end_write(job);
    else
        job_continue(job, lane_of((WriteJob *)job), &WRITE_STEPS);
}

int write_find_target(const Request *request, WorldName *name)
{
    const char *text = value_get_text(request->arguments, "world");
    int r = world_name_parse(request->connection, text, name, request->error);
    if (r == -ERROR_DENIED || (r == 0 && name->owner != request->connection->user))
        return error_set(request->error, ERROR_DENIED,
                         "%s would be another user's world, which only its owner writes; your own have no slash", text);
    if (r < 0 || !world_name_is_temporary(name))
        return r;
    /* No write makes a temporary world, and only its own connection can name one. */
    Hosted *hosted;
    return worlds_find_readable(request->connection, text, &hosted, request->error);
}

int write_make_job(Request *request, const WriteKind *kind, const WorldName *name, size_t size, WriteJob **made)
{
    assert(size >= sizeof(WriteJob));
    Job *job;
    int r = request_make_job(request, size, &job);
    if (r < 0)
        return r;
    WriteJob *task = (WriteJob *)job;
    task->kind = kind;
    task->name = *name;
    *made = task;
    return 0;
}

int write_prepare_edits(WriteJob *task, WriteRequest *request)
{
    return world_prepare(&task->hosted->world, request, &task->write, &task->job.error);
}

static int serve_write(Request *request, const WriteKind *kind)
{
    WorldName name;
    int r = write_find_target(request, &name);
    if (r < 0)
        return r;
    WriteJob *task;
    r = write_make_job(request, kind, &name, sizeof *task, &task);
    if (r == 0)
        write_queue(task);
    return r;
}

static int prepare_unregister(WriteJob *task)
{
    return write_prepare_edits(task, request_unregister);
}

int serve_unregister(Request *request)
{
    static const WriteKind kind = {prepare_unregister, .moves_images = true, .frees_space = true};
    return serve_write(request, &kind);
}

static int read_no_operations(void *context, Arena *arena, EditList *operations, Error *error)
{
    (void)context;
    (void)arena;
    (void)operations;
    (void)error;
    return 0;
}

/* It reads none of the world's operations, which may be damaged. Every user always has a default world, so that stays.
 */
static int prepare_drop(WriteJob *task)
{
    const Hosted *hosted = task->hosted;
    task->deletes_world = !world_name_is_default(&task->name);
    task->stored.shared = false;
    int r = store_measure_operations(hosted->store, &hosted->stored, &task->emptied_bytes, &task->job.error);
    if (r < 0)
        return r;
    bool is_empty_already = !task->emptied_bytes && r != STORE_DAMAGED && !hosted->damage;
    if (is_empty_already)
        return 0;
    task->emptied = (World){{read_no_operations}, hosted->stored.generation + 1};
    return world_restore(&task->emptied, &task->job.error);
}

int serve_drop(Request *request)
{
    static const WriteKind kind = {prepare_drop, .moves_images = true, .frees_space = true, .ignores_content = true};
    return serve_write(request, &kind);
}

static int prepare_change(WriteJob *task)
{
    return write_prepare_edits(task, request_change);
}

int serve_change(Request *request)
{
    static const WriteKind kind = {prepare_change, .makes_world = true};
    return serve_write(request, &kind);
}

static int prepare_share(WriteJob *task)
{
    if (is_temporary(task))
        return error_set(&task->job.error, ERROR_REFUSED, "a temporary world cannot be shared");
    task->stored.shared = value_get_bool(task->job.arguments, "shared");
    VEC_PUSH(&task->job.arena, &task->write.result, {"shared", value_bool(task->stored.shared)});
    return 0;
}

int serve_share(Request *request)
{
    static const WriteKind kind = {prepare_share, .ignores_content = true};
    return serve_write(request, &kind);
}
