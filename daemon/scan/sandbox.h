/* The scanner parses strangers' files, so it gives up everything but reading files and writing its answer. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { EXIT_REFUSED = 2 };

/*
 * Sets the limits on time and memory, and makes a fatal signal the error of the file in hand. Returns false if the
 * kernel offers no system-call filter, as under some emulators; the rest then still holds.
 */
bool sandbox_enter(void);
/* The exit status for a scan that runs out of time. It is EXIT_REFUSED unless this says otherwise. */
void sandbox_set_time_out_status(int status);
/*
 * Has the kernel kill the scanner when the thread that started it ends, so that thread must wait for it. Call it before
 * sandbox_enter(). Returns false if `parent` is not the parent process, as when it has ended already.
 */
bool sandbox_end_with(pid_t parent);
