/* Values to and from msgpack. */
#pragma once

#include "frame.h"
#include "value.h"

#include <msgpack.h>

/* Text goes as str if it is UTF-8, else as bin. Returns what the packer's callback does: 0, or -1 if it failed. */
int wire_pack(msgpack_packer *packer, Value value);
size_t wire_size(Value value);
Bytes wire_encode(Arena *arena, Value value);

/*
 * str and bin are alike here: one of up to LIMIT_TEXT_BYTES with no NUL becomes text, in the arena, and any other
 * becomes bytes that point into the input. The input must be one whole value.
 */
int wire_decode(Arena *arena, Bytes input, uint64_t max_elements, Value *value, Error *error);
/* The same, for bytes that have passed through a Frame. */
int wire_decode_framed(Arena *arena, Bytes input, Value *value, Error *error);
