/* How a question reads an image's facts (shared/pack/fact.h), which the segment holds as the scanner encoded them. */
#pragma once

#include "fact.h"
#include "query.h"

bool image_has_fact(const Snapshot *world, const Image *image, const FactKind *kind);

/*
 * Gives the fact's holder, which lasts until the query ends. Each fact is decoded once, however often it is asked for.
 *
 * If the image was read without it, as one from a pack of format 1 was, this fails with ERROR_REFUSED, and the message
 * says how to get it. A question must pass that on, and never report that it found nothing.
 */
int query_read_fact(Query *query, const Snapshot *world, const Image *image, const FactKind *kind, const void **holder);
