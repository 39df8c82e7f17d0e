/*
 * Which image a load command means. Planning a batch and binding it ask the same question here.
 *
 * The scanner has already searched the disk as dyld would, and its answer comes first. What is left is to match by
 * name: with an image of another batch, or with a file that the user gave in place of a search.
 */
#pragma once

#include "pack.h"
#include "search_record.h"

/* The first member of whatever is indexed. */
typedef struct Linkable {
    const char *key, *install_name;
    uint32_t batch; /* from 1 */
    uint32_t order; /* among its batch's inputs */
    bool given;     /* the user named it */
    bool in_launch; /* its libraries were searched for in a process with an executable */
    struct Linkable *same_install_name, *same_leaf;
} Linkable;

typedef struct {
    Map by_key, by_install_name, by_leaf;
} LibraryIndex;

/* The better match comes first. */
typedef enum { MATCH_BY_KEY, MATCH_BY_INSTALL_NAME, MATCH_BY_LEAF } LibraryMatch;

/* Fill in the question, then offer it each index. */
typedef struct {
    const Linkable *from;
    const char *name;
    const char *resolved;   /* the key that the scanner's search led to, or NULL */
    uint32_t ignored_batch; /* 0 for none */

    Linkable *best;
    LibraryMatch best_match;
} LibrarySearch;

/* Sets `given` and `in_launch`. The record may be NULL. */
void linkable_set_origin(Linkable *image, PackRole role, const SearchRecord *record);

/*
 * A launch takes each part of Swift's runtime from the app or from the OS, once and for all. The copy that a later
 * batch brings along, as a test bundle does for older systems, is then not what the link means. One that the user gives
 * by name still is.
 */
bool link_is_settled_at_launch(const Linkable *from, const char *name);

void library_index_add(Arena *arena, LibraryIndex *index, Linkable *image);
/* By resolved path, else install name, else last path component. A later batch counts only if no other has it. */
void library_search(const LibraryIndex *index, LibrarySearch *search);
