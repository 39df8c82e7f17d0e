/*
 * The section is cut into blocks of 32 bytes. Each block knows the string index of the first name that starts in it,
 * and has a bit for each start. So the index of any name is that first one plus the count of the bits before it.
 */
#include "name_pool.h"

#include "bounds.h"

enum { BLOCK_BYTES = 32 };

typedef struct NameBlock {
    uint32_t starts;  /* a bit for each byte */
    PackString first; /* of the names that start here */
} NameBlock;

static void add_names(NamePool *pool, MappedImage *image, const Section *section)
{
    View names = image_view(image, section->address, section->size, "a section");
    NameBlock *blocks = ARENA_ARRAY(image->arena, NameBlock, names.size / BLOCK_BYTES + 1);
    *pool = (NamePool){section->address, names.size, blocks};

    uint64_t at = 0;
    while (at < names.size) {
        const char *name = (const char *)names.data + at;
        uint64_t length = strnlen(name, names.size - at);
        bool ends_in_section = length < names.size - at;
        if (length && length <= LIMIT_NAME_BYTES && ends_in_section) {
            NameBlock *block = &blocks[at / BLOCK_BYTES];
            PackString string = pack_add_string(image->arena, &image->pack, name);
            if (!block->starts)
                block->first = string;
            block->starts |= 1U << (at % BLOCK_BYTES);
        }
        at += length + 1;
    }
}

void name_pool_fill(NamePool *pool, MappedImage *image)
{
    if (image->pack.kind == PACK_KIND_OBJECTS)
        return;
    VEC_EACH (section, &image->files.items->sections)
        if (!pool->size && section->size && text_equal(section->name, "__objc_methname"))
            add_names(pool, image, section);
}

/* __builtin_popcount() is a call into libgcc, unless the build may assume a recent processor. */
static uint32_t count_bits(uint32_t bits)
{
    uint32_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

PackString name_pool_find(const NamePool *pool, uint64_t address)
{
    uint64_t at = address - pool->address;
    if (at >= pool->size)
        return 0;
    const NameBlock *block = &pool->blocks[at / BLOCK_BYTES];
    uint32_t bit = 1U << (at % BLOCK_BYTES);
    if (!(block->starts & bit))
        return 0;
    return block->first + count_bits(block->starts & (bit - 1));
}
