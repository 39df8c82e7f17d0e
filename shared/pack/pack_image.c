/* The encoding of one image: its header as msgpack fields, its tables of records, and its facts. */
#include "pack_image.h"

#include "wire.h"

#include <inttypes.h>

_Static_assert(sizeof(PackLibrary) == 8 && sizeof(PackExport) == 20 && sizeof(PackBind) == 16, "format 1");
_Static_assert(sizeof(PackMethod) == 24 && sizeof(PackProperty) == 8 && sizeof(PackIvar) == 20, "format 1");
_Static_assert(sizeof(PackProtocol) == 16 && sizeof(PackClass) == 88 && sizeof(PackCategory) == 64, "format 1");
_Static_assert(sizeof(PackInitializer) == 16 && sizeof(PackMember) == 8, "format 1");

/*
 * An image's own letters for the words of a record, beside those that tables.h lists:
 *
 *   l  link    c  link that is no bind    k  category    m  member    o  bind ordinal    f  library    a  alignment
 *   M, P, R, I  with the next word, a range of methods, properties, protocol names or ivars
 */
#define BODY "M.M.P.P.R.m."

static const PackTable TABLES[] = {
    PACK_TABLE(PackImage, libraries, "n."),
    PACK_TABLE(PackImage, run_paths, "n"),
    PACK_TABLE(PackImage, exports, "n.cfn"),
    PACK_TABLE(PackImage, binds, "no.c"),
    PACK_TABLE(PackImage, classes, "....nl..I." BODY),
    PACK_TABLE(PackImage, categories, "..nl" BODY),
    PACK_TABLE(PackImage, class_list, "l"),
    PACK_TABLE(PackImage, nonlazy_class_list, "l"),
    PACK_TABLE(PackImage, category_list, "k"),
    PACK_TABLE(PackImage, nonlazy_category_list, "k"),
    PACK_TABLE(PackImage, methods, "..ns.n"),
    PACK_TABLE(PackImage, properties, "ns"),
    PACK_TABLE(PackImage, ivars, "ns..a"),
    PACK_TABLE(PackImage, protocols, "n.R."),
    PACK_TABLE(PackImage, protocol_names, "n"),
    PACK_TABLE(PackImage, selector_refs, "s"),
    PACK_TABLE(PackImage, initializers, "..sm"),
    PACK_TABLE(PackImage, members, "n."),
    {0},
};

static bool link_is_valid(const PackImage *image, PackLink link)
{
    uint32_t count = pack_link_is_bind(link) ? image->binds.count : image->classes.count;
    return !link || pack_link_index(link) < count;
}

static bool word_is_valid(PackCheck *check, char letter, const uint32_t *word)
{
    const PackImage *image = check->holder;
    switch (letter) {
    case 'l':
        return link_is_valid(image, *word);
    case 'c':
        return !pack_link_is_bind(*word) && link_is_valid(image, *word);
    case 'k':
        return *word < image->categories.count;
    case 'm':
        return *word <= image->members.count;
    case 'o':
        return *word <= image->libraries.count || *word >= (uint32_t)PACK_ORDINAL_WEAK;
    case 'f':
        return *word <= image->libraries.count;
    case 'a':
        return *word <= 31;
    case 'M':
        return pack_range_is_valid(word, &check->claimed[0], image->methods.count);
    case 'P':
        return pack_range_is_valid(word, &check->claimed[1], image->properties.count);
    case 'R':
        return pack_range_is_valid(word, &check->claimed[2], image->protocol_names.count);
    case 'I':
        return pack_range_is_valid(word, &check->claimed[3], image->ivars.count);
    default:
        return false;
    }
}

static const PackLayout LAYOUT = {offsetof(PackImage, strings), TABLES, word_is_valid};

static const char *const KINDS[] = {"executable", "dylib", "bundle", "objects", "symbols"};
static const char *const INLINE_FACTS[] = {"method_sizes", "symbols"}; /* by bit */

const char *pack_kind_name(PackKind kind)
{
    return KINDS[kind];
}

static const char *arch_family(const char *arch)
{
    if (text_equal(arch, "arm64e"))
        return "arm64";
    if (text_equal(arch, "x86_64h"))
        return "x86_64";
    return text_equal(arch, "armv7s") ? "armv7" : arch;
}

bool pack_arch_compatible(const char *a, const char *b)
{
    return text_equal(arch_family(a), arch_family(b));
}

bool pack_is_system_library(const char *install_name)
{
    return text_starts_with(install_name, "/usr/lib/") || text_starts_with(install_name, "/System/");
}

void pack_add_fact(Arena *arena, PackImage *image, const FactKind *kind, const void *holder)
{
    VEC_PUSH(arena, &image->fact_data, fact_encode(arena, kind, holder));
}

