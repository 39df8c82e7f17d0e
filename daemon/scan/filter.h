/* The part of the sandbox that only Linux has. The build takes filter_linux.c or filter_posix.c. */
#pragma once

#include <stdbool.h>

/* Gives up every system call that scanning does not need. False if this system should allow that, and does not. */
bool filter_system_calls(void);
