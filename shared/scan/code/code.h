/*
 * Finds what an image's code refers to, and adds that to its pack as facts.
 *
 *   functions.c    cuts the code into functions
 *   arm64.c        decode each function from start to end, once, and tell the tracker what each instruction does
 *   x86_64.c
 *   tracker.c      follows addresses and selectors through registers, and records the function's references
 *   targets.c      says what lies at an address: a selector's slot, a class, a stub or a function
 *   relocations.c  supplies the addresses that an object file's instructions still lack
 */
#pragma once

#include "image.h"

/* Call it after metadata_read(), whose methods and classes it uses. */
void code_read(MappedImage *image);
