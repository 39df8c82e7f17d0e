#include "encoding.h"

#include "hash.h"

#include <stdlib.h>

enum { DEEPEST_TYPE = 32, LONGEST_TAG = 48, MOST_ELEMENTS = 1 << 24 };

static const char WORD_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$";

typedef struct {
    Declarations *declarations;
    Arena *arena;
    const char *at;
    int depth;
} Reader;

/* Where a type stands. */
typedef struct {
    bool complete;     /* a struct here needs its fields */
    bool member;       /* it may be a bit-field */
    bool named_fields; /* a quoted name can follow it */
    bool pointee;      /* it may be void */
} Position;

bool encoding_is_word(const char *text, size_t size)
{
    return size && strspn(text, WORD_CHARACTERS) >= size && (*text < '0' || *text > '9');
}

const char *encoding_identifier(Arena *arena, const char *name)
{
    static const char keywords[] =
        " _Atomic _Bool _Complex asm auto break case char const continue default do double else enum extern float for"
        " goto if inline int linux long nil register restrict return short signed sizeof static struct switch typedef"
        " typeof union unix unsigned void volatile while ";
    if (encoding_is_word(name, strlen(name)))
        return strstr(keywords, arena_printf(arena, " %s ", name)) ? arena_printf(arena, "%s_", name) : name;
    /* The hash keeps apart names that differ only in what is left out. */
    TextBuilder word = {0};
    for (const char *at = name; *at && word.count < LONGEST_TAG; at += strcspn(at, WORD_CHARACTERS)) {
        size_t size = strspn(at, WORD_CHARACTERS);
        text_add_bytes(arena, &word, at, size);
        text_add(arena, &word, "_");
        at += size;
    }
    return arena_printf(arena, "%s%s%04x", encoding_is_word(text_of(&word), word.count) ? "" : "_", text_of(&word),
                        (unsigned)(XXH3_64bits(name, strlen(name)) & 0xffff));
}

const char *declarations_forward(Declarations *declarations, const char *keyword, const char *name)
{
    Arena *arena = declarations->arena;
    const char *identifier = encoding_identifier(arena, name);
    const char *line = arena_printf(arena, "%s %s;\n", keyword, identifier);
    if (map_add(arena, &declarations->declared, line))
        text_add(arena, &declarations->forwards, line);
    return identifier;
}

static const char *join(Reader *reader, const char *type, const char *declarator)
{
    return arena_printf(reader->arena, "%s%s%s", type, *declarator ? " " : "", declarator);
}

static bool take(Reader *reader, char wanted)
{
    if (*reader->at != wanted)
        return false;
    reader->at++;
    return true;
}

static bool read_count(Reader *reader, unsigned long most, unsigned long *count)
{
    if (*reader->at < '0' || *reader->at > '9')
        return false;
    char *end;
    *count = strtoul(reader->at, &end, 10);
    reader->at = end;
    return *count <= most;
}

static char *read_quoted(Reader *reader)
{
    const char *start = reader->at + 1, *end = *reader->at == '"' ? strchr(start, '"') : NULL;
    if (!end)
        return NULL;
    reader->at = end + 1;
    return arena_copy(reader->arena, start, (size_t)(end - start));
}

/* Moves to the first of `ends` that is outside angle brackets, which can hold anything. */
static bool skip_to(Reader *reader, const char *ends)
{
    for (size_t open = 0; *reader->at; reader->at++) {
        open += *reader->at == '<';
        open -= open && *reader->at == '>';
        if (!open && strchr(ends, *reader->at))
            return true;
    }
    return false;
}

static const char *read_type(Reader *reader, const char *declarator, Position position);

/* @, @?, @?<signature> or @"Class<Protocol><Protocol>". */
static const char *read_object(Reader *reader, const char *declarator, Position position)
{
    if (take(reader, '?')) {
        if (*reader->at == '<' && !(skip_to(reader, ">") && take(reader, '>')))
            return NULL;
        return join(reader, "id /* block */", declarator);
    }
    /* Among named fields, the quoted text is the next field's name if a type follows it. */
    const char *start = reader->at;
    char *rest = read_quoted(reader);
    if (!rest || (position.named_fields && !strchr("\"})", *reader->at))) {
        reader->at = start;
        return join(reader, "id", declarator);
    }
    const char *cls = strsep(&rest, "<");
    TextBuilder protocols = {0};
    for (const char *name; (name = strsep(&rest, "<>"));)
        if (*name)
            text_add_item(reader->arena, &protocols, ", ",
                          declarations_forward(reader->declarations, "@protocol", name));
    const char *adopts = protocols.count ? arena_printf(reader->arena, "<%s>", protocols.items) : "";
    if (!*cls)
        return join(reader, arena_printf(reader->arena, "id%s", adopts), declarator);
    return arena_printf(reader->arena, "%s%s *%s", declarations_forward(reader->declarations, "@class", cls), adopts,
                        declarator);
}

static bool read_fields(Reader *reader, char close, bool complete, TextBuilder *fields)
{
    Position position = {.complete = complete, .member = true, .named_fields = *reader->at == '"'};
    Map names = {0};
    for (unsigned i = 0; !take(reader, close); i++) {
        const char *name = read_quoted(reader);
        name = name && *name ? encoding_identifier(reader->arena, name) : NULL;
        if (!name || !map_add(reader->arena, &names, name))
            name = arena_printf(reader->arena, "field%u", i);
        const char *field = read_type(reader, name, position);
        if (!field)
            return false;
        text_add(reader->arena, fields, arena_printf(reader->arena, "%s; ", field));
    }
    return true;
}

