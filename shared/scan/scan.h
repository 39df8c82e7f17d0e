/* One run of the scanner: from paths to an image pack. docs/inputs.md says what each kind of input means. */
#pragma once

#include "files.h"
#include "pack.h"

typedef struct {
    const char *arch, *world_arch, *platform; /* each may be NULL */
    bool no_deps, every_process;
    bool refs; /* also read what the code refers to */
    Files inputs, search, dsyms;
} ScanOptions;

/* Adds to the warnings that the pack may already have. Call it under arena_run(). */
int scan(Arena *arena, const ScanOptions *options, Pack *pack, Error *error);
