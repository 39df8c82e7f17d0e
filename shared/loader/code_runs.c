/*
 * A compiler lays a class's methods out together, so in address order most methods follow one of their own list. The
 * index has an entry only where the list changes, which makes it a small fraction of one that has every method.
 */
#include "code_runs.h"

#include "addresses.h"

#include <assert.h>

typedef VEC(CodeRun) CodeRuns;

static void add_starts(const Snapshot *view, const Image *image, Ref ref, CodeRuns *starts)
{
    const MethodList *list = MAYBE(MethodList, view, ref);
    if (!list)
        return;
    assert(list->count <= starts->capacity - starts->count);
    uint64_t mask = image_code_mask(view, image);
    const Method *methods = list_methods(list);
    for (uint32_t i = 0; i < list->count; i++) {
        uint64_t offset = (methods[i].address & mask) - image->base_address;
        if (methods[i].address && offset <= UINT32_MAX)
            starts->items[starts->count++] = (CodeRun){(uint32_t)offset, ref};
    }
}

/*
 * An entry for each method. A linker folds equal functions, so methods can share an address. A search then ends at the
 * last of their entries, so the lists go in backwards: class methods and categories, which are named last, first.
 */
static CodeRuns list_starts(Arena *temp, const Snapshot *view, const Image *image)
{
    CodeRuns starts = {0};
    VEC_RESERVE(temp, &starts, image->method_count);
    for (int side = SIDE_CLASS; side >= SIDE_INSTANCE; side--) {
        for (uint32_t i = image->categories.count; i-- > 0;)
            add_starts(view, image, ITEMS(Body, view, image->categories)[i].methods[side], &starts);
        for (uint32_t i = image->classes.count; i-- > 0;)
            add_starts(view, image, ITEMS(Class, view, image->classes)[i].sides[side].methods, &starts);
    }
    return starts;
}

/* A radix sort, which keeps equal offsets in their order. qsort() would take as long as the rest of the load. */
static void sort_by_offset(Arena *temp, CodeRuns *starts)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    uint32_t bits_in_use = 0;
    VEC_EACH (start, starts)
        bits_in_use |= start->offset;

    CodeRun *spare = arena_reserve(temp, starts->count, sizeof *spare);
    uint32_t lowest_bit = bits_in_use ? (uint32_t)__builtin_ctz(bits_in_use) : 0;
    for (uint32_t shift = lowest_bit; shift < 32 && bits_in_use >> shift; shift += DIGIT_BITS) {
        /* First count each digit, and then turn the counts into the place of each digit's next entry. */
        uint32_t places[DIGITS] = {0};
        VEC_EACH (start, starts)
            places[(start->offset >> shift) % DIGITS]++;
        uint32_t total = 0;
        for (uint32_t digit = 0; digit < DIGITS; digit++) {
            uint32_t count = places[digit];
            places[digit] = total;
            total += count;
        }
        VEC_EACH (start, starts)
            spare[places[(start->offset >> shift) % DIGITS]++] = *start;

        CodeRun *sorted = spare;
        spare = starts->items;
        starts->items = sorted;
    }
}

Array code_runs_define(Writer *writer, Arena *temp, const Image *image)
{
    if (!image->method_count)
        return (Array){0};
    CodeRuns starts = list_starts(temp, &writer->view, image);
    sort_by_offset(temp, &starts);

    uint32_t count = 0;
    VEC_EACH (start, &starts)
        if (!count || start->list != starts.items[count - 1].list)
            starts.items[count++] = *start;
    if (!count)
        return (Array){0};
    return (Array){writer_add(writer, starts.items, count * sizeof(CodeRun), alignof(CodeRun)), count};
}
