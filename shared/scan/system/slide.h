/*
 * How a shared cache stores its pointers. Each mapping that holds any has *slide info*, which tells the kernel how to
 * find and rebase them. The metadata reader knows which fields are pointers, so it needs only to decode one word.
 */
#pragma once

#include "view.h"

typedef struct {
    uint32_t version;
    uint64_t chain_mask; /* of version 2: the bits that lead to the page's next pointer */
    uint64_t addend;
} SlideFormat;

/* Refuses a version that 64-bit caches are not known to use. */
SlideFormat slide_read_format(const View *info);
/* The unslid address that a stored word points to. `format` is a SlideFormat; this is a Region's `decode`. */
uint64_t slide_decode(const void *format, uint64_t word);
