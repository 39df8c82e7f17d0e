/*
 * Turns typed operations into the maps that the store keeps, and back. This is the only file that knows their keys.
 * Stores of every earlier release must decode: add keys, and never change what one means.
 */
#include "codec.h"

#include "bounds.h"
#include "snapshot.h"
#include "wire.h"

#include <assert.h>
#include <inttypes.h>

static Value encode_class(Arena *arena, const ClassOperand *cls)
{
    return MAP_NEW(arena, {"name", value_text(cls->name)}, {"image", value_text(cls->image)},
                   {"dynamic", value_bool(cls->dynamic)});
}

static ClassOperand decode_class(Value map)
{
    return (ClassOperand){
        .name = value_get_text(map, "name") ?: "",
        .image = value_get_text(map, "image"),
        .dynamic = value_get_bool(map, "dynamic"),
    };
}

static Value encode_method(Arena *arena, const MethodOperand *method)
{
    return MAP_NEW(arena, {"class", encode_class(arena, &method->cls)}, {"side", value_text(side_sign(method->side))},
                   {"selector", value_text(method->selector)}, {"seen", value_bool(method->seen)});
}

static MethodOperand decode_method(Value map)
{
    return (MethodOperand){
        .cls = decode_class(value_get(map, "class")),
        .side = text_equal(value_get_text(map, "side"), side_sign(SIDE_CLASS)) ? SIDE_CLASS : SIDE_INSTANCE,
        .selector = value_get_text(map, "selector") ?: "",
        .seen = value_get_bool(map, "seen"),
    };
}

static void encode_change(Arena *arena, unsigned operands, const ClassChange *change, FieldList *fields)
{
    if (operands & OPERAND_CLASS)
        VEC_PUSH(arena, fields, {"class", encode_class(arena, &change->cls)});
    if (operands & (OPERAND_NEW_NAME | OPERAND_IVAR))
        VEC_PUSH(arena, fields, {"name", value_text(change->name)});
    if (change->superclass.name)
        VEC_PUSH(arena, fields, {"superclass", encode_class(arena, &change->superclass)});
    if (operands & OPERAND_IVAR)
        VEC_PUSH(arena, fields, {"size", value_number(change->size)});
    if (change->has_alignment)
        VEC_PUSH(arena, fields, {"alignment", value_number(change->alignment)});
    if (operands & OPERAND_PROTOCOL)
        VEC_PUSH(arena, fields, {"protocol", value_text(change->protocol)});
    if (operands & OPERAND_METHOD) {
        VEC_PUSH(arena, fields, {"method", encode_method(arena, &change->method)});
        VEC_PUSH(arena, fields, {"implementation", value_number(change->implementation)});
    }
    if (change->types)
        VEC_PUSH(arena, fields, {"types", value_text(change->types)});
    if (operands & OPERAND_PAIR) {
        VEC_PUSH(arena, fields, {"first", encode_method(arena, &change->pair[0])});
        VEC_PUSH(arena, fields, {"second", encode_method(arena, &change->pair[1])});
    }
}

/* A kind's handler reads only its own operands, so the others can be left as whatever an absent key gives. */
static ClassChange decode_change(Value map)
{
    Value superclass = value_get(map, "superclass");
    return (ClassChange){
        .cls = decode_class(value_get(map, "class")),
        .superclass = superclass.type == VALUE_NIL ? (ClassOperand){0} : decode_class(superclass),
        .method = decode_method(value_get(map, "method")),
        .pair = {decode_method(value_get(map, "first")), decode_method(value_get(map, "second"))},
        .name = value_get_text(map, "name") ?: "",
        .protocol = value_get_text(map, "protocol") ?: "",
        .types = value_get_text(map, "types"),
        .implementation = value_get_number(map, "implementation"),
        .size = value_get_number(map, "size"),
        .alignment = value_get_number(map, "alignment"),
        .has_alignment = value_get(map, "alignment").type != VALUE_NIL,
    };
}

static Value encode_image(Arena *arena, const BatchImage *image)
{
    return MAP_NEW(arena, {"key", value_text(image->key)}, {"role", value_text(pack_role_name(image->role))},
                   {"load", value_number(image->load_position)}, {"init", value_number(image->init_position)},
                   {"digest", value_text(image->digest)},
                   {"resolved", value_texts(arena, image->resolved.items, image->resolved.count)},
                   {"search", image->search.size ? value_bytes(image->search) : NIL});
}

