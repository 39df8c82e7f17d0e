/*
 * Nibs, storyboards and models come as XML, as binary property lists and as NIBArchives. Each keeps the names of
 * classes, actions and outlets as plain text, and a word too many does no harm. So this takes every word, and knows of
 * the formats only what it needs to see where a word ends.
 */
#include "resources.h"

#include "bounds.h"
#include "bundle.h"

#include <plist/plist.h>
#include <stdlib.h>

/* A NIBArchive has a string as this type, then a length whose last byte has its high bit set, then the text. */
enum { NIB_TYPE_DATA = 8, NIB_LAST_BYTE = 0x80 };

typedef struct {
    Arena *arena;
    Error *error;
    WordsFound *words;
    Map seen;
    TextBuilder word;
    int failure; /* the latest, which `error` describes */
} Collector;

bool resource_may_name_code(const char *path)
{
    static const char *const ENDINGS[] = {".nib", ".xib", ".storyboard", ".plist", ".mom", ".sks", ".sdef"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        if (text_ends_with(path, ENDINGS[i]))
            return true;
    return false;
}

static void add_word(Collector *collector, const char *text, size_t length)
{
    collector->word.count = 0;
    text_add_bytes(collector->arena, &collector->word, text, length);
    if (map_get(&collector->seen, text_of(&collector->word)).number)
        return;
    const char *word = arena_copy(collector->arena, text, length);
    map_add(collector->arena, &collector->seen, word);
    VEC_PUSH(collector->arena, collector->words, word);
}

static void add_words(Collector *collector, const char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        size_t length = word_length(text + at, size - at);
        if (length && length <= LIMIT_NAME_BYTES)
            add_word(collector, text + at, length);

        /* In a NIBArchive, the byte after a string can look like a letter. */
        bool has_length = at >= 2 && text[at - 2] == NIB_TYPE_DATA && (uint8_t)text[at - 1] > NIB_LAST_BYTE;
        size_t stated = has_length ? (size_t)((uint8_t)text[at - 1] - NIB_LAST_BYTE) : length;
        if (stated < length)
            add_word(collector, text + at, stated);
        at += length + 1;
    }
}

/* A binary property list has nothing between its strings but their lengths, which are letters. Its XML has. */
static bool add_words_of_binary_plist(Collector *collector, Bytes content)
{
    if (content.size > UINT32_MAX || !plist_is_binary(content.data, (uint32_t)content.size))
        return false;
    plist_t plist = NULL;
    plist_from_bin(content.data, (uint32_t)content.size, &plist);
    if (!plist)
        return false;
    char *xml = NULL;
    uint32_t size = 0;
    plist_to_xml(plist, &xml, &size);
    plist_free(plist);
    add_words(collector, xml, xml ? size : 0);
    free(xml);
    return true;
}

static void read_resource(Collector *collector, File *file)
{
    Bytes content;
    int r = file_load(collector->arena, file, &content, collector->error);
    if (r < 0) {
        collector->failure = r;
        return;
    }
    if (!add_words_of_binary_plist(collector, content))
        add_words(collector, content.data, content.size);
    file_release(file, content);
}

/* A bundle with code of its own keeps its resources for that code's image. Links to files are followed. */
static void read_folder(Collector *collector, File *folder, int depth)
{
    Arena *arena = collector->arena;
    int r = file_list(arena, folder, collector->error);
    if (r < 0) {
        collector->failure = r;
        return;
    }
    VEC_EACH (entry, &folder->children) {
        File *child = *entry;
        if (child->type == FILE_FOLDER) {
            bool has_code = bundle_is_named(child) && bundle_executable(arena, child);
            if (!has_code && depth < LIMIT_FOLDER_DEPTH)
                read_folder(collector, child, depth + 1);
        } else if (resource_may_name_code(child->name)) {
            File *file = file_find(arena, folder, child->name);
            if (file && file->type == FILE_REGULAR)
                read_resource(collector, file);
        }
    }
}

/* The executable lies in the bundle itself, in Contents/MacOS or in Versions/A. */
static File *bundle_around(Arena *arena, const File *executable)
{
    File *folder = executable->parent;
    for (int level = 0; level < 3 && folder; level++) {
        if (bundle_is_named(folder))
            return bundle_executable(arena, folder) == executable ? folder : NULL;
        folder = folder->parent;
    }
    return NULL;
}

int resources_read(Arena *arena, File *executable, WordsFound *words, Error *error)
{
    File *bundle = bundle_around(arena, executable);
    Collector collector = {arena, error, words};
    if (bundle)
        read_folder(&collector, bundle, 0);
    return collector.failure;
}
