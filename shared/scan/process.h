/*
 * The images of one launch, and the search for the libraries that they link. This only finds files: the loader
 * orders them, matches what is left by name, and reports what is missing.
 */
#pragma once

#include "catalog.h"

typedef VEC(Unit *) Units;

/* The images that the user gave, by the names that a load command can have for them. */
typedef struct {
    Map by_install_name, by_leaf;
} GivenNames;

typedef struct {
    Catalog *catalog;
    const GivenNames *given;
    const char *arch;
    PackProcess placed;
    Units roots;            /* the given images whose libraries are still to be found */
    Units libraries;        /* those that were found */
    const Unit *executable; /* or NULL */
    Map indexes;            /* 1 + an index into the placements, by key */
    Map loaded;             /* images by install name, as the walk reaches them */
    Map visited;
} Process;

void given_names_add(Arena *arena, GivenNames *given, Unit *unit);

bool process_has(const Process *process, const char *key);
/* A key is placed once; a second time can only make it a given image. */
PackPlacement *process_place(Process *process, Unit *unit, const char *key, PackRole role);
void process_give(Process *process, Unit *unit);
/* Places what the given images link, directly or not. */
int process_follow_libraries(Process *process);
