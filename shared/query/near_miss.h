/* What a person may have meant by a message that nothing answers. */
#pragma once

#include "resolve.h"

/* The receiver's method that is spelled most like it, as -[Class selector]; NULL if none is close. */
const char *near_miss_method(Arena *arena, const Snapshot *world, const Message *message);
/* A protocol that the system class or an ancestor adopts, and that has the selector as an optional method; or NULL. */
const char *near_miss_protocol(Arena *arena, const Snapshot *world, Receiver receiver, Bytes selector);
