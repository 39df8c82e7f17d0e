/* Lists the code that a scan is likely to need, and has two workers take it from one queue, the largest first. */
#include "read_ahead.h"

#include "bundle.h"
#include "errand.h"

#include <stdatomic.h>

/* Each file of a round stays mapped until the round ends. */
enum { FILES_PER_ROUND = 256 };

typedef struct {
    File *file;
    const Slice *slice;
    Bytes content; /* the whole file */
    Part part;
    bool is_loaded;

    Description description;
    const Arena *home; /* of the description; NULL unless it has been made */
} Task;

typedef VEC(Task) Tasks;

typedef struct {
    Task *tasks;
    uint32_t count;
    CodeReading reading;
    atomic_uint next; /* only hands out tasks. Their results cross between the threads with errand_finish() */
} Queue;

typedef struct {
    Queue *queue;
    Arena *arena;
    Error error;
} Worker;

typedef struct {
    Catalog *catalog;
    Tasks tasks;
    Map seen;
} Listing;

/* Returns whether the file is new. */
static bool add_task(Listing *listing, File *file, bool libraries_only)
{
    Catalog *catalog = listing->catalog;
    if (!map_add(catalog->arena, &listing->seen, file->key))
        return false;
    const Slice *slice;
    if (catalog_slice(catalog, file, catalog->arch, &slice) < 0 || slice->kind == PACK_KIND_OBJECTS)
        return true;
    if (slice->kind == PACK_KIND_DYLIB || !libraries_only)
        VEC_PUSH(catalog->arena, &listing->tasks, {file, slice});
    return true;
}

static void add_embedded(Listing *listing, File *bundle, File *executable)
{
    bool every_process = listing->catalog->options->every_process;
    EmbeddedList list = {0};
    bundle_list_embedded(listing->catalog->arena, bundle, executable, &list);
    VEC_EACH (embedded, &list) {
        bool is_new = add_task(listing, embedded->file, !every_process);
        if (is_new && every_process && embedded->bundle && !file_has_extension(embedded->bundle, "framework"))
            add_embedded(listing, embedded->bundle, embedded->file);
    }
}

static int compare_tasks(const void *left, const void *right)
{
    const Task *a = left;
    const Task *b = right;
    if (a->slice->size != b->slice->size)
        return a->slice->size > b->slice->size ? -1 : 1;
    return strcmp(a->file->key, b->file->key);
}

static int take_tasks(void *context)
{
    Worker *worker = context;
    Queue *queue = worker->queue;
    for (;;) {
        uint32_t index = atomic_fetch_add_explicit(&queue->next, 1, memory_order_relaxed);
        if (index >= queue->count)
            return 0;
        Task *task = &queue->tasks[index];
        if (!task->is_loaded)
            continue;
        file_in_hand = task->part.name;
        if (describe_image(worker->arena, &task->part, 1, queue->reading, &task->description, &worker->error) == 0)
            task->home = worker->arena;
    }
}

/* If memory runs out, the tasks that are left are simply not done. */
static void work(void *context)
{
    Worker *worker = context;
    arena_run(worker->arena, take_tasks, worker, &worker->error);
    file_in_hand = NULL;
}

typedef struct {
    Catalog *catalog;
    const Queue *queue;
} Round;

static int keep_results(void *context)
{
    const Round *round = context;
    Catalog *catalog = round->catalog;
    for (uint32_t i = 0; i < round->queue->count; i++) {
        Task *task = &round->queue->tasks[i];
        if (!task->home || !pack_arch_compatible(task->description.arch, catalog->arch))
            continue;
        if (task->home != catalog->arena)
            task->description = description_copy(catalog->arena, &task->description);
        catalog_add_unit(catalog, task->file, task->slice, &task->description);
    }
    return 0;
}

static void run_round(Catalog *catalog, Task *tasks, uint32_t count)
{
    for (Task *task = tasks; task < tasks + count; task++) {
        task->is_loaded = catalog_load_part(catalog, task->file, catalog->arch, &task->content, &task->part) == 0;
        if (task->is_loaded)
            catalog_add_resources(catalog, task->file, &task->part);
    }

    Queue queue = {tasks, count, scan_code_reading(catalog->options)};
    Arena second_arena = {0};
    Worker first = {&queue, catalog->arena};
    Worker second = {&queue, &second_arena};
    Errand errand = {work, &second};
    errand_start(&errand);
    work(&first);
    errand_finish(&errand);

    /* Under a run of its own, so that the second arena is freed even if the catalog's runs out. */
    arena_run(catalog->arena, keep_results, &(Round){catalog, &queue}, &first.error);
    arena_free(&second_arena);
    for (Task *task = tasks; task < tasks + count; task++)
        if (task->is_loaded)
            file_release(task->file, task->content);
}

void read_ahead(Catalog *catalog, const Inputs *inputs)
{
    Listing listing = {catalog};
    VEC_EACH (input, inputs)
        if (!input->pack)
            add_task(&listing, input->file, false);
    VEC_EACH (input, inputs)
        if (input->bundle && !catalog->options->no_deps)
            add_embedded(&listing, input->bundle, input->file);

    /* One image by itself has a better use for the second thread: see link_edit.h. */
    Tasks *tasks = &listing.tasks;
    if (tasks->count < 2)
        return;
    VEC_SORT(tasks, compare_tasks);
    for (uint32_t first = 0; first < tasks->count; first += FILES_PER_ROUND) {
        uint32_t left = tasks->count - first;
        run_round(catalog, tasks->items + first, left < FILES_PER_ROUND ? left : FILES_PER_ROUND);
    }
}
