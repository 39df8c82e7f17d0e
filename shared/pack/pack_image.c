#include "pack_image.h"

#include "wire.h"

#include <stddef.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "pack records are stored as they are in memory");
_Static_assert(sizeof(PackLibrary) == 8 && sizeof(PackExport) == 20 && sizeof(PackBind) == 16, "format 1");
_Static_assert(sizeof(PackMethod) == 24 && sizeof(PackProperty) == 8 && sizeof(PackIvar) == 20, "format 1");
_Static_assert(sizeof(PackProtocol) == 16 && sizeof(PackClass) == 88 && sizeof(PackCategory) == 64, "format 1");
_Static_assert(sizeof(PackInitializer) == 16 && sizeof(PackMember) == 8, "format 1");

/* Every VEC of PackImage has this layout. */
typedef VEC(void) Records;

/*
 * `words` has a letter for each 32-bit word of a record, which says how to check it:
 *   .  anything    s  string      n  string of name length    l  link       c  link that is no bind
 *   k  category    m  member      o  bind ordinal             f  library    a  alignment
 *   M, P, R, I  with the next word, a range of methods, properties, protocol names or ivars
 */
typedef struct {
    const char *name;
    size_t offset;
    const char *words;
} Table;

#define BODY "M.M.P.P.R.m."
#define TABLE(name, words) {#name, offsetof(PackImage, name), words}

static const Table TABLES[] = {
    TABLE(libraries, "n."),
    TABLE(run_paths, "n"),
    TABLE(exports, "n.cfn"),
    TABLE(binds, "no.c"),
    TABLE(classes, "....nl..I." BODY),
    TABLE(categories, "..nl" BODY),
    TABLE(class_list, "l"),
    TABLE(nonlazy_class_list, "l"),
    TABLE(category_list, "k"),
    TABLE(nonlazy_category_list, "k"),
    TABLE(methods, "..ns.n"),
    TABLE(properties, "ns"),
    TABLE(ivars, "ns..a"),
    TABLE(protocols, "n.R."),
    TABLE(protocol_names, "n"),
    TABLE(selector_refs, "s"),
    TABLE(initializers, "..sm"),
    TABLE(members, "n."),
};

static const char *const KINDS[] = {"executable", "dylib", "bundle", "objects"};
static const char *const FACTS[] = {"method_sizes", "symbols"}; /* by bit */

static Records records_of(const PackImage *image, const Table *table)
{
    Records records;
    memcpy(&records, (const char *)image + table->offset, sizeof records);
    return records;
}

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

PackString pack_add_string(Arena *arena, PackImage *image, const char *text)
{
    if (!image->strings.count)
        VEC_PUSH(arena, &image->strings, "");
    VEC_PUSH(arena, &image->strings, text);
    return image->strings.count - 1;
}

PackString pack_intern(Arena *arena, PackImage *image, const char *text)
{
    if (!text || !text[0])
        return 0;
    MapValue *index = map_at(arena, &image->string_indexes, text);
    if (!index->number)
        index->number = pack_add_string(arena, image, text);
    return (PackString)index->number;
}

static Bytes join_strings(Arena *arena, const PackImage *image)
{
    size_t size = 0;
    for (uint32_t i = 1; i < image->strings.count; i++)
        size += strlen(image->strings.items[i]) + 1;
    char *joined = arena_reserve(arena, size, 1), *end = joined;
    for (uint32_t i = 1; i < image->strings.count; i++)
        end = stpcpy(end, image->strings.items[i]) + 1;
    return (Bytes){joined, size};
}

Bytes pack_image_encode(Arena *arena, const PackImage *image)
{
    ValueList facts = {0};
    for (size_t i = 0; i < COUNT_OF(FACTS); i++)
        if (image->facts & 1U << i)
            VEC_PUSH(arena, &facts, value_text(FACTS[i]));
    FieldList tables = {0};
    for (const Table *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++) {
        Records records = records_of(image, table);
        size_t size = strlen(table->words) * sizeof(uint32_t);
        if (records.count)
            VEC_PUSH(arena, &tables,
                     {table->name, MAP_NEW(arena, {"size", value_number(size)},
                                           {"data", value_bytes((Bytes){records.items, records.count * size})})});
    }
    return wire_encode(
        arena,
        MAP_OF({"arch", value_text(image->arch)}, {"platform", value_text(image->platform)},
               {"kind", value_text(KINDS[image->kind])}, {"install_name", value_text(image->install_name)},
               {"uuid", value_text(image->uuid)}, {"flags", value_number(image->flags)}, {"facts", value_list(facts)},
               {"word_size", value_number(image->word_size)}, {"base_address", value_number(image->base_address)},
               {"end_address", value_number(image->end_address)}, {"message_refs", value_number(image->message_refs)},
               {"strings", value_bytes(join_strings(arena, image))},
               {"tables", value_map(tables.items, tables.count)}));
}

typedef struct {
    const PackImage *image;
    VEC(bool) too_long;    /* for a name, by string */
    uint64_t in_ranges[4]; /* records claimed so far, so that a small pack cannot describe a huge image */
} Checker;

