/*
 * A dyld shared cache as a container: its files, the memory that they map, and the libraries that it lists. What is in
 * a library is read by libraries.c.
 *
 * A cache is a main file and any number of sub-caches beside it. One library is spread over several of them, so
 * everything is reached by address, through one list of regions for all the files. They are mapped, and only the pages
 * that hold metadata are ever touched.
 */
#pragma once

#include "files.h"
#include "image.h"

typedef struct {
    const char *path;
    uint64_t address; /* of its Mach header */
} CachedLibrary;

typedef struct {
    const char *path;
    uint32_t library; /* an index into the cache's libraries */
} CacheAlias;

typedef struct {
    const char *name; /* of the main file, for messages */
    const char *arch;
    const char *platform;
    uint32_t os_version; /* 0 in caches from before iOS 15 and macOS 12 */

    Guard guard;        /* every view of the cache unwinds to this one */
    MappedImage memory; /* only the regions and the selector base: what each library's image starts as */
    VEC(CachedLibrary) libraries;
    VEC(CacheAlias) aliases; /* every path that leads to a library, its own too */
} SharedCache;

/* The files stay mapped for as long as the process runs. Call it under arena_run(). */
int cache_open(Arena *arena, File *main_file, SharedCache **cache, Error *error);

/* Call these two under the cache's guard. */

/* False for dyld itself, which is listed among the libraries. */
bool cache_holds_dylib(SharedCache *cache, const CachedLibrary *library);
/* Parses the load commands, and finds the export trie and the function starts. */
MachO cache_parse_library(SharedCache *cache, Arena *arena, const CachedLibrary *library);
