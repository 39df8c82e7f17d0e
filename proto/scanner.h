/* Runs objcd-scan as a child, so that a bad file costs one error message. Any thread may call this. */
#pragma once

#include "value.h"

typedef struct {
    ValueList paths; /* of text */
    /* Or a file's content, and the name to give it. */
    Bytes data;
    const char *name;

    Value options;          /* of `register`; arch, platform, no_deps, every_process, refs and search matter here */
    const char *world_arch; /* NULL for a world that has none yet */

    /* If not NULL, is called about ten times a second. Return false to give up. */
    bool (*tick)(void *context);
    void *context;
} Scan;

/* Gives an encoded pack, to release with scanner_free(). The scanner's crash or time-out is an ERROR_INPUT. */
int scanner_run(Arena *arena, const Scan *scan, Bytes *pack, Error *error);
void scanner_free(Bytes *pack);
