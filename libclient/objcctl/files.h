/* The files that objcctl writes. */
#pragma once

#include "context.h"

bool file_is_regular(const char *path);
bool file_is_standard_output(const char *path);
/* The first bytes of a regular file, then a NUL; none for anything else. It tells what a write would replace. */
Bytes file_start(Arena *arena, const char *path);
/* A regular file is replaced whole or not at all. A pipe, a device or `-` is written to as it is. */
int file_write(Context *context, const char *path, Bytes content);
/* As mkdir -p: also makes the folders above it, and accepts one that is there. */
int folder_make(Arena *arena, const char *path, Error *error);
