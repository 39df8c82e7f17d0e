/* What registering costs as a world grows, and what it costs a reader. Each request is made before the clock starts. */
#include "client.h"
#include "reader.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { SMALL_IMAGE_CLASSES = 20, AVERAGE_IMAGE_CLASSES = 200 };

/* Requests that are sent one at a time, each once the last is acknowledged. */
typedef struct {
    int fd;
    VEC(Bytes) requests;
    atomic_bool done;
} Writes;

static void *send_writes(void *context)
{
    Writes *writes = context;
    Arena scratch = {0};
    VEC_EACH (request, &writes->requests) {
        if (!value_get_bool(rpc_call(&scratch, writes->fd, *request), "changed"))
            fail("a registration changed nothing");
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    atomic_store(&writes->done, true);
    return NULL;
}

static void add_write(Bench *bench, Writes *writes, const char *world, uint32_t image)
{
    VEC_PUSH(bench->arena, &writes->requests, register_request(bench, world, image));
}

static double time_writes(Writes *writes)
{
    double start = nanoseconds(CLOCK_MONOTONIC);
    send_writes(writes);
    return nanoseconds(CLOCK_MONOTONIC) - start;
}

/* The second write changes nothing, but waits for the store's tidying, which would else delay the next one timed. */
static void drop(Bench *bench, int fd, const char *world)
{
    rpc_call(bench->arena, fd, RPC_REQUEST(bench->arena, "drop", value_text(world)));
    rpc_call(bench->arena, fd, RPC_REQUEST(bench->arena, "drop", value_text("default")));
}

void job_fill_objcd(Bench *bench)
{
    model_grow(&bench->model, bench->images);
    register_images(bench, "full", bench->images);
    for (uint32_t image = 0; image < bench->images; image++)
        reader_check_image(bench, "full", image);
}

static double time_image(Bench *bench, int fd, const char *world, uint32_t image)
{
    Writes writes = {fd};
    add_write(bench, &writes, world, image);
    double elapsed = time_writes(&writes);
    reader_check_image(bench, world, image);
    return elapsed;
}

/* The "empty" world has the one image that the small ones link, so the cost of making a world flatters nothing. */
void job_register_late(Bench *bench)
{
    enum { ROUNDS = 31 };
    int fd = client_connect(bench, "objcd.socket");
    model_grow(&bench->model, bench->images);
    register_images(bench, "late", bench->images);
    for (int round = 0; round < ROUNDS; round++) {
        const char *empty = arena_printf(bench->arena, "empty%d", round);
        register_images(bench, empty, 1);
        uint32_t image = model_add_plugin(&bench->model, SMALL_IMAGE_CLASSES);
        sample("objcd", time_image(bench, fd, "late", image));
        /* An image of its own, since the store would not write the same one again. */
        sample("peer", time_image(bench, fd, empty, model_add_plugin(&bench->model, SMALL_IMAGE_CLASSES)));
        drop(bench, fd, empty);
    }
    drop(bench, fd, "late");
    close(fd);
}

static double time_world(Bench *bench, Writes *writes)
{
    double elapsed = time_writes(writes);
    reader_check_image(bench, "grown", writes->requests.count - 1);
    drop(bench, writes->fd, "grown");
    return elapsed;
}

/* Another seed than the full world's, since the store would not write its images again. */
static void prepare_world(Bench *bench, Writes *writes, uint32_t images)
{
    bench->model.random++;
    model_grow(&bench->model, images);
    for (uint32_t image = 0; image < images; image++)
        add_write(bench, writes, "grown", image);
}

void job_growth(Bench *bench)
{
    enum { ROUNDS = 5 };
    Bench small = *bench;
    Writes whole = {client_connect(bench, "objcd.socket")}, tenth = {whole.fd};
    prepare_world(bench, &whole, bench->images);
    prepare_world(&small, &tenth, bench->images / 10);
    for (int round = 0; round < ROUNDS; round++) {
        sample("objcd", time_world(bench, &whole));
        sample("peer", time_world(&small, &tenth));
    }
    bench->checked += small.checked;
    close(whole.fd);
}

typedef struct {
    objcd_reader *reader;
    QueryList queries;
    uint32_t next;
} Reading;

enum { SNAPSHOT_QUERIES = 256 };

/* Takes a new snapshot for every few look-ups, until the writes are done or, with none, for so long. */
static double time_reads(Bench *bench, Reading *reading, Writes *writes, double *duration)
{
    uint64_t count = 0;
    double start = nanoseconds(CLOCK_MONOTONIC), elapsed;
    do {
        objcd_snapshot *snapshot = reader_snapshot(reading->reader);
        reader_ask(snapshot, reading->queries.items + reading->next, SNAPSHOT_QUERIES);
        objcd_snapshot_release(snapshot);
        reading->next = (reading->next + SNAPSHOT_QUERIES) % reading->queries.count;
        count += SNAPSHOT_QUERIES;
        elapsed = nanoseconds(CLOCK_MONOTONIC) - start;
    } while (writes ? !atomic_load(&writes->done) : elapsed < *duration);
    *duration = elapsed;
    bench->checked += count;
    return elapsed / (double)count;
}

void job_reads_during_write(Bench *bench)
{
    enum { ROUNDS = 9, ROUND_IMAGES = 25 };
    int fd = client_connect(bench, "objcd.socket");
    model_grow(&bench->model, bench->images);
    register_images(bench, "busy", bench->images);
    Reading reading = {reader_open(bench, "busy"), queries_random(bench, bench_scaled(bench, 4096) * SNAPSHOT_QUERIES)};
    reader_ask(reader_snapshot(reading.reader), reading.queries.items, reading.queries.count);
    for (int round = 0; round < ROUNDS; round++) {
        Writes writes = {fd};
        for (uint32_t i = 0; i < bench_scaled(bench, ROUND_IMAGES); i++)
            add_write(bench, &writes, "busy", model_add_plugin(&bench->model, AVERAGE_IMAGE_CLASSES));
        pthread_t writer;
        double duration = 0;
        if (pthread_create(&writer, NULL, send_writes, &writes) != 0)
            fail("cannot start a thread");
        sample("objcd", time_reads(bench, &reading, &writes, &duration));
        pthread_join(writer, NULL);
        sample("peer", time_reads(bench, &reading, NULL, &duration));
    }
    objcd_reader_close(reading.reader);
    drop(bench, fd, "busy");
    close(fd);
}
