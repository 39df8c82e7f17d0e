/*
 * A selector's handle. For one that an image mentions, it is the selector's Ref, which is even. One that only the
 * system knows has an odd handle, which must go on working after a later image has come to mention it.
 */
#pragma once

#include "resolve.h"

/* For a selector that no image mentions; 0 if the system has none of that name either. */
uint32_t handle_of_system_selector(const Snapshot *world, Bytes name);
/* It takes any number, and reads nothing outside the segment and the system. */
Selector selector_of_handle(const Snapshot *world, uint32_t handle);
