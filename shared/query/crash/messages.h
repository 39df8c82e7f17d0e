/* Finds the messages that say what went wrong, wherever they stand in a line. */
#pragma once

#include "draft.h"

/*
 * Tells the draft of each message in a cleaned line, and says whether there was one. The line before, or its end, lies
 * just before it in memory, from `previous` on, so that a message that was wrapped is still found.
 */
bool messages_find(Draft *draft, const char *previous, const char *line);
/* Takes the first method that a line names as an unrecognized selector; false if it names none. */
bool messages_find_bare_method(Arena *arena, const char *line, Failure *failure);

/* The message in its usual words, without the receiver's address; NULL if none was stated. */
const char *failure_text(Arena *arena, const Failure *failure);
