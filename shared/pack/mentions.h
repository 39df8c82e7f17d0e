/*
 * The fact "mentions": the words in an image's constant strings, and in the nibs, storyboards and property lists of
 * its bundle. The runtime can be asked for a class, a selector or a key by such a word, so `unused` must keep whatever
 * has one for its name. docs/uses.md has the encoding.
 */
#pragma once

#include "fact.h"

/* It has no tables: each of its strings is a word. A word can come more than once. */
typedef struct {
    PackStrings words;
} Mentions;

extern const FactKind FACT_MENTIONS;
