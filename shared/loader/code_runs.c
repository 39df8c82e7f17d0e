/*
 * A compiler lays a class's methods out together, so in address order most methods follow one of their own list. The
 * index has an entry only where the list changes, which makes it a small fraction of one that has every method.
 *
 * Sorting every method would cost a twentieth of a large registration. So the lists are sorted first, by the span of
 * addresses that each covers, and only those whose spans overlap have their methods sorted one by one.
 */
#include "code_runs.h"

#include "addresses.h"

typedef VEC(CodeRun) CodeRuns;

/* The offsets of a list's first and last methods. */
typedef struct {
    Ref list;
    uint32_t low;
    uint32_t high;
    bool overlaps;
} Span;

typedef struct {
    const Snapshot *view;
    const Image *image;
    Arena *temp;
    uint64_t mask;
    VEC(Span) spans;
} Indexer;

/* False for a method that has no code in the image. */
static inline bool offset_of(const Indexer *indexer, const Method *method, uint32_t *offset)
{
    uint64_t distance = (method->address & indexer->mask) - indexer->image->base_address;
    *offset = (uint32_t)distance;
    return method->address && distance <= UINT32_MAX;
}

static void add_span(Indexer *indexer, Ref ref)
{
    const MethodList *list = MAYBE(MethodList, indexer->view, ref);
    if (!list)
        return;
    const Method *methods = list_methods(list);
    Span span = {ref, .low = UINT32_MAX, .high = 0};
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t offset;
        if (!offset_of(indexer, &methods[i], &offset))
            continue;
        span.low = offset < span.low ? offset : span.low;
        span.high = offset > span.high ? offset : span.high;
    }
    if (span.low <= span.high)
        VEC_PUSH(indexer->temp, &indexer->spans, span);
}

/*
 * A linker folds equal functions, so methods can share an address. A search then ends at the last of their entries, so
 * the lists go in backwards: class methods and categories, which are to be named last, come first.
 */
static void add_spans(Indexer *indexer)
{
    enum { CLASSES_AHEAD = 4 }; /* a large image's lists have left the cache by now */
    const Image *image = indexer->image;
    VEC_RESERVE(indexer->temp, &indexer->spans, 2 * (image->classes.count + image->categories.count));
    for (int side = SIDE_CLASS; side >= SIDE_INSTANCE; side--) {
        for (uint32_t i = image->categories.count; i-- > 0;)
            add_span(indexer, ITEMS(Body, indexer->view, image->categories)[i].methods[side]);
        const Class *classes = ITEMS(Class, indexer->view, image->classes);
        for (uint32_t i = image->classes.count; i-- > 0;) {
            if (i >= CLASSES_AHEAD)
                list_prefetch(AT(MethodList, indexer->view, classes[i - CLASSES_AHEAD].sides[side].methods));
            add_span(indexer, classes[i].sides[side].methods);
        }
    }
}

/* A radix sort, which keeps equal offsets in their order. */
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

/* In order of their starts, a span overlaps an earlier one if it starts before the furthest of those has ended. */
static void mark_overlaps(Indexer *indexer)
{
    /* Here `list` is the index of a span. */
    CodeRuns order = {0};
    VEC_RESERVE(indexer->temp, &order, indexer->spans.count);
    for (uint32_t i = 0; i < indexer->spans.count; i++)
        VEC_PUSH(indexer->temp, &order, {indexer->spans.items[i].low, i});
    sort_by_offset(indexer->temp, &order);

    Span *furthest = NULL;
    VEC_EACH (entry, &order) {
        Span *span = &indexer->spans.items[entry->list];
        if (furthest && span->low <= furthest->high) {
            span->overlaps = true;
            furthest->overlaps = true;
        }
        if (!furthest || span->high > furthest->high)
            furthest = span;
    }
}

/* Every offset at which the list may change, unsorted. */
static CodeRuns list_starts(const Indexer *indexer)
{
    CodeRuns starts = {0};
    VEC_RESERVE(indexer->temp, &starts, indexer->image->method_count);
    VEC_EACH (span, &indexer->spans) {
        if (!span->overlaps) {
            VEC_PUSH(indexer->temp, &starts, {span->low, span->list});
            continue;
        }
        const MethodList *list = AT(MethodList, indexer->view, span->list);
        for (uint32_t i = 0; i < list->count; i++) {
            uint32_t offset;
            if (offset_of(indexer, &list_methods(list)[i], &offset))
                VEC_PUSH(indexer->temp, &starts, {offset, span->list});
        }
    }
    return starts;
}

Array code_runs_define(Writer *writer, Arena *temp, const Image *image)
{
    Indexer indexer = {&writer->view, image, temp, image_code_mask(&writer->view, image)};
    add_spans(&indexer);
    if (!indexer.spans.count)
        return (Array){0};
    mark_overlaps(&indexer);
    CodeRuns starts = list_starts(&indexer);
    sort_by_offset(temp, &starts);

    uint32_t count = 0;
    VEC_EACH (start, &starts)
        if (!count || start->list != starts.items[count - 1].list)
            starts.items[count++] = *start;
    return (Array){writer_add(writer, starts.items, count * sizeof(CodeRun), alignof(CodeRun)), count};
}
