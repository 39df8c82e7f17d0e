/* Encodes and decodes tables of records by their description. Whatever is decoded here is untrusted. */
#include "tables.h"

#include "bounds.h"

#include <assert.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are stored as they are in memory");

/* Every VEC has this layout, whatever its items are. */
typedef VEC(void) Records;

/* For each string, whether it is too long to be a name. */
typedef VEC(bool) LongStrings;

PackString pack_strings_add(Arena *arena, PackStrings *strings, const char *text)
{
    assert(*text);
    if (!strings->count)
        VEC_PUSH(arena, strings, "");
    VEC_PUSH(arena, strings, text);
    return strings->count - 1;
}

PackString pack_strings_intern(Arena *arena, PackStrings *strings, const char *text)
{
    if (!text || !text[0])
        return 0;
    MapValue *index = map_at(arena, &strings->indexes, text);
    if (!index->number)
        index->number = pack_strings_add(arena, strings, text);
    return (PackString)index->number;
}

bool pack_range_is_valid(const uint32_t *word, uint64_t *claimed, uint32_t count)
{
    PackRange range = {word[0], word[1]};
    *claimed += range.count;
    return (uint64_t)range.first + range.count <= count && *claimed <= count;
}

static size_t record_size(const PackTable *table)
{
    return strlen(table->words) * sizeof(uint32_t);
}

static Records records_of(const void *holder, const PackTable *table)
{
    Records records;
    memcpy(&records, (const char *)holder + table->offset, sizeof records);
    return records;
}

/* String 0 is the empty one, and is not stored. */
static Bytes join_strings(Arena *arena, const PackStrings *strings)
{
    size_t size = 0;
    for (uint32_t i = 1; i < strings->count; i++)
        size += strlen(strings->items[i]) + 1;
    char *joined = arena_reserve(arena, size, 1);
    char *end = joined;
    for (uint32_t i = 1; i < strings->count; i++)
        end = stpcpy(end, strings->items[i]) + 1;
    return (Bytes){joined, size};
}

Value pack_tables_encode(Arena *arena, const PackLayout *layout, const void *holder)
{
    FieldList tables = {0};
    for (const PackTable *table = layout->tables; table->name; table++) {
        Records records = records_of(holder, table);
        if (!records.count)
            continue;
        size_t size = record_size(table);
        Bytes data = {records.items, records.count * size};
        VEC_PUSH(arena, &tables,
                 {table->name, MAP_NEW(arena, {"size", value_number(size)}, {"data", value_bytes(data)})});
    }
    const PackStrings *strings = (const void *)((const char *)holder + layout->strings_offset);
    return MAP_NEW(arena, {"strings", value_bytes(join_strings(arena, strings))},
                   {"tables", value_map(tables.items, tables.count)});
}

static bool split_strings(Arena *arena, Bytes joined, PackStrings *strings, LongStrings *too_long)
{
    const char *text = joined.data;
    if (joined.size && text[joined.size - 1])
        return false;
    VEC_PUSH(arena, strings, "");
    VEC_PUSH(arena, too_long, false);
    for (size_t at = 0; at < joined.size;) {
        size_t length = strlen(text + at);
        if (!length)
            return false;
        VEC_PUSH(arena, strings, text + at);
        VEC_PUSH(arena, too_long, length > LIMIT_NAME_BYTES);
        at += length + 1;
    }
    return true;
}

/* For records that another release wrote: longer ones lose their last fields, and shorter ones gain zeros. */
static void *resize_records(Arena *arena, Bytes data, size_t stored_size, size_t size)
{
    size_t count = data.size / stored_size;
    size_t common = stored_size < size ? stored_size : size;
    char *records = arena_alloc(arena, count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(records + i * size, (const char *)data.data + i * stored_size, common);
    return records;
}

static bool read_table(Arena *arena, const PackTable *table, Value stored, void *holder)
{
    if (stored.type == VALUE_NIL)
        return true;
    Bytes data = value_as_bytes(value_get(stored, "data"));
    uint64_t stored_size = value_get_number(stored, "size");
    size_t size = record_size(table);
    size_t least_size = size - table->added_words * sizeof(uint32_t);
    assert(least_size > 0);
    if (!data.data || stored_size < least_size || data.size % stored_size)
        return false;

    /* The records are copied in any case, since msgpack does not align them. */
    Records records = {.count = (uint32_t)(data.size / stored_size)};
    records.capacity = records.count;
    if (stored_size == size)
        records.items = arena_copy(arena, data.data, data.size);
    else
        records.items = resize_records(arena, data, stored_size, size);
    memcpy((char *)holder + table->offset, &records, sizeof records);
    return true;
}

static int check_table(const PackLayout *layout, const PackTable *table, const LongStrings *too_long, PackCheck *check,
                       Error *error)
{
    Records records = records_of(check->holder, table);
    const uint32_t *word = records.items;
    for (uint32_t i = 0; i < records.count; i++) {
        for (const char *letter = table->words; *letter; letter++, word++) {
            if (*letter == '.')
                continue;
            bool is_string = *letter == 's' || *letter == 'n';
            bool in_bounds = is_string ? *word < too_long->count : layout->check(check, *letter, word);
            if (!in_bounds)
                return error_set(error, ERROR_INPUT, "record %u of its %s is out of bounds", i, table->name);
            if (*letter == 'n' && too_long->items[*word])
                return error_set(error, ERROR_LIMIT, "a name in its %s is over the limit of %d bytes", table->name,
                                 (int)LIMIT_NAME_BYTES);
        }
    }
    return 0;
}

int pack_tables_decode(Arena *arena, const PackLayout *layout, Value map, void *holder, Error *error)
{
    PackStrings *strings = (void *)((char *)holder + layout->strings_offset);
    LongStrings too_long = {0};
    if (!split_strings(arena, value_as_bytes(value_get(map, "strings")), strings, &too_long))
        return error_set(error, ERROR_INPUT, "its strings are damaged");

    Value stored_tables = value_get(map, "tables");
    for (const PackTable *table = layout->tables; table->name; table++)
        if (!read_table(arena, table, value_get(stored_tables, table->name), holder))
            return error_set(error, ERROR_INPUT, "its table of %s is damaged", table->name);

    PackCheck check = {holder};
    for (const PackTable *table = layout->tables; table->name; table++) {
        int r = check_table(layout, table, &too_long, &check, error);
        if (r < 0)
            return r;
    }
    return 0;
}
