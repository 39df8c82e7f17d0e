/*
 * A pack that a client does not send, but lends: it lies in a sealed memfd of the client's, which objcd maps. That
 * spares a large pack three copies. objcd reaches the descriptor through /proc, so it still takes none from a socket,
 * and this works only for its own user. A client that is refused sends the bytes instead.
 */
#pragma once

#include "request.h"

/* Whether the parameter `source` is {descriptor: number, inode: number}. */
bool pack_is_lent(Value arguments);
/* Fails with ERROR_DENIED, whatever the cause. */
int lent_pack_map(const Request *request, Mapping *pack);
