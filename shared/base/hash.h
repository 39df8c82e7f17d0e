/* xxHash, inlined so that libobjcd does not need it at run time. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>
