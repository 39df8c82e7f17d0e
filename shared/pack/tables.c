/* Encodes and decodes tables of records by their description. Whatever is decoded here is untrusted. */
#include "tables.h"

#include "bounds.h"

#include <assert.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are stored as they are in memory");

/* Every VEC has this layout, whatever its items are. */
typedef VEC(void) Records;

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

/* A plain count is one pass that the compiler vectorizes, and spares the list of strings all its growing. */
static uint32_t count_strings(Bytes joined)
{
    const char *text = joined.data;
    uint32_t count = 0;
    size_t at = 0;
    enum { BLOCK = 128 }; /* short enough for a byte to hold its count */
    for (; joined.size - at >= BLOCK; at += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block += text[at + i] == '\0';
        count += in_block;
    }
    for (; at < joined.size; at++)
        count += text[at] == '\0';
    return count;
}

/* `longest` is set to the length of the longest. */
static bool split_strings(Arena *arena, Bytes joined, PackStrings *strings, size_t *longest)
{
    const char *text = joined.data;
    if (joined.size && text[joined.size - 1])
        return false;
    VEC_RESERVE(arena, strings, 1 + count_strings(joined));
    VEC_PUSH(arena, strings, "");
    *longest = 0;
    for (size_t at = 0; at < joined.size;) {
        size_t length = strlen(text + at);
        if (!length)
            return false;
        VEC_PUSH(arena, strings, text + at);
        if (length > *longest)
            *longest = length;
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

/* One word of each record of a table. */
typedef struct {
    const PackTable *table;
    const uint32_t *first;
    size_t stride;
    uint32_t count;
} Column;

static int out_of_bounds(const Column *column, uint32_t record, Error *error)
{
    return error_set(error, ERROR_INPUT, "record %u of its %s is out of bounds", record, column->table->name);
}

static int check_strings(const Column *column, const PackStrings *strings, Error *error)
{
    for (uint32_t i = 0; i < column->count; i++)
        if (column->first[i * column->stride] >= strings->count)
            return out_of_bounds(column, i, error);
    return 0;
}

static int check_name_lengths(const Column *column, const PackStrings *strings, Error *error)
{
    for (uint32_t i = 0; i < column->count; i++) {
        const char *name = strings->items[column->first[i * column->stride]];
        if (strnlen(name, LIMIT_NAME_BYTES + 1) > LIMIT_NAME_BYTES)
            return error_set(error, ERROR_LIMIT, "a name in its %s is over the limit of %d bytes", column->table->name,
                             (int)LIMIT_NAME_BYTES);
    }
    return 0;
}

typedef struct {
    const PackLayout *layout;
    PackCheck check;
    const PackStrings *strings;
    bool has_long_strings; /* too long for a name. Nearly no pack has one, and then no name needs measuring */
} Checker;

static int check_column(Checker *checker, const Column *column, char letter, Error *error)
{
    if (letter == '.')
        return 0;
    if (letter == 's' || letter == 'n') {
        int r = check_strings(column, checker->strings, error);
        if (r == 0 && letter == 'n' && checker->has_long_strings)
            r = check_name_lengths(column, checker->strings, error);
        return r;
    }
    for (uint32_t i = 0; i < column->count; i++)
        if (!checker->layout->check(&checker->check, letter, column->first + i * column->stride))
            return out_of_bounds(column, i, error);
    return 0;
}

/* Column by column, so that the inner loops have no choice to make. */
static int check_table(Checker *checker, const PackTable *table, Error *error)
{
    Records records = records_of(checker->check.holder, table);
    size_t stride = strlen(table->words);
    for (size_t word = 0; records.count && word < stride; word++) {
        Column column = {table, (const uint32_t *)records.items + word, stride, records.count};
        int r = check_column(checker, &column, table->words[word], error);
        if (r < 0)
            return r;
    }
    return 0;
}

int pack_tables_decode(Arena *arena, const PackLayout *layout, Value map, void *holder, Error *error)
{
    PackStrings *strings = (void *)((char *)holder + layout->strings_offset);
    size_t longest;
    if (!split_strings(arena, value_as_bytes(value_get(map, "strings")), strings, &longest))
        return error_set(error, ERROR_INPUT, "its strings are damaged");

    Value stored_tables = value_get(map, "tables");
    for (const PackTable *table = layout->tables; table->name; table++)
        if (!read_table(arena, table, value_get(stored_tables, table->name), holder))
            return error_set(error, ERROR_INPUT, "its table of %s is damaged", table->name);

    Checker checker = {layout, {holder}, strings, longest > LIMIT_NAME_BYTES};
    for (const PackTable *table = layout->tables; table->name; table++) {
        int r = check_table(&checker, table, error);
        if (r < 0)
            return r;
    }
    return 0;
}
