/* Conformance. Protocols are known by name, since the first of a name replaces all later ones. */
#pragma once

#include "snapshot.h"

typedef VEC(const char *) NameList;

/* What the class and its categories adopt, each followed by its parents; superclasses are not asked. */
NameList class_conformances(Arena *arena, const Snapshot *snapshot, const Class *cls);
