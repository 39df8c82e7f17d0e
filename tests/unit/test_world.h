/* A world with its store in memory, and images made by hand: the loader without scanner, SQLite or socket. */
#pragma once

#include "unit.h"

#include "memory_store.h"

typedef struct {
    World world;
    MemoryStore store;
    size_t byte_limit;  /* for the next writes */
    bool store_is_full; /* the next writes are abandoned after they are prepared */
} TestWorld;

void test_world_open(TestWorld *test);
/* These publish what they write. `keys` and `images` are one batch, in command-line order. */
int test_world_register(TestWorld *test, size_t count, const char *const *keys, PackImage *const *images);
int test_world_change(TestWorld *test, const char *method, Value arguments);
/* A batch of one image with one root class, whose -value is at `address`. */
int test_world_register_class(TestWorld *test, const char *key, const char *name, uint64_t address);
/* Good until the world moves to another segment. */
Snapshot test_world_snapshot(TestWorld *test);

PackImage *test_image(void);
/* Each has one method, -value, at `address`. The class is an exported root. */
void test_image_add_class(PackImage *image, const char *name, uint64_t address);
void test_image_add_category(PackImage *image, const char *target, uint64_t address);

/* What a message runs, or 0. It asserts nothing and allocates nothing, so any thread may call it. */
uint64_t address_of(const Snapshot *snapshot, const char *query);