static bool decode_image(Arena *arena, Value map, BatchImage *image)
{
    *image = (BatchImage){
        .key = value_get_text(map, "key"),
        .digest = value_get_text(map, "digest"),
        .load_position = (uint32_t)value_get_number(map, "load"),
        .init_position = (uint32_t)value_get_number(map, "init"),
        .search = value_as_bytes(value_get(map, "search")),
    };
    ValueList resolved = value_get_list(map, "resolved");
    VEC_EACH (key, &resolved)
        VEC_PUSH(arena, &image->resolved, value_as_text(*key) ?: "");
    return image->key && image->digest && pack_role_from_name(value_get_text(map, "role"), &image->role);
}

static void encode_batch(Arena *arena, const Batch *batch, FieldList *fields)
{
    ValueList images = {0};
    VEC_EACH (image, &batch->images)
        VEC_PUSH(arena, &images, encode_image(arena, image));
    VEC_PUSH(arena, fields, {"inputs", value_text(batch->inputs)});
    VEC_PUSH(arena, fields, {"knows_system", value_bool(batch->knows_system)});
    VEC_PUSH(arena, fields, {"system", value_text(batch->system_table)});
    VEC_PUSH(arena, fields, {"system_digest", value_text(batch->system_digest)});
    VEC_PUSH(arena, fields, {"no_weak_imports", value_bool(batch->no_weak_imports)});
    VEC_PUSH(arena, fields, {"keep_going", value_bool(batch->keep_going)});
    VEC_PUSH(arena, fields, {"images", value_list(images)});
}

static bool decode_batch(Arena *arena, Value map, Batch *batch)
{
    *batch = (Batch){
        .inputs = value_get_text(map, "inputs"),
        .no_weak_imports = value_get_bool(map, "no_weak_imports"),
        .keep_going = value_get_bool(map, "keep_going"),
        .system_table = value_get_text(map, "system"),
        .system_digest = value_get_text(map, "system_digest"),
    };
    /* Format 1 says this only by naming a table. */
    batch->knows_system = batch->system_table || value_get_bool(map, "knows_system");
    ValueList images = value_get_list(map, "images");
    VEC_EACH (entry, &images) {
        BatchImage image;
        if (!decode_image(arena, *entry, &image))
            return false;
        VEC_PUSH(arena, &batch->images, image);
    }
    return batch->images.count > 0;
}

Bytes operation_encode(Arena *arena, const Operation *operation)
{
    assert(operation->kind != OPERATION_UNKNOWN);
    const OperationRow *row = &OPERATIONS[operation->kind];
    FieldList fields = {0};
    VEC_PUSH(arena, &fields, {"op", value_text(row->name)});
    if (operation->kind == OPERATION_BATCH)
        encode_batch(arena, &operation->batch, &fields);
    else
        encode_change(arena, row->operands, &operation->change, &fields);
    return wire_encode(arena, value_map(fields.items, fields.count));
}

int operation_decode(Arena *arena, uint64_t sequence, Bytes stored, Operation *operation, Error *error)
{
    Value map;
    int r = wire_decode(arena, stored, LIMIT_PACK_ELEMENTS, &map, error);
    if (r == -ERROR_SYSTEM)
        return r;
    if (r < 0)
        return error_set(error, ERROR_STORE, "stored operation %" PRIu64 " is damaged: %s", sequence, error->message);

    const char *name = value_get_text(map, "op");
    *operation = (Operation){.sequence = sequence, .kind = operation_kind_named(name)};
    if (operation->kind == OPERATION_UNKNOWN) {
        operation->skipped = arena_printf(arena, "this release has no operation %s", name ?: "without a name");
    } else if (operation->kind != OPERATION_BATCH) {
        operation->change = decode_change(map);
    } else if (!decode_batch(arena, map, &operation->batch)) {
        operation->kind = OPERATION_UNKNOWN;
        operation->skipped = "a stored image is of a kind that this release does not know";
    }
    return 0;
}

PackTexts operation_blobs(Arena *arena, const Operation *operation)
{
    PackTexts digests = {0};
    if (operation->kind != OPERATION_BATCH)
        return digests;
    VEC_EACH (image, &operation->batch.images)
        VEC_PUSH(arena, &digests, image->digest);
    if (operation->batch.system_table)
        VEC_PUSH(arena, &digests, operation->batch.system_table);
    if (operation->batch.system_digest)
        VEC_PUSH(arena, &digests, operation->batch.system_digest);
    return digests;
}
