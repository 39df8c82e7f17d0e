/* Collects what a system will hold, in the order in which it comes. Each text is kept once. */
#include "system_draft.h"

#include <assert.h>

/* Past 4 GiB the offsets wrap, but then system_builder_finish() refuses the file. */
static StoredText add_text(SystemBuilder *builder, const char *text)
{
    if (!text)
        return 0;
    uint64_t offset = map_get(&builder->text_offsets, text).number;
    if (offset)
        return (StoredText)offset;
    const char *copy = arena_strdup(builder->arena, text);
    offset = builder->text_bytes;
    builder->text_bytes += strlen(copy) + 1;
    VEC_PUSH(builder->arena, &builder->texts, copy);
    map_at(builder->arena, &builder->text_offsets, copy)->number = offset;
    return (StoredText)offset;
}

SystemBuilder *system_builder_new(Arena *arena, SystemInfo info)
{
    SystemBuilder *builder = ARENA_NEW(arena, SystemBuilder);
    builder->arena = arena;
    VEC_PUSH(arena, &builder->texts, "");
    builder->text_bytes = 1;
    VEC_PUSH(arena, &builder->libraries, {0});
    VEC_PUSH(arena, &builder->paths, {0});
    VEC_PUSH(arena, &builder->classes, {0});
    VEC_PUSH(arena, &builder->class_symbols, {0});
    VEC_PUSH(arena, &builder->protocols, {0});
    VEC_PUSH(arena, &builder->selectors, {0});
    VEC_PUSH(arena, &builder->bodies, {0});

    builder->header.complete = info.complete;
    builder->header.os_version = info.os_version;
    builder->header.platform = add_text(builder, info.platform);
    builder->header.arch = add_text(builder, info.arch);
    return builder;
}

static DraftLibrary *library_at(SystemBuilder *builder, SystemLibraryId library)
{
    assert(library > 0 && library < builder->libraries.count);
    return &builder->libraries.items[library];
}

static DraftClass *class_at(SystemBuilder *builder, SystemClassId cls)
{
    assert(cls > 0 && cls < builder->classes.count);
    return &builder->classes.items[cls];
}

static DraftBody *body_at(SystemBuilder *builder, SystemBodyId body)
{
    assert(body > 0 && body < builder->bodies.count);
    return &builder->bodies.items[body];
}

SystemLibraryId system_add_library(SystemBuilder *builder, SystemLibraryInfo library)
{
    StoredLibrary stored = {.base_address = library.base_address, .end_address = library.end_address};
    stored.path = add_text(builder, library.path);
    stored.name = add_text(builder, library.name ? library.name : text_leaf(library.path));
    stored.since = library.since;
    if (library.uuid)
        memcpy(stored.uuid, library.uuid, sizeof stored.uuid);
    SystemLibraryId number = builder->libraries.count;
    VEC_PUSH(builder->arena, &builder->libraries, {stored});
    system_add_alias(builder, number, library.path);
    return number;
}

void system_add_alias(SystemBuilder *builder, SystemLibraryId library, const char *path)
{
    assert(library > 0 && library < builder->libraries.count);
    if (map_get(&builder->library_by_path, path).number)
        return;
    map_at(builder->arena, &builder->library_by_path, arena_strdup(builder->arena, path))->number = library;
    VEC_PUSH(builder->arena, &builder->paths, {add_text(builder, path), library});
}

void system_add_link(SystemBuilder *builder, SystemLibraryId library, const char *path, uint32_t flags)
{
    DraftLibrary *draft = library_at(builder, library);
    VEC_PUSH(builder->arena, &draft->links, {arena_strdup(builder->arena, path), flags});
}

void system_add_export(SystemBuilder *builder, SystemLibraryId library, const char *symbol)
{
    DraftLibrary *draft = library_at(builder, library);
    VEC_PUSH(builder->arena, &draft->exports, stored_hash((Bytes){symbol, strlen(symbol)}));
}

SystemClassId system_add_class(SystemBuilder *builder, SystemClassInfo cls)
{
    assert(cls.library < builder->libraries.count);
    SystemClassId number = builder->classes.count;
    StoredClass stored = {
        .name = add_text(builder, cls.name),
        .library = cls.library,
        .flags = (uint16_t)cls.flags,
        .since = cls.since,
        .address = cls.address,
        .instance_size = cls.instance_size,
    };
    VEC_PUSH(builder->arena, &builder->classes, {stored, cls.instance_start});
    system_set_superclass(builder, number, cls.superclass);
    return number;
}

