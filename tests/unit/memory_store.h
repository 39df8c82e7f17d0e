/* What SQLite is to objcd, in an arena: for unit tests and fuzz targets that drive a World directly. */
#pragma once

#include "world.h"

/* Zeroed, it is empty. */
typedef struct {
    EditList operations; /* a deleted one has no body */
    Map blobs;
} MemoryStore;

WorldSource memory_store_source(MemoryStore *store);
/* Stores a prepared write, accepts it and publishes it. The write's arena must last as long as the store. */
void memory_store_commit(MemoryStore *store, Write *write);
