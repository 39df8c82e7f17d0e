/* The readers that serve an app's images fill a PackImage, and this file copies that into the system's builder. */
#include "library.h"

#include "exports.h"
#include "metadata.h"
#include "pre_attached.h"
#include "protocol_fact.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    SystemDraft *draft;
    SystemBuilder *builder;
    MappedImage *image;
    const PackImage *pack;
    const char *path;
    SystemLibraryId id;
    const char **links;     /* the paths of pack->libraries, kept in the draft's arena */
    SystemClassId *classes; /* for each of pack->classes; 0 for one that the library does not list */
} Copying;

static const char *text_or_null(const PackImage *pack, PackString string)
{
    return string ? pack_string(pack, string) : NULL;
}

static const char *keep(const Copying *copying, PackString string)
{
    return arena_strdup(copying->draft->arena, pack_string(copying->pack, string));
}

/* ---- The library itself ---- */

/* False if the image has none. */
static bool parse_uuid(const char *text, uint8_t uuid[SYSTEM_UUID_SIZE])
{
    if (!*text)
        return false;
    for (unsigned i = 0; i < SYSTEM_UUID_SIZE; i++) {
        text += strspn(text, "-");
        char digits[] = {text[0], text[1], '\0'};
        uuid[i] = (uint8_t)strtoul(digits, NULL, 16);
        text += 2;
    }
    return true;
}

/* In a cache, a library's other segments lie far off, among those of other libraries. */
static uint64_t end_of_code(const MachO *macho)
{
    VEC_EACH (segment, &macho->segments)
        if (segment->address == macho->base_address)
            return segment->address + segment->size;
    return macho->base_address;
}

static void add_identity(Copying *copying)
{
    SystemDraft *draft = copying->draft;
    uint8_t uuid[SYSTEM_UUID_SIZE];
    SystemLibraryInfo info = {
        .path = copying->path,
        .uuid = parse_uuid(copying->pack->uuid, uuid) ? uuid : NULL,
        .base_address = copying->pack->base_address,
        .end_address = end_of_code(copying->image->files.items),
    };
    copying->id = system_add_library(copying->builder, info);
    map_at(draft->arena, &draft->libraries, copying->path)->number = copying->id;
    class_links_add_library(draft->links, copying->path);
}

static void add_links(Copying *copying)
{
    const PackImage *pack = copying->pack;
    copying->links = ARENA_ARRAY(copying->image->arena, const char *, pack->libraries.count);
    for (uint32_t i = 0; i < pack->libraries.count; i++) {
        const PackLibrary *link = &pack->libraries.items[i];
        copying->links[i] = keep(copying, link->name);
        uint32_t flags = 0;
        if (link->flags & PACK_LIBRARY_REEXPORT) {
            flags |= SYSTEM_LINK_REEXPORT;
            class_links_add_reexport(copying->draft->links, copying->path, copying->links[i]);
        }
        if (link->flags & (PACK_LIBRARY_DELAY_INIT | PACK_LIBRARY_LAZY))
            flags |= SYSTEM_LINK_DELAYED;
        system_add_link(copying->builder, copying->id, copying->links[i], flags);
    }
}

static void add_export(void *context, const Export *export)
{
    const Copying *copying = context;
    system_add_export(copying->builder, copying->id, export->symbol);
}

/* ---- Pointers to classes ---- */

/* The metadata reader has checked the ordinal. One that names no link means the library itself, or any. */
static ClassPointer import_of(const Copying *copying, PackString symbol, int64_t ordinal)
{
    assert(ordinal <= copying->pack->libraries.count);
    return (ClassPointer){
        .symbol = keep(copying, symbol),
        .library = ordinal > 0 ? copying->links[ordinal - 1] : copying->path,
        .flat = ordinal < 0,
    };
}

