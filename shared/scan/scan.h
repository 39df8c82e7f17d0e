/* One run of the scanner: from paths to an image pack. docs/inputs.md says what each kind of input means. */
#pragma once

#include "pack.h"
#include "scan_options.h"

/* Adds to the warnings that the pack may already have. Call it under arena_run(). */
int scan(Arena *arena, const ScanOptions *options, Pack *pack, Error *error);
