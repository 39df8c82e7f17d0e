/* Keeps the list of the systems in memory, and counts their users. */
#include "systems.h"

#include "pack.h"
#include "segment_file.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Counts change under `list_lock`, which is held only briefly, since the event loop takes it too. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, SharedSystem) systems = LIST_HEAD_INITIALIZER(systems);

/* Held from a search to the adding of what it did not find, so that worlds that load at once make one copy. */
static pthread_mutex_t adding_lock = PTHREAD_MUTEX_INITIALIZER;

static void destroy(SharedSystem *shared)
{
    mapping_close(&shared->mapping);
    if (shared->fd >= 0)
        close(shared->fd);
    free(shared);
}

SharedSystem *shared_system_ref(SharedSystem *shared)
{
    if (!shared)
        return NULL;
    pthread_mutex_lock(&list_lock);
    assert(shared->references > 0);
    shared->references++;
    pthread_mutex_unlock(&list_lock);
    return shared;
}

void shared_system_unref(SharedSystem *shared)
{
    if (!shared)
        return;
    pthread_mutex_lock(&list_lock);
    assert(shared->references > 0);
    shared->references--;
    bool is_unused = shared->references == 0;
    if (is_unused)
        LIST_REMOVE(shared, link);
    pthread_mutex_unlock(&list_lock);
    if (is_unused)
        destroy(shared);
}

/* Gives a reference, or NULL. A digest can be forged, so the bytes decide, or one user could change another's OS. */
static SharedSystem *find(const char *digest, Bytes file)
{
    SharedSystem *shared;
    pthread_mutex_lock(&list_lock);
    LIST_FOREACH (shared, &systems, link) {
        if (text_equal(shared->digest, digest)) {
            shared->references++;
            break;
        }
    }
    pthread_mutex_unlock(&list_lock);

    if (shared && shared->mapping.size == file.size && memcmp(shared->mapping.base, file.data, file.size) == 0)
        return shared;
    shared_system_unref(shared);
    return NULL;
}

static int fill(SharedSystem *shared, Bytes file, Error *error)
{
    shared->fd = sealed_memory_create("objcd-system", file.size, &shared->mapping, error);
    if (shared->fd < 0)
        return shared->fd;
    memcpy(shared->mapping.base, file.data, file.size);

    int r = system_open(&shared->system, (Bytes){shared->mapping.base, file.size}, error);
    if (r == 0)
        r = system_verify(&shared->system, error);
    return r < 0 ? error_set(error, -r, "the base: %s", error->message) : 0;
}

static int add(const char *digest, Bytes file, SharedSystem **shared, Error *error)
{
    SharedSystem *made = calloc(1, sizeof *made);
    if (!made)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    int r = fill(made, file, error);
    if (r < 0) {
        destroy(made);
        return r;
    }
    snprintf(made->digest, sizeof made->digest, "%s", digest);
    made->references = 1;

    pthread_mutex_lock(&list_lock);
    LIST_INSERT_HEAD(&systems, made, link);
    pthread_mutex_unlock(&list_lock);
    *shared = made;
    return 0;
}

int shared_system_get(Arena *arena, Bytes file, SharedSystem **shared, Error *error)
{
    *shared = NULL;
    if (!system_is_file(file))
        return error_set(error, ERROR_INPUT, "the option system is not a saved system; objcctl system makes one");
    const char *digest = pack_digest(arena, file);

    pthread_mutex_lock(&adding_lock);
    *shared = find(digest, file);
    int r = *shared ? 0 : add(digest, file, shared, error);
    pthread_mutex_unlock(&adding_lock);
    return r;
}
