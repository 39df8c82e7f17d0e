/*
 * Which worlds are in memory. A stored world is loaded when it is first used, on a worker, and only the requests for
 * that world wait. Each loaded world holds a descriptor, so past the limit loaded_worlds the least recently used ones
 * are unloaded again.
 */
#pragma once

#include "request.h"
#include "worlds.h"

/* The outcome for a request that will be served again once a world has been loaded. Its handler returns that. */
enum { REQUEST_POSTPONED = 1 };

/* A world that the request may read, and that has a segment; or an error, or REQUEST_POSTPONED. */
int loading_find(Request *request, const char *name, Hosted **hosted);
/* Postpones the request until a world that has no segment has one. Gives REQUEST_POSTPONED, or an error. */
int loading_wait(Request *request, Hosted *hosted);
/* Starts to load a world that has no segment and is not busy. lanes_wake() follows when it is over. */
int loading_start(Server *server, Hosted *hosted, Error *error);
/* Unloads worlds until the limit is met, or none is left that can go. */
void loading_trim(Server *server);
