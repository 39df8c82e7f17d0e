/*
 * Subscriptions. Events are worked out from the snapshots before and after a write, on the loop thread that also takes
 * subscriptions, so a subscriber misses nothing and hears nothing twice.
 */
#pragma once

#include "dispatch.h"
#include "worlds.h"

typedef struct {
    const WorldName *world;
    const Snapshot *before, *after; /* `before` is NULL for a new world */
    uint64_t generation;
    const char *operation; /* of a run-time change; else NULL */
    Value arguments;
} Transition;

void events_unsubscribe(Connection *connection);
void events_announce(Server *server, const Transition *transition);
/* Drops other users' subscriptions to a world that they may no longer read. */
void events_withdraw(Server *server, const WorldName *world, uint64_t generation);
