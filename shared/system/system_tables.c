/*
 * Reads the tables from which a system of declarations is made. A class can come before its superclass, so superclasses
 * are noted by name, and set once the whole table has been read.
 */
#include "system_tables.h"

#include "map.h"
#include "system_builder.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    SystemClassId cls;
    const char *superclass;
} Subclass;

typedef struct {
    Arena *arena;
    SystemBuilder *builder;
    Map libraries; /* by name */
    Map classes;   /* by name */
    VEC(Subclass) subclasses;
    SystemLibraryId library; /* the last that was named */
    SystemBodyId body;       /* of the last class or protocol */
} TableReader;

/* A library is found by its file name, which for a framework is the framework's name. */
static void enter_library(TableReader *reader, const char *name, const char *path, uint32_t since)
{
    MapValue *known = map_at(reader->arena, &reader->libraries, name);
    if (!known->number) {
        if (!path)
            path = arena_printf(reader->arena, "/System/Library/Frameworks/%s.framework/%s", name, name);
        SystemLibraryId library = system_add_library(reader->builder, (SystemLibraryInfo){path, name, .since = since});
        system_add_alias(reader->builder, library, text_leaf(path));
        system_add_alias(reader->builder, library, name);
        known->number = library;
    }
    reader->library = (SystemLibraryId)known->number;
}

static void enter_class(TableReader *reader, const char *name, const char *superclass, uint32_t since)
{
    SystemClassId cls = system_add_class(reader->builder, (SystemClassInfo){name, reader->library, .since = since});
    map_at(reader->arena, &reader->classes, name)->number = cls;
    if (superclass)
        VEC_PUSH(reader->arena, &reader->subclasses, {cls, superclass});
    reader->body = system_add_body(reader->builder, (SystemBodyInfo){SYSTEM_BODY_OWN, cls, .library = reader->library});
}

static int read_table(Arena *arena, Bytes table, bool (*read_line)(TableReader *, char *), Bytes *file, Error *error)
{
    TableReader reader = {arena, system_builder_new(arena, (SystemInfo){0})};
    char *rest = arena_copy(arena, table.data, table.size);
    for (unsigned number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        if (*line && *line != '#' && !read_line(&reader, line))
            return error_set(error, ERROR_INVALID, "line %u of the table of system classes is unusable", number);
    }
    VEC_EACH (subclass, &reader.subclasses) {
        SystemClassId superclass = (SystemClassId)map_get(&reader.classes, subclass->superclass).number;
        system_set_superclass(reader.builder, subclass->cls, superclass);
    }
    return system_builder_finish(reader.builder, file, error);
}

/* ---- Class, superclass and framework, with tabs between them ---- */

static bool read_hierarchy_line(TableReader *reader, char *line)
{
    const char *name = strsep(&line, "\t");
    const char *superclass = strsep(&line, "\t");
    const char *framework = strsep(&line, "\t");
    if (!framework)
        return false;
    enter_library(reader, framework, NULL, 0);
    enter_class(reader, name, superclass, 0);
    return true;
}

int system_from_hierarchy(Arena *arena, Bytes table, Bytes *file, Error *error)
{
    return read_table(arena, table, read_hierarchy_line, file, error);
}

/* ---- Declarations ---- */

/* The words of a line that follow its name. */
typedef struct {
    uint32_t since;
    uint32_t flags;
    bool guessed;
    bool readonly;
    const char *path;
    const char *superclass;
    const char *getter;
    const char *setter;
    VEC(const char *) others; /* the libraries that it links, or the protocols that it adopts */
} Words;

