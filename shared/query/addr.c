/* From the addresses of a crash report to methods. It needs no symbols, and blames no method without its extent. */
#include "query.h"
#include "survey.h"

typedef struct {
    uint64_t start;
    uint32_t order;
    Definition definition;
} Extent;

typedef VEC(Extent) ExtentList;

static int compare_extents(const void *left, const void *right)
{
    const Extent *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static ExtentList extents_of(Arena *arena, const Snapshot *world, const Image *image)
{
    uint64_t thumb_bit = text_starts_with(text_at(world, image->arch) ?: "", "armv");
    RefList lists = image_method_lists(arena, world, image);
    ExtentList extents = {0};
    VEC_EACH (ref, &lists) {
        const MethodList *list = AT(MethodList, world, *ref);
        for (uint32_t i = 0; i < list->count; i++)
            if (list_methods(list)[i].address)
                VEC_PUSH(arena, &extents, {list_methods(list)[i].address & ~thumb_bit, extents.count, {list, i}});
    }
    VEC_SORT(&extents, compare_extents);
    return extents;
}

/* The methods with the last start at or below the address: several, where the linker folded identical code. */
static ExtentList extents_before(const ExtentList *extents, uint64_t address)
{
    uint32_t end = 0;
    for (uint32_t high = extents->count; end < high;) {
        uint32_t middle = end + (high - end) / 2;
        if (extents->items[middle].start <= address)
            end = middle + 1;
        else
            high = middle;
    }
    uint32_t first = end;
    while (first && extents->items[first - 1].start == extents->items[end - 1].start)
        first--;
    return end ? (ExtentList){extents->items + first, end - first} : (ExtentList){0};
}

static Value symbol_of(Arena *arena, const Snapshot *world, Definition definition)
{
    return value_text(definition_symbol(arena, world, definition, definition_source_category(world, definition)));
}

static void emit_address(Query *query, const Image *image, const ExtentList *extents, uint64_t given, uint64_t slide)
{
    const Snapshot *world = query->world;
    Arena *arena = query->scratch;
    uint64_t address = given - slide;
    bool inside = address >= image->base_address && address < image->end_address;
    ExtentList nearest = inside ? extents_before(extents, address) : (ExtentList){0};
    Status status = STATUS_NOT_FOUND;
    uint64_t offset = 0;
    if (nearest.count) {
        uint32_t size = definition_method(nearest.items->definition)->size;
        offset = address - nearest.items->start;
        status = !offset || offset < size ? STATUS_FOUND : size ? STATUS_NOT_FOUND : STATUS_UNKNOWN;
    }
    ValueList folded = {0};
    bool found = status == STATUS_FOUND;
    for (uint32_t i = 1; found && i < nearest.count; i++)
        VEC_PUSH(arena, &folded, symbol_of(arena, world, nearest.items[i].definition));
    query_emit(query, MAP_OF({"address", value_address(given)}, {"status", value_text(status_name(status))},
                             {"image", value_text(inside ? image_label(world, ref_of(world, image)) : NULL)},
                             {"image_offset", inside ? value_number(address - image->base_address) : NIL},
                             {"method", found ? symbol_of(arena, world, nearest.items->definition) : NIL},
                             {"offset", found ? value_number(offset) : NIL}, {"folded", value_list(folded)}));
}

static int query_addr(Query *query)
{
    const Image *image;
    int r = image_find(query->arena, query->world, value_get_text(query->arguments, "image"), &image, query->error);
    if (r < 0)
        return r;
    Value load_address = value_get(query->arguments, "load_address");
    uint64_t slide = load_address.type == VALUE_NIL ? 0 : value_as_number(load_address) - image->base_address;
    ExtentList extents = extents_of(query->arena, query->world, image);
    ValueList addresses = value_get_list(query->arguments, "addresses");
    VEC_EACH (address, &addresses)
        emit_address(query, image, &extents, value_as_number(*address), slide);
    return 0;
}

const Question QUESTION_ADDR = {
    {"addr",
     "The methods that addresses lie in",
     {WORLD_PARAM, {"image", PARAM_TEXT}, {"addresses", PARAM_NUMBERS}},
     {{"load_address", PARAM_NUMBER}}},
    query_addr,
};
