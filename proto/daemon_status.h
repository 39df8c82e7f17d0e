/* What a client should make of the result of `status`, before it trusts that daemon's answers. */
#pragma once

#include "value.h"

/* Whether the daemon is of an earlier release than this program. */
bool daemon_is_older(Value status);
/* Texts for the user: that it is older, and that it has lost writes. Usually there are none. */
ValueList daemon_warnings(Arena *arena, Value status);
