/*
 * Look-ups by name all over the full world, beside LMDB.
 *
 * LMDB has a record for each method, with categories already merged: "Class -selector" gives its address. Flattening
 * inheritance too would take a billion records, so "Class" gives the names of all its ancestors, which are tried in
 * turn. It is loaded in order with MDB_APPEND, which fills its pages, and read in one lasting transaction.
 */
#include "reader.h"

#include <lmdb.h>

enum { ROUNDS = 15, ROUND_QUERIES = 128 * 1024, BATCH = 256, LONGEST_KEY = 511 };

typedef struct {
    MDB_env *env;
    MDB_txn *txn;
    MDB_dbi classes, methods;
    const char *root;
} Lmdb;

typedef struct {
    const char *key;
    Bytes value;
} Record;

typedef VEC(Record) RecordList;

static void must(int result)
{
    if (result != MDB_SUCCESS)
        fail("LMDB: %s", mdb_strerror(result));
}

static Lmdb lmdb_open(Bench *bench, bool writing)
{
    Lmdb lmdb = {.root = model_class_name(&bench->model, 0)};
    must(mdb_env_create(&lmdb.env));
    must(mdb_env_set_maxdbs(lmdb.env, 2));
    must(mdb_env_set_mapsize(lmdb.env, (size_t)bench->images << 20));
    must(mdb_env_open(lmdb.env, bench_path(bench, "lmdb"), MDB_NOSUBDIR | (writing ? 0 : MDB_RDONLY), 0600));
    must(mdb_txn_begin(lmdb.env, NULL, writing ? 0 : MDB_RDONLY, &lmdb.txn));
    must(mdb_dbi_open(lmdb.txn, "classes", writing ? MDB_CREATE : 0, &lmdb.classes));
    must(mdb_dbi_open(lmdb.txn, "methods", writing ? MDB_CREATE : 0, &lmdb.methods));
    return lmdb;
}

static void lmdb_close(Lmdb *lmdb)
{
    must(mdb_txn_commit(lmdb->txn));
    mdb_env_close(lmdb->env);
}

static MDB_val method_key(char key[LONGEST_KEY], const char *class_name, int side, const char *selector)
{
    char *end = stpcpy(key, class_name);
    *end++ = ' ';
    *end++ = side ? '+' : '-';
    return (MDB_val){(size_t)(stpcpy(end, selector) - key), key};
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const Record *)a)->key, ((const Record *)b)->key);
}

static void lmdb_load(const Lmdb *lmdb, MDB_dbi table, RecordList *records)
{
    VEC_SORT(records, by_key);
    VEC_EACH (record, records)
        if (record == records->items || by_key(record - 1, record))
            must(mdb_put(lmdb->txn, table, &(MDB_val){strlen(record->key), (void *)record->key},
                         &(MDB_val){record->value.size, (void *)record->value.data}, MDB_APPEND));
}

void job_fill_lmdb(Bench *bench)
{
    Model *model = &bench->model;
    RecordList classes = {0}, methods = {0};
    model_grow(model, bench->images);
    VEC_EACH (cls, &model->classes) {
        TextBuilder ancestors = {0};
        for (int32_t above = cls->superclass; above != NO_INDEX; above = model->classes.items[above].superclass) {
            const char *name = model_class_name(model, (uint32_t)above);
            text_add_bytes(bench->arena, &ancestors, name, strlen(name) + 1);
        }
        VEC_PUSH(bench->arena, &classes, {cls->name, {text_of(&ancestors), ancestors.count}});
    }
    for (uint32_t image = 0; image < bench->images; image++) {
        QueryList queries = queries_of_image(bench, image);
        VEC_EACH (query, &queries) {
            char key[LONGEST_KEY];
            method_key(key, query->class_name, query->side, query->selector);
            VEC_PUSH(bench->arena, &methods, {arena_strdup(bench->arena, key), {&query->address, sizeof(uint64_t)}});
        }
    }
    Lmdb lmdb = lmdb_open(bench, true);
    lmdb_load(&lmdb, lmdb.classes, &classes);
    lmdb_load(&lmdb, lmdb.methods, &methods);
    lmdb_close(&lmdb);
}

static uint64_t lmdb_own_method(const Lmdb *lmdb, const char *class_name, int side, const char *selector)
{
    char text[LONGEST_KEY];
    MDB_val key = method_key(text, class_name, side, selector), value;
    uint64_t address = 0;
    if (mdb_get(lmdb->txn, lmdb->methods, &key, &value) == MDB_SUCCESS)
        memcpy(&address, value.mv_data, sizeof address);
    return address;
}

static uint64_t lmdb_resolve(const Lmdb *lmdb, const Query *query)
{
    MDB_val ancestors;
    uint64_t address = lmdb_own_method(lmdb, query->class_name, query->side, query->selector);
    if (address || mdb_get(lmdb->txn, lmdb->classes, &(MDB_val){strlen(query->class_name), (void *)query->class_name},
                           &ancestors) != MDB_SUCCESS)
        return address;
    const char *name = ancestors.mv_data, *end = name + ancestors.mv_size;
    for (; !address && name < end; name += strlen(name) + 1)
        address = lmdb_own_method(lmdb, name, query->side, query->selector);
    return address || !query->side ? address : lmdb_own_method(lmdb, lmdb->root, 0, query->selector);
}

static void lmdb_ask(const Lmdb *lmdb, const Query *queries, uint32_t count)
{
    for (const Query *query = queries; query < queries + count; query++)
        query_check(query, "LMDB", lmdb_resolve(lmdb, query));
}

static void ask_in_batches(objcd_snapshot *snapshot, const Query *queries, uint32_t count)
{
    for (const Query *batch = queries; batch < queries + count; batch += BATCH) {
        objcd_message messages[BATCH];
        objcd_imp imps[BATCH];
        for (uint32_t i = 0; i < BATCH; i++)
            messages[i] = (objcd_message){batch[i].side, batch[i].class_name, batch[i].selector};
        objcd_lookup_many(snapshot, messages, BATCH, imps);
        for (uint32_t i = 0; i < BATCH; i++)
            query_check_imp(&batch[i], imps[i]);
    }
}

/* Every round has new queries. The first few are not timed, so that both sides have their pages mapped. */
static void measure(Bench *bench, void (*ask)(objcd_snapshot *, const Query *, uint32_t))
{
    enum { WARMING_ROUNDS = 4 };
    model_grow(&bench->model, bench->images);
    uint32_t count = bench_scaled(bench, ROUND_QUERIES / BATCH) * BATCH;
    const Query *queries = queries_random(bench, count * (WARMING_ROUNDS + ROUNDS)).items;
    objcd_reader *reader = reader_open(bench, "full");
    objcd_snapshot *snapshot = reader_snapshot(reader);
    Lmdb lmdb = lmdb_open(bench, false);
    for (int round = -WARMING_ROUNDS; round < ROUNDS; round++, queries += count) {
        double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        ask(snapshot, queries, count);
        double middle = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        lmdb_ask(&lmdb, queries, count);
        double end = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        bench->checked += UINT64_C(2) * count;
        if (round < 0)
            continue;
        sample("objcd", (middle - start) / count);
        sample("peer", (end - middle) / count);
    }
    lmdb_close(&lmdb);
    objcd_reader_close(reader);
}

void job_string_random(Bench *bench)
{
    measure(bench, reader_ask);
}

void job_batch_random(Bench *bench)
{
    measure(bench, ask_in_batches);
}
