/* The few forms of msgpack that a plain request is made of. Every read is checked against the end of the input. */
#include "plain_request.h"

#include "methods.h"

/* msgpack's tags. A small integer is its own tag, and a fixstr has its length in the low bits. */
enum { LARGEST_FIXINT = 0x7f, FIXARRAY_OF_4 = 0x94, FIXSTR = 0xa0, FIXSTR_LENGTH = 0x1f };
enum { UINT8 = 0xcc, UINT64 = 0xcf, STR8 = 0xd9 };

/* The next bytes; NULL if there are too few. */
static const uint8_t *take(Bytes *rest, size_t size)
{
    if (size > rest->size)
        return NULL;
    const uint8_t *taken = rest->data;
    *rest = (Bytes){taken + size, rest->size - size};
    return taken;
}

static bool read_big_endian(Bytes *rest, size_t width, uint64_t *number)
{
    const uint8_t *digits = take(rest, width);
    if (!digits)
        return false;
    *number = 0;
    for (size_t i = 0; i < width; i++)
        *number = *number << 8 | digits[i];
    return true;
}

bool plain_request_read_literal(Bytes *rest, const char *literal, size_t size)
{
    const uint8_t *taken = take(rest, size);
    return taken && memcmp(taken, literal, size) == 0;
}

bool plain_request_read_id(Bytes *rest, uint64_t *id)
{
    const uint8_t *start = take(rest, 3);
    if (!start || start[0] != FIXARRAY_OF_4 || start[1] != RPC_REQUEST)
        return false;
    uint8_t tag = start[2];
    if (tag <= LARGEST_FIXINT) {
        *id = tag;
        return true;
    }
    return tag >= UINT8 && tag <= UINT64 && read_big_endian(rest, (size_t)1 << (tag - UINT8), id);
}

static bool read_text_length(Bytes *rest, uint64_t *length)
{
    const uint8_t *tag = take(rest, 1);
    if (!tag)
        return false;
    if ((*tag & ~FIXSTR_LENGTH) == FIXSTR) {
        *length = *tag & FIXSTR_LENGTH;
        return true;
    }
    return *tag == STR8 && read_big_endian(rest, 1, length);
}

bool plain_request_read_text(Bytes *rest, char text[PLAIN_TEXT_ROOM])
{
    uint64_t length;
    if (!read_text_length(rest, &length))
        return false;
    const uint8_t *bytes = take(rest, length);
    if (!bytes || memchr(bytes, '\0', length))
        return false;
    memcpy(text, bytes, length);
    text[length] = '\0';
    return true;
}
