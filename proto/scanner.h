/* Runs objcd-scan as a child, so that a bad file costs one error message. Any thread may call this. */
#pragma once

#include "value.h"

typedef struct {
    ValueList paths; /* of text */
    /* Or a file's content, and the name to give it. */
    Bytes data;
    const char *name;

    Value options;          /* of `register`. scanner.c has the table of those that matter here */
    const char *world_arch; /* NULL for a world that has none yet */

    /* If not NULL, is called about ten times a second. Return false to give up. */
    bool (*tick)(void *context);
    void *context;

    /* The paths may be /dev/stdin or /dev/fd/N, meaning this process's own. Never for a client's paths in objcd. */
    bool shares_descriptors;
    int output_file; /* as in Child */

    /* For base_path.c: the one path is a shared cache or a root folder, and the result is a system file. */
    bool system;
    void (*progress)(void *context, const char *line); /* may be NULL */
    ValueList *warnings;                               /* gains a text for each */
} Scan;

/*
 * Gives an encoded pack, to release with scanner_free().
 *
 * Whatever goes wrong in the scanner is an ERROR_INPUT, as programs have come to expect. With the option `exact_errors`
 * a limit, a bad option, a pack from a newer release and a failure of the system each keep their own code.
 */
int scanner_run(Arena *arena, const Scan *scan, Bytes *pack, Error *error);
void scanner_free(Bytes *pack);
