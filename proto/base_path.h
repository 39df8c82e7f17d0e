/*
 * The option `base` as a path: a dyld shared cache, a root folder, or a system that was saved from one.
 *
 * Whoever has the right to open the path reads it into a system file, and from there on the option `system` carries
 * that file's bytes in place of `base`. So the loader opens nothing, and objcd opens nothing for another user.
 */
#pragma once

#include "scanner.h"

typedef struct {
    const char *path;

    /* A root folder can have several architectures. It is read for `arch`, or else for the first image of `pack`. */
    const char *arch;
    Bytes pack;

    /* As in Scan; each may be NULL. */
    bool (*tick)(void *context);
    void (*progress)(void *context, const char *line);
    void *context;
    bool shares_descriptors;

    ValueList warnings; /* is set to texts that say what the system leaves out */
} BasePath;

/* The path in a map of `register`'s options; NULL if the base is absent, builtin or none. */
const char *base_path_in(Value options);
/* Maps a saved system, or has objcd-scan make one. Its header has been checked. Release it with scanner_free(). */
int base_path_read(Arena *arena, BasePath *base, Bytes *system, Error *error);
/* The options, with the system in place of the path. */
Value base_path_replace(Arena *arena, Value options, Bytes system);
