/*
 * Makes paging cost what one reply would. A question produces its rows in one pass and cannot be entered in the middle.
 * So a query with a `limit` runs on a thread of its own, which waits after the page's last row. If a later page of the
 * same query is asked for, and the world has not changed, that thread goes on from there.
 *
 * A cursor is only a short cut: without one, a query skips `offset` rows and gives the same page.
 */
#pragma once

#include "query.h"
#include "segment_memory.h"

#include <sys/queue.h>
#include <sys/types.h>

/* The worlds that a query reads: that of `world`, and that of `other` if there is one. */
typedef struct {
    Segment *segments[2]; /* the second may be NULL */
    Snapshot snapshots[2];
} QueryWorlds;

/* One asking of a question over the socket. */
typedef struct {
    uid_t user;
    const Question *question;
    const QueryWorlds *worlds;
    Value arguments;
    size_t memory_limit;
    const atomic_bool *cancelled;
    int (*add_row)(void *context, Value row, Error *error);
    void *context;
} PageRequest;

typedef struct Cursor Cursor;

/* The cursors that wait for their next page, oldest first. They belong to the loop. */
typedef TAILQ_HEAD(, Cursor) Cursors;

/* A copy that has references of its own. */
QueryWorlds query_worlds_hold(const QueryWorlds *worlds);
void query_worlds_release(QueryWorlds *worlds);

/*
 * Produces the rows that were asked for. `*cursor` is NULL, or one from cursors_take(). Afterwards it is a cursor to
 * keep if more rows may follow, and otherwise NULL.
 */
int page_read(const PageRequest *page, Cursor **cursor, Error *error);
/* Harmless on NULL. */
void cursor_close(Cursor *cursor);

/* Takes out the cursor that is nearest before the page, if there is one. This may unwind the arena. */
Cursor *cursors_take(Cursors *cursors, Arena *arena, const PageRequest *page);
/* `now` is in milliseconds. If there are too many, the oldest is closed. */
void cursors_keep(Cursors *cursors, Cursor *cursor, uint64_t now);
void cursors_close_unused(Cursors *cursors, uint64_t now);
/* For a segment that has changed or been replaced; NULL closes them all. */
void cursors_close_on(Cursors *cursors, const Segment *segment);
