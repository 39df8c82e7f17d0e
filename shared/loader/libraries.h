/* Which image a load command means. Planning a batch and binding it ask the same question here. */
#pragma once

#include "map.h"

/* The first member of whatever is indexed. */
typedef struct Linkable {
    const char *key, *install_name;
    uint32_t batch; /* from 1 */
    uint32_t order; /* among its batch's inputs */
    struct Linkable *same_install_name, *same_leaf;
} Linkable;

typedef struct {
    Map by_key, by_install_name, by_leaf;
} LibraryIndex;

/* Fill in the question, then offer it each index. */
typedef struct {
    const Linkable *from;
    const char *name;
    const char *resolved;   /* the key that the run paths lead to, or NULL */
    uint32_t ignored_batch; /* 0 for none */
    Linkable *best;
    int best_tier;
} LibrarySearch;

void library_index_add(Arena *arena, LibraryIndex *index, Linkable *image);
/* By resolved path, else install name, else last path component. A later batch counts only if no other has it. */
void library_search(const LibraryIndex *index, LibrarySearch *search);
