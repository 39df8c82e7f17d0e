/* Names for the files of `header --all -o DIR`, from names that a binary chose. */
#pragma once

#include "map.h"

/*
 * A name like `wanted`, with .h added. It cannot leave its folder, be hidden or be read as an option, and it differs
 * from all in `taken` on a disk that is blind to case or to Unicode's forms too. It is added to them.
 */
const char *file_names_add(Arena *arena, Map *taken, const char *wanted);
