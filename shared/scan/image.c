/* The memory of a mapped image: finding the bytes at an address, and laying fixups over them. */
#include "image.h"

#include "bounds.h"

#include <assert.h>
#include <inttypes.h>

enum { BIND_COST = 64 };

/* Region.bound has a bit for the smallest pointer, and so a byte for eight of them. */
enum { BYTES_PER_BIT = 4, BYTES_PER_BOUND_BYTE = 8 * BYTES_PER_BIT };

static uint8_t bound_bit(uint64_t offset)
{
    return (uint8_t)(1U << (offset / BYTES_PER_BIT % 8));
}

void image_finish_errand(MappedImage *image)
{
    ImageErrand *errand = image->errand;
    errand_finish(&errand->errand);
    if (errand->result == -ERROR_SYSTEM)
        arena_unwind(image->arena);
    if (errand->result < 0)
        guard_pass_on(image->guard, &errand->error);
}

void image_add_region(MappedImage *image, uint64_t address, View content)
{
    guard_spend(image->guard, content.size);
    if (content.size)
        VEC_PUSH(image->arena, &image->regions, {address, content});
}

static int compare_regions(const void *a, const void *b)
{
    uint64_t left = ((const Region *)a)->address;
    uint64_t right = ((const Region *)b)->address;
    return (left > right) - (left < right);
}

void image_sort_regions(MappedImage *image)
{
    VEC_SORT(&image->regions, compare_regions);
    for (uint32_t i = 1; i < image->regions.count; i++) {
        const Region *before = &image->regions.items[i - 1];
        const Region *region = &image->regions.items[i];
        if (region->address - before->address < before->content.size)
            guard_damaged(image->guard, "its segments or sections overlap at 0x%" PRIx64, region->address);
    }
}

Region *image_find_region(MappedImage *image, uint64_t address)
{
    /* An address below the start wraps around to a huge offset, so one comparison tests both ends. */
    if (image->recent && address - image->recent->address < image->recent->content.size)
        return image->recent;

    uint32_t low = 0;
    uint32_t high = image->regions.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        Region *region = &image->regions.items[middle];
        if (address < region->address) {
            high = middle;
        } else if (address - region->address >= region->content.size) {
            low = middle + 1;
        } else {
            image->recent = region;
            return region;
        }
    }
    return NULL;
}

bool image_owns(const MappedImage *image, uint64_t address)
{
    if (!image->in_cache)
        return true;
    VEC_EACH (segment, &image->files.items[0].segments)
        if (address - segment->address < segment->size)
            return true;
    return false;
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
    if (region->decode)
        pointer.address = region->decode(region->format, pointer.address);
    if (region->bound && region->bound[offset / BYTES_PER_BOUND_BYTE] & bound_bit(offset))
        pointer.import = map_get_number(&image->imports, address).pointer;
    if (pointer.import && !pointer.import->rebased)
        pointer.address = 0;
    return pointer;
}

View image_plain_pointers(MappedImage *image, uint64_t address, uint64_t size)
{
    Region *region = region_holding(image, address, size, "a list");
    if (region->decode)
        return (View){0};
    uint64_t offset = address - region->address;
    uint64_t last = (offset + size) / BYTES_PER_BOUND_BYTE;
    for (uint64_t i = offset / BYTES_PER_BOUND_BYTE; region->bound && i <= last; i++)
        if (region->bound[i])
            return (View){0};
    return view_part(&region->content, offset, size, "a list");
}

void image_write(MappedImage *image, uint64_t address, uint64_t value, size_t size)
{
    assert(size <= sizeof value);
    Region *region = region_holding(image, address, size, "a fixup");
    if (!region->copy) {
        region->copy = arena_copy(image->arena, region->content.data, region->content.size);
        region->content.data = region->copy;
    }
    memcpy(region->copy + (address - region->address), &value, size);
}

void image_bind(MappedImage *image, uint64_t address, const Import *import)
{
    Region *region = region_holding(image, address, image->word_size, "a bind");
    uint64_t offset = address - region->address;
    guard_spend(image->guard, BIND_COST);
    if (!region->bound)
        region->bound = arena_alloc(image->arena, region->content.size / BYTES_PER_BOUND_BYTE + 1, 1);
    region->bound[offset / BYTES_PER_BOUND_BYTE] |= bound_bit(offset);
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
