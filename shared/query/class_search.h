/* Finds the class that a person has named, and suggests one where there is none. */
#pragma once

#include "query.h"

/* The class of that name or label, in any state. The error suggests another, or says how to pick among several. */
int query_find_class(Query *query, const char *name, const Class **cls);

enum { SOUGHT_CLASS = 1, SOUGHT_PROTOCOL = 2 };

/* The error for a name that led to none of the kinds in `sought`. */
int query_refuse_name(Query *query, const char *name, unsigned sought);

/* The label of the class that a person most likely meant by a name that no class has; or NULL. */
const char *query_similar_class(Arena *arena, const Snapshot *world, const char *name);

/* The stored names of the Swift classes that have this display name, sorted. */
ValueList query_classes_displayed_as(Arena *arena, const Snapshot *world, Bytes name);
/* For a name that did lead to a class: warns if it is the display name of others too. */
void query_warn_of_lookalikes(Query *query, const char *name);
