/*
 * A root folder: the top of an OS's file system, such as a simulator's RuntimeRoot. Its libraries are loose files, or
 * are in a shared cache inside it, or both. A path or a symbolic link never leads out of it.
 */
#pragma once

#include "files.h"
#include "pack.h"

typedef struct {
    Files code;  /* the Mach-O files under usr/lib and System, in order of their paths */
    Files links; /* the symbolic links there */
} RootListing;

/* The main file of its shared cache for an architecture; with a NULL `arch`, for the likeliest one. NULL if none. */
File *root_find_cache(Arena *arena, File *root, const char *arch);
/* A folder or a file that cannot be read is passed over, with a warning. */
RootListing root_list(Arena *arena, File *root, PackTexts *warnings);

/* The path that dyld would know a file of the root by. */
const char *root_path_of(const File *root, const File *file);
/* Where a library's link leads. A path from the root comes back as it is, and so does one that leads nowhere. */
const char *root_follow_link(Arena *arena, File *root, File *library, const PackImage *image, const char *link);
