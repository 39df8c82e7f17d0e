/*
 * Readers against the writer. The writes follow a script, so a snapshot's generation tells exactly what it must see.
 *
 * TSan misses races between two mappings of one memfd, so the threads read through the writer's own mapping. Their
 * pacing uses relaxed atomics, which order nothing: only the segment's own atomics can make the run clean.
 */
#include "segment_file.h"
#include "test_world.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READERS = 2, CLASSES_A_ROUND = 64 };

/* Generation 1 has Base and Swizzled. Round n, from 1, then takes a generation for each step. */
enum { STEP_REGISTER, STEP_REPLACE, STEP_REALIZE, STEPS };

typedef struct {
    _Atomic uint64_t seen;  /* the newest generation that some reader has checked */
    _Atomic uint64_t wrong; /* one that it found wrong */
    uint64_t last;
} Progress;

static TestWorld test;
static Progress *progress;
static Segment *current;
static pthread_mutex_t current_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t rounds_done(const Snapshot *snapshot, int step)
{
    return (snapshot->commit->generation + STEPS - 2 - step) / STEPS;
}

static const Class *class_of_round(const Snapshot *snapshot, uint64_t round, int number)
{
    char name[64];
    snprintf(name, sizeof name, "Round%lu_%d", (unsigned long)round, number);
    return class_find_named(snapshot, bytes_of(name));
}

static bool is_as_scripted(const Snapshot *snapshot)
{
    uint64_t batches = rounds_done(snapshot, STEP_REGISTER), images = 0;
    CHAIN_EACH (Image, image, snapshot, snapshot->commit->images.head)
        images++;
    bool right = images == 1 + 2 * batches && address_of(snapshot, "-[Base value]") == batches &&
                 address_of(snapshot, "-[Swizzled value]") == rounds_done(snapshot, STEP_REPLACE);
    for (int i = 0; i < CLASSES_A_ROUND; i++)
        right =
            right && !class_of_round(snapshot, batches + 1, i) && (!batches || class_of_round(snapshot, batches, i));
    return right && (!batches || class_is_realized(snapshot, class_of_round(snapshot, batches, 0)) ==
                                     (rounds_done(snapshot, STEP_REALIZE) == batches));
}

static uint64_t peek(_Atomic uint64_t *number)
{
    return atomic_load_explicit(number, memory_order_relaxed);
}

/* Returns true after the last generation, and false if the segment retires first. */
static bool read_segment(const char *base)
{
    Snapshot first = snapshot_take(base), previous = first;
    while (!link_load(&((const SegmentHeader *)base)->retired)) {
        Snapshot now = snapshot_take(base);
        uint64_t generation = now.commit->generation;
        if (generation < previous.commit->generation || !is_as_scripted(&now) || !is_as_scripted(&previous) ||
            !is_as_scripted(&first))
            atomic_store_explicit(&progress->wrong, generation, memory_order_relaxed);
        atomic_store_explicit(&progress->seen, generation, memory_order_relaxed);
        if (generation == progress->last)
            return true;
        previous = now;
    }
    return false;
}

static int write_step(uint64_t round, int step)
{
    if (step == STEP_REPLACE)
        return test_world_change(
            &test, "replace_method",
            MAP_OF({"method", value_text("-[Swizzled value]")}, {"implementation", value_number(round)}));
    const char *prefix = arena_printf(&scratch, "Round%lu", (unsigned long)round);
    if (step == STEP_REALIZE)
        return test_world_change(&test, "realize",
                                 MAP_OF({"class", value_text(arena_printf(&scratch, "%s_0", prefix))}));
    const char *keys[] = {arena_printf(&scratch, "/%s/Classes", prefix), arena_printf(&scratch, "/%s/Extra", prefix)};
    PackImage *images[] = {test_image(), test_image()};
    for (int i = 0; i < CLASSES_A_ROUND; i++)
        test_image_add_class(images[0], arena_printf(&scratch, "%s_%d", prefix, i), 1);
    test_image_add_category(images[1], "Base", round);
    return test_world_register(&test, COUNT_OF(images), keys, images);
}

/* As objcd does. Says whether the world has moved. */
static bool hand_out_segment(void)
{
    Segment *next = world_publish(&test.world), *old = current;
    if (next == old)
        return false;
    pthread_mutex_lock(&current_lock);
    current = segment_ref(next);
    pthread_mutex_unlock(&current_lock);
    if (old) {
        segment_retire(old);
        segment_unref(old);
    }
    return true;
}

static void start(uint64_t rounds)
{
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(progress, MAP_FAILED);
    progress->last = 1 + rounds * STEPS;
    PackImage *image = test_image();
    test_image_add_class(image, "Base", 0);
    test_image_add_class(image, "Swizzled", 0);
    test_world_open(&test);
    assert_ok(test_world_register(&test, 1, (const char *[]){"/Kit"}, &image));
    hand_out_segment();
}

/* Returns how often the world moved to a new segment. */
static int write_script(void)
{
    int moves = 0;
    for (uint64_t generation = 1; generation < progress->last; generation++) {
        /* On a busy machine the writer could otherwise finish before any reader has run. */
        while (generation % 16 == 1 && peek(&progress->seen) < generation)
            usleep(50);
        assert_ok(write_step((generation - 1) / STEPS + 1, (int)((generation - 1) % STEPS)));
        moves += hand_out_segment();
    }
    return moves;
}

static void finish(void)
{
    ck_assert_uint_eq(peek(&progress->wrong), 0);
    ck_assert_uint_eq(peek(&progress->seen), progress->last);
    segment_unref(current);
    world_close(&test.world);
}

static void *read_in_thread(void *unused)
{
    for (bool done = false; !done;) {
        pthread_mutex_lock(&current_lock);
        Segment *segment = segment_ref(current);
        pthread_mutex_unlock(&current_lock);
        done = read_segment(segment->mapping.base);
        segment_unref(segment);
    }
    return unused;
}

TEST(threads_see_whole_generations_while_the_segment_grows_and_moves)
{
    pthread_t readers[READERS];
    start(300);
    for (int i = 0; i < READERS; i++)
        ck_assert_int_eq(pthread_create(&readers[i], NULL, read_in_thread, NULL), 0);
    ck_assert_int_gt(write_script(), 0);
    for (int i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    finish();
}

TEST(processes_see_whole_generations_through_their_own_mappings)
{
    start(60);
    for (int i = 0; i < READERS; i++) {
        Mapping mapping;
        pid_t reader = fork();
        ck_assert_int_ge(reader, 0);
        if (!reader)
            _exit(segment_map(current->fd, &mapping, &failure) < 0 || !read_segment(mapping.base));
    }
    ck_assert_int_eq(write_script(), 0);
    for (int i = 0, status = -1; i < READERS; i++) {
        ck_assert_int_gt(wait(&status), 0);
        ck_assert_int_eq(status, 0);
    }
    finish();
}
