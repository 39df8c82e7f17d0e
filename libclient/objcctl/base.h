/* --base PATH: reads the OS once for a whole command, however many worlds that loads. */
#pragma once

#include "base_path.h"
#include "context.h"

/* With progress on a terminal, and its warnings printed. Release the system with scanner_free(). */
int context_read_system(Context *context, BasePath *base, Bytes *system);
/* If these options of `register` have a path as their base, puts its system there, for loading this pack. */
int context_resolve_base(Context *context, Bytes pack, Value *options);
