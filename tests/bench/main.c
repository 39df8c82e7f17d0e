/* objcd-bench runs one job of the benchmark. tests/bench/run starts the servers and calls it. */
#include "bench.h"
#include "images.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(1);
}

void sample(const char *series, double value)
{
    printf("%s %.9g\n", series, value);
}

double nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

const char *bench_path(Bench *bench, const char *name)
{
    return arena_printf(bench->arena, "%s/%s", bench->folder, name);
}

uint32_t bench_scaled(const Bench *bench, uint32_t count)
{
    return (uint32_t)(((uint64_t)count * bench->images + FULL_SCALE_IMAGES - 1) / FULL_SCALE_IMAGES);
}

static FILE *create(Bench *bench, const char *name)
{
    FILE *file = fopen(bench_path(bench, name), "w");
    if (!file)
        fail("cannot write %s: %m", name);
    return file;
}

static void finish(FILE *file)
{
    if (fclose(file) != 0)
        fail("cannot write a file: %m");
}

/* For the rows that bench.py measures: each line has an address, a tab and the query. */
static void write_answers(Bench *bench, const char *name, QueryList queries)
{
    FILE *file = create(bench, name);
    VEC_EACH (query, &queries)
        fprintf(file, "%" PRIu64 "\t%s\n", query->address, query_text(bench->arena, query));
    finish(file);
}

static void job_write_linked(Bench *bench)
{
    model_add_plugin(&bench->model, bench_scaled(bench, 10000));
    FILE *file = create(bench, "linked.s");
    image_as_assembly(&bench->model, file);
    finish(file);
    write_answers(bench, "linked.answers", queries_of_image(bench, 0));
}

/* The last image's answers, since unregistering that one is measured. */
static void job_write_answers(Bench *bench)
{
    model_grow(&bench->model, bench->images);
    write_answers(bench, "full.answers", queries_of_image(bench, bench->images - 1));
    FILE *file = create(bench, "last.pack");
    Bytes pack = image_as_pack(bench->arena, &bench->model, bench->images - 1);
    fwrite(pack.data, 1, pack.size, file);
    finish(file);
}

static const struct {
    const char *name;
    void (*run)(Bench *bench);
} JOBS[] = {
    {"fill_objcd", job_fill_objcd},
    {"fill_lmdb", job_fill_lmdb},
    {"fill_redis", job_fill_redis},
    {"write_linked", job_write_linked},
    {"write_answers", job_write_answers},
    {"handle_hot", job_handle_hot},
    {"string_hot", job_string_hot},
    {"string_random", job_string_random},
    {"batch_random", job_batch_random},
    {"class_walk", job_class_walk},
    {"address_lookup", job_address_lookup},
    {"rpc_depth1", job_rpc_depth1},
    {"rpc_depth64", job_rpc_depth64},
    {"rpc_many", job_rpc_many},
    {"register_late", job_register_late},
    {"growth", job_growth},
    {"reads_during_write", job_reads_during_write},
    {"bytes_per_method", job_bytes_per_method},
    {"reader_memory", job_reader_memory},
};

int main(int argc, char **argv)
{
    uint64_t images;
    bool spoil = argc == 5 && text_equal(argv[4], "--spoil");
    if (argc != 4 + spoil || !text_to_number(argv[3], &images) || images < HOT_IMAGES || images > UINT16_MAX)
        fail("usage: objcd-bench JOB FOLDER IMAGES [--spoil]");
    for (size_t i = 0; i < COUNT_OF(JOBS); i++)
        if (text_equal(argv[1], JOBS[i].name)) {
            Arena arena = {0};
            Bench bench = {&arena, model_new(&arena), argv[2], (uint32_t)images, spoil};
            JOBS[i].run(&bench);
            sample("checked", (double)bench.checked);
            arena_free(&arena);
            return fflush(stdout) != 0;
        }
    fail("no job %s", argv[1]);
}
