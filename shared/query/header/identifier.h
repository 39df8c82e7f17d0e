/* Names from binaries are arbitrary bytes. These turn them into identifiers, so that no name can become code. */
#pragma once

#include "text.h"

/* The name itself if C allows it for a variable, a field or a tag; otherwise one like it. */
const char *identifier_for(Arena *arena, const char *name);
/* The same for a class, which also must not take the name of a type of the language. */
const char *identifier_for_class(Arena *arena, const char *name);

/* Whether the text has only the characters of an identifier. It may be a keyword. */
bool identifier_is_word(const char *text);
/* Whether a compiler would read the selector in a method's declaration. */
bool identifier_is_selector(Arena *arena, const char *selector);
