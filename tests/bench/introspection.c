/* <objcd/runtime.h>: walking every method, beside GCC's runtime; and the method at an address, beside a sorted array.
 */
#include "client.h"
#include "gcc_runtime.h"
#include "reader.h"

#include <objcd/runtime.h>

#include <stdlib.h>

enum { ROUNDS = 15 };

/* What a walk has seen. Each part is a sum, so that the order of the walk does not matter. */
typedef struct {
    uint64_t methods;
    uint64_t digest; /* of each method's address together with the start of its name */
} Tally;

static inline void tally_add(Tally *tally, const char *name, uint64_t address)
{
    uint32_t start;
    memcpy(&start, name, sizeof start); /* every selector of the model is longer */
    tally->methods++;
    tally->digest += address * start;
}

/* GCC's runtime lists no method that a category hides, and lists a root's instance methods on its metaclass too. */
static uint32_t times_in_gcc(const Model *model, const ModelBody *body, uint32_t method)
{
    uint32_t times = 0;
    for (int side = 0; side < 2; side++) {
        Answer answer = model_resolve(model, body->owner, side, model->methods.items[method]);
        times += answer.body == body && answer.method == method;
    }
    return times;
}

static Tally model_tally(const Model *model, bool as_gcc)
{
    Tally tally = {0};
    VEC_EACH (body, &model->bodies)
        for (int side = 0; side < 2; side++)
            SPAN_EACH (method, body->methods[side])
                for (uint32_t times = as_gcc ? times_in_gcc(model, body, method) : 1; times; times--)
                    tally_add(&tally, model_selector_of(model, method)->name, answer_address((Answer){body, method}));
    return tally;
}

typedef struct {
    const objcd_snapshot *snapshot;
    objcd_class *classes;
    objcd_method *methods;
    Class *gcc_classes;
    size_t class_count;
    size_t method_count;
} Walk;

static Tally objcd_walk(const Walk *walk)
{
    const objcd_snapshot *snapshot = walk->snapshot;
    Tally tally = {0};
    size_t class_count = objcd_get_class_list(snapshot, walk->classes, walk->class_count);
    for (size_t c = 0; c < class_count; c++) {
        objcd_class sides[] = {walk->classes[c], objcd_class_get_metaclass(snapshot, walk->classes[c])};
        for (size_t side = 0; side < COUNT_OF(sides); side++) {
            size_t count = objcd_class_get_method_list(snapshot, sides[side], walk->methods, walk->method_count);
            for (size_t i = 0; i < count; i++)
                tally_add(&tally, objcd_method_get_name(snapshot, walk->methods[i]),
                          objcd_method_get_address(snapshot, walk->methods[i]));
        }
    }
    return tally;
}

/* Its classes are listed beforehand, since the runtime also has some of its own. */
static Tally gcc_walk(const Walk *walk)
{
    Tally tally = {0};
    for (size_t c = 0; c < walk->class_count; c++) {
        Class sides[] = {walk->gcc_classes[c], object_getClass((id)walk->gcc_classes[c])};
        for (size_t side = 0; side < COUNT_OF(sides); side++) {
            unsigned count;
            Method *methods = class_copyMethodList(sides[side], &count);
            for (unsigned i = 0; i < count; i++)
                tally_add(&tally, sel_getName(method_getName(methods[i])),
                          (uintptr_t)method_getImplementation(methods[i]));
            free(methods);
        }
    }
    return tally;
}

