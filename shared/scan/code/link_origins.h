/*
 * After static linking, an image no longer says which library each part of it came from. Its link map does. This gives
 * the image *members*, as an image of objects has, so that every question which names a member then names the library.
 */
#pragma once

#include "files.h"
#include "pack.h"

/* Changes the image of the pack that the map describes. It fails if there is none, as for a map of another build. */
int link_origins_add(Arena *arena, File *link_map, Pack *pack, Error *error);
