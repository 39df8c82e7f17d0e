/* One run of the scanner: from paths to an image pack. docs/inputs.md says what each kind of input means. */
#pragma once

#include "files.h"
#include "pack.h"

typedef struct {
    const char *arch, *world_arch, *platform; /* each may be NULL */
    bool no_deps, every_process;
    bool refs;     /* also read what the code refers to, and the names in strings and resources */
    bool no_names; /* with `refs`: leave those names out, which only `unused` needs */
    Files inputs, search, dsyms, link_maps;
} ScanOptions;

static inline bool scan_wants_names(const ScanOptions *options)
{
    return options->refs && !options->no_names;
}

/* Adds to the warnings that the pack may already have. Call it under arena_run(). */
int scan(Arena *arena, const ScanOptions *options, Pack *pack, Error *error);
