/* What the commands why and addr have in common. */
#pragma once

#include "context.h"

/* clang-format off */
#define DSYM_OPTION                                                                                                    \
    {"dsym", ARGUMENT_PATH, "PATH", "a dSYM, or a folder or zip of them, to name any function from; may be repeated", 0, \
     ARGUMENT_REPEATS}
/* clang-format on */

/* The exit status that a row's `status` calls for. */
ExitStatus crash_row_status(Value row);

/*
 * Loads the dSYMs of --dsym, and `with_search` the libraries of --search, into a world of their own, for the
 * architecture of `world`. Gives NULL if there are none.
 */
int crash_load_other(Context *context, const Snapshot *world, bool with_search, const Snapshot **other);

/* Prints a row of `addr`, or a frame, as atos does: -[Cart total] (in Shop) + 24. */
void crash_print_place(Context *context, Style style, Value row);
