/* From Objective-C type encodings to C declarations that a compiler accepts, whatever bytes the encoding holds. */
#pragma once

#include "map.h"
#include "text.h"

/* Collects what the declarations need ahead of them. */
typedef struct {
    Arena *arena;
    TextBuilder forwards; /* lines such as "@class Cart;" */
    Map declared;
} Declarations;

typedef enum {
    TYPE_IN_SIGNATURE, /* a struct is named by its tag */
    TYPE_IN_STORAGE,   /* a struct is spelled out, since an ivar's type must be complete */
} TypeUse;

/*
 * Declares `name`, which may be "", as the type at `*encoding`, and moves past that type. Gives NULL for a type that
 * it cannot read: a vector, Swift's empty encoding, damage.
 */
const char *encoding_declare(Declarations *declarations, const char **encoding, const char *name, TypeUse use);
/* The name itself if C allows it; otherwise one like it. */
const char *encoding_identifier(Arena *arena, const char *name);
/* Whether it has only the characters of an identifier. It may be a keyword. */
bool encoding_is_word(const char *text, size_t size);
/* The identifier for a name, declared ahead after `keyword`: @class, @protocol, struct or union. */
const char *declarations_forward(Declarations *declarations, const char *keyword, const char *name);
