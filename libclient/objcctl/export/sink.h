/*
 * A *sink* is where `objcctl export` writes its rows: an SQLite database, or a folder of JSON Lines.
 *
 * Nothing that was there before is lost until the sink is finished. Within that, the rows of one input can be taken
 * back, so that an input which fails half-way leaves none.
 */
#pragma once

#include "errors.h"
#include "schema.h"

typedef struct Sink Sink;

/* Each returns 0 or a negated ErrorCode. After a failure, the sink can only be closed. */
struct Sink {
    /* Notes the place that take_back() returns to. */
    int (*mark)(Sink *sink, Error *error);
    int (*take_back)(Sink *sink, Error *error);
    /* `row` is a map with each of the table's columns, in order. `scratch` may be reset after the call. */
    int (*add)(Sink *sink, Arena *scratch, TableId table, Value row, Error *error);
    /* Puts the export in the place of any earlier one. */
    int (*finish)(Sink *sink, Error *error);
    /* If it is not finished, all that was added is dropped. */
    void (*close)(Sink *sink);
};

/* Each gives a sink that lives in the arena. It must be closed, even if this fails. */
int sink_open_sqlite(Arena *arena, const char *path, Sink **sink, Error *error);
int sink_open_jsonl(Arena *arena, const char *folder, Sink **sink, Error *error);
