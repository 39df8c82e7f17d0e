/*
 * A search has two steps. The image's CodeRuns tell which list has the last method before the address, and that list is
 * then read through, since its methods are in no order of address.
 */
#include "addresses.h"

/* The last run that starts at or before the offset. There must be one. The loop has no branch to mispredict. */
static uint32_t find_run(const CodeRun *runs, uint32_t count, uint64_t offset)
{
    uint32_t first = 0;
    while (count > 1) {
        uint32_t half = count / 2;
        first += runs[first + half].offset <= offset ? half : 0;
        count -= half;
    }
    return first;
}

AddressMatch image_method_at(const Snapshot *snapshot, const Image *image, uint64_t address)
{
    const CodeRun *runs = ITEMS(CodeRun, snapshot, image->code_runs);
    uint64_t offset = address - image->base_address;
    bool is_inside = address >= image->base_address && address < image->end_address;
    if (!is_inside || !image->code_runs.count || offset < runs[0].offset)
        return (AddressMatch){STATUS_NOT_FOUND};

    uint32_t run = find_run(runs, image->code_runs.count, offset);
    const MethodList *list = AT(MethodList, snapshot, runs[run].list);
    list_prefetch(list);
    const Method *methods = list_methods(list);
    uint64_t mask = image_code_mask(snapshot, image);
    uint64_t nearest = UINT64_MAX;
    uint32_t index = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        /* For a method that starts after the address, this wraps round to a distance that is never the least. */
        uint64_t distance = address - (methods[i].address & mask);
        bool is_nearer = distance < nearest;
        index = is_nearer ? i : index;
        nearest = is_nearer ? distance : nearest;
    }

    uint32_t size = methods[index].size;
    Status status = STATUS_FOUND;
    if (nearest && nearest >= size)
        status = size ? STATUS_NOT_FOUND : STATUS_UNKNOWN;
    return (AddressMatch){status, {list, index}, nearest, run};
}

DefinitionList image_methods_folded(Arena *arena, const Snapshot *snapshot, const Image *image, AddressMatch match)
{
    DefinitionList found = {0};
    if (!match.method.list)
        return found;
    const CodeRun *runs = ITEMS(CodeRun, snapshot, image->code_runs);
    uint64_t mask = image_code_mask(snapshot, image);
    uint64_t start = definition_method(match.method)->address & mask;

    /* They are in the runs that begin at that address, and in the one before, which may be of a list met already. */
    for (uint32_t run = match.run + 1; run-- > 0;) {
        const MethodList *list = AT(MethodList, snapshot, runs[run].list);
        bool begins_earlier = image->base_address + runs[run].offset < start;
        bool is_met = false;
        for (uint32_t i = 0; begins_earlier && i < found.count; i++)
            is_met |= found.items[i].list == list;
        for (uint32_t i = 0; !is_met && i < list->count; i++)
            if ((list_methods(list)[i].address & mask) == start)
                VEC_PUSH(arena, &found, {list, i});
        if (begins_earlier)
            break;
    }
    return found;
}
