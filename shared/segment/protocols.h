/* Protocols and conformance. Protocols are known by name, since the first of a name replaces all later ones. */
#pragma once

#include "snapshot.h"

typedef VEC(const char *) NameList;

/* As objc_getProtocol: by its stored name, or by a Swift protocol's display name. NULL if there is none. */
const Name *protocol_find_name(const Snapshot *snapshot, Bytes name);
const Protocol *protocol_find(const Snapshot *snapshot, Bytes name);

/* The Name of each protocol that the runtime keeps, in read order. */
RefList protocol_names(Arena *arena, const Snapshot *snapshot);

/* What the class and its categories adopt, each followed by its parents; superclasses are not asked. */
NameList class_conformances(Arena *arena, const Snapshot *snapshot, const Class *cls);
