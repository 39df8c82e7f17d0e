/*
 * From an address to the function that holds it, for `addr` and for the frames that `why` names.
 *
 * Methods are known from the runtime's metadata, which a stripped binary keeps. Other functions need a dSYM, which is
 * found by UUID among the images of the query's two worlds. A real system has the methods of its libraries.
 */
#pragma once

#include "fact_symbols.h"
#include "query.h"

/* One image's or library's code. */
typedef struct {
    const Snapshot *world;
    const char *label;
    const Image *image;             /* NULL for a system library, and for a dSYM without its binary */
    SystemLibraryId library;        /* or 0 */
    const FunctionSymbols *symbols; /* NULL without a dSYM */
    uint64_t base_address;          /* where it was linked */
    uint64_t size;
} Locator;

typedef struct {
    Status status;      /* unknown if it may be in a method whose end the file does not tell */
    bool inside;        /* the image */
    const char *method; /* NULL if it is in none */
    const char *symbol; /* the method, or else the dSYM's function */
    uint64_t offset;    /* from the start of that */
    ValueList folded;   /* other methods with the same code */
} Place;

int locator_of_image(Query *query, const Image *image, Locator *locator);
/* For an image of the world, or else a library of a real system, as a person would name it. */
int locator_by_name(Query *query, const char *name, Locator *locator);
/* Leaves `label` NULL if no image, system library or dSYM has the UUID. */
int locator_by_uuid(Query *query, const char *uuid, Locator *locator);

/* `offset` counts from the image's load address. */
Place locator_find(const Locator *locator, Arena *arena, uint64_t offset);
/* The fields of a row of `addr`, but for the address itself. */
Value place_row(Arena *arena, const Locator *locator, uint64_t offset, const Place *place);

/* A dSYM that the query was given. */
typedef struct {
    const Snapshot *world;
    const Image *image;
    const char *name; /* of the binary that it describes */
    const char *uuid;
} Dsym;

typedef VEC(Dsym) DsymList;

DsymList query_dsyms(Query *query);
