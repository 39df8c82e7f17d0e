/*
 * C declares from the inside out: in `int (*row)[4]`, the pointer is written around the name, the array around that,
 * and the element's type last. So each function here wraps the *declarator* that it is given, and passes it on to the
 * next type in. The innermost type puts its own name in front.
 */
#include "declaration.h"

#include "hash.h"
#include "identifier.h"

typedef struct {
    Arena *arena;
    Forwards *forwards;
} Speller;

static const char *spell(const Speller *speller, const Type *type, const char *declarator, Place place);

static void add_line(Forwards *forwards, const char *line)
{
    if (map_get(&forwards->known, line).number)
        return;
    map_add(forwards->arena, &forwards->known, arena_strdup(forwards->arena, line));
    text_add(forwards->arena, &forwards->lines, line);
}

const char *forwards_add_protocol(Arena *arena, Forwards *forwards, const char *name)
{
    const char *identifier = identifier_for(arena, name);
    add_line(forwards, arena_printf(arena, "@protocol %s;\n", identifier));
    return identifier;
}

const char *forwards_take(Arena *arena, Forwards *forwards)
{
    const char *lines = forwards->lines.count ? arena_strdup(arena, text_of(&forwards->lines)) : "";
    forwards->lines.count = 0;
    return lines;
}

/* Two source files can give one tag to a struct and to a union, which one header cannot. */
static const char *add_tag(const Speller *speller, const char *keyword, const char *tag, const char *fields)
{
    Forwards *forwards = speller->forwards;
    const char *earlier = map_get(&forwards->tags, tag).pointer;
    if (earlier && !text_equal(earlier, keyword))
        return add_tag(speller, keyword, arena_printf(speller->arena, "%s_", tag), fields);
    if (!earlier)
        map_at(forwards->arena, &forwards->tags, arena_strdup(forwards->arena, tag))->pointer = (void *)keyword;
    if (fields)
        add_line(forwards, arena_printf(speller->arena, "%s %s; // %s\n", keyword, tag, fields));
    else if (!earlier)
        add_line(forwards, arena_printf(speller->arena, "%s %s;\n", keyword, tag));
    return arena_printf(speller->arena, "%s %s", keyword, tag);
}

static const char *join(const Speller *speller, const char *type_name, const char *declarator)
{
    return arena_printf(speller->arena, "%s%s%s", type_name, *declarator ? " " : "", declarator);
}

static const char *spell_object(const Speller *speller, const Type *object, const char *declarator)
{
    Arena *arena = speller->arena;
    TextBuilder protocols = {0};
    VEC_EACH (protocol, &object->protocols)
        text_add_item(arena, &protocols, ", ", forwards_add_protocol(arena, speller->forwards, *protocol));
    const char *adopts = protocols.count ? arena_printf(arena, "<%s>", protocols.items) : "";
    if (!object->name)
        return join(speller, arena_printf(arena, "id%s", adopts), declarator);

    const char *cls = identifier_for_class(arena, object->name);
    add_line(speller->forwards, arena_printf(arena, "@class %s;\n", cls));
    return arena_printf(arena, "%s%s *%s", cls, adopts, declarator);
}

/* NULL if its signature is not given, or C does not allow it. */
static const char *spell_block(const Speller *speller, const Type *block, const char *declarator)
{
    if (!block->has_members)
        return NULL;
    TextBuilder parameters = {0};
    VEC_EACH (member, &block->members) {
        const char *parameter = spell(speller, *member, "", PLACE_PARAMETER);
        if (!parameter)
            return NULL;
        text_add_item(speller->arena, &parameters, ", ", parameter);
    }
    const char *list = parameters.count ? parameters.items : "void";
    return spell(speller, block->target, arena_printf(speller->arena, "(^%s)(%s)", declarator, list), PLACE_RESULT);
}

/* "{ double x; double y; }", or NULL if a field's type is not known. */
static const char *spell_fields(const Speller *speller, const Type *aggregate)
{
    if (!aggregate->has_members)
        return NULL;
    Arena *arena = speller->arena;
    TextBuilder fields = {0};
    Map names = {0};
    for (uint32_t i = 0; i < aggregate->members.count; i++) {
        const Type *member = aggregate->members.items[i];
        bool is_named = member->field_name && *member->field_name;
        const char *name = is_named ? identifier_for(arena, member->field_name) : arena_printf(arena, "field%u", i);
        while (!map_add(arena, &names, name))
            name = arena_printf(arena, "%s_%u", name, i);
        const char *field = spell(speller, member, name, PLACE_STORAGE);
        if (!field)
            return NULL;
        text_add(arena, &fields, arena_printf(arena, "%s; ", field));
    }
    return arena_printf(arena, "{ %s}", text_of(&fields));
}

static const char *keyword_of(const Type *aggregate)
{
    return aggregate->kind == TYPE_UNION ? "union" : "struct";
}

/* The tag goes into a comment, since the SDK or another ivar may define it too. */
static const char *spell_aggregate_in_full(const Speller *speller, const Type *aggregate, const char *declarator)
{
    Arena *arena = speller->arena;
    const char *fields = spell_fields(speller, aggregate);
    if (!fields)
        return NULL;
    const char *tag = aggregate->name ? arena_printf(arena, "/* %s */ ", identifier_for(arena, aggregate->name)) : "";
    return join(speller, arena_printf(arena, "%s %s%s", keyword_of(aggregate), tag, fields), declarator);
}

