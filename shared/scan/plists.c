/* The few calls of libplist that the scanner needs. */
#include "plists.h"

#include "bounds.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static plist_t parse(Arena *arena, Bytes content)
{
    /* The copy ends in a NUL, which libplist's XML parser can look for. */
    const char *text = arena_copy(arena, content.data, content.size);
    size_t skipped = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    plist_t plist = NULL;
#ifdef PLIST_TELLS_FORMAT /* since libplist 2.3 */
    plist_from_memory(text + skipped, (uint32_t)(content.size - skipped), &plist, NULL);
#else
    plist_from_memory(text + skipped, (uint32_t)(content.size - skipped), &plist);
#endif
    return plist;
}

plist_t plists_read(Arena *arena, File *file)
{
    Bytes content;
    Error ignored;
    if (!file || file->type != FILE_REGULAR || file_load(arena, file, &content, &ignored) < 0)
        return NULL;
    plist_t plist = content.size <= LIMIT_PLIST_BYTES ? parse(arena, content) : NULL;
    file_release(file, content);
    return plist;
}

static plist_t item_of(plist_t dictionary, const char *key)
{
    return plist_get_node_type(dictionary) == PLIST_DICT ? plist_dict_get_item(dictionary, key) : NULL;
}

plist_t plists_array(plist_t dictionary, const char *key)
{
    plist_t item = item_of(dictionary, key);
    return plist_get_node_type(item) == PLIST_ARRAY ? item : NULL;
}

const char *plists_text(Arena *arena, plist_t dictionary, const char *key)
{
    return plists_as_text(arena, item_of(dictionary, key));
}

const char *plists_as_text(Arena *arena, plist_t string)
{
    const char *text = plist_get_node_type(string) == PLIST_STRING ? plist_get_string_ptr(string, NULL) : NULL;
    return text ? arena_strdup(arena, text) : NULL;
}
