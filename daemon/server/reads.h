/* What look-ups and queries share: a job that answers with a list, from snapshots that were taken when it was asked. */
#pragma once

#include "request.h"

typedef struct {
    Job job;
    QueryWorlds worlds;
    Cursor *cursor; /* of a query that is paged; or NULL */
} ReadJob;

/*
 * Finds the worlds that the arguments `world` and `other` name, without taking references to them. As loading_find(),
 * it may postpone the request.
 */
int read_find_worlds(Request *request, QueryWorlds *worlds);
int read_make_job(Request *request, const QueryWorlds *worlds, ReadJob **job);
/* The steps `begin` and `end` of such a job. */
int read_begin(Job *job);
void read_end(Job *job);

/* Fails if the reply that starts at `start` in the spool could not be kept, or has outgrown a message. */
int read_check_reply(const Spool *spool, size_t start, const char *advice, Error *error);
/* Passes an outcome through. If working memory ran out, the error then names the limit that sets it. */
int read_name_memory_limit(Job *job, int outcome);
