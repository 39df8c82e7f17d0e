/*
 * What the jobs of objcd-bench share. A job prints one sample a line, as "SERIES VALUE", and bench.py does the
 * statistics. A wrong answer, like any other failure, ends the program.
 */
#pragma once

#include "model.h"

#include <time.h>

enum { FULL_SCALE_IMAGES = 1000, HOT_IMAGES = 10 };

typedef struct {
    Arena *arena;
    Model model;        /* empty until the job grows it */
    const char *folder; /* holds objcd.socket, redis.socket and the files that jobs write */
    uint32_t images;
    bool spoil; /* expect one wrong answer, to show that the checks can fail */
    uint64_t checked;
} Bench;

typedef struct {
    const char *class_name, *selector;
    int side;
    Answer answer;
    uint64_t address; /* expected; 0 for a miss */
} Query;

typedef VEC(Query) QueryList;

__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);
void sample(const char *series, double value);
double nanoseconds(clockid_t clock);
const char *bench_path(Bench *bench, const char *name);
/* A count that is meant for full scale, in proportion to this run's. */
uint32_t bench_scaled(const Bench *bench, uint32_t count);

/* Half ask for a class's own method, 35% for an ancestor's, and 15% for something that is hardly ever there. */
QueryList queries_random(Bench *bench, uint32_t count);
/* As many hits, own and inherited. */
QueryList queries_hot(Bench *bench, uint32_t count);
/* One for each method of an image, sent to the class that has it. */
QueryList queries_of_image(Bench *bench, uint32_t image);
/* -[Cart total] */
const char *query_text(Arena *arena, const Query *query);
_Noreturn void query_fail(const Query *query, const char *who, uint64_t address);

static inline void query_check(const Query *query, const char *who, uint64_t address)
{
    if (address != query->address)
        query_fail(query, who, address);
}

/* hot.c */
void job_handle_hot(Bench *bench);
void job_string_hot(Bench *bench);
/* random.c */
void job_fill_lmdb(Bench *bench);
void job_string_random(Bench *bench);
void job_batch_random(Bench *bench);
/* introspection.c */
void job_class_walk(Bench *bench);
void job_address_lookup(Bench *bench);
/* rpc.c */
void job_fill_redis(Bench *bench);
void job_rpc_depth1(Bench *bench);
void job_rpc_depth64(Bench *bench);
void job_rpc_many(Bench *bench);
/* writes.c */
void job_fill_objcd(Bench *bench);
void job_register_late(Bench *bench);
void job_growth(Bench *bench);
void job_reads_during_write(Bench *bench);
/* memory.c */
void job_bytes_per_method(Bench *bench);
void job_reader_memory(Bench *bench);
