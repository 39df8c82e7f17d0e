/*
 * Reads crashes out of whatever people have: an .ips report, a text report, a console log, or a stack pasted from a
 * crash service. docs/crashes.md lists the formats.
 *
 * The text comes from outside, so reading it takes time in proportion to its size, and whatever is not understood is
 * passed over. This knows nothing of worlds: shared/query/why explains what it finds.
 */
#pragma once

#include "crash.h"

/* With `takes_bare_method`, a text that has no crash but names a method, -[Cart total], counts as that selector's. */
int crash_log_read(CrashMemory memory, Bytes text, bool takes_bare_method, CrashLog *log, Error *error);
