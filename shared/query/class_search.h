/* Finds the class that a person has named, and suggests one where there is none. */
#pragma once

#include "query.h"

/* The label of a class whose name differs only in case, or that is `name` in some Swift module; or NULL. */
const char *query_similar_class(Arena *arena, const Snapshot *world, const char *name);
/* The class of that name or label, in any state. */
int query_find_class(Query *query, const char *name, const Class **cls);
