/* Zip and tar files as trees in memory. Nothing is written, and only code and Info.plist files are held. */
#pragma once

#include "files.h"

/* An archive inside it is a node without content, until it is unpacked in its turn. */
int unpack(Arena *arena, File *container, File **top, Error *error);
/* The same. With `resources`, the tree also has the nibs, storyboards and property lists, with their content. */
int unpack_keeping(Arena *arena, File *container, bool resources, File **top, Error *error);
/* Reads a file that unpack() left without content, as it does a dSYM's. Any other file is left as it is. */
int unpack_hold(Arena *arena, File *file, Error *error);
