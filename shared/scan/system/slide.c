/* The versions of slide info, after dyld_cache_slide_info2, 3 and 5 in dyld's dyld_cache_format.h. */
#include "slide.h"

#include <assert.h>

#define LOW_BITS(count) ((UINT64_C(1) << (count)) - 1)
#define V3_IS_SIGNED (UINT64_C(1) << 63)

enum { V2_CHAIN_MASK = 24, V2_ADDEND = 32, V3_ADDEND = 16, V5_ADDEND = 16 };

SlideFormat slide_read_format(const View *info)
{
    uint32_t version = view_u32(info, 0);
    switch (version) {
    case 2:
        return (SlideFormat){version, view_u64(info, V2_CHAIN_MASK), view_u64(info, V2_ADDEND)};
    case 3:
        return (SlideFormat){version, .addend = view_u64(info, V3_ADDEND)};
    case 5:
        return (SlideFormat){version, .addend = view_u64(info, V5_ADDEND)};
    default:
        guard_fail(info->guard, ERROR_INPUT,
                   "has slide info of version %u, and objcd knows only 2, 3 and 5; a later release may read it",
                   version);
    }
}

/* Every version can keep a tag for the pointer's top byte. That is no part of the address, so it is dropped. */
uint64_t slide_decode(const void *format, uint64_t word)
{
    const SlideFormat *slide = format;
    if (!word)
        return 0;
    if (slide->version == 2) {
        uint64_t target = word & ~slide->chain_mask & LOW_BITS(56);
        return target ? target + slide->addend : 0;
    }
    if (slide->version == 3)
        return word & V3_IS_SIGNED ? (word & LOW_BITS(32)) + slide->addend : word & LOW_BITS(43);
    assert(slide->version == 5);
    return (word & LOW_BITS(34)) + slide->addend;
}
