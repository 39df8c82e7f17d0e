/*
 * A map is a few headings, each followed by its lines:
 *
 *   # Path: build/Shop
 *   # Arch: arm64
 *   # Object files:
 *   [  1] Pods/libPay.a(Till.o)
 *   # Sections:
 *   0x100004000  0x00053290  __TEXT  __text
 *   # Symbols:
 *   0x100004000  0x000000FC  [  1] -[Till checkout:]
 *   # Dead Stripped Symbols:
 *
 * A constant string is listed by its text, which can have line breaks and any bytes. So among the symbols, a line of
 * another form is passed over.
 */
#include "link_map.h"

#include <ctype.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef enum { PART_HEAD, PART_FILES, PART_SECTIONS, PART_SYMBOLS, PART_DEAD } MapPart;

static const char *const HEADINGS[] = {
    [PART_FILES] = "# Object files:",
    [PART_SECTIONS] = "# Sections:",
    [PART_SYMBOLS] = "# Symbols:",
    [PART_DEAD] = "# Dead Stripped Symbols:",
};

static char *skip_blanks(char *text)
{
    return text + strspn(text, " \t");
}

/* Each of these reads from the front of a line, and moves past what it reads and the blanks after it. */
static bool take_hexadecimal(char **line, uint64_t *number)
{
    if (!text_starts_with(*line, "0x") || !isxdigit((unsigned char)(*line)[2]))
        return false;
    *number = strtoull(*line, line, 16);
    *line = skip_blanks(*line);
    return true;
}

static bool take_file_number(char **line, uint64_t *number)
{
    if (**line != '[')
        return false;
    char *end;
    *number = strtoull(*line + 1, &end, 10);
    if (*end != ']')
        return false;
    *line = skip_blanks(end + 1);
    return true;
}

/* libPay.a(Till.o). Since Xcode 15 it can be libPay.a[arm64][12](Till.o). */
static LinkMapFile split_file(Arena *arena, char *text)
{
    if (text_equal(text, "linker synthesized"))
        return (LinkMapFile){NULL, ""};
    char *bracket = text_ends_with(text, ")") ? strchr(text_leaf(text), '(') : NULL;
    if (!bracket)
        return (LinkMapFile){text, ""};
    const char *member = arena_strdup(arena, bracket);
    *bracket = '\0';
    char *index = text_ends_with(text, "]") ? strchr(text_leaf(text), '[') : NULL;
    if (index)
        *index = '\0';
    return (LinkMapFile){text, member};
}

static bool read_file_line(Arena *arena, LinkMap *map, char *line)
{
    uint64_t number;
    if (!take_file_number(&line, &number) || number != map->files.count)
        return false;
    VEC_PUSH(arena, &map->files, split_file(arena, line));
    return true;
}

static bool read_section_line(Arena *arena, LinkMap *map, char *line)
{
    uint64_t address;
    uint64_t size;
    if (!take_hexadecimal(&line, &address) || !take_hexadecimal(&line, &size))
        return false;
    size_t length = strcspn(line, " \t");
    VEC_PUSH(arena, &map->sections, {address, size, arena_copy(arena, line, length), skip_blanks(line + length)});
    return true;
}

static void read_symbol_line(Arena *arena, LinkMap *map, char *line)
{
    uint64_t address;
    uint64_t size;
    uint64_t file;
    bool is_symbol =
        take_hexadecimal(&line, &address) && take_hexadecimal(&line, &size) && take_file_number(&line, &file);
    if (is_symbol && file < map->files.count)
        VEC_PUSH(arena, &map->symbols, {address, size, (uint32_t)file, line});
}

/* Returns whether the line is one that can stand in this part. */
static bool read_line(Arena *arena, LinkMap *map, MapPart *part, char *line)
{
    if (*part < PART_DEAD && text_equal(line, HEADINGS[*part + 1]))
        *part += 1;
    else if (*part == PART_HEAD && text_starts_with(line, "# Path:"))
        map->output = skip_blanks(line + strlen("# Path:"));
    else if (*part == PART_HEAD && text_starts_with(line, "# Arch:"))
        map->arch = skip_blanks(line + strlen("# Arch:"));
    else if (!*line || *line == '#' || *part == PART_DEAD)
        return true;
    else if (*part == PART_FILES)
        return read_file_line(arena, map, line);
    else if (*part == PART_SECTIONS)
        return read_section_line(arena, map, line);
    else if (*part == PART_SYMBOLS)
        read_symbol_line(arena, map, line);
    else
        return false;
    return true;
}

/* Of several at one address, the largest comes last. The others are aliases, or functions that were folded into it. */
static int compare_symbols(const void *a, const void *b)
{
    const LinkMapSymbol *left = a;
    const LinkMapSymbol *right = b;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return (left->name > right->name) - (left->name < right->name);
}

/* Ends the line at `line` without its trailing blanks, and returns the next one. */
static char *cut_line(char *line, char *end)
{
    char *stop = memchr(line, '\n', (size_t)(end - line)) ?: end;
    char *next = stop + 1;
    while (stop > line && isspace((unsigned char)stop[-1]))
        stop--;
    *stop = '\0';
    return next;
}

int link_map_parse(Arena *arena, Bytes text, LinkMap *map, Error *error)
{
    *map = (LinkMap){0};
    char *line = arena_copy(arena, text.data, text.size);
    char *end = line + text.size;
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);

    MapPart part = PART_HEAD;
    for (uint32_t number = 1; line < end; number++) {
        char *next = cut_line(line, end);
        if (!read_line(arena, map, &part, line)) {
            if (part == PART_HEAD)
                break;
            return error_set(error, ERROR_INPUT, "is a link map that is damaged at line %u; link again", number);
        }
        line = next;
    }
    if (!map->output || !map->arch)
        return error_set(error, ERROR_INPUT,
                         "is no link map, which starts with \"# Path:\" in UTF-8; give the file that the linker writes "
                         "with -map, or Xcode with LD_GENERATE_MAP_FILE");
    if (part < PART_SYMBOLS)
        return error_set(error, ERROR_INPUT, "is a link map that ends before its symbols; copy it again");
    VEC_SORT(&map->symbols, compare_symbols);
    return 0;
}

const LinkMapSymbol *link_map_symbol_at(const LinkMap *map, uint64_t address)
{
    uint32_t low = 0;
    uint32_t high = map->symbols.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (map->symbols.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const LinkMapSymbol *symbol = low ? &map->symbols.items[low - 1] : NULL;
    bool holds = symbol && (address == symbol->address || address - symbol->address < symbol->size);
    return holds ? symbol : NULL;
}
