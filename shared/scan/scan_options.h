/* What one run of the scanner is asked to read. objcd-scan --help explains each option. */
#pragma once

#include "code/reading.h"
#include "files.h"

typedef struct {
    const char *arch, *world_arch, *platform; /* each may be NULL */
    bool no_deps, every_process;
    bool refs;     /* also read what the code refers to, and the names in strings and resources */
    bool no_names; /* with `refs`: leave those names out, which only `unused` needs */
    bool brief;    /* with `refs`: leave out all that no rule of `check` needs */
    Files inputs, search, dsyms, link_maps;
} ScanOptions;

static inline bool scan_wants_names(const ScanOptions *options)
{
    return options->refs && !options->no_names && !options->brief;
}

/* A link map is matched against every function, so it needs them all. */
static inline CodeReading scan_code_reading(const ScanOptions *options)
{
    if (!options->refs)
        return CODE_UNREAD;
    return options->brief && !options->link_maps.count ? CODE_READ_BRIEFLY : CODE_READ_WHOLE;
}
