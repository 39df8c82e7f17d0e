/* Shows Swift's names readably in text for people, and notices when that makes two of them look alike. */
#pragma once

#include "text.h"

/*
 * As swift_readable(), but a text in which two different names would look alike stays as it is. It remembers which
 * stored name each display name has stood for.
 */
const char *readable_text(Arena *arena, const char *text);

/* A sentence about two names that were shown alike, which is given once; NULL if there is none left. */
const char *readable_next_clash(void);
