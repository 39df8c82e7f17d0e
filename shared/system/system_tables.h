/* Makes system files from tables of text. docs/system.md describes both kinds of table. */
#pragma once

#include "system.h"

/* From a table of declarations, such as builtin/ios.txt. */
int system_from_declarations(Arena *arena, Bytes table, Bytes *file, Error *error);
/* From the table that a store of format 1 keeps for a world, which has only classes, superclasses and frameworks. */
int system_from_hierarchy(Arena *arena, Bytes table, Bytes *file, Error *error);
