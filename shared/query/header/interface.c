/* Writes an Interface as Objective-C. Each member is one line. */
#include "interface.h"

#include "identifier.h"
#include "snapshot.h"
#include "swift_names.h"

typedef struct {
    Arena *arena;
    Forwards *forwards;
    const Interface *interface;
    TextBuilder text;
    Map declared; /* each member so far, by member_key() */
    Map methods;  /* the first InterfaceMethod of each selector, by member_key() */
    Map accessed; /* the Type of each property so far, by the member_key() of its getter and its setter */
} InterfaceWriter;

#define WRITE(writer, ...) text_add((writer)->arena, &(writer)->text, arena_printf((writer)->arena, __VA_ARGS__))

static const char *escaped(InterfaceWriter *writer, const char *text)
{
    return text_escape(writer->arena, text);
}

/* Comments are for people, so they show Swift's names readably. */
static const char *for_people(InterfaceWriter *writer, const char *text)
{
    return escaped(writer, swift_readable(writer->arena, text));
}

static const char *member_key(InterfaceWriter *writer, const char *kind, int side, const char *name)
{
    return arena_printf(writer->arena, "%s%s%s", kind, side_sign(side), name);
}

static bool is_first(InterfaceWriter *writer, const char *kind, int side, const char *name)
{
    return map_add(writer->arena, &writer->declared, member_key(writer, kind, side, name));
}

static void end_line(InterfaceWriter *writer, const char *separator, const char *note)
{
    if (note)
        WRITE(writer, "%s%s", separator, for_people(writer, note));
    WRITE(writer, "\n");
}

static void write_ivar(InterfaceWriter *writer, const InterfaceIvar *ivar)
{
    Arena *arena = writer->arena;
    const char *name = identifier_for(arena, ivar->name ?: "unnamed");
    if (ivar->hides_inherited)
        name = arena_printf(arena, "%s_in_%s", name, writer->interface->identifier);
    while (!is_first(writer, "ivar", SIDE_INSTANCE, name))
        name = arena_printf(arena, "%s_%u", name, writer->declared.count);

    const char *encoding = ivar->type ?: "";
    const char *rest = encoding;
    const Type *type = encoding_read_type(arena, &rest);
    const char *declaration =
        type && !*rest ? declaration_of(arena, writer->forwards, type, name, PLACE_STORAGE) : NULL;
    if (declaration) {
        WRITE(writer, "    %s; // +%u", declaration, ivar->offset);
    } else {
        WRITE(writer, "    unsigned char %s[%u]; // +%u, of %s%s", name, ivar->size, ivar->offset,
              *encoding ? "type " : "unknown type", escaped(writer, encoding));
    }
    end_line(writer, ", named ", text_equal(ivar->name, name) ? NULL : ivar->name);
}

/* What a property's attributes say, such as T@"NSString",C,N,GtheTitle. */
typedef struct {
    const Type *type; /* NULL if they are damaged */
    const char *getter;
    const char *setter; /* NULL if it is read-only */
    bool optional;
    TextBuilder words; /* "copy, nonatomic" */
} Attributes;

static void add_accessor(Arena *arena, Attributes *attributes, const char *role, const char *selector)
{
    bool is_setter = text_equal(role, "setter");
    size_t colon = strcspn(selector, ":");
    if (!colon || !text_equal(selector + colon, is_setter ? ":" : "") || !identifier_is_selector(arena, selector))
        return;
    *(is_setter ? &attributes->setter : &attributes->getter) = selector;
    text_add_item(arena, &attributes->words, ", ", arena_printf(arena, "%s=%s", role, selector));
}

