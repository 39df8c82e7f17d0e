/* Adds to the segment's hash tables, which snapshot.h reads. */
#pragma once

#include "writer.h"

/* A table with nothing in it. A reader needs at least one empty slot to stop at. */
Table table_new(Writer *writer);
/* Makes room for `more` records, so that one large batch outgrows a table once. */
void table_reserve(Writer *writer, Table *table, size_t more);

/* Each of these finds the record, or adds it. */
Ref table_intern(Writer *writer, Table *table, const char *text);
Ref table_intern_hashed(Writer *writer, Table *table, Bytes text, uint32_t hash);
Ref table_name(Writer *writer, Table *table, const char *text);
/* The same, but a Name that is written already, if `prepared` is not 0, is added in place of a new one. */
Ref table_adopt_name(Writer *writer, Table *table, const char *text, Ref prepared);
Bucket *table_bucket(Writer *writer, Table *table, uint32_t a, uint32_t b);