static ClassPointer class_pointer(const Copying *copying, PackLink link)
{
    if (!link)
        return (ClassPointer){0};
    uint32_t index = pack_link_index(link);
    if (pack_link_is_bind(link)) {
        const PackBind *bind = &copying->pack->binds.items[index];
        ClassPointer import = import_of(copying, bind->symbol, bind->ordinal);
        import.weak = bind->flags & PACK_BIND_WEAK_IMPORT;
        return import;
    }
    if (copying->classes[index] || !copying->image->in_cache)
        return (ClassPointer){.cls = copying->classes[index]};
    return (ClassPointer){.address = copying->pack->classes.items[index].address};
}

static bool is_usual_symbol(const char *symbol, const char *class_name)
{
    return text_starts_with(symbol, CLASS_SYMBOL_PREFIX) &&
           text_equal(symbol + strlen(CLASS_SYMBOL_PREFIX), class_name);
}

static void add_class_exports(const Copying *copying)
{
    const PackImage *pack = copying->pack;
    VEC_EACH (export, &pack->exports) {
        const char *symbol = keep(copying, export->symbol);
        ClassPointer target = class_pointer(copying, export->target);
        if (export->forward_ordinal) {
            PackString forwarded = export->forward_symbol ? export->forward_symbol : export->symbol;
            target = import_of(copying, forwarded, export->forward_ordinal);
        }
        class_links_add_export(copying->draft->links, copying->path, symbol, target);

        if (!target.cls)
            continue;
        const PackClass *cls = &pack->classes.items[pack_link_index(export->target)];
        if (!is_usual_symbol(symbol, pack_string(pack, cls->name)))
            system_add_class_symbol(copying->builder, target.cls, symbol);
    }
}

/* ---- Classes and categories ---- */

static void add_methods(const Copying *copying, SystemBodyId body, const PackBody *source, int side)
{
    const PackImage *pack = copying->pack;
    for (uint32_t i = 0; i < source->methods[side].count; i++) {
        const PackMethod *method = &pack->methods.items[source->methods[side].first + i];
        SystemMethodInfo info = {
            .selector = pack_string(pack, method->selector),
            .body = body,
            .side = side,
            .types = text_or_null(pack, method->types),
            .address = method->address,
            .size = method->size,
        };
        system_add_method(copying->builder, info);
    }
}

/* The properties of one side, and with the instance side the protocols. */
static void add_declarations(const Copying *copying, SystemBodyId body, const PackBody *source, int side)
{
    const PackImage *pack = copying->pack;
    for (uint32_t i = 0; i < source->properties[side].count; i++) {
        const PackProperty *property = &pack->properties.items[source->properties[side].first + i];
        SystemPropertyInfo info = {pack_string(pack, property->name), pack_string(pack, property->attributes), side};
        system_add_property(copying->builder, body, info);
    }
    for (uint32_t i = 0; side == 0 && i < source->protocols.count; i++) {
        PackString protocol = pack->protocol_names.items[source->protocols.first + i];
        system_add_adoption(copying->builder, body, pack_string(pack, protocol));
    }
}

static void add_both_sides(const Copying *copying, SystemBodyId body, const PackBody *source)
{
    for (int side = 0; side < 2; side++) {
        add_methods(copying, body, source, side);
        add_declarations(copying, body, source, side);
    }
}

static SystemClassId add_class(const Copying *copying, const PackClass *cls)
{
    const PackImage *pack = copying->pack;
    SystemClassInfo info = {
        .name = pack_string(pack, cls->name),
        .library = copying->id,
        .flags = cls->body.flags & (PACK_CLASS_SWIFT_STABLE | PACK_CLASS_SWIFT_LEGACY) ? SYSTEM_CLASS_SWIFT : 0,
        .instance_start = cls->instance_start,
        .instance_size = cls->instance_size,
        .address = cls->address,
    };
    SystemClassId id = system_add_class(copying->builder, info);
    if (copying->image->in_cache)
        class_links_add_address(copying->draft->links, cls->address, id);

    SystemBodyId body =
        system_add_body(copying->builder, (SystemBodyInfo){SYSTEM_BODY_OWN, .cls = id, .library = copying->id});
    add_both_sides(copying, body, &cls->body);
    for (uint32_t i = 0; i < cls->ivars.count; i++) {
        const PackIvar *ivar = &pack->ivars.items[cls->ivars.first + i];
        system_add_ivar(copying->builder, body,
                        (SystemIvarInfo){pack_string(pack, ivar->name), text_or_null(pack, ivar->type), ivar->offset,
                                         ivar->size, ivar->alignment});
    }
    return id;
}

