/*
 * A class as a header that compiles without an SDK: a row of forward declarations, one for the class, and one for each
 * category in read order. What C cannot express goes into a // comment, escaped, so that no name can become code.
 */
#include "class_search.h"
#include "encoding.h"
#include "query.h"
#include "survey.h"

#include <inttypes.h>

typedef struct {
    const Snapshot *world;
    Arena *arena;
    const Class *cls;
    const char *name; /* as an identifier */
    Declarations declarations;
    TextBuilder text; /* of the interface under way */
    Map members;      /* what that interface has declared */
} Header;

#define WRITE(header, ...) text_add((header)->arena, &(header)->text, arena_printf((header)->arena, __VA_ARGS__))

static const char *escaped(Header *header, const char *text)
{
    return text_escape(header->arena, text ?: "?");
}

static bool is_first(Header *header, const char *kind, int side, const char *name)
{
    return map_add(header->arena, &header->members, arena_printf(header->arena, "%s%s%s", kind, side_sign(side), name));
}

static void write_ivar(Header *header, const Ivar *ivar)
{
    const char *stored = text_at(header->world, ivar->name), *encoding = text_at(header->world, ivar->type) ?: "";
    const char *name = encoding_identifier(header->arena, stored ?: "unnamed"), *rest = encoding;
    while (!is_first(header, "ivar", SIDE_INSTANCE, name))
        name = arena_printf(header->arena, "%s_%u", name, header->members.count);
    const char *declaration = encoding_declare(&header->declarations, &rest, name, TYPE_IN_STORAGE);
    if (declaration && !*rest)
        WRITE(header, "    %s; // +%u", declaration, ivar->offset);
    else
        WRITE(header, "    unsigned char %s[%u]; // +%u, of %s%s", name, ivar->size, ivar->offset,
              *encoding ? "type " : "unknown type", escaped(header, encoding));
    if (stored && !text_equal(stored, name))
        WRITE(header, ", named %s", escaped(header, stored));
    WRITE(header, "\n");
}

static bool is_selector(const char *selector)
{
    size_t size = strcspn(selector, ":");
    if (!selector[size])
        return encoding_is_word(selector, size);
    for (const char *part = selector; *part; part += size + 1) {
        size = strcspn(part, ":");
        if (!part[size] || (size && !encoding_is_word(part, size)))
            return false;
    }
    return true;
}

static const char *property_attribute(Header *header, const char *attribute, bool object)
{
    switch (*attribute) {
    case 'R':
        return "readonly";
    case 'N':
        return "nonatomic";
    case 'C':
        return object ? "copy" : NULL;
    case '&':
        return object ? "strong" : NULL;
    case 'W':
        return object ? "weak" : NULL;
    case 'G':
    case 'S': {
        const char *selector = attribute + 1;
        size_t size = strcspn(selector, ":");
        if (!encoding_is_word(selector, size) || !text_equal(selector + size, *attribute == 'S' ? ":" : ""))
            return NULL;
        return arena_printf(header->arena, "%s=%s", *attribute == 'S' ? "setter" : "getter", selector);
    }
    default:
        return NULL;
    }
}

/* The type is read before the attributes are split, since a C++ type can hold commas. */
static void write_property(Header *header, const Property *property, int side)
{
    Arena *arena = header->arena;
    const char *name = text_at(header->world, property->name) ?: "";
    const char *attributes = text_at(header->world, property->attributes) ?: "",
               *rest = attributes + (*attributes == 'T');
    if (!is_first(header, "property", side, name))
        return;
    bool object = *rest == '@', expressible = *rest != '[' && text_equal(name, encoding_identifier(arena, name));
    const char *declaration =
        expressible ? encoding_declare(&header->declarations, &rest, name, TYPE_IN_SIGNATURE) : NULL;
    if (!declaration || (*rest && *rest != ',')) {
        WRITE(header, "// @property %s, with attributes %s\n", escaped(header, name), escaped(header, attributes));
        return;
    }
    TextBuilder words = {0};
    if (side == SIDE_CLASS)
        text_add(arena, &words, "class");
    char *remaining = arena_strdup(arena, rest);
    for (const char *attribute; (attribute = strsep(&remaining, ","));) {
        const char *word = property_attribute(header, attribute, object);
        if (word)
            text_add_item(arena, &words, ", ", word);
    }
    WRITE(header, "@property %s%s;\n", words.count ? arena_printf(arena, "(%s) ", words.items) : "", declaration);
}

