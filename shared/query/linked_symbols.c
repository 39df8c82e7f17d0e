/* dyld's look-up of libraries and symbols, over a snapshot and its images' facts. */
#include "linked_symbols.h"

#include "swift_names.h"

#include <assert.h>

/* A symbol that is forwarded more often than this goes round in a circle. */
enum { MOST_FORWARDS = 64 };

const SearchRecord *image_search_record(Query *query, const Snapshot *world, const Image *image)
{
    const void *record;
    if (!image_has_fact(world, image, &FACT_SEARCH_RECORD))
        return NULL;
    /* The loader takes a damaged record for none, and so must this. */
    return query_read_fact(query, world, image, &FACT_SEARCH_RECORD, &record) < 0 ? NULL : record;
}

int image_launch_notes(Query *query, const Snapshot *world, const Image *image, const LaunchNotes **notes)
{
    static const LaunchNotes NONE;
    const void *holder = &NONE;
    int r = 0;
    if (image_has_fact(world, image, &FACT_LAUNCH_NOTES))
        r = query_read_fact(query, world, image, &FACT_LAUNCH_NOTES, &holder);
    *notes = holder;
    return r;
}

bool image_is_bound(Query *query, const Snapshot *world, const Image *image)
{
    if (!(image->flags & IMAGE_UNLINKED))
        return true;
    return search_record_flags(image_search_record(query, world, image)) & SEARCH_DELAYED;
}

bool library_is_required(const Library *library)
{
    return !(library->flags & (LIBRARY_WEAK | LIBRARY_LAZY));
}

static const Image *image_with_key(const Snapshot *world, const char *key)
{
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        if (text_equal(text_at(world, image->key), key))
            return image;
    return NULL;
}

const Image *image_library(Query *query, const Snapshot *world, const Image *image, uint32_t index)
{
    assert(index < image->libraries.count);
    const Library *library = ITEMS(Library, world, image->libraries) + index;
    if (library->image || !(library->flags & LIBRARY_DORMANT))
        return MAYBE(Image, world, library->image);

    /* The loader links nothing to an image that the runtime is not told of. */
    const SearchRecord *record = image_search_record(query, world, image);
    SearchedLink link = search_record_link(record, index);
    if (link.outcome != LINK_DELAYED)
        return NULL;
    return image_with_key(world, pack_strings_at(&record->strings, link.key));
}

typedef struct {
    Query *query;
    const Snapshot *world;
    const char *symbol;
    SymbolStatus status;

    /* These stay empty unless the first library lacks the symbol and re-exports others. */
    VEC(const Image *) waiting;
    Map visited;

    /* Set if the search is to go on in another library, perhaps under another name. */
    const Image *forward_library;
    const char *forward_symbol;
} SymbolSearch;

/* An entry of the trie that forwards the symbol ends the search in this library, whatever comes of it. */
static void take_forward(SymbolSearch *search, const Image *image, ExportEntry entry)
{
    if (entry.forward_ordinal > image->libraries.count) {
        search->status = SYMBOL_ABSENT;
        return;
    }
    search->forward_library = image_library(search->query, search->world, image, (uint32_t)entry.forward_ordinal - 1);
    search->forward_symbol = entry.forward_symbol;
    search->status = SYMBOL_MAY_BE_ELSEWHERE;
}

/* The last is pushed first, so that the first is searched next. */
static void push_reexports(SymbolSearch *search, const Image *image)
{
    Arena *arena = search->query->scratch;
    const Library *libraries = ITEMS(Library, search->world, image->libraries);
    for (uint32_t i = image->libraries.count; i-- > 0;) {
        if (!(libraries[i].flags & LIBRARY_REEXPORT))
            continue;
        const Image *inner = image_library(search->query, search->world, image, i);
        if (!inner)
            search->status = SYMBOL_MAY_BE_ELSEWHERE;
        else if (map_add_number(arena, &search->visited, (uintptr_t)inner))
            VEC_PUSH(arena, &search->waiting, inner);
    }
}

static int search_library(SymbolSearch *search, const Image *image)
{
    for (;;) {
        if (!image_has_fact(search->world, image, &FACT_EXPORTS)) {
            search->status = SYMBOL_NOT_RECORDED;
            return 0;
        }
        const void *exports;
        int r = query_read_fact(search->query, search->world, image, &FACT_EXPORTS, &exports);
        if (r < 0)
            return r;

        ExportEntry entry = exports_find(exports, search->symbol);
        if (entry.found) {
            search->status = SYMBOL_EXPORTED;
            if (entry.forward_ordinal)
                take_forward(search, image, entry);
            return 0;
        }
        push_reexports(search, image);
        if (!search->waiting.count)
            return 0;
        image = search->waiting.items[--search->waiting.count];
    }
}

int library_find_symbol(Query *query, const Snapshot *world, const Image *library, const char *symbol,
                        SymbolStatus *status)
{
    for (int forwards = 0; forwards < MOST_FORWARDS; forwards++) {
        SymbolSearch search = {query, world, symbol, SYMBOL_ABSENT};
        int r = search_library(&search, library);
        if (r < 0 || !search.forward_library) {
            *status = search.status;
            return r;
        }
        library = search.forward_library;
        symbol = search.forward_symbol;
    }
    *status = SYMBOL_ABSENT;
    return 0;
}

const char *symbol_display_name(Arena *arena, const char *symbol)
{
    static const struct {
        const char *prefix;
        const char *kind;
    } OBJC_SYMBOLS[] = {
        {CLASS_SYMBOL_PREFIX, "class"},
        {"_OBJC_METACLASS_$_", "class"},
        {"_OBJC_EHTYPE_$_", "class"},
        {"_OBJC_IVAR_$_", "ivar"},
    };
    for (size_t i = 0; i < COUNT_OF(OBJC_SYMBOLS); i++)
        if (text_starts_with(symbol, OBJC_SYMBOLS[i].prefix))
            return arena_printf(arena, "%s %s", OBJC_SYMBOLS[i].kind, symbol + strlen(OBJC_SYMBOLS[i].prefix));

    const char *swift = swift_symbol_subject(arena, symbol);
    if (swift)
        return swift;
    /* The compiler puts an underscore before every C name. */
    return symbol[0] == '_' ? symbol + 1 : symbol;
}
