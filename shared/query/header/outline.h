/* Which protocols, classes and categories `header --all` shows, and in what order. */
#pragma once

#include "declared.h"
#include "interface.h"

/* One @interface or @protocol. */
typedef struct {
    InterfaceKind kind;
    const char *name;          /* as stored: the protocol's, the class's, or that of the class that is extended */
    DeclaredProtocol protocol; /* of a protocol */
    const Class *cls;          /* of a class */
    const Body *body;          /* of a category */
} Part;

/* Each part comes after those that it builds on: the protocols, then the classes, then the categories. */
typedef struct {
    VEC(Part) parts;
    Map protocols; /* 1 + an index into `parts`, by name */
    Map classes;   /* likewise, by Ref */
} Outline;

/* Of one image, or with NULL of the whole world. It lasts until the query ends. */
int outline_make(Query *query, const Image *only, Outline *outline);
