/*
 * The question `headers`: every protocol, class and category of a world or of one image, a row for each.
 *
 * The rows' texts in order are one header, in which each declares only what the earlier ones have not. With `files`,
 * each text stands alone, and imports the files of the rows that it builds on.
 */
#include "file_names.h"
#include "imports.h"
#include "outline.h"
#include "sources.h"
#include "swift_names.h"

typedef struct {
    Query *query;
    Outline outline;
    Sources sources;
    const char **files; /* by part; NULL unless each has a file */
    Forwards forwards;  /* of the one header */
    Map imported;       /* the identifiers of the classes that the one header has imported */
} Headers;

/* As class-dump names them: Cart.h, Cart+Debug.h and Paying-Protocol.h. */
static void name_files(Headers *headers)
{
    Arena *arena = headers->query->arena;
    Map taken = {0};
    headers->files = ARENA_ARRAY(arena, const char *, headers->outline.parts.count);
    for (uint32_t i = 0; i < headers->outline.parts.count; i++) {
        const Part *part = &headers->outline.parts.items[i];
        const char *name = swift_readable(arena, part->name);
        if (part->kind == INTERFACE_PROTOCOL)
            name = arena_printf(arena, "%s-Protocol", name);
        else if (part->kind == INTERFACE_CATEGORY)
            name = arena_printf(arena, "%s+%s", name, text_at(headers->query->world, part->body->name) ?: "Added");
        headers->files[i] = file_names_add(arena, &taken, name);
    }
}

static Interface interface_of_part(Headers *headers, uint32_t index)
{
    Arena *arena = headers->query->scratch;
    const Part *part = &headers->outline.parts.items[index];
    if (part->kind == INTERFACE_CLASS)
        return interface_of_class(arena, &headers->sources, part->cls);
    if (part->kind == INTERFACE_CATEGORY)
        return interface_of_category(arena, &headers->sources, part->body);

    /* A parent comes later only where protocols inherit in a cycle, which a compiler would refuse. */
    Interface interface = interface_of_protocol(arena, headers->query->world, &part->protocol);
    uint32_t kept = 0;
    VEC_EACH (parent, &interface.protocols)
        if (map_get(&headers->outline.protocols, *parent).number <= index)
            interface.protocols.items[kept++] = *parent;
    interface.protocols.count = kept;
    return interface;
}

/* `number` is 1 + the index of a part, or 0. The one header has had that part already. */
static const char *import_part(const Headers *headers, uint64_t number)
{
    if (!number || !headers->files)
        return "";
    return arena_printf(headers->query->scratch, "#import \"%s\"\n", headers->files[number - 1]);
}

/* For the class that an interface inherits from or extends. `ref` is 0 if it is missing. */
static const char *import_class(Headers *headers, Ref ref, const char *identifier)
{
    Query *query = headers->query;
    Arena *arena = query->scratch;
    uint64_t number = map_get_number(&headers->outline.classes, ref).number;
    if (number)
        return import_part(headers, number);
    if (!headers->files && !map_add(query->arena, &headers->imported, identifier))
        return "";

    /* Several files that need one stand-in can be imported together. */
    const char *stand_in = imports_stand_in(arena, identifier);
    if (headers->files)
        stand_in = arena_printf(arena, "#ifndef STAND_IN_FOR_%s\n#define STAND_IN_FOR_%s\n%s#endif\n", identifier,
                                identifier, stand_in);
    /* Only a framework's header is tried: a file with the class's name could be that of another part. */
    const char *header = imports_header_of(arena, query->world, MAYBE(Class, query->world, ref), identifier);
    return *header == '<' ? imports_or_else(arena, header, stand_in) : stand_in;
}

static const char *text_of_part(Headers *headers, const Part *part, const Interface *interface)
{
    Arena *arena = headers->query->scratch;
    TextBuilder text = {0};
    if (part->body)
        text_add(arena, &text, import_class(headers, part->body->owner, interface->identifier));
    else if (part->cls && interface->superclass)
        text_add(arena, &text, import_class(headers, part->cls->superclass, interface->superclass));
    VEC_EACH (name, &interface->protocols)
        text_add(arena, &text, import_part(headers, map_get(&headers->outline.protocols, *name).number));

    Forwards of_file = {arena};
    Forwards *forwards = headers->files ? &of_file : &headers->forwards;
    const char *definition = interface_text(arena, forwards, interface);
    text_add(arena, &text, forwards_take(arena, forwards));
    text_add_item(arena, &text, "\n", definition);
    return text_of(&text);
}

static void emit_part(Headers *headers, uint32_t index)
{
    Arena *arena = headers->query->scratch;
    const Snapshot *world = headers->query->world;
    const Part *part = &headers->outline.parts.items[index];
    const Class *cls = part->body ? MAYBE(Class, world, part->body->owner) : part->cls;
    Ref image = ref_of(world, part->protocol.image);
    if (part->body)
        image = part->body->image;
    else if (part->cls)
        image = part->cls->image;

    Interface interface = interface_of_part(headers, index);
    Value row =
        interface_row(arena, &interface, class_label(arena, world, cls) ?: part->name,
                      image_label(world, image) ?: IMAGE_LABEL_DYNAMIC, text_of_part(headers, part, &interface));
    const char *file = headers->files ? headers->files[index] : NULL;
    query_emit(headers->query, value_merge(arena, row, MAP_OF({"file", value_text(file)})));
}

static int answer_headers(Query *query)
{
    const char *operand = value_get_text(query->arguments, "image");
    const Image *only = NULL;
    int r = operand ? image_find(query->arena, query->world, operand, &only, query->error) : 0;
    if (r < 0)
        return r;
    Headers headers = {query, .sources = {query}, .forwards = {query->arena}};
    r = outline_make(query, only, &headers.outline);
    if (r < 0)
        return r;

    /* A class that is shown keeps its name, and a stand-in or a duplicate gives way. */
    VEC_EACH (part, &headers.outline.parts)
        if (part->cls && !(part->cls->flags & CLASS_DUPLICATE))
            sources_class_identifier(&headers.sources, part->cls);
    if (value_get_bool(query->arguments, "files"))
        name_files(&headers);
    for (uint32_t i = 0; i < headers.outline.parts.count && !query->stopped; i++)
        emit_part(&headers, i);
    return 0;
}

const Question QUESTION_HEADERS = {
    {"headers",
     "Every protocol, class and category as Objective-C",
     {WORLD_PARAM},
     {{"image", PARAM_TEXT}, {"files", PARAM_FLAG}, PAGING_OPTIONS}},
    answer_headers,
};
