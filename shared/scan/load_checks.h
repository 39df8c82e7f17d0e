/* The checks that dyld makes of a file's load commands before it maps the file. */
#pragma once

#include "linkage.h"
#include "macho.h"

/* Adds a refusal to the notes for each fault of a linked file. The file can still be read, so none is an error here. */
void load_checks_run(Arena *arena, const MachO *macho, LaunchNotes *notes);
