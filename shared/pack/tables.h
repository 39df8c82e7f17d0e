/*
 * Tables of fixed-size records, and the strings that they point to: the form of an image in a pack, and of each of
 * its facts. docs/formats.md has the encoding.
 *
 * A *holder* is a struct with a VEC for each table. A list of PackTable rows describes it, and that is all that is
 * needed to encode it, to decode it and to check that every index in it is in bounds.
 *
 * A release may add tables, and fields at the end of a record. A reader drops the fields that it does not know, and
 * reads as zero those that an older writer did not know.
 */
#pragma once

#include "map.h"
#include "value.h"

/* An index into PackStrings. 0 is the empty string, which also stands for a null pointer. Two can have equal text. */
typedef uint32_t PackString;

typedef struct {
    const char **items;
    uint32_t count, capacity;
    Map indexes; /* only while building */
} PackStrings;

/* The text is not empty. It is not copied, and must last until the holder is encoded. */
PackString pack_strings_add(Arena *arena, PackStrings *strings, const char *text);
/* The same for any text or NULL, but equal ones that come this way share an index. */
PackString pack_strings_intern(Arena *arena, PackStrings *strings, const char *text);

static inline const char *pack_strings_at(const PackStrings *strings, PackString string)
{
    return string ? strings->items[string] : "";
}

/* A run of another table. No two runs overlap: a list that the binary shares is repeated. */
typedef struct {
    uint32_t first, count;
} PackRange;

/*
 * For the word that starts a PackRange into a table of `count` records. `claimed` adds up the ranges into that table,
 * so that a small pack cannot describe a huge image by pointing at the same records again and again.
 */
bool pack_range_is_valid(const uint32_t *word, uint64_t *claimed, uint32_t count);

/*
 * `words` has a letter for each 32-bit word of a record, which says how to check it:
 *
 *   .  anything        s  a PackString        n  a PackString that is short enough for a name
 *
 * Any other letter is the holder's own, and goes to its PackWordCheck.
 */
typedef struct {
    const char *name;
    size_t offset; /* of the VEC in its holder */
    const char *words;
    uint32_t added_words; /* how many of the last words came in later releases, so that a stored record may lack them */
} PackTable;

/* clang-format off */
#define PACK_TABLE(Holder, table, ...) {#table, offsetof(Holder, table), __VA_ARGS__}
/* clang-format on */

typedef struct {
    const void *holder;  /* every table of it is read before any word is checked */
    uint64_t claimed[8]; /* starts as zeros; for pack_range_is_valid() */
} PackCheck;

/* `word` points into the record, so a letter can stand for the next word too. */
typedef bool PackWordCheck(PackCheck *check, char letter, const uint32_t *word);

typedef struct {
    size_t strings_offset;   /* of the PackStrings in the holder */
    const PackTable *tables; /* ends at the first without a name */
    PackWordCheck *check;    /* NULL if the tables use no letters of their own */
} PackLayout;

/* A map with the fields `strings` and `tables`. It points into the holder. */
Value pack_tables_encode(Arena *arena, const PackLayout *layout, const void *holder);
/* Fills the strings and tables of a zeroed holder from such a map. The strings point into the map's bytes. */
int pack_tables_decode(Arena *arena, const PackLayout *layout, Value map, void *holder, Error *error);