static Attributes read_attributes(Arena *arena, const InterfaceProperty *property)
{
    static const char *const ownerships[128] = {['C'] = "copy", ['&'] = "strong", ['W'] = "weak"};
    char *setter = arena_printf(arena, "set%s:", property->name);
    char *initial = setter + strlen("set");
    if (*initial >= 'a' && *initial <= 'z')
        *initial = (char)(*initial - 'a' + 'A');
    Attributes attributes = {.getter = property->name, .setter = setter};
    if (property->side == SIDE_CLASS)
        text_add(arena, &attributes.words, "class");

    /* The type is read before the rest is split, since a C++ type can hold commas. */
    const char *rest = property->attributes;
    if (*rest != 'T')
        return attributes;
    rest++;
    const Type *type = encoding_read_type(arena, &rest);
    if (!type || (*rest && *rest != ','))
        return attributes;
    attributes.type = type;

    bool may_own = type_is_retainable(type);
    bool is_readonly = false;
    char *remaining = arena_strdup(arena, rest);
    while (remaining) {
        const char *attribute = strsep(&remaining, ",");
        unsigned char code = (unsigned char)*attribute;
        if (code < COUNT_OF(ownerships) && ownerships[code] && may_own) {
            text_add_item(arena, &attributes.words, ", ", ownerships[code]);
            may_own = false;
        } else if (code == 'R' || code == 'N') {
            text_add_item(arena, &attributes.words, ", ", code == 'R' ? "readonly" : "nonatomic");
        } else if (code == 'G' || code == 'S') {
            add_accessor(arena, &attributes, code == 'G' ? "getter" : "setter", attribute + 1);
        }
        is_readonly |= code == 'R';
        attributes.optional |= code == '?';
    }
    if (is_readonly)
        attributes.setter = NULL;
    else if (may_own)
        text_add_item(arena, &attributes.words, ", ", "assign"); /* under ARC, no word would mean strong */
    return attributes;
}

static const InterfaceMethod *find_method(InterfaceWriter *writer, int side, const char *selector)
{
    return selector ? map_get(&writer->methods, member_key(writer, "method", side, selector)).pointer : NULL;
}

static bool read_types(InterfaceWriter *writer, const InterfaceMethod *method, MethodTypes *types)
{
    return method && method->types && encoding_read_method(writer->arena, method->types, method->selector, types);
}

/* A property's own encoding says only "a block". Its getter has the signature, if a protocol declares that. */
static void take_signature_from_getter(InterfaceWriter *writer, Attributes *attributes, int side)
{
    if (!attributes->type || attributes->type->kind != TYPE_BLOCK)
        return;
    MethodTypes types;
    if (read_types(writer, find_method(writer, side, attributes->getter), &types) && types.result->kind == TYPE_BLOCK)
        attributes->type = types.result;
}

/* Whether clang lets a getter of this result serve a property of that type. Plain `id` goes with any object or block.
 */
static bool getter_fits(InterfaceWriter *writer, const Type *result, const Type *property)
{
    if (type_is_retainable(result) && type_is_retainable(property)) {
        const Type *object = result->kind == TYPE_OBJECT ? result : property;
        bool has_signature = result->has_members || property->has_members;
        if (!has_signature || (!object->name && !object->protocols.count && !object->has_members))
            return true;
    }
    Forwards unused = {writer->arena};
    const char *spelled = declaration_of(writer->arena, &unused, result, "", PLACE_RESULT);
    /* A struct that is spelled out, as an array's element is, is a new type each time. */
    if (!spelled || strchr(spelled, '{'))
        return false;
    return text_equal(spelled, declaration_of(writer->arena, &unused, property, "", PLACE_RESULT));
}

/* Swift, and classes that were changed at run time, can have accessors that a compiler would refuse. */
static bool accessors_fit(InterfaceWriter *writer, const Attributes *attributes, int side)
{
    const Type *sharing = map_get(&writer->accessed, member_key(writer, "method", side, attributes->getter)).pointer;
    if (sharing && !getter_fits(writer, sharing, attributes->type))
        return false;
    MethodTypes types;
    if (read_types(writer, find_method(writer, side, attributes->setter), &types) && types.result->kind != TYPE_VOID)
        return false;
    if (read_types(writer, find_method(writer, side, attributes->getter), &types))
        return getter_fits(writer, types.result, attributes->type);
    return true;
}

