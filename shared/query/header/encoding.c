/* A recursive-descent reader of type encodings, as clang writes them for Apple's runtime. */
#include "encoding.h"

#include <ctype.h>
#include <stdlib.h>

enum { DEEPEST_TYPE = 32, MOST_SCALARS = 1 << 24, WIDEST_BIT_FIELD = 64 };

static const char DIGITS[] = "0123456789";

typedef struct {
    Arena *arena;
    const char *at;
    int depth;
    bool among_named_fields; /* so a quoted text after @ may be the next field's name */
} TypeReader;

static Type *read_type(TypeReader *reader);

static Type *new_type(Arena *arena, TypeKind kind, const char *name)
{
    Type *type = ARENA_NEW(arena, Type);
    *type = (Type){kind, name, .passing = "", .scalar_count = 1};
    return type;
}

static bool take(TypeReader *reader, char wanted)
{
    if (*reader->at != wanted)
        return false;
    reader->at++;
    return true;
}

static bool read_count(TypeReader *reader, uint32_t most, uint32_t *count)
{
    if (!isdigit((unsigned char)*reader->at))
        return false;
    char *end;
    unsigned long number = strtoul(reader->at, &end, 10);
    reader->at = end;
    *count = (uint32_t)number;
    return number <= most;
}

/* NULL if no quoted text comes next. */
static char *read_quoted(TypeReader *reader)
{
    if (*reader->at != '"')
        return NULL;
    const char *start = reader->at + 1;
    const char *end = strchr(start, '"');
    if (!end)
        return NULL;
    reader->at = end + 1;
    return arena_copy(reader->arena, start, (size_t)(end - start));
}

static const char *scalar_name(char code)
{
    /* clang writes a space for each kind of 16-bit float. */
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
        [' '] = "_Float16",
    };
    return (unsigned char)code < COUNT_OF(names) ? names[(unsigned char)code] : NULL;
}

static Type *read_complex(TypeReader *reader)
{
    char code = *reader->at;
    if (!scalar_name(code) || strchr("B#:tT", code))
        return NULL;
    reader->at++;
    return new_type(reader->arena, TYPE_SCALAR, arena_printf(reader->arena, "_Complex %s", scalar_name(code)));
}

/* Reads types up to `close`, each with its name if it has one. */
static bool read_members(TypeReader *reader, char close, Type *whole)
{
    bool outer_fields_are_named = reader->among_named_fields;
    reader->among_named_fields = *reader->at == '"';
    while (!take(reader, close)) {
        const char *start = reader->at;
        const char *name = read_quoted(reader);
        Type *member = read_type(reader);
        if (!member || reader->at == start)
            return false;
        member->field_name = name;
        VEC_PUSH(reader->arena, &whole->members, member);
    }
    reader->among_named_fields = outer_fields_are_named;
    whole->has_members = true;
    return true;
}

static bool is_bare_block(const Type *type)
{
    return type->kind == TYPE_BLOCK && !type->has_members;
}

/* After @?. An extended encoding goes on with <result, the block itself, parameters>. */
static Type *read_block(TypeReader *reader)
{
    Type *block = new_type(reader->arena, TYPE_BLOCK, NULL);
    if (!take(reader, '<'))
        return block;
    if (!read_members(reader, '>', block))
        return NULL;

    /* The block itself comes second, or first where clang wrote nothing for the result. It never has a signature. */
    TypeList all = block->members;
    uint32_t itself = all.count >= 2 && is_bare_block(all.items[1]) ? 1 : 0;
    block->has_members = all.count && is_bare_block(all.items[itself]);
    if (block->has_members) {
        block->target = itself ? all.items[0] : new_type(reader->arena, TYPE_UNKNOWN, NULL);
        block->members = (TypeList){all.items + itself + 1, all.count - itself - 1};
    }
    return block;
}

/* After @. It may go on with "Class<Protocol><Protocol>", where either part can be missing. */
static Type *read_object(TypeReader *reader)
{
    Type *object = new_type(reader->arena, TYPE_OBJECT, NULL);
    const char *start = reader->at;
    char *quoted = read_quoted(reader);
    /* Among named fields, the quoted text is the next field's name if a type follows it. */
    if (!quoted || (reader->among_named_fields && !strchr("\"})]", *reader->at))) {
        reader->at = start;
        return object;
    }
    const char *cls = strsep(&quoted, "<");
    object->name = *cls ? cls : NULL;
    while (quoted) {
        const char *protocol = strsep(&quoted, "<>");
        if (*protocol)
            VEC_PUSH(reader->arena, &object->protocols, protocol);
    }
    return object;
}

