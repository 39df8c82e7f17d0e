/* The layouts of the facts about linking, and the look-up of a symbol among an image's exports. */
#include "linkage.h"

#define REMEDY "register or pack its file again with this release"

static const PackTable IMPORT_TABLES[] = {
    PACK_TABLE(Imports, symbols, "s.."),
    {0},
};

const FactKind FACT_IMPORTS = {
    .name = "imports",
    .contents = "imports",
    .remedy = REMEDY,
    .size = sizeof(Imports),
    .layout = {offsetof(Imports, strings), IMPORT_TABLES},
};

static const PackTable EXPORT_TABLES[] = {
    PACK_TABLE(Exports, trie, "."),
    PACK_TABLE(Exports, symbols, "s"),
    {0},
};

const FactKind FACT_EXPORTS = {
    .name = "exports",
    .contents = "exports",
    .remedy = REMEDY,
    .size = sizeof(Exports),
    .layout = {offsetof(Exports, strings), EXPORT_TABLES},
};

static const PackTable NOTE_TABLES[] = {
    PACK_TABLE(LaunchNotes, refusals, ".s"),
    PACK_TABLE(LaunchNotes, expected_duplicates, "s"),
    {0},
};

const FactKind FACT_LAUNCH_NOTES = {
    .name = "launch_notes",
    .contents = "load commands",
    .remedy = REMEDY,
    .size = sizeof(LaunchNotes),
    .layout = {offsetof(LaunchNotes, strings), NOTE_TABLES},
};

/*
 * A place in a trie. Past the end it reads zeros and empty texts, which say that a node has no symbol and no children,
 * so a look-up in a damaged trie simply ends.
 */
typedef struct {
    const uint8_t *data;
    uint64_t size;
    uint64_t at;
} Cursor;

static uint8_t take_byte(Cursor *cursor)
{
    return cursor->at < cursor->size ? cursor->data[cursor->at++] : 0;
}

static uint64_t take_uleb(Cursor *cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = take_byte(cursor);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

static const char *take_text(Cursor *cursor)
{
    if (cursor->at >= cursor->size)
        return "";
    const uint8_t *start = cursor->data + cursor->at;
    const uint8_t *end = memchr(start, '\0', cursor->size - cursor->at);
    cursor->at = end ? (uint64_t)(end + 1 - cursor->data) : cursor->size;
    return end ? (const char *)start : "";
}

/* Moves to the first child whose edge spells the start of `*rest`, and past that much of it. False if there is none. */
static bool follow_edge(Cursor *cursor, const char **rest)
{
    for (unsigned children = take_byte(cursor); children; children--) {
        const char *edge = take_text(cursor);
        uint64_t child = take_uleb(cursor);
        if (text_starts_with(*rest, edge)) {
            cursor->at = child;
            *rest += strlen(edge);
            return true;
        }
    }
    return false;
}

static ExportEntry read_terminal(Cursor *cursor, const char *symbol)
{
    ExportEntry entry = {.found = true};
    if (take_uleb(cursor) & EXPORT_REEXPORT) {
        entry.forward_ordinal = take_uleb(cursor);
        const char *other_name = take_text(cursor);
        entry.forward_symbol = other_name[0] ? other_name : symbol;
    }
    return entry;
}

/*
 * A node is the size of its terminal, the terminal, a count of children, and an edge and an offset for each. Where one
 * symbol is the start of others, ld64 may give it a child of its own, at the end of an empty edge.
 */
ExportEntry export_trie_find(Bytes trie, const char *symbol)
{
    Cursor cursor = {trie.data, trie.size};
    const char *rest = symbol;
    /* A sound trie has at most an empty edge and another for each letter. A damaged one may have a cycle. */
    for (size_t nodes_left = 2 * (strlen(symbol) + 1); nodes_left; nodes_left--) {
        uint64_t terminal_size = take_uleb(&cursor);
        if (!*rest && terminal_size)
            return read_terminal(&cursor, symbol);
        if (terminal_size > cursor.size)
            break;
        cursor.at += terminal_size;
        if (!follow_edge(&cursor, &rest))
            break;
    }
    return (ExportEntry){0};
}

static bool lists_symbol(const Exports *exports, const char *symbol)
{
    uint32_t low = 0;
    uint32_t high = exports->symbols.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        int order = strcmp(symbol, pack_strings_at(&exports->strings, exports->symbols.items[middle]));
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

ExportEntry exports_find(const Exports *exports, const char *symbol)
{
    if (!exports->trie.count)
        return (ExportEntry){.found = lists_symbol(exports, symbol)};
    return export_trie_find((Bytes){exports->trie.items, exports->trie.count * sizeof(uint32_t)}, symbol);
}
