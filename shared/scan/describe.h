/* From the bytes of machine code to an encoded PackImage. It touches no file. */
#pragma once

#include "macho.h"

typedef struct {
    const char *name; /* as the user would say it: for messages */
    const char *leaf; /* what members of an image of objects are named after: the shortest end of `key` that will do */
    Bytes content;    /* one slice */
    const char *key;  /* its real path; needed only where there are several parts */
} Part;

typedef struct {
    Bytes encoded;
    const char *arch, *platform, *install_name;
    PackKind kind;
    VEC(const char *) libraries, run_paths;
} Description;

/* The parts are one linked image, or any number of object files and static archives. `refs` is as in ScanOptions. */
int describe_image(Arena *arena, const Part *parts, size_t count, bool refs, Description *description, Error *error);
/* The same from an image that a pack holds. It keeps `encoded`, and copies the rest. */
void describe_pack_image(Arena *arena, const PackImage *image, Bytes encoded, Description *description);
