/* Resolving for a reply, which reads more of the segment than a look-up alone does. */
#pragma once

#include "resolve.h"

/* As resolve_group(), and starts to load what the rows will read. */
void resolve_for_rows(const Snapshot *snapshot, const Message *messages, size_t count, Resolution *resolutions);
