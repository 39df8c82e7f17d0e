/*
 * Subscriptions. Events are worked out from the snapshots before and after a write, on the loop thread that also takes
 * subscriptions, so a subscriber misses nothing and hears nothing twice.
 */
#pragma once

#include "request.h"
#include "transition.h"
#include "worlds.h"

/* Replies to `subscribe`, and sends the events for what is there already. `now` is NULL for a world yet to be made. */
int events_subscribe(Request *request, const WorldName *world, const Snapshot *now);
/* Ends all of a connection's subscriptions. */
void events_unsubscribe(Connection *connection);
bool events_has_subscribers(const Server *server, const WorldName *world);

void events_announce(Server *server, const WorldName *world, const Transition *transition);
/* Drops other users' subscriptions to a world that they may no longer read. */
void events_withdraw(Server *server, const WorldName *world, uint64_t generation);
