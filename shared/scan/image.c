#include "image.h"

#include "bounds.h"

#include <inttypes.h>

enum { BIND_COST = 64 };

void image_add_region(MappedImage *image, uint64_t address, View content)
{
    guard_spend(image->guard, content.size);
    if (content.size)
        VEC_PUSH(image->arena, &image->regions, {address, content});
}

static int compare_regions(const void *a, const void *b)
{
    uint64_t left = ((const Region *)a)->address, right = ((const Region *)b)->address;
    return (left > right) - (left < right);
}

void image_sort_regions(MappedImage *image)
{
    VEC_SORT(&image->regions, compare_regions);
    for (uint32_t i = 1; i < image->regions.count; i++) {
        const Region *before = &image->regions.items[i - 1];
        if (image->regions.items[i].address - before->address < before->content.size)
            guard_damaged(image->guard, "its segments or sections overlap at 0x%" PRIx64, before[1].address);
    }
}

Region *image_find_region(MappedImage *image, uint64_t address)
{
    if (image->recent && address - image->recent->address < image->recent->content.size)
        return image->recent;
    for (uint32_t low = 0, high = image->regions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        Region *region = &image->regions.items[middle];
        if (address < region->address)
            high = middle;
        else if (address - region->address >= region->content.size)
            low = middle + 1;
        else
            return image->recent = region;
    }
    return NULL;
}

static Region *region_holding(MappedImage *image, uint64_t address, uint64_t size, const char *what)
{
    Region *region = image_find_region(image, address);
    if (!region || size > region->content.size - (address - region->address))
        guard_damaged(image->guard, "%s at 0x%" PRIx64 " lies outside its segments", what, address);
    return region;
}

View image_view(MappedImage *image, uint64_t address, uint64_t size, const char *what)
{
    Region *region = region_holding(image, address, size, what);
    return view_part(&region->content, address - region->address, size, what);
}

const char *image_text(MappedImage *image, uint64_t address)
{
    Region *region = region_holding(image, address, 1, "a name");
    return view_text(&region->content, address - region->address);
}

Pointer image_pointer(MappedImage *image, uint64_t address)
{
    Region *region = region_holding(image, address, image->word_size, "a pointer");
    uint64_t offset = address - region->address;
    Pointer pointer = {view_word(&region->content, offset, image->word_size)};
    if (region->bound && region->bound[offset / 32] & 1U << offset / 4 % 8)
        pointer.import = map_get_number(&image->imports, address).pointer;
    if (pointer.import && !pointer.import->rebased)
        pointer.address = 0;
    return pointer;
}

void image_write(MappedImage *image, uint64_t address, uint64_t value, size_t size)
{
    Region *region = region_holding(image, address, size, "a fixup");
    if (!region->copy)
        region->content.data = region->copy = arena_copy(image->arena, region->content.data, region->content.size);
    memcpy(region->copy + (address - region->address), &value, size);
}

void image_bind(MappedImage *image, uint64_t address, const Import *import)
{
    Region *region = region_holding(image, address, image->word_size, "a bind");
    uint64_t offset = address - region->address;
    guard_spend(image->guard, BIND_COST);
    if (!region->bound)
        region->bound = arena_alloc(image->arena, region->content.size / 32 + 1, 1);
    region->bound[offset / 32] |= 1U << offset / 4 % 8;
    map_at_number(image->arena, &image->imports, address)->pointer = (void *)import;
}

const Import *image_keep_import(MappedImage *image, Import import)
{
    Import *kept = ARENA_NEW(image->arena, Import);
    *kept = import;
    return kept;
}

PackString image_name(MappedImage *image, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    if (length > LIMIT_NAME_BYTES)
        guard_fail(image->guard, ERROR_LIMIT, "has a name, %.40s..., that is over the limit of %d bytes", name,
                   (int)LIMIT_NAME_BYTES);
    return pack_intern(image->arena, &image->pack, name);
}
