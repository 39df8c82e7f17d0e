/* A crash names the object's real class, which is often one that the programmer never wrote or heard of. */
#pragma once

#include "snapshot.h"

/* The public class that one of the system's private ones is known as: NSString for __NSCFString. NULL if none. */
const char *stand_in_public_class(const char *name);
/* The world's class that KVO or an SDK made a subclass of this name for: Cart for NSKVONotifying_Cart. NULL if none. */
const char *stand_in_generated_base(Arena *arena, const Snapshot *world, const char *name);
