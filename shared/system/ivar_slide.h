/* The rule of objc4's reconcileInstanceVariables, for a world's classes and for a system's. */
#pragma once

#include <stdint.h>

/*
 * How far a class's ivars move when its superclass has grown past their start. They keep their alignment, so
 * `alignment_mask` is one less than that of the most aligned of them.
 */
static inline uint32_t ivar_slide(uint32_t instance_start, uint32_t superclass_size, uint32_t alignment_mask)
{
    if (instance_start >= superclass_size)
        return 0;
    return (superclass_size - instance_start + alignment_mask) & ~alignment_mask;
}