/* The PackLink of each class that the library exports, by its symbol. */
static Map map_class_exports(const Copying *copying)
{
    Map links = {0};
    VEC_EACH (export, &copying->pack->exports)
        map_at(copying->image->arena, &links, pack_string(copying->pack, export->symbol))->number = export->target;
    return links;
}

/* Apple links the OS so that dyld can patch its classes: a library's own list of them is then made of binds. */
static PackLink find_listed_class(const PackImage *pack, const Map *exports, PackLink listed)
{
    if (!pack_link_is_bind(listed))
        return listed;
    const PackBind *bind = &pack->binds.items[pack_link_index(listed)];
    if (bind->fallback)
        return bind->fallback;
    return bind->ordinal > 0 ? 0 : (PackLink)map_get(exports, pack_string(pack, bind->symbol)).number;
}

static void add_classes(Copying *copying)
{
    const PackImage *pack = copying->pack;
    copying->classes = ARENA_ARRAY(copying->image->arena, SystemClassId, pack->classes.count);
    Map exports = map_class_exports(copying);
    VEC_EACH (listed, &pack->class_list) {
        PackLink link = find_listed_class(pack, &exports, *listed);
        if (!link)
            continue;
        uint32_t index = pack_link_index(link);
        const PackClass *cls = &pack->classes.items[index];
        if (!copying->classes[index] && cls->name && !(cls->body.flags & PACK_CLASS_STUB))
            copying->classes[index] = add_class(copying, cls);
    }

    /* Only now has a superclass in the same library surely got its number. */
    for (uint32_t i = 0; i < pack->classes.count; i++) {
        const PackClass *cls = &pack->classes.items[i];
        bool is_root = !cls->superclass && cls->body.flags & PACK_CLASS_ROOT;
        if (copying->classes[i] && !is_root)
            class_links_note_superclass(copying->draft->links, copying->classes[i],
                                        class_pointer(copying, cls->superclass));
    }
}

static SystemBodyId add_category_body(const Copying *copying, const PackCategory *category, SystemBodyKind kind,
                                      uint32_t rank)
{
    SystemBodyInfo info = {kind, .library = copying->id, .category = text_or_null(copying->pack, category->name)};
    SystemBodyId body = system_add_body(copying->builder, info);
    class_links_note_category(copying->draft->links, body, class_pointer(copying, category->target), kind, rank);
    return body;
}

/* The runtime never sees methods that are in no list of lists. A side with none comes after those that have some. */
static void add_pre_attached_side(const Copying *copying, const PackCategory *category, int side, uint32_t position)
{
    const PackBody *source = &category->body;
    bool has_methods = position != LIST_NOT_ATTACHED;
    bool has_declarations = source->properties[side].count || (side == 0 && source->protocols.count);
    if (!has_methods && !has_declarations)
        return;
    SystemBodyId body = add_category_body(copying, category, SYSTEM_BODY_PREATTACHED, position);
    if (has_methods)
        add_methods(copying, body, source, side);
    add_declarations(copying, body, source, side);
}

static void add_categories(const Copying *copying)
{
    const Attachment *attachments = pre_attached_read(copying->image);
    VEC_EACH (index, &copying->pack->category_list) {
        const PackCategory *category = &copying->pack->categories.items[*index];
        /* A list can name one category many times. */
        guard_spend(copying->image->guard, (uint64_t)category->body.methods[0].count + category->body.methods[1].count);
        if (!attachments[*index].pre_attached) {
            add_both_sides(copying, add_category_body(copying, category, SYSTEM_BODY_CATEGORY, 0), &category->body);
            continue;
        }
        for (int side = 0; side < 2; side++)
            add_pre_attached_side(copying, category, side, attachments[*index].positions[side]);
    }
}

