/* Values to msgpack and back, through msgpack-c. Text that is not UTF-8 goes as bin, so that any decoder can read it.
 */
#include "wire.h"

/* A row is dozens of small pieces. Gathered here by inlined code, they cost the caller's packer one call. */
typedef struct {
    const msgpack_packer *sink;
    int result;
    size_t size;
    char data[1024];
} Stage;

static __attribute__((noinline)) void stage_flush(Stage *stage, const char *more, size_t size)
{
    const msgpack_packer *sink = stage->sink;
    if (stage->result == 0 && stage->size)
        stage->result = sink->callback(sink->data, stage->data, stage->size);
    if (stage->result == 0 && size)
        stage->result = sink->callback(sink->data, more, size);
    stage->size = 0;
}

static int stage_write(void *context, const char *data, size_t size)
{
    Stage *stage = context;
    if (size > sizeof stage->data - stage->size) {
        stage_flush(stage, data, size);
    } else {
        memcpy(stage->data + stage->size, data, size);
        stage->size += size;
    }
    return 0;
}

#define PACKER(stage) (&(msgpack_packer){(stage), stage_write})

/* Copies one piece of a text, and gives its bytes. */
static uint64_t copy_piece(char *to, const char *from, size_t size)
{
    uint64_t piece = 0;
    memcpy(&piece, from, size);
    memcpy(to, &piece, size);
    return piece;
}

/* Copies a text a word at a time, and says whether it is ASCII. The last piece may overlap the one before it. */
static bool copy_ascii(char *to, const char *from, size_t size)
{
    uint64_t bits = 0;
    if (size >= 8) {
        for (size_t at = 0; at < size - 8; at += 8)
            bits |= copy_piece(to + at, from + at, 8);
        bits |= copy_piece(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        bits |= copy_piece(to, from, 4);
        bits |= copy_piece(to + size - 4, from + size - 4, 4);
    } else {
        for (size_t at = 0; at < size; at++)
            bits |= copy_piece(to + at, from + at, 1);
    }
    return !(bits & UINT64_C(0x8080808080808080));
}

static __attribute__((noinline)) void pack_any_text(Stage *stage, const char *text, size_t size)
{
    if (text_is_utf8(text, size))
        msgpack_pack_str_with_body(PACKER(stage), text, size);
    else
        msgpack_pack_bin_with_body(PACKER(stage), text, size);
}

/* Nearly every text is short and ASCII, and is then checked and copied in one pass. */
static void pack_text(Stage *stage, const char *text, size_t size)
{
    enum { FIXSTR = 0xa0, LONGEST_FIXSTR = 31 };
    char *start = stage->data + stage->size;
    if (size <= LONGEST_FIXSTR && size < sizeof stage->data - stage->size && copy_ascii(start + 1, text, size)) {
        start[0] = (char)(FIXSTR | size);
        stage->size += 1 + size;
    } else {
        pack_any_text(stage, text, size);
    }
}

static __attribute__((flatten)) void pack_value(Stage *stage, Value value)
{
    switch (value.type) {
    case VALUE_BOOL:
        value.number ? msgpack_pack_true(PACKER(stage)) : msgpack_pack_false(PACKER(stage));
        break;
    case VALUE_NUMBER:
    case VALUE_ADDRESS:
        msgpack_pack_uint64(PACKER(stage), value.number);
        break;
    case VALUE_TEXT:
        pack_text(stage, value.text, value.count);
        break;
    case VALUE_BYTES:
        msgpack_pack_bin_with_body(PACKER(stage), value.text ? value.text : "", value.count);
        break;
    case VALUE_LIST:
        msgpack_pack_array(PACKER(stage), value.count);
        for (uint32_t i = 0; i < value.count; i++)
            pack_value(stage, value.items[i]);
        break;
    case VALUE_MAP:
        msgpack_pack_map(PACKER(stage), value.count);
        for (uint32_t i = 0; i < value.count; i++) {
            const Field *field = &value.fields[i];
            pack_text(stage, field->name, strlen(field->name));
            /* Most fields are one of these, and a call would cost as much as packing them. */
            if (field->value.type == VALUE_TEXT)
                pack_text(stage, field->value.text, field->value.count);
            else if (field->value.type == VALUE_NIL)
                msgpack_pack_nil(PACKER(stage));
            else
                pack_value(stage, field->value);
        }
        break;
    default:
        msgpack_pack_nil(PACKER(stage));
    }
}

int wire_pack(msgpack_packer *packer, Value value)
{
    Stage stage;
    stage.sink = packer;
    stage.size = 0;
    stage.result = 0;
    pack_value(&stage, value);
    stage_flush(&stage, NULL, 0);
    return stage.result;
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

size_t wire_size(Value value)
{
    Output output = {0};
    wire_pack(&(msgpack_packer){&output, append}, value);
    return output.size;
}

Bytes wire_encode(Arena *arena, Value value)
{
    Output output = {arena_reserve(arena, wire_size(value), 1)};
    wire_pack(&(msgpack_packer){&output, append}, value);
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
    int r;
    if (msgpack_unpack(input.data, input.size, NULL, &zone, &conversion.object) == MSGPACK_UNPACK_SUCCESS)
        r = arena_run(arena, run_conversion, &conversion, error);
    else
        r = error_set(error, ERROR_INVALID, "not msgpack");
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
