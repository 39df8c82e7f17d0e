/* Keeps a world's operations and blobs in memory, in place of SQLite. */
#include "memory_store.h"

#include <stdlib.h>

static int read_operations(void *context, Arena *arena, EditList *operations, Error *error)
{
    (void)error;
    VEC_EACH (operation, &((MemoryStore *)context)->operations)
        if (operation->body.data)
            VEC_PUSH(arena, operations, *operation);
    return 0;
}

/* A copy, so that ASan sees any use of it after the loader's arena has gone. */
static int read_blob(void *context, Arena *arena, const char *digest, Bytes *blob, Error *error)
{
    const Bytes *stored = map_get(&((MemoryStore *)context)->blobs, digest).pointer;
    (void)error;
    if (!stored)
        abort(); /* an operation names a blob that no write gave */
    *blob = (Bytes){arena_copy(arena, stored->data, stored->size), stored->size};
    return 0;
}

WorldSource memory_store_source(MemoryStore *store)
{
    return (WorldSource){read_operations, read_blob, store};
}

static void store_edit(Arena *arena, MemoryStore *store, Edit edit)
{
    VEC_EACH (stored, &store->operations)
        if (stored->sequence == edit.sequence && stored->body.data) {
            *stored = edit;
            return;
        }
    VEC_PUSH(arena, &store->operations, edit);
}

void memory_store_commit(MemoryStore *store, Write *write)
{
    VEC_EACH (blob, &write->blobs)
        map_at(write->arena, &store->blobs, blob->digest)->pointer = &blob->data;
    VEC_EACH (edit, &write->edits)
        store_edit(write->arena, store, *edit);
    world_accept(write);
    world_publish(write->world);
}
