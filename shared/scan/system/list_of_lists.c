/* objc4's relative_list_list_t: an entry size, a count, and a word for each list. */
#include "list_of_lists.h"

#include <inttypes.h>

enum { TAG = 1, HEADER_SIZE = 8, ENTRY_SIZE = 8, IMAGE_NUMBER_BITS = 16 };

typedef struct {
    uint64_t address; /* of the first entry */
    View entries;
    uint32_t count;
} ListOfLists;

static bool is_list_of_lists(const MappedImage *image, uint64_t pointer)
{
    return image->in_cache && pointer & TAG;
}

static ListOfLists open_lists(MappedImage *image, uint64_t pointer)
{
    uint64_t address = pointer - TAG;
    View header = image_view(image, address, HEADER_SIZE, "a list of lists");
    uint32_t entry_size = view_u32(&header, 0);
    uint32_t count = view_u32(&header, 4);
    if (entry_size != ENTRY_SIZE || !count)
        guard_fail(image->guard, ERROR_INPUT,
                   "has a list of lists at 0x%" PRIx64
                   " with %u entries of %u bytes, a layout that objcd does not know",
                   address, count, entry_size);
    View entries = image_view(image, address + HEADER_SIZE, (uint64_t)count * ENTRY_SIZE, "a list of lists");
    return (ListOfLists){address + HEADER_SIZE, entries, count};
}

/*
 * An entry has the number of the list's library, and above it the distance to the list. The number is not needed, since
 * a list is found through its category, which is in that library. A distance of zero stands for an empty list.
 */
static uint64_t list_at(const ListOfLists *lists, uint32_t position)
{
    uint64_t offset = (uint64_t)position * ENTRY_SIZE;
    uint64_t distance = view_u64(&lists->entries, offset) >> IMAGE_NUMBER_BITS;
    return distance ? lists->address + offset + sign_extend(distance, 64 - IMAGE_NUMBER_BITS) : 0;
}

uint64_t list_of_lists_own(MappedImage *image, uint64_t pointer)
{
    if (!is_list_of_lists(image, pointer))
        return pointer;
    ListOfLists lists = open_lists(image, pointer);
    return list_at(&lists, lists.count - 1);
}

uint32_t list_of_lists_position(MappedImage *image, uint64_t pointer, uint64_t list)
{
    if (!list || !is_list_of_lists(image, pointer))
        return LIST_NOT_ATTACHED;
    ListOfLists lists = open_lists(image, pointer);
    guard_spend(image->guard, lists.count);
    for (uint32_t position = 0; position + 1 < lists.count; position++)
        if (list_at(&lists, position) == list)
            return position;
    return LIST_NOT_ATTACHED;
}
