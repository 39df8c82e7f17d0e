/* One run of the scanner on an OS: from a shared cache or a root folder to a system file. docs/cache.md has the rules.
 */
#pragma once

#include "files.h"
#include "pack.h"

typedef struct {
    File *input;      /* a shared cache's main file, or a root folder */
    const char *arch; /* which to take from a root folder that has several; NULL for the likeliest */

    /* If not NULL, is called before each library is read, and last with `done` equal to `total`. */
    void (*progress)(uint32_t done, uint32_t total);

    PackTexts warnings; /* what the system leaves out; each names the input */
} SystemScan;

/* Gives the system file, in the arena. Call it under arena_run(). */
int scan_system(Arena *arena, SystemScan *scan, Bytes *system, Error *error);
