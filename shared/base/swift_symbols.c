/*
 * Reads the front of a Swift linker symbol, which says what the symbol is about.
 *
 * After "$s" comes a module, then each enclosing type as a name and a letter for its kind, then perhaps a member's
 * name. The member's type follows, which is most of Swift's grammar and is not read here. The last letters say what
 * kind of symbol it is.
 */
#include "swift_names.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_WORDS = 26 };

typedef struct {
    Arena *arena;
    const char *at;
    Bytes words[MOST_WORDS]; /* of the names so far: a later name can repeat one by a letter */
    uint32_t word_count;
} SymbolReader;

/* A word starts with anything but a digit or _, and ends at _ or where capitals begin. One of one letter is not kept.
 */
static void note_words(SymbolReader *reader, const char *name, size_t size)
{
    const char *start = NULL;
    for (const char *at = name; at <= name + size; at++) {
        unsigned char letter = at == name + size ? '_' : (unsigned char)*at;
        if (start && (letter == '_' || (isupper(letter) && !isupper((unsigned char)at[-1])))) {
            if (at - start >= 2 && reader->word_count < MOST_WORDS)
                reader->words[reader->word_count++] = (Bytes){start, (size_t)(at - start)};
            start = NULL;
        }
        if (!start && letter != '_' && !isdigit(letter))
            start = at;
    }
}

/* A length in decimal, then that many bytes. */
static bool read_piece(SymbolReader *reader, TextBuilder *name)
{
    if (*reader->at < '1' || *reader->at > '9')
        return false;
    char *piece;
    unsigned long size = strtoul(reader->at, &piece, 10);
    if (strlen(piece) < size)
        return false;
    text_add_bytes(reader->arena, name, piece, size);
    note_words(reader, piece, size);
    reader->at = piece + size;
    return true;
}

/*
 * A name is one piece. Or else it starts with 0, and mixes pieces with letters that stand for earlier words. The last
 * such letter is a capital, and is followed by a last piece or by 0.
 */
static const char *read_name(SymbolReader *reader)
{
    TextBuilder name = {0};
    bool repeats_words = *reader->at == '0';
    reader->at += repeats_words;
    while (repeats_words) {
        unsigned char letter = (unsigned char)*reader->at;
        if (!isalpha(letter)) {
            if (!read_piece(reader, &name))
                return NULL;
            continue;
        }
        uint32_t index = (uint32_t)(tolower(letter) - 'a');
        if (index >= reader->word_count)
            return NULL;
        text_add_bytes(reader->arena, &name, reader->words[index].data, reader->words[index].size);
        reader->at++;
        repeats_words = islower(letter);
        if (!repeats_words && *reader->at == '0') {
            reader->at++;
            return text_of(&name);
        }
    }
    return read_piece(reader, &name) ? text_of(&name) : NULL;
}

/* `rest` is what follows the last enclosing type. A method can also have a dispatch thunk and a descriptor. */
static bool is_of_kind(Arena *arena, const char *rest, const char *kind)
{
    static const char *const variants[] = {"", "Z", "Tj", "Tq", "ZTj", "ZTq"};
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (text_ends_with(rest, arena_printf(arena, "%s%s", kind, variants[i])))
            return true;
    return false;
}

/* `name` is the one after the last type, or NULL. In an initializer or a conformance it is not the member's. */
static const char *member_of(Arena *arena, const char *name, const char *rest)
{
    static const char *const named_kinds[] = {"F", "vg", "vs", "vM", "vau", "vp"};
    if (is_of_kind(arena, rest, "fC") || is_of_kind(arena, rest, "fc"))
        return "init";
    /* E makes the name that of an extension's module, and o makes it the spelling of an operator. */
    if (!name || *rest == 'E' || *rest == 'o')
        return NULL;
    for (size_t i = 0; i < COUNT_OF(named_kinds); i++)
        if (is_of_kind(arena, rest, named_kinds[i]))
            return name;
    return NULL;
}

const char *swift_symbol_subject(Arena *arena, const char *symbol)
{
    symbol += *symbol == '_';
    if (!text_starts_with(symbol, "$s"))
        return NULL;
    SymbolReader reader = {arena, symbol + strlen("$s")};
    const char *module = "Swift";
    if (*reader.at == 's')
        reader.at++;
    else
        module = read_name(&reader);
    if (!module)
        return NULL;

    TextBuilder path = {0};
    const char *name = read_name(&reader);
    while (name && *reader.at && strchr("CVOP", *reader.at)) {
        text_add_item(arena, &path, ".", name);
        reader.at++;
        name = read_name(&reader);
    }
    const char *member = member_of(arena, name, reader.at);
    if (member)
        text_add_item(arena, &path, ".", member);
    return path.count ? arena_printf(arena, "%s.%s", module, text_of(&path)) : NULL;
}