/* A tag ends at = or at the closing bracket, but not inside a C++ template's arguments or a name's parentheses. */
static const char *read_tag(TypeReader *reader, char close)
{
    const char *start = reader->at;
    size_t open = 0;
    for (; *reader->at; reader->at++) {
        char character = *reader->at;
        if (!open && (character == '=' || character == close))
            return arena_copy(reader->arena, start, (size_t)(reader->at - start));
        if (character == '<' || character == '(')
            open++;
        else if (open && (character == '>' || character == ')'))
            open--;
    }
    return NULL;
}

/* {tag=fields} or (tag=fields). Behind two pointers, clang leaves out the fields and the =. */
static Type *read_aggregate(TypeReader *reader, TypeKind kind, char close)
{
    const char *tag = read_tag(reader, close);
    if (!tag)
        return NULL;
    bool is_anonymous = !*tag || text_equal(tag, "?");
    Type *aggregate = new_type(reader->arena, kind, is_anonymous ? NULL : tag);
    if (take(reader, close))
        return aggregate;
    take(reader, '=');
    if (!read_members(reader, close, aggregate))
        return NULL;
    VEC_EACH (field, &aggregate->members)
        aggregate->scalar_count += (*field)->scalar_count;
    return aggregate;
}

static Type *read_array(TypeReader *reader)
{
    Type *array = new_type(reader->arena, TYPE_ARRAY, NULL);
    if (!read_count(reader, MOST_SCALARS, &array->count))
        return NULL;
    array->target = read_type(reader);
    if (!array->target || !take(reader, ']'))
        return NULL;
    array->scalar_count = array->count * array->target->scalar_count;
    return array;
}

static Type *pointer_to(Arena *arena, const Type *target)
{
    if (!target)
        return NULL;
    Type *pointer = new_type(arena, TYPE_POINTER, NULL);
    pointer->target = target;
    return pointer;
}

static Type *read_unqualified(TypeReader *reader)
{
    Arena *arena = reader->arena;
    char code = *reader->at;
    /* Where clang wrote nothing, what comes next is whatever follows a type. */
    if (!code || strchr(",\"])}>", code) || isdigit((unsigned char)code))
        return new_type(arena, TYPE_UNKNOWN, NULL);

    reader->at++;
    switch (code) {
    case '?':
        return new_type(arena, TYPE_UNKNOWN, "function");
    case 'v':
        return new_type(arena, TYPE_VOID, "void");
    case 'j':
        return read_complex(reader);
    case '@':
        return take(reader, '?') ? read_block(reader) : read_object(reader);
    case '*':
        return pointer_to(arena, new_type(arena, TYPE_SCALAR, "char"));
    case '^':
        return pointer_to(arena, read_type(reader));
    case '[':
        return read_array(reader);
    case '{':
        return read_aggregate(reader, TYPE_STRUCT, '}');
    case '(':
        return read_aggregate(reader, TYPE_UNION, ')');
    case 'b': {
        Type *bits = new_type(arena, TYPE_BIT_FIELD, NULL);
        return read_count(reader, WIDEST_BIT_FIELD, &bits->count) ? bits : NULL;
    }
    default:
        return scalar_name(code) ? new_type(arena, TYPE_SCALAR, scalar_name(code)) : NULL;
    }
}

static void apply_qualifiers(Arena *arena, Type *type, Bytes qualifiers)
{
    static const struct {
        char code;
        const char *word;
    } passings[] = {{'n', "in"}, {'N', "inout"}, {'o', "out"}, {'O', "bycopy"}, {'R', "byref"}, {'V', "oneway"}};
    type->is_const = memchr(qualifiers.data, 'r', qualifiers.size);
    type->is_atomic = memchr(qualifiers.data, 'A', qualifiers.size);
    for (size_t i = 0; i < COUNT_OF(passings); i++)
        if (memchr(qualifiers.data, passings[i].code, qualifiers.size))
            type->passing = arena_printf(arena, "%s%s ", type->passing, passings[i].word);
}

/* The limits keep the recursion shallow, and every type small enough for a compiler to accept. */
static Type *read_type(TypeReader *reader)
{
    if (reader->depth == DEEPEST_TYPE)
        return NULL;
    Bytes qualifiers = {reader->at, strspn(reader->at, "rnNoORVA")};
    reader->at += qualifiers.size;
    reader->depth++;
    Type *type = read_unqualified(reader);
    reader->depth--;
    if (!type || type->scalar_count > MOST_SCALARS)
        return NULL;
    apply_qualifiers(reader->arena, type, qualifiers);
    return type;
}

Type *encoding_read_type(Arena *arena, const char **encoding)
{
    TypeReader reader = {arena, *encoding};
    Type *type = read_type(&reader);
    *encoding = reader.at;
    return type;
}

/*
 * A method's encoding is its result, the size of all its arguments, and then each argument's type and offset. Where
 * clang writes nothing for a type, it still writes the offset, which runs into the one before: in v36@0:816f32, "816"
 * is _cmd at 8 and a vector at 16. Offsets rise and stay below the size, and that is enough to part them again.
 */
