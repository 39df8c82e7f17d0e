/* The layout of what the search for libraries records about a placement. */
#include "search_record.h"

#define SEARCHED_LINK ".ssss"

static const PackTable TABLES[] = {
    PACK_TABLE(SearchRecord, flags, "."),
    PACK_TABLE(SearchRecord, links, SEARCHED_LINK),
    PACK_TABLE(SearchRecord, inserted, SEARCHED_LINK),
    PACK_TABLE(SearchRecord, missed, SEARCHED_LINK),
    {0},
};

const FactKind FACT_SEARCH_RECORD = {
    .name = "library_search",
    .contents = "search for libraries",
    .remedy = "register or pack its file again with this release, and without --no-deps",
    .size = sizeof(SearchRecord),
    .layout = {offsetof(SearchRecord, strings), TABLES},
};

const SearchRecord *search_record_decode(Arena *arena, Bytes encoded)
{
    const void *record;
    Error ignored;
    if (!encoded.size || fact_decode(arena, &FACT_SEARCH_RECORD, encoded, &record, &ignored) < 0)
        return NULL;
    return record;
}
