/*
 * dyld's search for one library: which paths it tries for a load command, in what order, and which files it passes
 * over. docs/launch.md gives the rules in words. process.h walks a whole process with it.
 */
#pragma once

#include "catalog.h"
#include "search_record.h"

/* The images that led dyld to a load command, nearest first. It searches the run paths of them all. */
typedef struct Chain {
    const Unit *unit;
    const struct Chain *parent;
} Chain;

/* What an executable's LC_DYLD_ENVIRONMENT commands set. Each is a list of paths. */
typedef struct {
    PackTexts framework_path, library_path;
    PackTexts fallback_framework_path, fallback_library_path;
    PackTexts insert_libraries;
} DyldEnvironment;

/* What all the searches of one process have in common. */
typedef struct {
    Catalog *catalog;
    const char *arch;
    const Unit *executable; /* or NULL */
    DyldEnvironment environment;
} Dyld;

/* What came of one load command. It becomes a SearchedLink, which says what `file` and `detail` mean. */
typedef struct {
    const char *name;
    uint32_t flags; /* PACK_LIBRARY_* */
    Unit *found;    /* or NULL */
    LinkOutcome outcome;
    File *file;
    const char *detail;
} LinkResult;

DyldEnvironment dyld_read_environment(Arena *arena, const Description *executable);

/*
 * Each of these looks for link->name, and fills in the rest, which starts as zeros. Where no file will do, the outcome
 * tells of the first one that was passed over. A damaged file is an error.
 */

int dyld_search(const Dyld *dyld, const Chain *chain, LinkResult *link);
/* The same on a disk that ignores case, whatever the platform's does. */
int dyld_search_in_any_case(const Dyld *dyld, const Chain *chain, LinkResult *link);
/* For libraries that are given with no executable, and so with no run paths: an app would keep them together. */
int dyld_search_beside(const Dyld *dyld, const Chain *chain, LinkResult *link);
/* Tries one file, as if the search had led to it. */
int dyld_try_file(const Dyld *dyld, const Chain *chain, File *file, LinkResult *link);

/* The oldest OS on which this chain is loaded: the program's, or that of a plug-in that was built for a newer one. */
uint32_t dyld_minimum_os(const Description *program, const Chain *chain);

/* The library that a path names, starting from a folder; or NULL. It need not be code. */
File *dyld_find_file(Arena *arena, File *folder, const char *path);
/* What follows "@rpath/" in a library's name. NULL if it does not start so. */
const char *dyld_after_run_path(const char *name);
