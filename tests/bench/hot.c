/* The same few look-ups again and again, beside a private copy of the same classes in GCC's runtime. */
#include "client.h"
#include "gcc_runtime.h"
#include "reader.h"

enum { HOT_QUERIES = 512, ROUNDS = 15 };

typedef struct {
    objcd_class cls;
    objcd_selector selector;
    uint64_t address;
} ObjcdHandles;

typedef struct {
    Class cls;
    SEL selector;
    uint64_t address;
} GccHandles;

typedef struct {
    objcd_snapshot *snapshot;
    const Query *queries;
    ObjcdHandles objcd[HOT_QUERIES];
    GccHandles gcc[HOT_QUERIES];
} HotSet;

static Class gcc_find_class(const Query *query)
{
    Class cls = objc_getClass(query->class_name);
    return query->side ? object_getClass((id)cls) : cls;
}

static void objcd_by_handle(const HotSet *set)
{
    for (uint32_t i = 0; i < HOT_QUERIES; i++) {
        uint64_t address = objcd_lookup(set->snapshot, set->objcd[i].cls, set->objcd[i].selector).address;
        if (address != set->objcd[i].address)
            query_fail(&set->queries[i], "objcd", address);
    }
}

static void gcc_by_handle(const HotSet *set)
{
    for (uint32_t i = 0; i < HOT_QUERIES; i++) {
        uint64_t address = (uintptr_t)class_getMethodImplementation(set->gcc[i].cls, set->gcc[i].selector);
        if (address != set->gcc[i].address)
            query_fail(&set->queries[i], "libobjc", address);
    }
}

static void objcd_by_name(const HotSet *set)
{
    reader_ask(set->snapshot, set->queries, HOT_QUERIES);
}

static void gcc_by_name(const HotSet *set)
{
    for (const Query *query = set->queries; query < set->queries + HOT_QUERIES; query++)
        query_check(query, "libobjc",
                    (uintptr_t)class_getMethodImplementation(gcc_find_class(query), sel_registerName(query->selector)));
}

static double time_passes(const HotSet *set, void (*pass)(const HotSet *), uint32_t passes)
{
    pass(set);
    double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (uint32_t i = 0; i < passes; i++)
        pass(set);
    return (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / passes / HOT_QUERIES;
}

static void measure(Bench *bench, void (*objcd)(const HotSet *), void (*gcc)(const HotSet *), uint32_t passes)
{
    model_grow(&bench->model, HOT_IMAGES);
    register_images(bench, "hot", HOT_IMAGES);
    VEC_EACH (cls, &bench->model.classes)
        gcc_add_class(&bench->model, cls);
    objcd_reader *reader = reader_open(bench, "hot");
    HotSet set = {reader_snapshot(reader), queries_hot(bench, HOT_QUERIES).items};
    for (uint32_t i = 0; i < HOT_QUERIES; i++) {
        const Query *query = &set.queries[i];
        set.objcd[i] = (ObjcdHandles){objcd_class_find(set.snapshot, query->side, query->class_name),
                                      objcd_selector_find(set.snapshot, query->selector), query->address};
        set.gcc[i] = (GccHandles){gcc_find_class(query), sel_registerName(query->selector), query->address};
    }
    for (int round = 0; round < ROUNDS; round++) {
        sample("objcd", time_passes(&set, objcd, passes));
        sample("peer", time_passes(&set, gcc, passes));
        bench->checked += UINT64_C(2) * passes * HOT_QUERIES;
    }
    objcd_reader_close(reader);
}

void job_handle_hot(Bench *bench)
{
    measure(bench, objcd_by_handle, gcc_by_handle, bench_scaled(bench, 20000));
}

void job_string_hot(Bench *bench)
{
    measure(bench, objcd_by_name, gcc_by_name, bench_scaled(bench, 1000));
}
