/* The encoding of a whole pack: a msgpack map of its inputs, its processes and its images. */
#include "pack.h"

#include "hash.h"
#include "wire.h"

#include <assert.h>
#include <inttypes.h>

#define FORMAT "objcd-pack"

/* The first field, format: "objcd-pack", as msgpack. It follows the byte that counts the map's fields. */
static const char MAGIC[] = "\xa6"
                            "format\xaa" FORMAT;
static const char *const ROLES[] = {"given", "dependency", "unlinked", "searched"};

bool pack_has_magic(Bytes input)
{
    return input.size >= sizeof MAGIC && memcmp((const char *)input.data + 1, MAGIC, sizeof MAGIC - 1) == 0;
}

const char *pack_role_name(PackRole role)
{
    return ROLES[role];
}

bool pack_role_from_name(const char *name, PackRole *role)
{
    for (size_t i = 0; i < COUNT_OF(ROLES); i++)
        if (text_equal(name, ROLES[i])) {
            *role = (PackRole)i;
            return true;
        }
    return false;
}

const char *pack_digest(Arena *arena, Bytes content)
{
    XXH128_hash_t hash = XXH3_128bits(content.data ? content.data : "", content.size);
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

static Value encode_texts(Arena *arena, const PackTexts *texts)
{
    ValueList list = {0};
    VEC_EACH (text, texts)
        VEC_PUSH(arena, &list, value_text(*text));
    return value_list(list);
}

static Value encode_placement(Arena *arena, const PackPlacement *placement)
{
    /* clang-format off */
    return MAP_NEW(arena,
        {"key", value_text(placement->key)},
        {"role", value_text(ROLES[placement->role])},
        {"image", value_number(placement->image)},
        {"resolved", encode_texts(arena, &placement->resolved)},
        {"search", placement->search.size ? value_bytes(placement->search) : NIL});
    /* clang-format on */
}

static Value encode_process(Arena *arena, const PackProcess *process)
{
    ValueList placements = {0};
    VEC_EACH (placement, &process->placements)
        VEC_PUSH(arena, &placements, encode_placement(arena, placement));
    return MAP_NEW(arena, {"name", value_text(process->name)}, {"placements", value_list(placements)});
}

Value pack_to_value(Arena *arena, const Pack *pack)
{
    ValueList processes = {0};
    VEC_EACH (process, &pack->processes)
        VEC_PUSH(arena, &processes, encode_process(arena, process));
    ValueList images = {0};
    VEC_EACH (image, &pack->images)
        VEC_PUSH(arena, &images,
                 MAP_NEW(arena, {"digest", value_text(pack_digest(arena, *image))}, {"data", value_bytes(*image)}));
    /* clang-format off */
    return MAP_NEW(arena,
        {"format", value_text(FORMAT)},
        {"version", value_number(PACK_VERSION)},
        {"inputs", encode_texts(arena, &pack->inputs)},
        {"warnings", encode_texts(arena, &pack->warnings)},
        {"processes", value_list(processes)},
        {"images", value_list(images)});
    /* clang-format on */
}

Bytes pack_encode(Arena *arena, const Pack *pack)
{
    return wire_encode(arena, pack_to_value(arena, pack));
}

static bool decode_texts(Arena *arena, Value list, PackTexts *texts)
{
    ValueList items = value_as_list(list);
    VEC_EACH (item, &items) {
        if (item->type != VALUE_TEXT)
            return false;
        VEC_PUSH(arena, texts, item->text);
    }
    return list.type == VALUE_LIST;
}

static bool decode_placement(Arena *arena, Value map, const Pack *pack, PackPlacement *placement)
{
    Value image = value_get(map, "image");
    *placement = (PackPlacement){
        .key = value_get_text(map, "key"),
        .image = (uint32_t)value_as_number(image),
        .search = value_as_bytes(value_get(map, "search")),
    };
    if (!placement->key || !*text_leaf(placement->key))
        return false;
    if (image.type != VALUE_NUMBER || image.number >= pack->images.count)
        return false;
    return pack_role_from_name(value_get_text(map, "role"), &placement->role) &&
           decode_texts(arena, value_get(map, "resolved"), &placement->resolved);
}

static bool decode_process(Arena *arena, Value map, Pack *pack)
{
    PackProcess process = {.name = value_get_text(map, "name")};
    ValueList placements = value_get_list(map, "placements");
    Map keys = {0};
    VEC_EACH (item, &placements) {
        PackPlacement placement;
        if (!decode_placement(arena, *item, pack, &placement) || !map_add(arena, &keys, placement.key))
            return false;
        VEC_PUSH(arena, &process.placements, placement);
    }
    VEC_PUSH(arena, &pack->processes, process);
    return process.name && process.placements.count;
}

static int damaged(Error *error, const char *how)
{
    return error_set(error, ERROR_INPUT, "the image pack is damaged (%s); make it again with objcctl pack", how);
}

/* A plug-in's process begins with its host, whose own process comes earlier. */
static void find_hosts(Arena *arena, Pack *pack)
{
    Map launchers = {0}; /* a given image's key, to the first process that has it */
    for (uint32_t i = 0; i < pack->processes.count; i++) {
        PackProcess *process = &pack->processes.items[i];
        assert(process->placements.count > 0);
        const PackProcess *host = map_get(&launchers, process->placements.items[0].key).pointer;
        process->host = host ? (uint32_t)(host - pack->processes.items) : i;
        VEC_EACH (placement, &process->placements)
            if (placement->role == PACK_ROLE_GIVEN && !map_get(&launchers, placement->key).pointer)
                map_at(arena, &launchers, placement->key)->pointer = process;
    }
}

int pack_decode(Arena *arena, Bytes input, Pack *pack, Error *error)
{
    Value map;
    *pack = (Pack){0};
    if (!pack_has_magic(input))
        return error_set(error, ERROR_INPUT, "not an image pack; objcctl pack makes one");
    int r = wire_decode(arena, input, LIMIT_PACK_ELEMENTS, &map, error);
    if (r < 0)
        return r == -ERROR_INVALID ? damaged(error, error->message) : r;
    uint64_t version = value_get_number(map, "version");
    if (version > PACK_VERSION)
        return error_set(error, ERROR_VERSION,
                         "the image pack has format %" PRIu64 ", from a newer objcd; this one reads format %d", version,
                         PACK_VERSION);
    if (!version || !decode_texts(arena, value_get(map, "inputs"), &pack->inputs) ||
        !decode_texts(arena, value_get(map, "warnings"), &pack->warnings))
        return damaged(error, "its header");

    ValueList images = value_get_list(map, "images");
    VEC_EACH (image, &images) {
        Bytes data = value_as_bytes(value_get(*image, "data"));
        if (!text_equal(value_get_text(*image, "digest"), pack_digest(arena, data)))
            return damaged(error, "an image does not match its digest");
        VEC_PUSH(arena, &pack->images, data);
        VEC_PUSH(arena, &pack->digests, value_get_text(*image, "digest"));
    }

    ValueList processes = value_get_list(map, "processes");
    VEC_EACH (process, &processes) {
        if (value_get_list(*process, "placements").count > LIMIT_BATCH_IMAGES)
            return error_set(error, ERROR_LIMIT, "over the limit of %d images in a batch", (int)LIMIT_BATCH_IMAGES);
        if (!decode_process(arena, *process, pack))
            return damaged(error, "its list of images");
    }
    find_hosts(arena, pack);
    return pack->processes.count ? 0 : damaged(error, "it lists no images");
}
