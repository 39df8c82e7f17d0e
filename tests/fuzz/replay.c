/*
 * Stands in for libFuzzer in an ordinary build, so that every test run keeps the targets working. It gives a target
 * each file, then the same seeded mutations of it every time, and prints how many inputs that made.
 */
#include "fuzz.h"

#include "files.h"

enum { MUTATIONS = 150, MOST_CHANGES = 4 };

static size_t random_below(size_t bound)
{
    static unsigned short state[3] = {1, 2, 3};
    return (size_t)nrand48(state) % bound;
}

/* Most of a Mach-O or tar file is padding, so a change prefers a byte that is in use. */
static void mutate(uint8_t *data, size_t size)
{
    for (size_t changes = 1 + random_below(MOST_CHANGES); changes; changes--) {
        size_t at = random_below(size);
        for (size_t tries = 0; !data[at] && tries < size; tries++)
            at = random_below(size);
        data[at] = (uint8_t)(random_below(2) ? random_below(256) : data[at] + random_below(3) - 1);
    }
}

int main(int count, char **paths)
{
    unsigned inputs = 0;
    for (int i = 1; i < count; i++) {
        Arena arena = {0};
        Error error;
        File *file;
        Bytes seed;
        REQUIRE(file_open_given(&arena, file_new_disk(&arena), paths[i], &file, &error) == 0);
        REQUIRE(file_load(&arena, file, &seed, &error) == 0 && seed.size);
        uint8_t *copy = arena_copy(&arena, seed.data, seed.size);
        for (int round = 0; round <= MUTATIONS; round++, inputs++) {
            LLVMFuzzerTestOneInput(copy, seed.size);
            mutate(memcpy(copy, seed.data, seed.size), seed.size);
        }
        file_release(file, seed);
        arena_free(&arena);
    }
    printf("%u\n", inputs);
    return 0;
}
