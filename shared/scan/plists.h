/* Reads property lists, binary or XML, with libplist. Each getter takes NULL, and gives NULL for another type. */
#pragma once

#include "files.h"

#include <plist/plist.h>

/* NULL if the file is absent or cannot be parsed. Release it with plist_free(). */
plist_t plists_read(Arena *arena, File *file);

plist_t plists_array(plist_t dictionary, const char *key);
/* These two copy the text into the arena. */
const char *plists_text(Arena *arena, plist_t dictionary, const char *key);
const char *plists_as_text(Arena *arena, plist_t string);