/* Stored by value it is spelled out without its tag, which the SDK or another ivar may define too. */
static const char *read_aggregate(Reader *reader, const char *keyword, char close, const char *declarator,
                                  Position position)
{
    Arena *arena = reader->arena;
    const char *start = reader->at;
    if (!skip_to(reader, (char[]){'=', close, '\0'}))
        return NULL;
    const char *tag = arena_copy(arena, start, (size_t)(reader->at - start));
    bool anonymous = text_equal(tag, "?") || !*tag;
    take(reader, '=');
    /* Fields that are not shown need nothing declared. */
    Declarations *declarations = reader->declarations, unused = {arena};
    TextBuilder fields = {0};
    reader->declarations = position.complete ? declarations : &unused;
    bool read = read_fields(reader, close, position.complete, &fields);
    reader->declarations = declarations;
    if (!read || (position.complete && !fields.count))
        return NULL;
    if (position.complete) {
        const char *note = anonymous ? "" : arena_printf(arena, "/* %s */ ", encoding_identifier(arena, tag));
        return join(reader, arena_printf(arena, "%s %s{ %s}", keyword, note, fields.items), declarator);
    }
    if (anonymous)
        tag = arena_printf(arena, "anonymous %s", keyword);
    return join(reader, arena_printf(arena, "%s %s", keyword, declarations_forward(declarations, keyword, tag)),
                declarator);
}

static const char *read_array(Reader *reader, const char *declarator)
{
    unsigned long count;
    if (!read_count(reader, MOST_ELEMENTS, &count))
        return NULL;
    const char *element = *declarator == '*' ? arena_printf(reader->arena, "(%s)[%lu]", declarator, count)
                                             : arena_printf(reader->arena, "%s[%lu]", declarator, count);
    const char *declaration = read_type(reader, element, (Position){.complete = true});
    return take(reader, ']') ? declaration : NULL;
}

static const char *read_bit_field(Reader *reader, const char *declarator)
{
    unsigned long width;
    if (!read_count(reader, 64, &width))
        return NULL;
    return arena_printf(reader->arena, "unsigned %s %s : %lu", width > 32 ? "long long" : "int",
                        width ? declarator : "", width);
}

static const char *scalar_name(char code)
{
    static const char *const names[128] = {
        ['c'] = "char",      ['C'] = "unsigned char",
        ['s'] = "short",     ['S'] = "unsigned short",
        ['i'] = "int",       ['I'] = "unsigned int",
        ['l'] = "long",      ['L'] = "unsigned long",
        ['q'] = "long long", ['Q'] = "unsigned long long",
        ['t'] = "__int128",  ['T'] = "unsigned __int128",
        ['f'] = "float",     ['d'] = "double",
        ['B'] = "_Bool",     ['D'] = "long double",
        ['#'] = "Class",     [':'] = "SEL",
    };
    return (unsigned char)code < COUNT_OF(names) ? names[(unsigned char)code] : NULL;
}

static const char *read_unqualified(Reader *reader, const char *declarator, Position position)
{
    Arena *arena = reader->arena;
    char code = *reader->at;
    reader->at += code != '\0';
    switch (code) {
    case '@':
        return read_object(reader, declarator, position);
    case '*':
        return arena_printf(arena, "char *%s", declarator);
    case '^':
        if (take(reader, '?'))
            return arena_printf(arena, "void /* function */ *%s", declarator);
        return read_type(reader, arena_printf(arena, "*%s", declarator),
                         (Position){.named_fields = position.named_fields, .pointee = true});
    case '{':
        return read_aggregate(reader, "struct", '}', declarator, position);
    case '(':
        return read_aggregate(reader, "union", ')', declarator, position);
    case '[':
        return read_array(reader, declarator);
    case 'b':
        return position.member ? read_bit_field(reader, declarator) : NULL;
    case 'v':
        return position.pointee ? join(reader, "void", declarator) : NULL;
    case 'j':
        return *reader->at && strchr("fdD", *reader->at)
                   ? join(reader, arena_printf(arena, "_Complex %s", scalar_name(*reader->at++)), declarator)
                   : NULL;
    default:
        return scalar_name(code) ? join(reader, scalar_name(code), declarator) : NULL;
    }
}

/* Of the qualifiers only const is shown: the others are for distributed objects, or _Atomic. */
static const char *read_type(Reader *reader, const char *declarator, Position position)
{
    if (reader->depth == DEEPEST_TYPE)
        return NULL;
    size_t qualifiers = strspn(reader->at, "rnNoORVA");
    bool constant = memchr(reader->at, 'r', qualifiers);
    reader->at += qualifiers;
    reader->depth++;
    const char *declaration = read_unqualified(reader, declarator, position);
    reader->depth--;
    if (!declaration || !constant || text_starts_with(declaration, "const "))
        return declaration;
    return arena_printf(reader->arena, "const %s", declaration);
}

const char *encoding_declare(Declarations *declarations, const char **encoding, const char *name, TypeUse use)
{
    Reader reader = {declarations, declarations->arena, *encoding};
    bool stored = use == TYPE_IN_STORAGE;
    const char *declaration =
        read_type(&reader, name, (Position){.complete = stored, .member = stored, .pointee = !stored && !*name});
    *encoding = reader.at;
    return declaration;
}
