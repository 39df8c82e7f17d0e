/* The files that objcctl writes. */
#pragma once

#include "context.h"

bool file_is_regular(const char *path);
bool file_is_standard_output(const char *path);
/* A regular file is replaced whole or not at all. A pipe, a device or `-` is written to as it is. */
int file_write(Context *context, const char *path, Bytes content);
