/* Finds Swift classes by their display names (swift_names.h), which the runtime itself can do only for Module.Class. */
#pragma once

#include "snapshot.h"

/*
 * The next class that displays as `name`, after `previous` or else the first; NULL after the last. It looks at the
 * classes that hold a name, newest first, and then at the placeholders whose name no class holds.
 */
const Class *class_next_displayed_as(const Snapshot *snapshot, Bytes name, const Class *previous);

/* The class that displays as `name`. NULL if none does, or if several do: to pick one would be a guess. */
const Class *class_find_displayed(const Snapshot *snapshot, Bytes name);