/* A method's encoding has a frame offset after each type. */
static const char *next_type(Header *header, const char **encoding)
{
    const char *type = encoding_declare(&header->declarations, encoding, "", TYPE_IN_SIGNATURE);
    *encoding += strspn(*encoding, "+-0123456789");
    return type;
}

/* NULL unless the encoding has exactly the selector's arguments. A vector is encoded as nothing, and would shift them.
 */
static const char *signature_of(Header *header, const char *selector, const char *encoding)
{
    Arena *arena = header->arena;
    const char *result = *encoding == '[' ? NULL : next_type(header, &encoding);
    if (!result || !next_type(header, &encoding) || !text_equal(next_type(header, &encoding), "SEL"))
        return NULL;
    TextBuilder parts = {0};
    unsigned number = 0;
    for (const char *part = selector, *colon; (colon = strchr(part, ':')); part = colon + 1) {
        const char *type = next_type(header, &encoding);
        if (!type || text_ends_with(type, "void"))
            return NULL;
        text_add_item(arena, &parts, " ",
                      arena_printf(arena, "%.*s:(%s)arg%u", (int)(colon - part), part, type, ++number));
    }
    return *encoding ? NULL : arena_printf(arena, "(%s)%s", result, parts.items ?: selector);
}

static void write_method(Header *header, Definition method)
{
    const Snapshot *world = header->world;
    int side = method.list->side;
    const char *selector = definition_selector(world, method), *origin = definition_origin(world, method);
    const char *encoding = text_at(world, definition_method(method)->types) ?: "";
    const char *signature = is_selector(selector) ? signature_of(header, selector, encoding) : NULL;
    if (signature)
        WRITE(header, "%s%s %s; // ", is_first(header, "method", side, selector) ? "" : "// ", side_sign(side),
              signature);
    else
        WRITE(header, "// %s %s, of type %s, at ", side_sign(side), escaped(header, selector),
              escaped(header, encoding));
    WRITE(header, "0x%" PRIx64, definition_method(method)->address);
    if (origin)
        WRITE(header, ", merged from category %s", escaped(header, origin));
    Definition winner = side_find(world, &header->cls->sides[side], method.list->selectors[method.index]);
    if (winner.list && (winner.list != method.list || winner.index != method.index) &&
        !definition_is_load(world, method))
        WRITE(header, ", hidden by %s", escaped(header, definition_phrase(header->arena, world, winner)));
    WRITE(header, "\n");
}

static void write_protocols(Header *header, const Body *body)
{
    for (uint32_t i = 0; body && i < body->protocols.count; i++) {
        const char *name = text_at(header->world, ITEMS(Ref, header->world, body->protocols)[i]) ?: "";
        WRITE(header, "%s%s%s", i ? ", " : " <", declarations_forward(&header->declarations, "@protocol", name),
              i + 1 == body->protocols.count ? ">" : "");
    }
}

static void write_members(Header *header, const Body *body, const Ref *lists)
{
    WRITE(header, "\n");
    for (int side = SIDE_CLASS; body && side >= SIDE_INSTANCE; side--)
        for (uint32_t i = 0; i < body->properties[side].count; i++)
            write_property(header, ITEMS(Property, header->world, body->properties[side]) + i, side);
    for (int side = SIDE_CLASS; side >= SIDE_INSTANCE; side--) {
        const MethodList *list = MAYBE(MethodList, header->world, lists[side]);
        for (uint32_t i = 0; list && i < list->count; i++)
            write_method(header, (Definition){list, i});
    }
    WRITE(header, "@end\n");
}

static void write_class(Header *header)
{
    const Snapshot *world = header->world;
    const Class *cls = header->cls, *superclass = MAYBE(Class, world, cls->superclass);
    const Body *own = MAYBE(Body, world, cls->own);
    WRITE(header, "// %s, in %s\n", escaped(header, class_stored_name(world, cls)),
          escaped(header, text_at(world, cls->source) ?: class_image_label(world, cls)));
    if (superclass)
        WRITE(header, "@interface %s : %s", header->name,
              encoding_identifier(header->arena, class_stored_name(world, superclass)));
    else
        WRITE(header, "__attribute__((objc_root_class))\n@interface %s", header->name);
    write_protocols(header, own);
    RefList ivars = class_ivars(header->arena, world, cls);
    if (ivars.count) {
        WRITE(header, " {\n");
        VEC_EACH (ivar, &ivars)
            write_ivar(header, AT(Ivar, world, *ivar));
        WRITE(header, "}");
    }
    write_members(header, own, (Ref[]){cls->sides[SIDE_INSTANCE].methods, cls->sides[SIDE_CLASS].methods});
}

