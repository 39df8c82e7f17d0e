/* The scanner parses strangers' files, so it gives up everything but reading files and writing its answer. */
#pragma once

#include <stdbool.h>

enum { EXIT_REFUSED = 2 };

/*
 * Sets the limits on time and memory, and makes a fatal signal the error of the file in hand. Returns false if the
 * kernel offers no system-call filter, as under some emulators; the rest then still holds.
 */
bool sandbox_enter(void);