/* Its fields are shown in a comment on its forward declaration, and also give a tag to one that has none. */
static const char *spell_aggregate_by_tag(const Speller *speller, const Type *aggregate, const char *declarator)
{
    Arena *arena = speller->arena;
    Forwards unused = {arena}; /* what is only in a comment needs nothing declared */
    const char *fields = aggregate->members.count ? spell_fields(&(Speller){arena, &unused}, aggregate) : NULL;
    const char *tag = "anonymous";
    if (aggregate->name)
        tag = identifier_for(arena, aggregate->name);
    else if (fields)
        tag = arena_printf(arena, "anonymous_%04x", (unsigned)(XXH3_64bits(fields, strlen(fields)) & 0xffff));
    return join(speller, add_tag(speller, keyword_of(aggregate), tag, fields), declarator);
}

static const char *spell_array(const Speller *speller, const Type *array, const char *declarator)
{
    if (array->target->kind == TYPE_BIT_FIELD)
        return NULL;
    const char *inner = *declarator == '*' ? arena_printf(speller->arena, "(%s)", declarator) : declarator;
    return spell(speller, array->target, arena_printf(speller->arena, "%s[%u]", inner, array->count), PLACE_STORAGE);
}

/* An array is passed as a pointer, so one whose elements are not known still holds its parameter's place. */
static const char *spell_array_as_pointer(const Speller *speller, const char *declarator)
{
    return arena_printf(speller->arena, "void /* array of unknown type */ *%s", declarator);
}

/* A pointer can always be declared, if only as void *. */
static const char *spell_pointer(const Speller *speller, const Type *pointer, const char *declarator)
{
    const Type *target = pointer->target;
    const char *inner = arena_printf(speller->arena, "*%s", declarator);
    const char *declaration = NULL;
    if (target->kind != TYPE_UNKNOWN)
        declaration = spell(speller, target, inner, target->kind == TYPE_VOID ? PLACE_RESULT : PLACE_PARAMETER);
    if (declaration)
        return declaration;
    const char *what = target->kind == TYPE_UNKNOWN && target->name ? target->name : "unknown type";
    return arena_printf(speller->arena, "void /* %s */ %s", what, inner);
}

/* It holds the type's place. It cannot be stored, since its size and alignment would be wrong. */
static const char *spell_unknown(const Speller *speller, const Type *type, const char *declarator)
{
    const char *stand_in = add_tag(speller, "struct", "unknown_type", NULL);
    if (type->name)
        stand_in = arena_printf(speller->arena, "%s /* %s */", stand_in, type->name);
    return join(speller, stand_in, declarator);
}

/* The encoding does not keep a bit-field's own type. One of no bits must have no name. */
static const char *spell_bit_field(const Speller *speller, const Type *bits, const char *declarator)
{
    const char *type_name = bits->count > 32 ? "unsigned long long" : "unsigned int";
    return arena_printf(speller->arena, "%s : %u", join(speller, type_name, bits->count ? declarator : ""),
                        bits->count);
}

static const char *spell_unqualified(const Speller *speller, const Type *type, const char *declarator, Place place)
{
    switch (type->kind) {
    case TYPE_UNKNOWN:
        return place == PLACE_STORAGE ? NULL : spell_unknown(speller, type, declarator);
    case TYPE_VOID:
        return place == PLACE_RESULT ? join(speller, type->name, declarator) : NULL;
    case TYPE_SCALAR:
        return join(speller, type->name, declarator);
    case TYPE_OBJECT:
        return spell_object(speller, type, declarator);
    case TYPE_BLOCK:
        return spell_block(speller, type, declarator) ?: join(speller, "id /* block */", declarator);
    case TYPE_POINTER:
        return spell_pointer(speller, type, declarator);
    case TYPE_ARRAY:
        if (place == PLACE_PARAMETER)
            return spell_array(speller, type, declarator) ?: spell_array_as_pointer(speller, declarator);
        return place == PLACE_STORAGE ? spell_array(speller, type, declarator) : NULL;
    case TYPE_BIT_FIELD:
        return place == PLACE_STORAGE ? spell_bit_field(speller, type, declarator) : NULL;
    case TYPE_STRUCT:
    case TYPE_UNION:
        if (place == PLACE_STORAGE)
            return spell_aggregate_in_full(speller, type, declarator);
        return spell_aggregate_by_tag(speller, type, declarator);
    }
    return NULL;
}

/* C allows _Atomic only around a complete type that is no array, so on anything but these it is a comment. */
static const char *spell_atomic(const Speller *speller, const Type *type, const char *declarator, Place place)
{
    bool is_allowed = type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
    const char *plain = spell_unqualified(speller, type, is_allowed ? "" : declarator, place);
    if (!plain)
        return NULL;
    if (!is_allowed)
        return arena_printf(speller->arena, "/* _Atomic */ %s", plain);
    return join(speller, arena_printf(speller->arena, "_Atomic(%s)", plain), declarator);
}

/* clang puts the r for `const char **` before the outermost pointer, so it belongs at the front of the declaration. */
static const char *spell(const Speller *speller, const Type *type, const char *declarator, Place place)
{
    const char *declaration = type->is_atomic ? spell_atomic(speller, type, declarator, place)
                                              : spell_unqualified(speller, type, declarator, place);
    if (!declaration || !type->is_const || text_starts_with(declaration, "const "))
        return declaration;
    return arena_printf(speller->arena, "const %s", declaration);
}

const char *declaration_of(Arena *arena, Forwards *forwards, const Type *type, const char *name, Place place)
{
    return spell(&(Speller){arena, forwards}, type, name, place);
}
