/*
 * A *fact* is something about an image that changes no load, and that only some questions need: what it imports, say,
 * or which function sends which selector.
 *
 * The scanner encodes each fact by itself. The pack, the store and the loader carry it as bytes under its name, and it
 * is decoded only when a question asks (shared/query/facts.h). So a fact costs a look-up nothing, and a new kind needs
 * only a FactKind, the scanner's code that fills it, and the question that reads it.
 */
#pragma once

#include "tables.h"

typedef struct {
    const char *name;     /* as stored: add, never rename */
    const char *contents; /* for messages, as in "Shop was read without its references from code" */
    const char *remedy;   /* how to get it, as in "register it again with --refs" */
    size_t size;          /* of its holder */
    PackLayout layout;
} FactKind;

/* A fact as an image carries it. */
typedef struct {
    const char *name;
    Bytes encoded;
} PackFact;

PackFact fact_encode(Arena *arena, const FactKind *kind, const void *holder);
/* Makes a holder in which every index is in bounds. Its strings can point into `encoded`. */
int fact_decode(Arena *arena, const FactKind *kind, Bytes encoded, const void **holder, Error *error);
