/* Finds the daemon that a destination means, and starts it where that is allowed. */
#pragma once

#include "locations.h"

enum { CONNECTION_NO_START = 1 };

typedef struct {
    Path socket; /* the one that was asked for */
    SocketOrigin origin;
    unsigned flags;
} Destination;

/* Returns a connected descriptor, and says which socket answered. */
int dial(const Destination *destination, Path *reached, Error *error);
/* Whether a client started the daemon behind that descriptor, and dial() would start another program in its place. */
bool dial_could_replace(const Destination *destination, int fd);
