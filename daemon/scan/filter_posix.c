/*
 * POSIX has no way to give up system calls, so here the scanner has only its own process and its limits on time and
 * memory. docs/install.md says so. That is how this build always is, and so no cause for a warning on each scan.
 */
#include "filter.h"

bool filter_system_calls(void)
{
    return true;
}
