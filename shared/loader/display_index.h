/* Writes the index from display names to Swift classes, which shared/segment/display_names.h reads. */
#pragma once

#include "writer.h"

/* Call when a class gets its name. It does nothing unless that is a stored Swift name. */
void display_index_add(Writer *writer, Arena *temp, Ref cls, const char *name);