typedef struct {
    Type *type;
    Bytes digits; /* that follow it */
} Argument;

typedef VEC(Argument) Arguments;
typedef VEC(uint32_t) Offsets;

enum { FIRST_PARAMETER = 3 }; /* after the result, self and _cmd */
enum { MOST_OFFSET_DIGITS = 5, LONGEST_OFFSET_RUN = 64 };

static uint32_t number_of(const char *digits, size_t length)
{
    uint32_t number = 0;
    for (size_t i = 0; i < length; i++)
        number = number * 10 + (uint32_t)(digits[i] - '0');
    return number;
}

/* Adds the rising offsets, from `least` to below `size`, that the digits spell. The longest first one is tried first.
 */
static bool part_offsets(Arena *arena, Bytes digits, uint32_t least, uint32_t size, Offsets *offsets)
{
    const char *text = digits.data;
    if (!digits.size)
        return true;
    size_t longest = digits.size < MOST_OFFSET_DIGITS ? digits.size : MOST_OFFSET_DIGITS;
    for (size_t length = longest; length > 0 && *text != '0'; length--) {
        uint32_t offset = number_of(text, length);
        if (offset < least || offset >= size)
            continue;
        VEC_PUSH(arena, offsets, offset);
        if (part_offsets(arena, (Bytes){text + length, digits.size - length}, offset + 1, size, offsets))
            return true;
        offsets->count--;
    }
    return false;
}

/* The parameters, with an unknown type in the place of each that has only an offset. None if the offsets make no sense.
 */
static TypeList with_unencoded_parameters(Arena *arena, const Arguments *arguments)
{
    Bytes size_digits = arguments->items[0].digits;
    if (size_digits.size > MOST_OFFSET_DIGITS)
        return (TypeList){0};
    uint32_t size = number_of(size_digits.data, size_digits.size);

    /* Both lists start with _cmd. */
    TypeList types = {0};
    Offsets offsets = {0};
    for (uint32_t i = FIRST_PARAMETER - 1; i < arguments->count; i++) {
        Bytes digits = arguments->items[i].digits;
        if (!digits.size || digits.size > LONGEST_OFFSET_RUN)
            return (TypeList){0};
        if (!offsets.count) {
            /* _cmd is one word in, so its offset has one digit however large the arguments are. */
            VEC_PUSH(arena, &offsets, number_of(digits.data, 1));
            digits = (Bytes){(const char *)digits.data + 1, digits.size - 1};
        }
        if (!part_offsets(arena, digits, offsets.items[offsets.count - 1], size, &offsets))
            return (TypeList){0};
        VEC_PUSH(arena, &types, arguments->items[i].type);
        while (types.count < offsets.count)
            VEC_PUSH(arena, &types, NULL);
    }

    VEC_PUSH(arena, &offsets, size);
    for (uint32_t i = 0; i < types.count; i++)
        if (!types.items[i])
            types.items[i] =
                new_type(arena, TYPE_UNKNOWN, arena_printf(arena, "%u bytes", offsets.items[i + 1] - offsets.items[i]));
    return (TypeList){types.items + 1, types.count - 1};
}

static bool read_arguments(Arena *arena, const char *encoding, Arguments *arguments)
{
    while (*encoding) {
        const char *start = encoding;
        Type *type = encoding_read_type(arena, &encoding);
        /* Old compilers put a sign before the offset of an argument that is passed in a register. */
        encoding += strspn(encoding, "+-");
        Bytes digits = {encoding, strspn(encoding, DIGITS)};
        encoding += digits.size;
        if (!type || encoding == start)
            return false;
        VEC_PUSH(arena, arguments, {type, digits});
    }
    return true;
}

bool encoding_read_method(Arena *arena, const char *encoding, const char *selector, MethodTypes *types)
{
    Arguments arguments = {0};
    if (!read_arguments(arena, encoding, &arguments) || arguments.count < FIRST_PARAMETER)
        return false;
    const Type *command = arguments.items[FIRST_PARAMETER - 1].type;
    if (command->kind != TYPE_SCALAR || !text_equal(command->name, "SEL"))
        return false;

    uint32_t colons = 0;
    for (const char *at = selector; *at; at++)
        colons += *at == ':';
    *types = (MethodTypes){arguments.items[0].type};
    if (arguments.count - FIRST_PARAMETER < colons) {
        types->parameters = with_unencoded_parameters(arena, &arguments);
    } else {
        for (uint32_t i = FIRST_PARAMETER; i < arguments.count; i++)
            VEC_PUSH(arena, &types->parameters, arguments.items[i].type);
    }
    return types->parameters.count == colons;
}
