/* What a write did to a world, as the events that dyld would have sent. */
#pragma once

#include "snapshot.h"
#include "value.h"

typedef struct {
    const Snapshot *before; /* NULL for a new world */
    const Snapshot *after;
    uint64_t generation;
    const char *operation; /* of a run-time change; else NULL */
    Value arguments;       /* likewise */
} Transition;

typedef struct {
    const char *kind;
    Value fields;
} Event;

typedef VEC(Event) EventList;

EventList transition_events(Arena *arena, const Transition *transition);
