/* msgpack-rpc: from a connection's message to the handler of its method. */
#pragma once

#include "connection.h"

extern const ConnectionHandlers RPC_HANDLERS;
