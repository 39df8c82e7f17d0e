/*
 * A world is a pure function of its stored operations. This is the loader's face to the server: it turns a request
 * into edits of those operations and a sealed Commit, and does no I/O of its own.
 *
 *     world_prepare()  ->  the caller stores the edits  ->  world_accept() or world_abandon()  ->  world_publish()
 *
 * Readers see nothing until the last step, which cannot fail. So a write is never seen before it is stored.
 * One thread at a time may use a world.
 */
#pragma once

#include "write.h"

/* Replays the stored operations, unless the world has a loader. */
int world_restore(World *world, Error *error);
void world_close(World *world);

/* Works out the edits that one kind of request makes. */
typedef int WriteRequest(Write *write);
WriteRequest request_register, request_unregister, request_change;

/* On failure, the write has been abandoned. */
int world_prepare(World *world, WriteRequest *request, Write *write, Error *error);
void world_accept(Write *write);
void world_abandon(Write *write);
/* Makes the last accepted state visible in its segment, which is returned and may be a new one; NULL with no loader. */
Segment *world_publish(World *world);
