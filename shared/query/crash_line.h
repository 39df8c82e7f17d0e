/* Reads an "unrecognized selector" line as it stands in a log. */
#pragma once

#include "names.h"

/* What marks the line in a log, in either case. */
#define CRASH_WORDS "unrecognized selector"

/* Whatever precedes and follows the method is passed over. The parts point into the arena. */
int crash_line_parse(Arena *arena, const char *line, Message *message, Error *error);
/* The class that a programmer knows a private or generated one as: NSString for __NSCFString. NULL if none. */
const char *crash_line_public_class(const char *name);
