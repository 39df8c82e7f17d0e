/*
 * A linker may merge categories with each other, or into their class, and the metadata then no longer says which
 * category a method was written in. Its symbol, -[Class(Category) selector], still does. That is its *origin*.
 */
#pragma once

#include "image.h"

/* Zeroed but for its image, it has no symbols. */
typedef struct {
    MappedImage *image;
    Map by_key; /* chains of Origin */
    VEC(const struct Origin *) all;
} Origins;

/* Takes any symbol that starts with - or +, and keeps those that name a category. */
void origins_note_symbol(Origins *origins, uint64_t address, const char *name);
/* Sets the origin of each method whose symbol names another category than the one that it is stored in. */
void origins_apply(Origins *origins);
/* The class that a symbol stands for, or "". */
const char *class_in_symbol(const char *symbol);
