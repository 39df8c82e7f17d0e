/* Spells types (encoding.h) as C declarations that a compiler accepts with no SDK. */
#pragma once

#include "encoding.h"
#include "map.h"

/* Collects the forward declarations that the types of one header need. Zeroed but for its arena, it is empty. */
typedef struct {
    Arena *arena;      /* lasts for the whole header */
    TextBuilder lines; /* such as "@class Cart;", that have not been written out yet */
    Map known;         /* every line so far */
    Map tags;          /* the keyword that each tag was declared with */
} Forwards;

typedef enum {
    PLACE_RESULT,    /* here and in the next two, a struct is named by its tag */
    PLACE_PARAMETER, /* may be an array */
    PLACE_PROPERTY,
    PLACE_STORAGE, /* an ivar or a field: a struct is spelled out, since the type must be complete */
} Place;

/* Declares `name`, which may be "", as that type. NULL if C does not allow the type in that place. */
const char *declaration_of(Arena *arena, Forwards *forwards, const Type *type, const char *name, Place place);

/* Declares a protocol ahead, and gives its identifier. */
const char *forwards_add_protocol(Arena *arena, Forwards *forwards, const char *name);
/* The lines that were added since the last call. */
const char *forwards_take(Arena *arena, Forwards *forwards);