/* Only recent compilers mark an optional property. Its getter has always been among the optional methods. */
static bool is_optional(InterfaceWriter *writer, const InterfaceProperty *property, const Attributes *attributes)
{
    const InterfaceMethod *getter = find_method(writer, property->side, attributes->getter);
    bool is_marked = property->optional || attributes->optional || (getter && getter->optional);
    return is_marked && writer->interface->kind == INTERFACE_PROTOCOL;
}

static void note_accessors(InterfaceWriter *writer, const Attributes *attributes, int side)
{
    const char *accessors[] = {attributes->getter, attributes->setter};
    for (size_t i = 0; i < COUNT_OF(accessors); i++) {
        if (!accessors[i])
            continue;
        const char *key = member_key(writer, "method", side, accessors[i]);
        MapValue *first = map_at(writer->arena, &writer->accessed, key);
        if (!first->pointer)
            first->pointer = (void *)attributes->type;
    }
}

static void write_property(InterfaceWriter *writer, const InterfaceProperty *property, const Attributes *attributes)
{
    Arena *arena = writer->arena;
    const char *name = property->name;
    const char *declaration = NULL;
    bool is_identifier = text_equal(name, identifier_for(arena, name));
    if (is_identifier && attributes->type && accessors_fit(writer, attributes, property->side))
        declaration = declaration_of(arena, writer->forwards, attributes->type, name, PLACE_PROPERTY);

    if (declaration) {
        const char *words = attributes->words.count ? arena_printf(arena, "(%s) ", attributes->words.items) : "";
        WRITE(writer, "@property %s%s;", words, declaration);
        end_line(writer, " // ", property->note);
        note_accessors(writer, attributes, property->side);
        return;
    }
    WRITE(writer, "// @property %s%s", property->side == SIDE_CLASS ? "(class) " : "", escaped(writer, name));
    if (*property->attributes)
        WRITE(writer, ", with attributes %s", escaped(writer, property->attributes));
    end_line(writer, ", ", property->note);
}

/* An accessor's own encoding says only "an object". Its property's says which. */
static void take_type_from_property(InterfaceWriter *writer, const InterfaceMethod *method, MethodTypes *types)
{
    Type *type = map_get(&writer->accessed, member_key(writer, "method", method->side, method->selector)).pointer;
    const Type *own = types->parameters.count ? types->parameters.items[0] : types->result;
    if (!type || type->kind != TYPE_OBJECT || own->kind != TYPE_OBJECT || own->name || own->protocols.count)
        return;
    if (types->parameters.count)
        types->parameters.items[0] = type;
    else
        types->result = type;
}

/* "(int)add:(int)arg1 to:(int)arg2", or NULL if C cannot express it. */
static const char *signature_of(InterfaceWriter *writer, const InterfaceMethod *method)
{
    Arena *arena = writer->arena;
    MethodTypes types;
    if (!identifier_is_selector(arena, method->selector) || !read_types(writer, method, &types))
        return NULL;
    take_type_from_property(writer, method, &types);
    const char *result = declaration_of(arena, writer->forwards, types.result, "", PLACE_RESULT);
    if (!result)
        return NULL;

    TextBuilder parts = {0};
    const char *part = method->selector;
    for (uint32_t i = 0; i < types.parameters.count; i++) {
        const Type *type = types.parameters.items[i];
        const char *parameter = declaration_of(arena, writer->forwards, type, "", PLACE_PARAMETER);
        if (!parameter)
            return NULL;
        int length = (int)strcspn(part, ":");
        text_add_item(arena, &parts, " ",
                      arena_printf(arena, "%.*s:(%s%s)arg%u", length, part, type->passing, parameter, i + 1));
        part += length + 1;
    }
    return arena_printf(arena, "(%s%s)%s", types.result->passing, result, parts.items ?: method->selector);
}