/* Gives the time for one method. */
static double time_walks(Bench *bench, const Walk *walk, Tally (*run)(const Walk *), Tally expected, const char *who)
{
    uint32_t passes = bench_scaled(bench, 50);
    double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (uint32_t i = 0; i < passes; i++) {
        Tally seen = run(walk);
        if (seen.methods != expected.methods || seen.digest != expected.digest)
            fail("%s gave a wrong answer: the methods that it lists are not the model's", who);
        bench->checked += seen.methods;
    }
    return (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / passes / (double)expected.methods;
}

void job_class_walk(Bench *bench)
{
    const Model *model = &bench->model;
    model_grow(&bench->model, HOT_IMAGES);
    register_images(bench, "hot", HOT_IMAGES);
    objcd_reader *reader = reader_open(bench, "hot");
    Walk walk = {
        .snapshot = reader_snapshot(reader),
        .classes = ARENA_ARRAY(bench->arena, objcd_class, model->classes.count),
        .methods = ARENA_ARRAY(bench->arena, objcd_method, model->methods.count),
        .gcc_classes = ARENA_ARRAY(bench->arena, Class, model->classes.count),
        .class_count = model->classes.count,
        .method_count = model->methods.count,
    };
    for (uint32_t i = 0; i < model->classes.count; i++)
        walk.gcc_classes[i] = gcc_add_class(model, &model->classes.items[i]);

    Tally all = model_tally(model, false);
    Tally in_gcc = model_tally(model, true);
    all.digest += bench->spoil;
    for (int round = 0; round < ROUNDS; round++) {
        sample("objcd", time_walks(bench, &walk, objcd_walk, all, "objcd"));
        sample("peer", time_walks(bench, &walk, gcc_walk, in_gcc, "libobjc"));
    }
    objcd_reader_close(reader);
}

/* What a symbolicator would keep of each method in memory of its own. */
typedef struct {
    uint64_t address;
    uint32_t size;
    uint32_t method;
} Extent;

typedef struct {
    uint32_t image;
    uint64_t address;
    uint64_t start; /* of the method that it lies in */
} AddressQuery;

static uint64_t address_of(const Model *model, uint32_t method)
{
    return answer_address((Answer){model->bodies.items, method});
}

static AddressQuery *random_addresses(Bench *bench, uint32_t count)
{
    Model *model = &bench->model;
    AddressQuery *queries = ARENA_ARRAY(bench->arena, AddressQuery, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t image = model_random(model, model->images.count);
        Span methods = model->images.items[image].methods;
        uint64_t start = address_of(model, methods.first + model_random(model, methods.count));
        queries[i] = (AddressQuery){image, start + model_random(model, METHOD_CODE_BYTES), start};
    }
    queries[count - 1].start += bench->spoil;
    return queries;
}

static void check_start(const AddressQuery *query, const char *who, uint64_t start)
{
    if (start != query->start)
        fail("%s gave a wrong answer: 0x%llx lies in the method at 0x%llx, not 0x%llx", who,
             (unsigned long long)query->address, (unsigned long long)query->start, (unsigned long long)start);
}

static uint64_t search_extents(const Extent *extents, uint32_t count, uint64_t address)
{
    uint32_t low = 0;
    uint32_t high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (extents[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const Extent *last = low ? &extents[low - 1] : NULL;
    return last && address - last->address < last->size ? last->address : 0;
}

void job_address_lookup(Bench *bench)
{
    const Model *model = &bench->model;
    model_grow(&bench->model, bench->images);
    objcd_reader *reader = reader_open(bench, "full");
    const objcd_snapshot *snapshot = reader_snapshot(reader);
    objcd_image *images = ARENA_ARRAY(bench->arena, objcd_image, bench->images);
    objcd_get_image_list(snapshot, images, bench->images);
    /* The model's addresses rise with its methods, so each image's part of this is sorted. */
    Extent *extents = ARENA_ARRAY(bench->arena, Extent, model->methods.count);
    for (uint32_t i = 0; i < model->methods.count; i++)
        extents[i] = (Extent){address_of(model, i), METHOD_CODE_BYTES, i};

    uint32_t count = bench_scaled(bench, 100000);
    for (int round = 0; round < ROUNDS; round++) {
        const AddressQuery *queries = random_addresses(bench, count);
        double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        for (const AddressQuery *query = queries; query < queries + count; query++) {
            objcd_method method;
            objcd_image_get_method_at(snapshot, images[query->image], query->address, &method);
            check_start(query, "objcd", objcd_method_get_address(snapshot, method));
        }
        double middle = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        for (const AddressQuery *query = queries; query < queries + count; query++) {
            Span methods = model->images.items[query->image].methods;
            check_start(query, "the array", search_extents(extents + methods.first, methods.count, query->address));
        }
        sample("objcd", (middle - start) / count);
        sample("peer", (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - middle) / count);
        bench->checked += UINT64_C(2) * count;
    }
    objcd_reader_close(reader);
}
