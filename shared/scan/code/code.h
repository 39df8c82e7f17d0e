/*
 * Finds what an image's code refers to, and adds that to its pack as facts.
 *
 *   functions.c    cuts the code into functions
 *   arm64.c        decode each function from start to end, once, and tell the tracker what each instruction does
 *   x86_64.c
 *   tracker.c      follows addresses and selectors through registers, and records the function's references
 *   targets.c      says what lies at an address: a selector's slot, a class, a stub or a function
 *   relocations.c  supplies the addresses that an object file's instructions still lack
 *   brief.c        says what can be skipped when only `check` will read the result
 */
#pragma once

#include "image.h"

/* Call it after metadata_read(), whose methods and classes it uses. */
void code_read(MappedImage *image);
/* The same, but only as far as the rules of `check` need: see FACT_BRIEF_REFERENCES. */
void code_read_briefly(MappedImage *image);
