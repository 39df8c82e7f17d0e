/* An .xcframework is a folder of *variants*: builds of one library, each for one platform. */
#pragma once

#include "files.h"

/* Picks the variant's library or framework. `arch` and `platform` may be NULL. */
int xcframework_choose_variant(Arena *arena, File *xcframework, const char *arch, const char *platform, File **variant,
                               Error *error);
