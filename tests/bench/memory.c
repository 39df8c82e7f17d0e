/* What the full world takes in memory, as the kernel counts it. */
#include "reader.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The first line of a file under /proc that holds this text. */
static const char *proc_line(const char *path, const char *text)
{
    static char line[4096];
    FILE *file = fopen(path, "r");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = strstr(line, text);
    if (!found)
        fail("%s has no %s", path, text);
    fclose(file);
    return line;
}

static double proc_kib(const char *path, const char *field)
{
    return strtod(proc_line(path, field) + strlen(field), NULL);
}

/* mincore() tells of every page that the segment has, whether or not this process has touched it. */
static double resident_segment_bytes(Arena *arena)
{
    void *start, *end;
    if (sscanf(proc_line("/proc/self/maps", "objcd-world"), "%p-%p", &start, &end) != 2)
        fail("cannot find the segment's mapping");
    size_t size = (size_t)((char *)end - (char *)start), page = (size_t)sysconf(_SC_PAGESIZE), resident = 0;
    unsigned char *pages = arena_alloc(arena, size / page, 1);
    if (mincore(start, size, pages) < 0)
        fail("mincore: %m");
    for (size_t i = 0; i < size / page; i++)
        resident += pages[i] & 1 ? page : 0;
    return (double)resident;
}

void job_bytes_per_method(Bench *bench)
{
    model_grow(&bench->model, bench->images);
    reader_check_image(bench, "full", bench->images - 1);
    objcd_reader *reader = reader_open(bench, "full");
    reader_snapshot(reader);
    sample("objcd", resident_segment_bytes(bench->arena) / bench->model.methods.count);
    objcd_reader_close(reader);
}

void job_reader_memory(Bench *bench)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* or the kernel could fill out the model's memory meanwhile */
    model_grow(&bench->model, bench->images);
    QueryList queries = queries_random(bench, bench_scaled(bench, 1000000));
    malloc_trim(0); /* or the reader could be given pages that are counted already */
    double anonymous = proc_kib("/proc/self/smaps_rollup", "Anonymous:");
    double tables = proc_kib("/proc/self/status", "VmPTE:");
    objcd_reader *reader = reader_open(bench, "full");
    objcd_snapshot *snapshot = reader_snapshot(reader);
    reader_ask(snapshot, queries.items, queries.count);
    VEC_EACH (query, &queries)
        query_check_imp(query, objcd_lookup(snapshot, objcd_class_find(snapshot, query->side, query->class_name),
                                            objcd_selector_find(snapshot, query->selector)));
    anonymous = proc_kib("/proc/self/smaps_rollup", "Anonymous:") - anonymous;
    tables = proc_kib("/proc/self/status", "VmPTE:") - tables;
    sample("private", anonymous);
    sample("page_tables", tables);
    bench->checked += UINT64_C(2) * queries.count;
    objcd_reader_close(reader);
}
