/* The index from addresses to methods, against a plain search, on seeded images whose lists overlap and share code. */
#include "test_world.h"

#include "addresses.h"

enum { BASE = 0x10000, METHOD_BYTES = 8, CLASSES = 30, MOST_METHODS = 6 };

static uint32_t next_random(uint64_t *state, uint32_t below)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 33) % below;
}

/* Each list's methods lie within `spread` places of its own start. A large spread makes every list overlap others. */
static PackImage *random_image(uint64_t seed, uint32_t places, uint32_t spread)
{
    PackImage *image = test_image();
    image->base_address = BASE;
    image->end_address = BASE + (uint64_t)(places + spread) * METHOD_BYTES;
    for (uint32_t c = 0; c < CLASSES; c++) {
        PackClass cls = {.name = pack_intern(&scratch, image, arena_printf(&scratch, "C%u", c))};
        cls.body.flags = PACK_CLASS_ROOT;
        for (int side = 0; side < 2; side++) {
            uint32_t start = next_random(&seed, places);
            cls.body.methods[side] = (PackRange){image->methods.count, next_random(&seed, MOST_METHODS)};
            for (uint32_t i = 0; i < cls.body.methods[side].count; i++) {
                uint64_t address = BASE + (uint64_t)(start + next_random(&seed, spread)) * METHOD_BYTES;
                PackString selector = pack_intern(&scratch, image, arena_printf(&scratch, "m%u", i));
                VEC_PUSH(&scratch, &image->methods, {address, selector, .size = METHOD_BYTES / 2});
            }
        }
        VEC_PUSH(&scratch, &image->class_list, pack_link_to_class(c));
        VEC_PUSH(&scratch, &image->classes, cls);
    }
    return image;
}

/* The methods with the last start at or before the address: instance methods first, and each side in the file's order.
 */
static DefinitionList plain_search(const Snapshot *world, const Image *image, uint64_t address)
{
    DefinitionList found = {0};
    uint64_t nearest = 0;
    for (uint32_t number = 0; number < 2 * CLASSES; number++) {
        const Class *cls = ITEMS(Class, world, image->classes) + number % CLASSES;
        const MethodList *list = MAYBE(MethodList, world, cls->sides[number / CLASSES].methods);
        for (uint32_t i = 0; list && i < list->count; i++) {
            uint64_t start = list_methods(list)[i].address;
            if (start > address || start < nearest)
                continue;
            if (start > nearest)
                found.count = 0;
            nearest = start;
            VEC_PUSH(&scratch, &found, {list, i});
        }
    }
    return found;
}

static bool agrees(const Snapshot *world, const Image *image, uint64_t address)
{
    DefinitionList expected = plain_search(world, image, address);
    AddressMatch match = image_method_at(world, image, address);
    DefinitionList folded = image_methods_folded(&scratch, world, image, match);
    bool same = folded.count == expected.count;
    for (uint32_t i = 0; same && i < expected.count; i++)
        same = folded.items[i].list == expected.items[i].list && folded.items[i].index == expected.items[i].index;
    if (!same || !expected.count)
        return same && match.status == STATUS_NOT_FOUND;

    uint64_t offset = address - definition_method(expected.items[0])->address;
    return match.method.list == expected.items[0].list && match.method.index == expected.items[0].index &&
           match.offset == offset && match.status == (offset < METHOD_BYTES / 2 ? STATUS_FOUND : STATUS_NOT_FOUND);
}

static const struct {
    uint32_t places;
    uint32_t spread;
} SHAPES[] = {{1, 1}, {20, 3}, {300, 4}, {300, 300}, {5000, 8}};

TEST_EACH(every_address_leads_to_the_methods_that_a_plain_search_finds, COUNT_OF(SHAPES))
{
    TestWorld test;
    test_world_open(&test);
    PackImage *pack = random_image((uint64_t)row, SHAPES[row].places, SHAPES[row].spread);
    assert_ok(test_world_register(&test, 1, (const char *[]){"/Kit"}, &pack));
    Snapshot world = test_world_snapshot(&test);
    const Image *image = AT(Image, &world, world.commit->images.head);
    for (uint64_t address = BASE - METHOD_BYTES; address < pack->end_address; address += 3)
        if (!agrees(&world, image, address))
            ck_abort_msg("the index is wrong at 0x%llx", (unsigned long long)address);
    world_close(&test.world);
}
