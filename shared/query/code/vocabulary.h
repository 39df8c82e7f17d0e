/* Says whether anything in a process defines or declares a selector, whatever the class. */
#pragma once

#include "query.h"

/*
 * Whether a loaded method has the selector, or the system does. What this needs is worked out once for a query, and
 * once for all the plug-ins of a host.
 */
bool vocabulary_defines(Query *query, const Snapshot *world, const char *selector);
/* The same, or else whether a property or a protocol declares it. It fails if an image was read without protocols. */
int vocabulary_has(Query *query, const char *selector, bool *found);
/* Whether the world knows any of the system's methods. With `--base none`, it does not. */
bool vocabulary_knows_system(const Snapshot *world);
/* Adds the getter and the setter of each of a body's properties, of both sides, to a set. */
void vocabulary_add_accessors(Arena *arena, const Snapshot *world, const Body *body, Map *selectors);
