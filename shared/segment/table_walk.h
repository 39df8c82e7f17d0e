/* For reading a whole hash table of the segment. Its order follows the segment's seed, so it must not reach a result.
 */
#pragma once

#include "snapshot.h"

/* The record in a slot; 0 if the slot was empty at the snapshot. */
static inline Ref table_entry(const Snapshot *snapshot, const Table *table, uint32_t slot)
{
    Ref record = (Ref)word_load(AT(Word, snapshot, table->slots) + slot);
    return record < snapshot->end ? record : 0;
}
