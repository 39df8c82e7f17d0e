/* shared/pack/linkage and platform. An export trie comes from a pack as it is, so its look-up must take any bytes. */
#include "unit.h"

#include "linkage.h"
#include "platform.h"

#include <stdlib.h>

/* _ab is exported, and _abc forwards to _z in library 2. */
static const uint8_t TRIE[] = {
    0, 1, '_',  'a', 'b', 0, 7,  /* the root */
    2, 0, 0x10, 1,   'c', 0, 14, /* _ab */
    5, 8, 2,    '_', 'z', 0, 0,  /* _abc */
};

TEST(a_trie_has_whole_names_only)
{
    Bytes trie = {TRIE, sizeof TRIE};
    ck_assert(export_trie_find(trie, "_ab").found);
    ck_assert_uint_eq(export_trie_find(trie, "_ab").forward_ordinal, 0);
    ck_assert_uint_eq(export_trie_find(trie, "_abc").forward_ordinal, 2);
    ck_assert_str_eq(export_trie_find(trie, "_abc").forward_symbol, "_z");
    static const char *const ABSENT[] = {"", "_", "_a", "_abd", "_abcd", "x"};
    for (size_t i = 0; i < COUNT_OF(ABSENT); i++)
        ck_assert_msg(!export_trie_find(trie, ABSENT[i]).found, "%s was found", ABSENT[i]);
}

/* As ld64 writes it when _a is added after _ab and _ac, and _ad after that. */
TEST(a_symbol_can_lie_beyond_an_empty_edge)
{
    static const uint8_t bytes[] = {
        0, 1, '_',  'a', 0,   6,                  /* the root */
        0, 3, 'b',  0,   23,  'c', 0,  23, 0, 16, /* no symbol ends here */
        2, 0, 0x10, 1,   'd', 0,   23,            /* _a */
        2, 0, 0x20, 0,                            /* a leaf */
    };
    Bytes trie = {bytes, sizeof bytes};
    static const char *const PRESENT[] = {"_a", "_ab", "_ac", "_ad"};
    for (size_t i = 0; i < COUNT_OF(PRESENT); i++)
        ck_assert_msg(export_trie_find(trie, PRESENT[i]).found, "%s was not found", PRESENT[i]);
    ck_assert(!export_trie_find(trie, "_ae").found);
}

/* Each copy is an allocation of its exact size, so that the sanitizer sees a read past it. */
TEST(no_damage_to_a_trie_leads_a_look_up_out_of_it)
{
    for (size_t size = 1; size <= sizeof TRIE; size++) {
        uint8_t *copy = malloc(size);
        ck_assert_ptr_nonnull(copy);
        for (size_t at = 0; at < size; at++) {
            for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
                memcpy(copy, TRIE, size);
                copy[at] = (uint8_t)byte;
                ExportEntry entry = export_trie_find((Bytes){copy, size}, "_abc");
                if (entry.forward_ordinal && strlen(entry.forward_symbol) >= sizeof TRIE)
                    ck_abort_msg("byte %zu as %u gave a name from outside", at, byte);
            }
        }
        free(copy);
    }
}

TEST(versions_of_one_autumn_have_one_year)
{
    ck_assert_uint_eq(platform_release_year("macos", OS_VERSION(10, 15, 4)), 2019);
    ck_assert_uint_eq(platform_release_year("ios-simulator", OS_VERSION(13, 0, 0)), 2019);
    ck_assert_uint_eq(platform_release_year("macos", OS_VERSION(14, 0, 0)), 2023);
    ck_assert_uint_eq(platform_release_year("watchos", OS_VERSION(10, 0, 0)), 2023);
    ck_assert_uint_eq(platform_release_year("visionos", OS_VERSION(26, 0, 0)), 2025);
    ck_assert_uint_eq(platform_release_year("", OS_VERSION(26, 0, 0)), 0);
}