static void write_category(Header *header, const Body *body)
{
    const Snapshot *world = header->world;
    const char *name = text_at(world, body->name);
    if (body->kind == BODY_DYNAMIC)
        WRITE(header, "// Added at run time\n");
    else
        WRITE(header, "// Category %s, in %s\n", escaped(header, name),
              escaped(header, text_at(world, body->member) ?: image_label(world, body->image)));
    WRITE(header, "@interface %s (%s)", header->name, name ? encoding_identifier(header->arena, name) : "");
    write_protocols(header, body);
    write_members(header, body, body->methods);
}

/* A class that is inherited from or extended needs more than @class: its header where there is one, else a stand-in. */
static void write_import(Header *header, const Class *cls)
{
    Arena *arena = header->arena;
    const char *name = encoding_identifier(arena, class_stored_name(header->world, cls));
    const char *library = cls->flags & CLASS_PLACEHOLDER ? text_at(header->world, cls->source) ?: "" : "";
    if (text_starts_with(library, "libobjc") || text_equal(library, "ObjectiveC") ||
        text_equal(library, "CoreFoundation"))
        library = "Foundation";
    const char *file = encoding_is_word(library, strlen(library)) ? arena_printf(arena, "<%s/%s.h>", library, library)
                                                                  : arena_printf(arena, "\"%s.h\"", name);
    WRITE(header,
          "#if __has_include(%s)\n#import %s\n#else\n__attribute__((objc_root_class)) @interface %s @end\n#endif\n",
          file, file, name);
}

static Value finish_row(Header *header, const char *kind, const char *category, const char *image)
{
    Value row = MAP_NEW(header->arena, {"kind", value_text(kind)},
                        {"class", value_text(class_label(header->arena, header->world, header->cls))},
                        {"category", value_text(category)}, {"image", value_text(image)},
                        {"text", value_text(text_of(&header->text))});
    header->text = (TextBuilder){0};
    header->members = (Map){0};
    return row;
}

static int query_header(Query *query)
{
    const Snapshot *world = query->world;
    Arena *arena = query->arena;
    const Class *cls;
    int r = query_find_class(query, value_get_text(query->arguments, "class"), &cls);
    if (r < 0)
        return r;
    Header header = {world, arena, cls, encoding_identifier(arena, class_stored_name(world, cls)), {arena}};
    bool placeholder = cls->flags & CLASS_PLACEHOLDER;
    ValueList rows = {0};
    if (!placeholder) {
        write_class(&header);
        VEC_PUSH(arena, &rows, finish_row(&header, "class", NULL, class_image_label(world, cls)));
    }
    RefList bodies = CHAIN_IN_ORDER(Body, arena, world, chain_head(world, &cls->bodies));
    VEC_EACH (ref, &bodies) {
        const Body *body = AT(Body, world, *ref);
        bool added = body->kind == BODY_DYNAMIC && (body->methods[0] || body->methods[1] || body->protocols.count);
        if (body->kind != BODY_CATEGORY && !added)
            continue;
        write_category(&header, body);
        VEC_PUSH(arena, &rows,
                 finish_row(&header, "category", text_at(world, body->name),
                            added ? IMAGE_LABEL_DYNAMIC : image_label(world, body->image)));
    }

    if (placeholder || cls->superclass)
        write_import(&header, placeholder ? cls : AT(Class, world, cls->superclass));
    text_add(arena, &header.text, text_of(&header.declarations.forwards));
    if (header.text.count)
        query_emit(query, finish_row(&header, "prelude", NULL, NULL));
    VEC_EACH (row, &rows)
        query_emit(query, *row);
    return 0;
}

const Question QUESTION_HEADER = {
    {"header", "A class and its categories as Objective-C", {WORLD_PARAM, CLASS_PARAM}, {PAGING_OPTIONS}},
    query_header,
};
