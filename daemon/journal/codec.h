/* The stored form of an operation: a msgpack map. docs/formats.md describes it. */
#pragma once

#include "operation.h"

Bytes operation_encode(Arena *arena, const Operation *operation);
/*
 * Fails only if the bytes are damaged. A sound operation that this release does not know is decoded as
 * OPERATION_UNKNOWN, with the reason in `skipped`. Texts can point into `stored`.
 */
int operation_decode(Arena *arena, uint64_t sequence, Bytes stored, Operation *operation, Error *error);
/* The digests of the blobs that it needs the store to keep. */
PackTexts operation_blobs(Arena *arena, const Operation *operation);
