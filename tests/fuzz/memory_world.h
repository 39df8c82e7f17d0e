/* A world whose store is memory, driven as objcd drives one. */
#pragma once

#include "memory_store.h"

typedef struct {
    Arena arena; /* lasts until it is closed; the caller may use it too */
    World world;
    MemoryStore store;
    Segment *first_segment; /* held, as by a slow reader, from the first write on */
    Snapshot first;         /* is the `other` world of a query */
} MemoryWorld;

void memory_world_open(MemoryWorld *memory);
/* Also checks that a restart would give the answers that the world gives now. */
void memory_world_close(MemoryWorld *memory);

/* A refusal is as good an outcome as any, so none of these reports one. */
void memory_world_register(MemoryWorld *memory, Bytes pack, Value arguments);
void memory_world_write(MemoryWorld *memory, const char *method, Value arguments);
void memory_world_resolve(MemoryWorld *memory, const char *message);
/* The first rows, each encoded as objcd would send it. */
ValueList memory_world_query(MemoryWorld *memory, const char *method, Value arguments);
