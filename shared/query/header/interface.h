/*
 * One @interface or @protocol, wherever it was read from, and how it is written. The text compiles whatever the names
 * and encodings hold: what C cannot express goes into a // comment, escaped.
 */
#pragma once

#include "declaration.h"

/* `side` is SIDE_INSTANCE or SIDE_CLASS. Names are as stored. A note is for a comment, and may be NULL. */
typedef struct {
    const char *selector;
    const char *types; /* NULL where only the selector is known */
    const char *note;
    int side;
    bool optional;
} InterfaceMethod;

typedef struct {
    const char *name;
    const char *attributes;
    const char *note;
    int side;
    bool optional;
} InterfaceProperty;

typedef struct {
    const char *name; /* or NULL */
    const char *type; /* or NULL */
    uint32_t offset;
    uint32_t size;
    bool hides_inherited; /* a superclass has an ivar of this name, which a compiler would refuse */
} InterfaceIvar;

typedef enum { INTERFACE_CLASS, INTERFACE_CATEGORY, INTERFACE_PROTOCOL } InterfaceKind;

typedef struct {
    InterfaceKind kind;
    const char *title;      /* for the comment above it */
    const char *identifier; /* of the class or protocol */
    const char *superclass; /* an identifier; NULL for a root */
    const char *category;   /* NULL for what was added at run time */
    VEC(const char *) protocols;
    VEC(InterfaceIvar) ivars;
    VEC(InterfaceProperty) properties;
    VEC(InterfaceMethod) methods;
} Interface;

/* Adds what must be declared before it to `forwards`. */
const char *interface_text(Arena *arena, Forwards *forwards, const Interface *interface);
