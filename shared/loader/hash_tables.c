/*
 * The writing half of the segment's hash tables.
 *
 * A slot is filled in place, even in a table that readers use: to an older snapshot, a slot that points beyond its end
 * is still empty. A table that is too full is copied to the end of the segment, and older commits keep the old one.
 */
#include "hash_tables.h"

enum { FIRST_TABLE_SLOTS = 8 };

Table table_new(Writer *writer)
{
    return (Table){WRITER_ARRAY(Word, writer, FIRST_TABLE_SLOTS).items, FIRST_TABLE_SLOTS};
}

static Word *free_slot(Writer *writer, const Table *table, uint32_t hash)
{
    Word *slots = EDIT(Word, writer, table->slots);
    uint32_t slot = slot_for_hash(hash, table->capacity);
    while (word_load(&slots[slot]))
        slot = slot_after(slot, table->capacity);
    return &slots[slot];
}

/* Never more than three quarters full. As in objc4, the first batch sizes the name table at 4/3 of its classes. */
void table_reserve(Writer *writer, Table *table, size_t more)
{
    size_t capacity = ((table->count + more) * 4 + 2) / 3;
    if (capacity <= table->capacity)
        return;
    if (capacity < (size_t)table->capacity * 2)
        capacity = (size_t)table->capacity * 2;
    Table grown = {writer_alloc(writer, capacity * sizeof(Word), alignof(Word)), (uint32_t)capacity, table->count};
    for (uint32_t i = 0; i < table->capacity; i++) {
        uint64_t bits = word_load(EDIT(Word, writer, table->slots) + i);
        if (bits)
            word_store(free_slot(writer, &grown, (uint32_t)(bits >> 32)), bits);
    }
    *table = grown;
}

static Ref table_insert(Writer *writer, Table *table, uint32_t hash, Ref record)
{
    table_reserve(writer, table, 1);
    writer_store_word(writer, free_slot(writer, table, hash), (uint64_t)hash << 32 | record);
    table->count++;
    return record;
}

/* The record has its text `offset` bytes in. */
static Ref find_or_add_text(Writer *writer, Table *table, size_t offset, size_t alignment, Bytes bytes, uint32_t hash)
{
    Ref ref = table_find_text(&writer->view, table, offset, bytes, hash);
    if (ref)
        return ref;
    ref = writer_alloc(writer, offset + bytes.size + 1, alignment);
    memcpy(EDIT(char, writer, ref + offset), bytes.data, bytes.size);
    return table_insert(writer, table, hash, ref);
}

Ref table_intern(Writer *writer, Table *table, const char *text)
{
    Bytes bytes = bytes_of(text);
    return table_intern_hashed(writer, table, bytes, hash_of_text(&writer->view, bytes));
}

Ref table_intern_hashed(Writer *writer, Table *table, Bytes text, uint32_t hash)
{
    /* A selector's Ref is even, so that libobjcd can give odd handles to the selectors that only the system has. */
    return find_or_add_text(writer, table, 0, 2, text, hash);
}

Ref table_name(Writer *writer, Table *table, const char *text)
{
    Bytes bytes = bytes_of(text);
    uint32_t hash = hash_of_text(&writer->view, bytes);
    return find_or_add_text(writer, table, offsetof(Name, text), alignof(Name), bytes, hash);
}

Ref table_adopt_name(Writer *writer, Table *table, const char *text, Ref prepared)
{
    if (!prepared)
        return table_name(writer, table, text);
    Bytes bytes = bytes_of(text);
    uint32_t hash = hash_of_text(&writer->view, bytes);
    Ref known = table_find_text(&writer->view, table, offsetof(Name, text), bytes, hash);
    return known ? known : table_insert(writer, table, hash, prepared);
}

Bucket *table_bucket(Writer *writer, Table *table, uint32_t a, uint32_t b)
{
    Ref ref = ref_of(&writer->view, table_find_bucket(&writer->view, table, a, b));
    if (!ref) {
        ref = WRITER_ADD(Bucket, writer, {a, b});
        table_insert(writer, table, hash_of_pair(&writer->view, a, b), ref);
    }
    return EDIT(Bucket, writer, ref);
}
