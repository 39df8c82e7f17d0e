/* shared/pack and pack_image. Every pack is untrusted, and a later release's must still be readable. */
#include "test_world.h"

#include "wire.h"

static PackImage decoded;

static PackImage *sample_image(void)
{
    PackImage *image = test_image();
    image->install_name = "@rpath/Kit";
    image->facts = PACK_FACT_SYMBOLS;
    image->base_address = UINT64_C(0x100000000);
    test_image_add_class(image, "Caf\xe9", UINT64_C(0x100004000));
    test_image_add_category(image, "NSString", UINT64_C(0x100004010));
    VEC_PUSH(&scratch, &image->ivars, {pack_intern(&scratch, image, "count"), .alignment = 3});
    return image;
}

static int decode_image(Bytes input)
{
    return pack_image_decode(&scratch, input, &decoded, &failure);
}

static Bytes sample_pack(void)
{
    Pack pack = {0};
    PackProcess process = {"Shop.app"};
    PackPlacement placement = {"/Shop.app/Kit", PACK_ROLE_DEPENDENCY, 0};
    VEC_PUSH(&scratch, &placement.resolved, "/Shop.app/Core");
    VEC_PUSH(&scratch, &process.placements, placement);
    VEC_PUSH(&scratch, &pack.processes, process);
    VEC_PUSH(&scratch, &pack.inputs, "/Shop.app");
    VEC_PUSH(&scratch, &pack.images, pack_image_encode(&scratch, sample_image()));
    return pack_encode(&scratch, &pack);
}

static int decode_pack(Bytes input)
{
    Pack pack;
    return pack_decode(&scratch, input, &pack, &failure);
}

static Bytes with_fields(Bytes encoded, Value fields)
{
    Value map;
    assert_ok(wire_decode(&scratch, encoded, LIMIT_PACK_ELEMENTS, &map, &failure));
    return wire_encode(&scratch, value_merge(&scratch, map, fields));
}

TEST(a_pack_comes_back_as_it_was_written)
{
    Pack pack;
    assert_ok(pack_decode(&scratch, sample_pack(), &pack, &failure));
    const PackPlacement *placement = pack.processes.items[0].placements.items;
    ck_assert_str_eq(pack.inputs.items[0], "/Shop.app");
    ck_assert_str_eq(placement->key, "/Shop.app/Kit");
    ck_assert_int_eq(placement->role, PACK_ROLE_DEPENDENCY);
    ck_assert_str_eq(placement->resolved.items[0], "/Shop.app/Core");

    assert_ok(decode_image(pack.images.items[0]));
    ck_assert_str_eq(pack_string(&decoded, decoded.classes.items[0].name), "Caf\xe9");
    ck_assert_uint_eq(decoded.methods.items[1].address, UINT64_C(0x100004010));
    ck_assert_uint_eq(decoded.facts, PACK_FACT_SYMBOLS);
    ck_assert_str_eq(pack_digest(&scratch, pack_image_encode(&scratch, &decoded)),
                     pack_digest(&scratch, pack.images.items[0]));
}

TEST(a_pack_cut_anywhere_is_refused)
{
    Bytes pack = sample_pack();
    for (size_t size = 0; size < pack.size; size++)
        assert_fails(decode_pack((Bytes){arena_copy(&scratch, pack.data, size), size}), ERROR_INPUT, "pack");
}

TEST(a_changed_byte_in_an_image_is_caught_by_its_digest)
{
    Bytes pack = sample_pack();
    *(char *)memmem(pack.data, pack.size, "NSString", 8) = 'M';
    assert_fails(decode_pack(pack), ERROR_INPUT, "digest");
}

TEST(a_newer_format_is_refused_by_number)
{
    assert_fails(decode_pack(with_fields(sample_pack(), MAP_OF({"version", value_number(99)}))), ERROR_VERSION, "99");
}