static void write_method(InterfaceWriter *writer, const InterfaceMethod *method)
{
    const char *sign = side_sign(method->side);
    const char *signature = signature_of(writer, method);
    if (signature) {
        /* A linker that merges categories can leave two methods of one selector. Swift merely repeats a protocol's. */
        bool is_repeat = !is_first(writer, "method", method->side, method->selector);
        if (is_repeat && writer->interface->kind == INTERFACE_PROTOCOL)
            return;
        WRITE(writer, "%s%s %s;", is_repeat ? "// " : "", sign, signature);
        end_line(writer, " // ", method->note);
        return;
    }
    WRITE(writer, "// %s %s", sign, escaped(writer, method->selector));
    if (method->types)
        WRITE(writer, ", of type %s", escaped(writer, method->types));
    end_line(writer, method->types && method->note ? ", at " : ", ", method->note);
}

/* Properties come before methods, and the class side before the instance side. */
static void write_members(InterfaceWriter *writer, bool optional)
{
    const Interface *interface = writer->interface;
    for (int side = SIDE_CLASS; side >= SIDE_INSTANCE; side--) {
        VEC_EACH (property, &interface->properties) {
            if (property->side != side)
                continue;
            Attributes attributes = read_attributes(writer->arena, property);
            take_signature_from_getter(writer, &attributes, side);
            bool is_due = is_optional(writer, property, &attributes) == optional;
            if (is_due && is_first(writer, "property", side, property->name))
                write_property(writer, property, &attributes);
        }
    }
    for (int side = SIDE_CLASS; side >= SIDE_INSTANCE; side--)
        VEC_EACH (method, &interface->methods)
            if (method->side == side && method->optional == optional)
                write_method(writer, method);
}

static void write_optional_members(InterfaceWriter *writer)
{
    TextBuilder required = writer->text;
    writer->text = (TextBuilder){0};
    write_members(writer, true);
    if (writer->text.count)
        text_add(writer->arena, &required, arena_printf(writer->arena, "@optional\n%s", text_of(&writer->text)));
    writer->text = required;
}

static void write_heading(InterfaceWriter *writer)
{
    const Interface *interface = writer->interface;
    WRITE(writer, "// %s\n", for_people(writer, interface->title));
    if (interface->kind == INTERFACE_PROTOCOL) {
        WRITE(writer, "@protocol %s", interface->identifier);
    } else if (interface->kind == INTERFACE_CATEGORY) {
        const char *category = interface->category ? identifier_for(writer->arena, interface->category) : "";
        WRITE(writer, "@interface %s (%s)", interface->identifier, category);
    } else if (interface->superclass) {
        WRITE(writer, "@interface %s : %s", interface->identifier, interface->superclass);
    } else {
        WRITE(writer, "__attribute__((objc_root_class))\n@interface %s", interface->identifier);
    }

    TextBuilder adopted = {0};
    VEC_EACH (name, &interface->protocols)
        text_add_item(writer->arena, &adopted, ", ", forwards_add_protocol(writer->arena, writer->forwards, *name));
    if (adopted.count)
        WRITE(writer, " <%s>", adopted.items);
}

const char *interface_text(Arena *arena, Forwards *forwards, const Interface *interface)
{
    InterfaceWriter writer = {arena, forwards, interface};
    VEC_EACH (method, &interface->methods) {
        MapValue *first = map_at(arena, &writer.methods, member_key(&writer, "method", method->side, method->selector));
        if (!first->pointer)
            first->pointer = method;
    }

    write_heading(&writer);
    if (interface->ivars.count) {
        WRITE(&writer, " {\n");
        VEC_EACH (ivar, &interface->ivars)
            write_ivar(&writer, ivar);
        WRITE(&writer, "}");
    }
    WRITE(&writer, "\n");
    write_members(&writer, false);
    if (interface->kind == INTERFACE_PROTOCOL)
        write_optional_members(&writer);
    WRITE(&writer, "@end\n");
    return text_of(&writer.text);
}