void system_set_superclass(SystemBuilder *builder, SystemClassId cls, SystemClassId superclass)
{
    assert(superclass < builder->classes.count);
    class_at(builder, cls)->stored.superclass = superclass;
}

void system_leave_out_class(SystemBuilder *builder, SystemClassId cls)
{
    class_at(builder, cls)->left_out = true;
}

void system_add_class_symbol(SystemBuilder *builder, SystemClassId cls, const char *symbol)
{
    assert(cls > 0 && cls < builder->classes.count);
    VEC_PUSH(builder->arena, &builder->class_symbols, {add_text(builder, symbol), cls});
}

void system_slide_ivars(SystemBuilder *builder)
{
    builder->slides_ivars = true;
}

static SystemBodyId add_body(SystemBuilder *builder, StoredBody stored)
{
    assert(stored.library < builder->libraries.count);
    SystemBodyId number = builder->bodies.count;
    VEC_PUSH(builder->arena, &builder->bodies, {stored, .number = number});
    return number;
}

SystemBodyId system_add_protocol(SystemBuilder *builder, SystemProtocolInfo protocol)
{
    StoredText name = add_text(builder, protocol.name);
    if (!map_add_number(builder->arena, &builder->protocol_names, name))
        return 0;
    SystemProtocolId number = builder->protocols.count;
    VEC_PUSH(builder->arena, &builder->protocols, {name, protocol.library, protocol.since});
    return add_body(builder, (StoredBody){SYSTEM_BODY_PROTOCOL, number, protocol.library});
}

SystemBodyId system_add_body(SystemBuilder *builder, SystemBodyInfo body)
{
    StoredBody stored = {.library = body.library, .category = add_text(builder, body.category)};
    SystemBodyId number = add_body(builder, stored);
    system_set_body_class(builder, number, body.cls, body.kind, number);
    return number;
}

void system_set_body_class(SystemBuilder *builder, SystemBodyId body, SystemClassId cls, SystemBodyKind kind,
                           uint32_t rank)
{
    assert(cls < builder->classes.count && kind != SYSTEM_BODY_PROTOCOL);
    DraftBody *draft = body_at(builder, body);
    draft->stored.owner = cls;
    draft->stored.kind = kind;
    /* Of the categories that one library attaches at launch, the last is searched first. */
    draft->rank = kind == SYSTEM_BODY_CATEGORY ? UINT32_MAX - body : rank;
}

static SystemSelectorId add_selector(SystemBuilder *builder, const char *name, bool guessed)
{
    StoredText text = add_text(builder, name);
    MapValue *number = map_at_number(builder->arena, &builder->selector_numbers, text);
    if (!number->number) {
        number->number = builder->selectors.count;
        VEC_PUSH(builder->arena, &builder->selectors, {text, guessed});
    }
    return (SystemSelectorId)number->number;
}

void system_add_method(SystemBuilder *builder, SystemMethodInfo method)
{
    assert(method.body > 0 && method.body < builder->bodies.count && method.selector);
    DraftMethod draft = {method.body, .since = method.since, .side = method.side != 0, .flags = (uint16_t)method.flags};
    draft.selector = add_selector(builder, method.selector, method.guessed);
    draft.code = (StoredCode){method.address, add_text(builder, method.types), method.size};
    VEC_PUSH(builder->arena, &builder->methods, draft);
}

void system_add_property(SystemBuilder *builder, SystemBodyId body, SystemPropertyInfo property)
{
    assert(body > 0 && body < builder->bodies.count);
    StoredProperty stored = {.since = property.since, .side = property.side != 0, .flags = (uint16_t)property.flags};
    stored.name = add_text(builder, property.name);
    stored.attributes = add_text(builder, property.attributes);
    VEC_PUSH(builder->arena, &builder->properties, {body, stored});
}

void system_add_ivar(SystemBuilder *builder, SystemBodyId body, SystemIvarInfo ivar)
{
    const StoredBody *owner = &body_at(builder, body)->stored;
    assert(owner->kind == SYSTEM_BODY_OWN && ivar.alignment < 32);
    class_at(builder, owner->owner)->alignment_mask |= (UINT32_C(1) << ivar.alignment) - 1;
    StoredIvar stored = {.offset = ivar.offset, .size = ivar.size};
    stored.name = add_text(builder, ivar.name);
    stored.type = add_text(builder, ivar.type);
    VEC_PUSH(builder->arena, &builder->ivars, {body, stored});
}

void system_add_adoption(SystemBuilder *builder, SystemBodyId body, const char *protocol)
{
    assert(body > 0 && body < builder->bodies.count);
    VEC_PUSH(builder->arena, &builder->adoptions, {body, add_text(builder, protocol)});
}