TEST(a_placement_must_have_an_image_and_a_key_of_its_own)
{
    Pack pack;
    assert_fails(decode_pack(with_fields(sample_pack(), MAP_OF({"images", NIL}))), ERROR_INPUT, "list of images");
    assert_ok(pack_decode(&scratch, sample_pack(), &pack, &failure));
    VEC_PUSH(&scratch, &pack.processes.items[0].placements, pack.processes.items[0].placements.items[0]);
    assert_fails(decode_pack(pack_encode(&scratch, &pack)), ERROR_INPUT, "list of images");
}

TEST(unknown_keys_tables_and_fields_are_skipped)
{
    assert_ok(decode_pack(with_fields(sample_pack(), MAP_OF({"signature", value_text("later")}))));

    const uint32_t longer_libraries[] = {1, PACK_LIBRARY_WEAK, UINT32_MAX, 2, PACK_LIBRARY_UPWARD, UINT32_MAX};
    Value libraries =
        MAP_OF({"size", value_number(12)}, {"data", value_bytes((Bytes){longer_libraries, sizeof longer_libraries})});
    Value tables = MAP_OF({"libraries", libraries}, {"later", libraries});
    assert_ok(decode_image(with_fields(pack_image_encode(&scratch, sample_image()), MAP_OF({"tables", tables}))));
    ck_assert_uint_eq(decoded.libraries.count, 2);
    ck_assert_uint_eq(decoded.libraries.items[1].name, 2);
    ck_assert_uint_eq(decoded.libraries.items[1].flags, PACK_LIBRARY_UPWARD);
}

TEST(every_kind_of_index_is_checked)
{
    PackImage *image = sample_image();
    PackClass *cls = image->classes.items;
    const struct {
        uint32_t *word, bad;
        const char *table;
    } faults[] = {
        {&cls->name, image->strings.count, "classes"},
        {&cls->superclass, pack_link_to_class(1), "classes"},
        {&cls->superclass, pack_link_to_bind(1), "classes"},
        {&cls->superclass, 1, "classes"},
        {&cls->body.methods[0].first, UINT32_MAX, "classes"},
        {&cls->body.properties[1].count, 1, "classes"},
        {&cls->body.protocols.count, 1, "classes"},
        {&cls->body.member, 1, "classes"},
        {&cls->ivars.count, 2, "classes"},
        {&cls->body.methods[1].count, 1, "categories"}, /* more methods claimed than there are */
        {&image->methods.items->types, image->strings.count, "methods"},
        {&image->exports.items->target, pack_link_to_bind(0), "exports"},
        {&image->exports.items->forward_ordinal, 1, "exports"},
        {(uint32_t *)&image->binds.items->ordinal, 1, "binds"},
        {(uint32_t *)&image->binds.items->ordinal, (uint32_t)PACK_ORDINAL_WEAK - 1, "binds"},
        {image->category_list.items, 1, "category_list"},
        {&image->ivars.items->alignment, 32, "ivars"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        uint32_t good = *faults[i].word;
        *faults[i].word = faults[i].bad;
        assert_fails(decode_image(pack_image_encode(&scratch, image)), ERROR_INPUT, faults[i].table);
        *faults[i].word = good;
    }
}

TEST(a_name_ends_at_its_limit)
{
    const char *name = memset(arena_alloc(&scratch, LIMIT_NAME_BYTES + 2, 1), 'x', LIMIT_NAME_BYTES + 1);
    PackImage *image = sample_image();
    image->classes.items->name = pack_intern(&scratch, image, name + 1);
    assert_ok(decode_image(pack_image_encode(&scratch, image)));
    image->classes.items->name = pack_intern(&scratch, image, name);
    assert_fails(decode_image(pack_image_encode(&scratch, image)), ERROR_LIMIT, "name");
}

TEST(strings_must_end_in_a_nul)
{
    Value strings = MAP_OF({"strings", value_bytes((Bytes)BYTES("a\0b"))});
    assert_fails(decode_image(with_fields(pack_image_encode(&scratch, test_image()), strings)), ERROR_INPUT, "strings");
}
