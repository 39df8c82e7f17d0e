/* Builds small packs and loads them, for the unit tests of the loader and its readers. */
#include "test_world.h"

void test_world_open(TestWorld *test)
{
    *test = (TestWorld){.world.source = memory_store_source(&test->store)};
    assert_ok(world_restore(&test->world, &failure));
    world_publish(&test->world);
}

static int run(TestWorld *test, WriteRequest *request, Write write)
{
    write.arena = &scratch;
    write.byte_limit = test->byte_limit;
    int r = world_prepare(&test->world, request, &write, &failure);
    if (r < 0)
        return r;
    if (test->store_is_full) {
        world_abandon(&write);
        return error_set(&failure, ERROR_STORE, "the store is full");
    }
    memory_store_commit(&test->store, &write);
    return 0;
}

int test_world_register(TestWorld *test, size_t count, const char *const *keys, PackImage *const *images)
{
    Pack pack = {0};
    PackProcess process = {"test"};
    for (uint32_t i = 0; i < count; i++) {
        VEC_PUSH(&scratch, &pack.images, pack_image_encode(&scratch, images[i]));
        VEC_PUSH(&scratch, &pack.digests, pack_digest(&scratch, pack.images.items[i]));
        VEC_PUSH(&scratch, &process.placements, {keys[i], PACK_ROLE_GIVEN, i});
    }
    VEC_PUSH(&scratch, &pack.processes, process);
    return run(test, request_register,
               (Write){.method = "register", .arguments = MAP_OF({"base", value_text("none")}), .pack = &pack});
}

int test_world_change(TestWorld *test, const char *method, Value arguments)
{
    WriteRequest *request = text_equal(method, "unregister") ? request_unregister : request_change;
    return run(test, request, (Write){.method = method, .arguments = arguments});
}

int test_world_register_class(TestWorld *test, const char *key, const char *name, uint64_t address)
{
    PackImage *image = test_image();
    test_image_add_class(image, name, address);
    return test_world_register(test, 1, &key, &image);
}

Snapshot test_world_snapshot(TestWorld *test)
{
    assert_ok(world_restore(&test->world, &failure));
    return snapshot_take(world_publish(&test->world)->mapping.base);
}

PackImage *test_image(void)
{
    PackImage *image = ARENA_NEW(&scratch, PackImage);
    *image = (PackImage){"arm64", "ios", "", "", PACK_KIND_DYLIB, PACK_IMAGE_OBJC, .word_size = 8};
    return image;
}

static PackBody body_with_value(PackImage *image, uint64_t address, uint32_t flags)
{
    VEC_PUSH(&scratch, &image->methods, {address, pack_intern(&scratch, image, "value")});
    return (PackBody){.methods[0] = {image->methods.count - 1, 1}, .flags = flags};
}

static PackString class_symbol(PackImage *image, const char *name)
{
    return pack_intern(&scratch, image, arena_printf(&scratch, "_OBJC_CLASS_$_%s", name));
}

void test_image_add_class(PackImage *image, const char *name, uint64_t address)
{
    PackLink link = pack_link_to_class(image->classes.count);
    VEC_PUSH(&scratch, &image->classes,
             {.name = pack_intern(&scratch, image, name), .body = body_with_value(image, address, PACK_CLASS_ROOT)});
    VEC_PUSH(&scratch, &image->class_list, link);
    VEC_PUSH(&scratch, &image->exports, {.symbol = class_symbol(image, name), .target = link});
}

void test_image_add_category(PackImage *image, const char *target, uint64_t address)
{
    VEC_PUSH(&scratch, &image->category_list, image->categories.count);
    VEC_PUSH(&scratch, &image->categories,
             {.name = pack_intern(&scratch, image, "Extra"),
              .target = pack_link_to_bind(image->binds.count),
              .body = body_with_value(image, address, PACK_CATEGORY_INSTANCE_SIDE)});
    VEC_PUSH(&scratch, &image->binds, {class_symbol(image, target), PACK_ORDINAL_FLAT});
}

uint64_t address_of(const Snapshot *snapshot, const char *query)
{
    Message message;
    Error error;
    Definition winner = {0};
    if (message_parse(query, &message, &error) == 0)
        winner = resolve_message(snapshot, &message).winner;
    return winner.list ? definition_implementation(snapshot, winner).address : 0;
}