static bool read_strings(Arena *arena, Checker *checker, PackImage *image, Bytes blob)
{
    const char *text = blob.data;
    if (blob.size && text[blob.size - 1])
        return false;
    VEC_PUSH(arena, &image->strings, "");
    VEC_PUSH(arena, &checker->too_long, false);
    for (size_t at = 0, length; at < blob.size; at += length + 1) {
        if (!(length = strlen(text + at)))
            return false;
        VEC_PUSH(arena, &image->strings, text + at);
        VEC_PUSH(arena, &checker->too_long, length > LIMIT_NAME_BYTES);
    }
    return true;
}

/* A newer release's longer records lose the fields that this one does not know. */
static bool read_table(Arena *arena, PackImage *image, const Table *table, Value stored)
{
    if (stored.type == VALUE_NIL)
        return true;
    Bytes data = value_as_bytes(value_get(stored, "data"));
    uint64_t stored_size = value_get_number(stored, "size");
    size_t size = strlen(table->words) * sizeof(uint32_t);
    if (!data.data || stored_size < size || data.size % stored_size)
        return false;
    Records records = {.count = (uint32_t)(data.size / stored_size)};
    records.items = arena_copy(arena, data.data, data.size);
    records.capacity = records.count;
    for (size_t i = 1; stored_size != size && i < records.count; i++)
        memmove((char *)records.items + i * size, (char *)records.items + i * stored_size, size);
    memcpy((char *)image + table->offset, &records, sizeof records);
    return true;
}

static bool range_is_valid(const uint32_t *word, uint64_t *claimed, uint32_t count)
{
    return (uint64_t)word[0] + word[1] <= count && (*claimed += word[1]) <= count;
}

static bool link_is_valid(const PackImage *image, PackLink link)
{
    return !link || pack_link_index(link) < (pack_link_is_bind(link) ? image->binds.count : image->classes.count);
}

static bool word_is_valid(Checker *checker, char kind, const uint32_t *word)
{
    const PackImage *image = checker->image;
    switch (kind) {
    case 's':
        return *word < image->strings.count;
    case 'n':
        return *word < checker->too_long.count && !checker->too_long.items[*word];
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
        return range_is_valid(word, &checker->in_ranges[0], image->methods.count);
    case 'P':
        return range_is_valid(word, &checker->in_ranges[1], image->properties.count);
    case 'R':
        return range_is_valid(word, &checker->in_ranges[2], image->protocol_names.count);
    case 'I':
        return range_is_valid(word, &checker->in_ranges[3], image->ivars.count);
    default:
        return true;
    }
}

static int check_table(Checker *checker, const Table *table, Error *error)
{
    Records records = records_of(checker->image, table);
    const uint32_t *word = records.items;
    for (uint32_t i = 0; i < records.count; i++)
        for (const char *kind = table->words; *kind; kind++, word++) {
            if (*kind == '.' || word_is_valid(checker, *kind, word))
                continue;
            if (*kind == 'n' && *word < checker->too_long.count)
                return error_set(error, ERROR_LIMIT, "a name in its %s is over the limit of %d bytes", table->name,
                                 (int)LIMIT_NAME_BYTES);
            return error_set(error, ERROR_INPUT, "record %u of its %s is out of bounds", i, table->name);
        }
    return 0;
}

static const char *text_or_empty(Value map, const char *name)
{
    const char *text = value_get_text(map, name);
    return text ? text : "";
}

static bool read_header(Value map, PackImage *image)
{
    *image = (PackImage){
        .arch = text_or_empty(map, "arch"),
        .platform = text_or_empty(map, "platform"),
        .install_name = text_or_empty(map, "install_name"),
        .uuid = text_or_empty(map, "uuid"),
        .flags = (uint32_t)value_get_number(map, "flags"),
        .word_size = (uint32_t)value_get_number(map, "word_size"),
        .base_address = value_get_number(map, "base_address"),
        .end_address = value_get_number(map, "end_address"),
        .message_refs = (uint32_t)value_get_number(map, "message_refs"),
    };
    ValueList facts = value_get_list(map, "facts");
    VEC_EACH (fact, &facts)
        for (size_t i = 0; i < COUNT_OF(FACTS); i++)
            image->facts |= (uint32_t)text_equal(value_as_text(*fact), FACTS[i]) << i;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_equal(value_get_text(map, "kind"), KINDS[i])) {
            image->kind = (PackKind)i;
            return image->arch[0] && (image->word_size == 4 || image->word_size == 8);
        }
    return false;
}

int pack_image_decode(Arena *arena, Bytes input, PackImage *image, Error *error)
{
    Value map;
    Checker checker = {.image = image};
    int r = wire_decode(arena, input, LIMIT_MESSAGE_ELEMENTS, &map, error);
    if (r < 0)
        return r == -ERROR_INVALID ? error_set(error, ERROR_INPUT, "its description is %s", error->message) : r;
    if (!read_header(map, image))
        return error_set(error, ERROR_INPUT, "its description lacks an architecture, a kind or a word size");
    if (!read_strings(arena, &checker, image, value_as_bytes(value_get(map, "strings"))))
        return error_set(error, ERROR_INPUT, "its strings are damaged");
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        if (!read_table(arena, image, &TABLES[i], value_get(value_get(map, "tables"), TABLES[i].name)))
            return error_set(error, ERROR_INPUT, "its table of %s is damaged", TABLES[i].name);
    for (size_t i = 0; r == 0 && i < COUNT_OF(TABLES); i++)
        r = check_table(&checker, &TABLES[i], error);
    return r;
}
