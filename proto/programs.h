/* Paths of bounded length, and where objcd's own programs are. */
#pragma once

#include "errors.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} Path;

/* Fails where snprintf would cut the path short. The arguments must not point into it. */
__attribute__((format(printf, 3, 4))) int path_format(Path *path, Error *error, const char *format, ...);
/* Puts the current folder before a relative path. It need not exist. */
int path_absolute(Path *path, const char *given, Error *error);

/* Finds objcd or objcd-scan: with this library, else beside the running program, else on $PATH. */
int location_program(const char *name, Path *program, Error *error);
