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