/* ---- Protocols ---- */

static int side_of(const ProtocolMember *member)
{
    return member->flags & PROTOCOL_MEMBER_CLASS_SIDE ? 1 : 0;
}

static void add_protocol(const Copying *copying, const ProtocolFact *fact, const ProtocolDeclaration *protocol)
{
    SystemBuilder *builder = copying->builder;
    SystemBodyId body =
        system_add_protocol(builder, (SystemProtocolInfo){protocol_text(fact, protocol->name), copying->id});
    if (!body)
        return;
    for (uint32_t i = 0; i < protocol->parents.count; i++)
        system_add_adoption(builder, body, protocol_text(fact, fact->parents.items[protocol->parents.first + i]));
    for (uint32_t i = 0; i < protocol->methods.count; i++) {
        const ProtocolMember *method = &fact->methods.items[protocol->methods.first + i];
        SystemMethodInfo info = {
            .selector = protocol_text(fact, method->name),
            .body = body,
            .side = side_of(method),
            .flags = method->flags & PROTOCOL_MEMBER_OPTIONAL ? SYSTEM_OPTIONAL : 0,
            .types = method->types ? protocol_text(fact, method->types) : NULL,
        };
        system_add_method(builder, info);
    }
    for (uint32_t i = 0; i < protocol->properties.count; i++) {
        const ProtocolMember *property = &fact->properties.items[protocol->properties.first + i];
        SystemPropertyInfo info = {protocol_text(fact, property->name), protocol_text(fact, property->types),
                                   side_of(property)};
        system_add_property(builder, body, info);
    }
}

static void add_protocols(const Copying *copying)
{
    MappedImage *image = copying->image;
    Bytes encoded = pack_find_fact(copying->pack, &FACT_PROTOCOLS);
    if (!encoded.data)
        return;
    const void *holder;
    Error error;
    if (fact_decode(image->arena, &FACT_PROTOCOLS, encoded, &holder, &error) < 0)
        guard_damaged(image->guard, "its protocols cannot be kept: %.500s", error.message);
    const ProtocolFact *fact = holder;
    VEC_EACH (protocol, &fact->protocols)
        add_protocol(copying, fact, protocol);
}

/* ---- The steps ---- */

/*
 * A system keeps what its libraries define, and not the millions of selectors that they send. And a cache has moved
 * every library's method names into one pool, whatever the library's own section for them still says.
 */
static void hide_needless_sections(MappedImage *image)
{
    VEC_EACH (section, &image->files.items[0].sections) {
        bool has_references = section_is_objc(section, "__objc_selrefs") || section_is_objc(section, "__objc_msgrefs");
        bool has_moved = image->in_cache && text_equal(section->name, "__objc_methname");
        if (has_references || has_moved)
            section->name[0] = '\0';
    }
}

void library_add(SystemDraft *draft, MappedImage *image, const char *path)
{
    hide_needless_sections(image);
    metadata_read(image);

    Copying copying = {draft, draft->builder, image, &image->pack, path};
    add_identity(&copying);
    add_links(&copying);
    exports_each(image, add_export, &copying);

    /* Of the annotations only the methods' sizes are kept, and those need no symbols. */
    image->files.items[0].symbol_count = 0;
    metadata_annotate(image);

    add_classes(&copying);
    add_class_exports(&copying);
    add_categories(&copying);
    add_protocols(&copying);
}

void library_add_alias(SystemDraft *draft, const char *path, const char *alias)
{
    SystemLibraryId library = (SystemLibraryId)map_get(&draft->libraries, path).number;
    if (!library || map_get(&draft->libraries, alias).number)
        return;
    map_at(draft->arena, &draft->libraries, alias)->number = library;
    system_add_alias(draft->builder, library, alias);
    class_links_add_alias(draft->links, path, alias);
}
