/*
 * Reads the commonest requests where they lie in the input, without the frame or the general decoder. Each function
 * moves `rest` past what it has read. If it gives false the bytes are cut off or in some other form, `rest` is of no
 * further use, and the message is for the general decoder.
 */
#pragma once

#include "text.h"

/* The longest start that plain_request_read_id() needs. */
enum { PLAIN_REQUEST_ID_ROOM = 3 + sizeof(uint64_t) };
/* For a text that msgpack writes with one byte of length at most, and its NUL. */
enum { PLAIN_TEXT_ROOM = UINT8_MAX + 1 };

/* A request as far as its id: `[0, id`. */
bool plain_request_read_id(Bytes *rest, uint64_t *id);
/* Exactly these bytes. */
bool plain_request_read_literal(Bytes *rest, const char *literal, size_t size);
/* A short str with no NUL, which is copied and given one. */
bool plain_request_read_text(Bytes *rest, char text[PLAIN_TEXT_ROOM]);