static bool read_word(Arena *arena, char *word, Words *words)
{
    const char *key = strsep(&word, "=");
    const char *value = word;
    if (isdigit((unsigned char)key[0])) {
        char *dot;
        uint32_t major = (uint32_t)strtoul(key, &dot, 10);
        if (*dot != '.')
            return false;
        words->since = major << 16 | (uint32_t)strtoul(dot + 1, NULL, 10) << 8;
    } else if (text_equal(key, "optional")) {
        words->flags |= SYSTEM_OPTIONAL;
    } else if (text_equal(key, "unsure")) {
        words->flags |= SYSTEM_UNSURE;
    } else if (text_equal(key, "guessed")) {
        words->guessed = true;
    } else if (text_equal(key, "readonly")) {
        words->readonly = true;
    } else if (text_equal(key, "path")) {
        words->path = value;
    } else if (text_equal(key, "super")) {
        words->superclass = value;
    } else if (text_equal(key, "getter")) {
        words->getter = value;
    } else if (text_equal(key, "setter")) {
        words->setter = value;
    } else if (value && (text_equal(key, "links") || text_equal(key, "adopts"))) {
        VEC_PUSH(arena, &words->others, value);
    } else {
        return false;
    }
    return true;
}

/* With `set` or `is` before it, a name goes on in upper case. */
static const char *accessor_name(Arena *arena, const char *prefix, const char *name, const char *suffix)
{
    return arena_printf(arena, "%s%c%s%s", prefix, toupper((unsigned char)name[0]), name + 1, suffix);
}

static void add_property(TableReader *reader, int side, const char *name, const Words *words)
{
    Arena *arena = reader->arena;
    TextBuilder attributes = {0};
    if (words->readonly)
        text_add_item(arena, &attributes, ",", "R");
    if (words->getter)
        text_add_item(arena, &attributes, ",", arena_printf(arena, "G%s", words->getter));
    if (words->setter)
        text_add_item(arena, &attributes, ",", arena_printf(arena, "S%s", words->setter));
    system_add_property(reader->builder, reader->body,
                        (SystemPropertyInfo){name, text_of(&attributes), side, words->flags, words->since});

    SystemMethodInfo accessor = {.body = reader->body, .side = side, .since = words->since};
    accessor.flags = words->flags | SYSTEM_ACCESSOR;
    accessor.selector = words->getter ? words->getter : name;
    system_add_method(reader->builder, accessor);
    if (words->flags & SYSTEM_UNSURE) {
        accessor.selector = accessor_name(arena, "is", name, "");
        system_add_method(reader->builder, accessor);
    }
    if (!words->readonly) {
        accessor.flags &= ~(uint32_t)SYSTEM_UNSURE;
        accessor.selector = words->setter ? words->setter : accessor_name(arena, "set", name, ":");
        system_add_method(reader->builder, accessor);
    }
}

/* -method, +method, -.property or +.property */
static bool add_member(TableReader *reader, const char *member, const Words *words)
{
    int side = member[0] == '+';
    bool is_property = member[1] == '.';
    const char *name = member + (is_property ? 2 : 1);
    if (!reader->body || !*name)
        return false;
    if (is_property)
        add_property(reader, side, name, words);
    else
        system_add_method(reader->builder,
                          (SystemMethodInfo){name, words->guessed, reader->body, side, words->flags, words->since});
    return true;
}

static bool read_declaration_line(TableReader *reader, char *line)
{
    const char *kind = strsep(&line, " ");
    bool is_member = kind[0] == '-' || kind[0] == '+';
    const char *name = is_member ? kind : strsep(&line, " ");
    Words words = {0};
    while (line)
        if (!read_word(reader->arena, strsep(&line, " "), &words))
            return false;
    if (is_member)
        return add_member(reader, name, &words);
    if (!name)
        return false;

    if (text_equal(kind, "library")) {
        enter_library(reader, name, words.path, words.since);
        VEC_EACH (linked, &words.others)
            system_add_link(reader->builder, reader->library, *linked, 0);
        return true;
    }
    reader->body = 0;
    if (text_equal(kind, "class"))
        enter_class(reader, name, words.superclass, words.since);
    if (text_equal(kind, "protocol"))
        reader->body = system_add_protocol(reader->builder, (SystemProtocolInfo){name, reader->library, words.since});
    if (!reader->body)
        return false;
    VEC_EACH (protocol, &words.others)
        system_add_adoption(reader->builder, reader->body, *protocol);
    return true;
}

int system_from_declarations(Arena *arena, Bytes table, Bytes *file, Error *error)
{
    return read_table(arena, table, read_declaration_line, file, error);
}
