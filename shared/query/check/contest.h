/* Which definitions of a selector compete on a class. The rules about categories share this. */
#pragma once

#include "finding.h"

/* One selector's definitions on one side of a class. */
typedef struct {
    DefinitionList categories; /* in search order */
    Definition own;
    bool own_is_guessed; /* it ends a merged list in a stripped file, so it may be one more category's */
} Contest;

typedef VEC(Contest) ContestList;

/* Every selector that a category defines on one of the inspected classes, apart from +load. Worked out once. */
const ContestList *inspection_contests(const Inspection *inspection);
/*
 * The category that the source had. It is NULL where a stripped list repeats the selector, since the list's stored name
 * can then speak for only one of the entries.
 */
const char *written_category(const Snapshot *world, Definition entry);
/* The image and the member that one of a contest's definitions comes from. */
Party contestant_party(const Inspection *inspection, Definition entry);
/* "Cart(Discounts) in Shop". */
const char *category_phrase(Arena *arena, const Inspection *inspection, Definition entry);
