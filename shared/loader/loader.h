/*
 * The loader does to a segment what dyld and objc4 do to a process. It is the segment's only writer.
 *
 * It is used in two ways, and the answers are the same either way:
 *
 *   - To *append*, give a live loader one more operation. That costs only the operation's own size.
 *   - To *replay*, give a new loader all of a world's operations. That is needed whenever something that readers can
 *     already see has to change, as when an image goes, since a segment is only ever added to.
 *
 * A call is all or nothing. If its outcome is OUTCOME_APPLIED, the caller ends it with loader_keep() or loader_undo().
 * After any other outcome the loader is as it was.
 */
#pragma once

#include "loader_state.h"

typedef enum {
    OUTCOME_APPLIED,      /* there is a new Commit, sealed but not published */
    OUTCOME_UNCHANGED,    /* the required change was so already */
    OUTCOME_NEEDS_REPLAY, /* it is allowed, but changes what readers may see. A new loader never says this */
    /* For the rest, the Error says why. */
    OUTCOME_REFUSED, /* a required operation cannot be applied to this world */
    OUTCOME_FULL,    /* the world would be larger than `byte_limit`, or than a segment can be */
    OUTCOME_FAILED,  /* memory ran out, or an image could not be fetched: no fault of the operation's */
} Outcome;

int loader_new(const SegmentHost *host, Loader **created, Error *error);
/* NULL is allowed. */
void loader_free(Loader *loader);

Outcome loader_apply(Loader *loader, LoadRequest *request, Error *error);
/* Makes an applied call final. Readers see it after writer_publish(). */
void loader_keep(Loader *loader);
void loader_undo(Loader *loader);

/* For a caller that returns errors: 0, or the negated code of the Error that came with the outcome. */
static inline int outcome_to_result(Outcome outcome, const Error *error)
{
    return outcome >= OUTCOME_REFUSED ? -(int)error->code : 0;
}
