/* The methods that a declared property stands for. */
#pragma once

#include "arena.h"

typedef struct {
    const char *getter;
    const char *setter; /* NULL if it is read-only */
} Accessors;

/* `attributes` is as the runtime has it, such as T@"NSString",C,N,GisOpen. Either argument may be NULL. */
Accessors property_accessors(Arena *arena, const char *name, const char *attributes);
/* The value of one attribute, such as G for the getter; NULL if the property lacks it. */
const char *property_attribute(Arena *arena, const char *attributes, char letter);
