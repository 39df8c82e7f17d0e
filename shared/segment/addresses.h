/* From an address in an image to the method whose code holds it. It needs no symbols, and works on unlinked images. */
#pragma once

#include "resolve.h"

typedef struct {
    /*
     * STATUS_FOUND if the address lies in the method. STATUS_UNKNOWN if the file does not tell where the method ends.
     * STATUS_NOT_FOUND if it lies past the method's end, or if there is no method.
     */
    Status status;
    Definition method; /* the last that starts at or before the address; none if the address is outside the image */
    uint64_t offset;   /* from that method's start */
    uint32_t run;      /* for image_methods_folded() */
} AddressMatch;

/* The address is unslid. This allocates nothing. */
AddressMatch image_method_at(const Snapshot *snapshot, const Image *image, uint64_t address);

/* Every method that starts where the match's does, that one first: several, where the linker folded equal code. */
DefinitionList image_methods_folded(Arena *arena, const Snapshot *snapshot, const Image *image, AddressMatch match);

/* Starts to load the whole of a typical list. Where its methods lie depends on its count, which would be two waits. */
static inline void list_prefetch(const MethodList *list)
{
    enum { LINES = 12 };
    for (size_t line = 0; line < LINES; line++)
        __builtin_prefetch((const char *)list + line * CACHE_LINE);
}

/* Turns a method's stored address into that of its first byte. On 32-bit ARM, the lowest bit marks Thumb code. */
static inline uint64_t image_code_mask(const Snapshot *snapshot, const Image *image)
{
    bool has_thumb = image->arch && memcmp(AT(char, snapshot, image->arch), "armv", strlen("armv")) == 0;
    return has_thumb ? ~UINT64_C(1) : UINT64_MAX;
}
