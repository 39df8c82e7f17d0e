#include "wire.h"

static int pack_text(msgpack_packer *packer, const char *text, size_t size)
{
    return text_is_utf8(text, size) ? msgpack_pack_str_with_body(packer, text, size)
                                    : msgpack_pack_bin_with_body(packer, text, size);
}

int wire_pack(msgpack_packer *packer, Value value)
{
    int r;
    switch (value.type) {
    case VALUE_BOOL:
        return value.number ? msgpack_pack_true(packer) : msgpack_pack_false(packer);
    case VALUE_NUMBER:
    case VALUE_ADDRESS:
        return msgpack_pack_uint64(packer, value.number);
    case VALUE_TEXT:
        return pack_text(packer, value.text, value.count);
    case VALUE_BYTES:
        return msgpack_pack_bin_with_body(packer, value.text ? value.text : "", value.count);
    case VALUE_LIST:
        r = msgpack_pack_array(packer, value.count);
        for (uint32_t i = 0; r == 0 && i < value.count; i++)
            r = wire_pack(packer, value.items[i]);
        return r;
    case VALUE_MAP:
        r = msgpack_pack_map(packer, value.count);
        for (uint32_t i = 0; r == 0 && i < value.count; i++)
            if ((r = pack_text(packer, value.fields[i].name, strlen(value.fields[i].name))) == 0)
                r = wire_pack(packer, value.fields[i].value);
        return r;
    default:
        return msgpack_pack_nil(packer);
    }
}

typedef struct {
    char *data; /* NULL while measuring */
    size_t size;
} Output;

static int append(void *context, const char *data, size_t size)
{
    Output *output = context;
    if (output->data)
        memcpy(output->data + output->size, data, size);
    output->size += size;
    return 0;
}

Bytes wire_encode(Arena *arena, Value value)
{
    Output output = {0};
    msgpack_packer packer = {&output, append};
    wire_pack(&packer, value);
    output = (Output){arena_alloc(arena, output.size, 1)};
    wire_pack(&packer, value);
    return (Bytes){output.data, output.size};
}

static Value convert_string(Arena *arena, const char *data, uint32_t size)
{
    if (size > LIMIT_TEXT_BYTES || (size && memchr(data, '\0', size)))
        return value_bytes((Bytes){data, size});
    return (Value){VALUE_TEXT, size, .text = arena_copy(arena, data, size)};
}

static Value convert(Arena *arena, const msgpack_object *object)
{
    switch (object->type) {
    case MSGPACK_OBJECT_NIL:
        return NIL;
    case MSGPACK_OBJECT_BOOLEAN:
        return value_bool(object->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return value_number(object->via.u64);
    case MSGPACK_OBJECT_STR:
        return convert_string(arena, object->via.str.ptr, object->via.str.size);
    case MSGPACK_OBJECT_BIN:
        return convert_string(arena, object->via.bin.ptr, object->via.bin.size);
    case MSGPACK_OBJECT_ARRAY: {
        Value *items = ARENA_ARRAY(arena, Value, object->via.array.size);
        for (uint32_t i = 0; i < object->via.array.size; i++)
            items[i] = convert(arena, &object->via.array.ptr[i]);
        return (Value){VALUE_LIST, object->via.array.size, .items = items};
    }
    case MSGPACK_OBJECT_MAP: {
        Field *fields = ARENA_ARRAY(arena, Field, object->via.map.size);
        for (uint32_t i = 0; i < object->via.map.size; i++) {
            const char *name = value_as_text(convert(arena, &object->via.map.ptr[i].key));
            fields[i] = (Field){name ? name : "(not text)", convert(arena, &object->via.map.ptr[i].val)};
        }
        return value_map(fields, object->via.map.size);
    }
    default:
        return (Value){VALUE_OTHER};
    }
}

typedef struct {
    Arena *arena;
    msgpack_object object;
    Value *value;
} Conversion;

static int run_conversion(void *context)
{
    Conversion *conversion = context;
    *conversion->value = convert(conversion->arena, &conversion->object);
    return 0;
}

int wire_decode_framed(Arena *arena, Bytes input, Value *value, Error *error)
{
    msgpack_zone zone;
    Conversion conversion = {.arena = arena, .value = value};
    *value = NIL;
    if (!msgpack_zone_init(&zone, 512))
        return error_set(error, ERROR_SYSTEM, "out of memory");
    int r = msgpack_unpack(input.data, input.size, NULL, &zone, &conversion.object) == MSGPACK_UNPACK_SUCCESS
                ? arena_run(arena, run_conversion, &conversion, error)
                : error_set(error, ERROR_INVALID, "not msgpack");
    msgpack_zone_destroy(&zone);
    return r;
}

int wire_decode(Arena *arena, Bytes input, uint64_t max_elements, Value *value, Error *error)
{
    Frame frame;
    size_t used;
    frame_start(&frame, LIMIT_MESSAGE_BYTES, max_elements);
    int r = frame_feed(&frame, input, &used, error);
    if (r < 0)
        return r;
    if (!frame.complete)
        return error_set(error, ERROR_INVALID, "truncated");
    if (used != input.size)
        return error_set(error, ERROR_INVALID, "followed by %zu stray bytes", input.size - used);
    return wire_decode_framed(arena, input, value, error);
}
