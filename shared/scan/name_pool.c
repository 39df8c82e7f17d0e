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
    *pool =
        (NamePool){section->address, names.size, ARENA_ARRAY(image->arena, NameBlock, names.size / BLOCK_BYTES + 1)};
    for (uint64_t at = 0, length; at < names.size; at += length + 1) {
        const char *name = (const char *)names.data + at;
        length = strnlen(name, names.size - at);
        if (!length || length > LIMIT_NAME_BYTES || length == names.size - at)
            continue;
        NameBlock *block = &pool->blocks[at / BLOCK_BYTES];
        PackString string = pack_add_string(image->arena, &image->pack, name);
        block->first = block->starts ? block->first : string;
        block->starts |= 1U << at % BLOCK_BYTES;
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

PackString name_pool_find(const NamePool *pool, uint64_t address)
{
    uint64_t at = address - pool->address;
    if (at >= pool->size)
        return 0;
    const NameBlock *block = &pool->blocks[at / BLOCK_BYTES];
    uint32_t bit = 1U << at % BLOCK_BYTES;
    return block->starts & bit ? block->first + (PackString)__builtin_popcount(block->starts & (bit - 1)) : 0;
}
