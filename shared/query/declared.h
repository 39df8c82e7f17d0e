/*
 * What the protocols in a world's images declare.
 *
 * Each image has its own copy of every protocol that it adopts or names, the system's too, and two copies can differ.
 * These functions read the copies (shared/pack/protocol_fact.h). What they give lasts until the query ends. One that
 * can fail does so with ERROR_REFUSED, and says what to do, if it needs an image that was read without them.
 */
#pragma once

#include "protocol_fact.h"
#include "query.h"

/* One image's copy of a protocol. Its ranges and strings are those of `fact`. */
typedef struct {
    const Image *image;
    const ProtocolFact *fact;
    const ProtocolDeclaration *declaration; /* NULL for none */
} DeclaredProtocol;

typedef struct {
    const char *protocol; /* its stored name; NULL if nothing declares the method */
    const Image *image;   /* that has this copy of the protocol */
    const char *types;    /* the extended encoding, where the file has it */
    int side;
    bool optional;
} DeclaredMethod;

/* The protocols of an image, linked or not. An image that has none gives an empty fact. */
int declared_in_image(Query *query, const Snapshot *world, const Image *image, const ProtocolFact **fact);

/* For a question that is still of use without them: where that would fail, this warns once and gives an empty fact. */
const ProtocolFact *declared_in_image_or_warn(Query *query, const Snapshot *world, const Image *image);

/* The copy that the runtime keeps, by its stored or display name; else that of an image that is not linked. */
int declared_protocol(Query *query, const Snapshot *world, const char *name, DeclaredProtocol *found);

/* Whether a protocol of any linked image declares the selector, on either side. It costs a look-up in each image. */
int declared_by_any_protocol(Query *query, const Snapshot *world, const char *selector, DeclaredMethod *found);

/*
 * Whether a protocol declares it that the class or a superclass adopts, itself, by a category or as a parent of
 * another. A required method comes before an optional one.
 */
int declared_for_class(Query *query, const Snapshot *world, const Class *cls, int side, const char *selector,
                       DeclaredMethod *found);
