/*
 * A client's side of the socket; libobjcd and objcctl both build on it. One thread uses a Connection at a time.
 * Results live in the arena that is passed.
 */
#pragma once

#include "dial.h"
#include "scanner.h"
#include "segment_file.h"
#include "snapshot.h"
#include "stream.h"

typedef struct Connection {
    Destination destination;
    Path socket; /* the one that answered, which the state folder's lock may have named */
    Stream stream;
    uint32_t last_id;
    /* The memfd that holds the last scan's pack, so that objcd can map it rather than be sent it; 0 if none. */
    int pack_file;
    Bytes pack;
} Connection;

/*
 * With a NULL `socket` it uses the default and, where that is allowed, starts objcd. If nothing listens the error is
 * ERROR_CONNECTION. An idle daemon of an older release is replaced, if a client started it.
 *
 * Closing is harmless after a failure, and on a zeroed Connection.
 */
int connection_open(Connection *connection, const char *socket, unsigned flags, Error *error);
/* A second connection to wherever the first leads. */
int connection_open_like(Connection *connection, const Connection *other, Error *error);
void connection_close(Connection *connection);

/*
 * Calls a method of proto/methods.def; `arguments` is one map of its parameters and options by name, or nil. If objcd
 * has gone since the last call it connects again, but it never repeats a write that may have been applied.
 */
int connection_call(Connection *connection, Arena *arena, const char *method, Value arguments, Value *result,
                    Error *error);
/* The same with a positional list, for any method that the daemon has. */
int connection_request(Connection *connection, Arena *arena, const char *method, Value params, Value *result,
                       Error *error);

/* Scans as this user, for the world's architecture. Release the pack with scanner_free(), once it has been
 * registered or the connection has scanned again or closed. */
int connection_scan(Connection *connection, Arena *arena, const char *world, const Scan *scan, Bytes *pack,
                    Error *error);
/* `options` is a map of those of `register`, or nil. A base that is a path is read here, as this user. */
int connection_register_pack(Connection *connection, Arena *arena, const char *world, Bytes pack, Value options,
                             Value *result, Error *error);
/* Both, with scan->options. */
int connection_register(Connection *connection, Arena *arena, const char *world, const Scan *scan, Value *result,
                        Error *error);

/*
 * After `subscribe`. Returns 1 with the event's name and fields, or 0 if none came in time; a negative time-out waits
 * for ever. It never connects again, which would hide a gap.
 */
int connection_next_event(Connection *connection, Arena *arena, int milliseconds, const char **name, Value *fields,
                          Error *error);

/* A world's shared memory. It outlives the connection, and objcd. Closing a zeroed View is harmless. */
typedef struct {
    Mapping segment;
    Mapping lifeline;
    Mapping system_file; /* of a real OS, if the world has one */
    System system;
} View;

int view_open(View *view, Connection *connection, Arena *arena, const char *world, Error *error);
void view_close(View *view);

/* Good until the view is closed. */
static inline Snapshot view_snapshot(const View *view)
{
    return snapshot_take_with(view->segment.base, view->system);
}

/* Whether later writes will still appear in it. */
bool view_is_live(const View *view);
