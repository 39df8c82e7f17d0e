/*
 * Most strings are messages for people, and some are the compiler's own: __FILE__, __func__ and the attributes of
 * properties all name the class that they are in. Only a string that could be given to the runtime counts.
 */
#include "words.h"

#include "mentions.h"
#include "reader.h"

#include <ctype.h>

size_t word_length(const char *text, size_t size)
{
    size_t length = 0;
    while (length < size && (isalnum((unsigned char)text[length]) || (text[length] && strchr("_$:", text[length]))))
        length++;
    return length;
}

/* A name, or names with dots between them: Shop.Cart, or the key path items.@sum.price. Names may be in any script. */
static bool is_path(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        at += word_length(text + at, size - at);
        if (at < size && text[at] != '.' && text[at] != '@' && isascii(text[at]))
            return false;
        at++;
    }
    return true;
}

/* The format of an NSPredicate, such as "price > %@", names keys. */
static bool is_predicate(const char *text)
{
    static const char *const OPERATORS[] = {"==",          "!=",        " = ",      " < ",     " > ",
                                            " <= ",        " >= ",      " IN ",     " LIKE",   " CONTAINS",
                                            " BEGINSWITH", " ENDSWITH", " MATCHES", " BETWEEN"};
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
        if (strstr(text, OPERATORS[i]))
            return true;
    return false;
}

static void add_string(Arena *arena, Mentions *mentions, const char *text, size_t size)
{
    if (!is_path(text, size) && !is_predicate(text))
        return;
    if (!text_is_ascii(text))
        pack_strings_add(arena, &mentions->words, text);
    size_t at = 0;
    while (at < size) {
        size_t length = word_length(text + at, size - at);
        if (length)
            pack_strings_add(arena, &mentions->words, length == size ? text : arena_copy(arena, text + at, length));
        at += length + 1;
    }
}

/* A CFString or an array of C strings can point to a class's name too. Then it is more than the class's name. */
static void clear_names_that_data_has(MappedImage *image, const Section *section, Map *names)
{
    Code content = code_at(image, section->address, section->size);
    guard_spend(image->guard, content.size);
    for (uint64_t at = 0; at + sizeof(uint64_t) <= content.size; at += sizeof(uint64_t)) {
        uint64_t address;
        memcpy(&address, content.bytes + at, sizeof address);
        uint64_t text = (uintptr_t)code_at(image, address, 1).bytes;
        if (map_get_number(names, text).number)
            map_at_number(image->arena, names, text)->number = 0;
    }
}

/*
 * The strings that are there only as the names of classes. If code takes one's address, its references say so. Where
 * the code is not decoded, any of them may be in use.
 */
static Map mere_class_names(MappedImage *image)
{
    const MachO *macho = image->files.items;
    if (image->pack.kind == PACK_KIND_OBJECTS || (macho->cpu != CPU_ARM64 && macho->cpu != CPU_X86_64))
        return (Map){0};
    Map names = class_name_strings(image);
    VEC_EACH (section, &macho->sections)
        if (text_equal(section->name, "__cfstring") || text_equal(section->name, "__const") ||
            text_equal(section->name, "__data"))
            clear_names_that_data_has(image, section, &names);
    return names;
}

static void add_section(MappedImage *image, const Section *section, const Map *left_out, Mentions *mentions)
{
    Code content = code_at(image, section->address, section->size);
    guard_spend(image->guard, content.size);
    uint64_t at = 0;
    while (at < content.size) {
        const char *text = (const char *)content.bytes + at;
        size_t size = strnlen(text, content.size - at);
        if (size < content.size - at && !map_get_number(left_out, (uintptr_t)text).number)
            add_string(image->arena, mentions, text, size);
        at += size + 1;
    }
}

/* Swift names an Objective-C class in its type metadata as So4CartC, and finds it by that name at run time. */
static void add_swift_imports(MappedImage *image, const Section *section, Mentions *mentions)
{
    Code content = code_at(image, section->address, section->size);
    guard_spend(image->guard, content.size);
    const char *text = (const char *)content.bytes;
    for (uint64_t at = 0; at + 2 < content.size; at++) {
        if (text[at] != 'S' || text[at + 1] != 'o')
            continue;
        uint64_t start = at + 2;
        uint64_t length = 0;
        for (; start < content.size && isdigit((unsigned char)text[start]) && length < UINT8_MAX; start++)
            length = length * 10 + (uint64_t)(text[start] - '0');
        if (length && length < content.size - start && word_length(text + start, length) == length) {
            pack_strings_add(image->arena, &mentions->words, arena_copy(image->arena, text + start, length));
            at = start + length - 1;
        }
    }
}

void words_add_fact(MappedImage *image, const WordsFound *in_resources)
{
    Mentions mentions = {0};
    Map class_names = mere_class_names(image);
    VEC_EACH (macho, &image->files) {
        VEC_EACH (section, &macho->sections) {
            if (text_equal(section->name, "__cstring"))
                add_section(image, section, &class_names, &mentions);
            else if (text_equal(section->name, "__swift5_typeref"))
                add_swift_imports(image, section, &mentions);
        }
    }
    VEC_EACH (word, in_resources)
        pack_strings_add(image->arena, &mentions.words, *word);
    pack_add_fact(image->arena, &image->pack, &FACT_MENTIONS, &mentions);
}
