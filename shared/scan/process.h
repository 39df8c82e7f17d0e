/*
 * The images of one launch, and the walk that finds their libraries. The walk only finds files, and records what it
 * could not find and why. The loader orders the images, and matches by name what the user gave.
 */
#pragma once

#include "dyld_search.h"

typedef VEC(Unit *) Units;
typedef VEC(LinkResult) LinkResults;

/* The images that the user gave, by the names that a load command can have for them. */
typedef struct {
    Map by_install_name, by_leaf;
} GivenNames;

/* An image whose libraries the walk has looked for. */
typedef struct {
    Unit *unit;
    LinkResults links; /* by load command */
    bool runs;         /* some chain of links that are not delay-init reaches it */
} Walked;

typedef struct {
    Catalog *catalog;
    const GivenNames *given;
    const char *arch;
    PackProcess placed;
    Units roots;            /* the given images whose libraries are still to be found */
    const Unit *executable; /* or NULL */
    Map indexes;            /* 1 + an index into the placements, by key */

    /* What process_follow_libraries() found. */
    VEC(Walked *) walked;
    LinkResults inserted; /* by DYLD_INSERT_LIBRARIES */
} Process;

void given_names_add(Arena *arena, GivenNames *given, Unit *unit);

bool process_has(const Process *process, const char *key);
/* A key is placed once; a second time can only give it a role that comes earlier in PackRole. */
PackPlacement *process_place(Process *process, Unit *unit, const char *key, PackRole role);
void process_give(Process *process, Unit *unit);
/* Places what the given images link, directly or not. Call it once, after the last process_give(). */
int process_follow_libraries(Process *process);

/* A result of the search, as a SearchRecord holds it. Its texts go into that record's strings. */
SearchedLink process_record_link(Arena *arena, SearchRecord *record, const LinkResult *link);
