/* libobjcd's public calls, with every failure fatal. */
#pragma once

#include "bench.h"

#include <objcd/objcd.h>

objcd_reader *reader_open(Bench *bench, const char *world);
objcd_snapshot *reader_snapshot(objcd_reader *reader);
/* Looks each query up by name, and checks its answer. */
void reader_ask(objcd_snapshot *snapshot, const Query *queries, uint32_t count);
/* Checks every method of an image, in the world as it is now. */
void reader_check_image(Bench *bench, const char *world, uint32_t image);

static inline void query_check_imp(const Query *query, objcd_imp imp)
{
    if (imp.address != query->address || imp.status != (query->address ? OBJCD_FOUND : OBJCD_NOT_FOUND))
        query_fail(query, "objcd", imp.address);
}
