/* Finds the daemon that a destination means, and starts it where that is allowed. */
#pragma once

#include "connection.h"

/* Returns a connected descriptor, and says which socket answered. */
int dial(const Destination *destination, Path *reached, Error *error);
