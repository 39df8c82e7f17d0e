/* Zip and tar files as trees in memory. Nothing is written, and only code and Info.plist files are held. */
#pragma once

#include "files.h"

/* An archive inside it is a node without content, until it is unpacked in its turn. */
int unpack(Arena *arena, File *container, File **top, Error *error);
