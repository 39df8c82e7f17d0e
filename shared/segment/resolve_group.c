/* Takes a group of look-ups through each step together, so that their waits for memory overlap. */
#include "prefetch.h"

typedef struct {
    HashedMessage message;
    Receiver start; /* the receiver, or a superclass that the search is sure to reach with nothing found */
    Ref selector;
} Search;

/* Those of its categories are in one index for the whole world. */
static inline void prefetch_methods(const Snapshot *world, const Side *side, Ref selector)
{
    __builtin_prefetch(world->base + side->methods);
    __builtin_prefetch(world->base + side->methods + CACHE_LINE);
    if (stamp_is_set(world, &side->overridden))
        __builtin_prefetch(
            table_home(world, &world->commit->overrides, hash_of_pair(world, ref_of(world, side), selector)));
}

/* Moves past a side that cannot matter, or else asks for its methods. Returns whether it moved. */
static inline bool skip_side(const Snapshot *world, Search *search)
{
    if (!search->start || search->start & RECEIVER_SYSTEM)
        return false;
    const Side *side = AT(Side, world, search->start);
    if (side->flags || side_may_have(side, search->selector)) {
        prefetch_methods(world, side, search->selector);
        return false;
    }
    search->start = side->next;
    __builtin_prefetch(world->base + search->start);
    return true;
}

static void skip_sides(const Snapshot *world, Search *searches, size_t count)
{
    Search *moving[RESOLVE_GROUP];
    for (size_t i = 0; i < count; i++)
        moving[i] = &searches[i];
    for (size_t left; count; count = left) {
        left = 0;
        for (size_t i = 0; i < count; i++) {
            moving[left] = moving[i];
            left += skip_side(world, moving[i]);
        }
    }
}

__attribute__((flatten)) void resolve_group(const Snapshot *world, const Message *messages, size_t count,
                                            Resolution *resolutions)
{
    Search searches[RESOLVE_GROUP];
    Search *const end = searches + count;
    for (size_t i = 0; i < count; i++) {
        searches[i].message = message_hash(world, messages[i]);
        message_prefetch_slots(world, &searches[i].message);
    }
    for (Search *search = searches; search < end; search++)
        message_probe(world, &search->message);
    for (Search *search = searches; search < end; search++) {
        search->start = message_receiver(world, &search->message);
        search->selector = message_selector(world, &search->message);
        __builtin_prefetch(world->base + search->start);
    }
    skip_sides(world, searches, count);
    for (size_t i = 0; i < count; i++) {
        resolutions[i] =
            resolve_selector(world, searches[i].start, &(Selector){searches[i].selector, messages[i].selector});
        if (resolutions[i].winner.list)
            __builtin_prefetch(definition_method(resolutions[i].winner));
    }
}
