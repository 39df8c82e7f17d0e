/*
 * A class that is inherited from or extended needs more than @class. A header that does not define it imports the
 * class's own header where the compiler has one, and otherwise defines an empty *stand-in*.
 */
#pragma once

#include "snapshot.h"

/* "<UIKit/UIKit.h>" for a class of that library; NULL if the library is no framework. */
const char *imports_framework_header(Arena *arena, const char *library);
/* The header that would declare a class, which may be NULL for a missing one: its framework's, or "Identifier.h". */
const char *imports_header_of(Arena *arena, const Snapshot *world, const Class *cls, const char *identifier);

const char *imports_stand_in(Arena *arena, const char *identifier);
/* Lines that import `header` if it is there, and otherwise have the text `fallback`. */
const char *imports_or_else(Arena *arena, const char *header, const char *fallback);