Bytes pack_find_fact(const PackImage *image, const FactKind *kind)
{
    VEC_EACH (fact, &image->fact_data)
        if (text_equal(fact->name, kind->name))
            return fact->encoded;
    return (Bytes){0};
}

/* `facts` names every fact, and `fact_data` holds those that have records of their own. */
static Value encode_facts(Arena *arena, const PackImage *image)
{
    ValueList names = {0};
    FieldList data = {0};
    for (size_t i = 0; i < COUNT_OF(INLINE_FACTS); i++)
        if (image->facts & 1U << i)
            VEC_PUSH(arena, &names, value_text(INLINE_FACTS[i]));
    VEC_EACH (fact, &image->fact_data) {
        VEC_PUSH(arena, &names, value_text(fact->name));
        VEC_PUSH(arena, &data, {fact->name, value_bytes(fact->encoded)});
    }
    return MAP_NEW(arena, {"facts", value_list(names)}, {"fact_data", value_map(data.items, data.count)});
}

Bytes pack_image_encode(Arena *arena, const PackImage *image)
{
    /* clang-format off */
    Value map = MAP_OF(
        {"version", value_number(PACK_IMAGE_VERSION)},
        {"arch", value_text(image->arch)},
        {"platform", value_text(image->platform)},
        {"kind", value_text(KINDS[image->kind])},
        {"install_name", value_text(image->install_name)},
        {"uuid", value_text(image->uuid)},
        {"flags", value_number(image->flags)},
        {"word_size", value_number(image->word_size)},
        {"base_address", value_number(image->base_address)},
        {"end_address", value_number(image->end_address)},
        {"message_refs", value_number(image->message_refs)},
        {"minimum_os", value_number(image->minimum_os)},
        {"sdk", value_number(image->sdk)});
    /* clang-format on */
    map = value_merge(arena, map, encode_facts(arena, image));
    map = value_merge(arena, map, pack_tables_encode(arena, &LAYOUT, image));
    return wire_encode(arena, map);
}

static bool read_header(Value map, PackImage *image)
{
    *image = (PackImage){
        .version = (uint32_t)value_get_number(map, "version") ?: 1,
        .arch = value_get_text(map, "arch") ?: "",
        .platform = value_get_text(map, "platform") ?: "",
        .install_name = value_get_text(map, "install_name") ?: "",
        .uuid = value_get_text(map, "uuid") ?: "",
        .flags = (uint32_t)value_get_number(map, "flags"),
        .word_size = (uint32_t)value_get_number(map, "word_size"),
        .base_address = value_get_number(map, "base_address"),
        .end_address = value_get_number(map, "end_address"),
        .message_refs = (uint32_t)value_get_number(map, "message_refs"),
        .minimum_os = (uint32_t)value_get_number(map, "minimum_os"),
        .sdk = (uint32_t)value_get_number(map, "sdk"),
    };
    if (!image->arch[0] || (image->word_size != 4 && image->word_size != 8))
        return false;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (text_equal(value_get_text(map, "kind"), KINDS[i])) {
            image->kind = (PackKind)i;
            return true;
        }
    }
    return false;
}

/* A fact's own bytes are checked when a question decodes them. One of a kind that this release lacks is carried. */
static bool read_facts(Arena *arena, Value map, PackImage *image)
{
    ValueList names = value_get_list(map, "facts");
    VEC_EACH (name, &names)
        for (size_t i = 0; i < COUNT_OF(INLINE_FACTS); i++)
            if (text_equal(value_as_text(*name), INLINE_FACTS[i]))
                image->facts |= 1U << i;

    Value data = value_get(map, "fact_data");
    if (data.type != VALUE_MAP)
        return data.type == VALUE_NIL;
    for (uint32_t i = 0; i < data.count; i++) {
        PackFact fact = {data.fields[i].name, value_as_bytes(data.fields[i].value)};
        if (!fact.encoded.size)
            return false;
        VEC_PUSH(arena, &image->fact_data, fact);
    }
    return true;
}

int pack_image_decode(Arena *arena, Bytes input, PackImage *image, Error *error)
{
    Value map;
    int r = wire_decode(arena, input, LIMIT_MESSAGE_ELEMENTS, &map, error);
    if (r == -ERROR_INVALID)
        return error_set(error, ERROR_INPUT, "its description is %s", error->message);
    if (r < 0)
        return r;
    uint64_t version = value_get_number(map, "version");
    if (version > PACK_IMAGE_VERSION)
        return error_set(error, ERROR_VERSION,
                         "its description has version %" PRIu64 ", from a newer objcd; this one reads version %d",
                         version, PACK_IMAGE_VERSION);
    if (!read_header(map, image))
        return error_set(error, ERROR_INPUT, "its description lacks an architecture, a kind or a word size");
    if (!read_facts(arena, map, image))
        return error_set(error, ERROR_INPUT, "its facts are damaged");
    return pack_tables_decode(arena, &LAYOUT, map, image, error);
}
