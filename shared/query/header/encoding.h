/*
 * Reads Objective-C type encodings, such as {CGPoint=dd} or v24@0:8@"NSString"16, into trees. An encoding comes from a
 * file or a client and can hold any bytes. declaration.h spells the trees in C.
 */
#pragma once

#include "text.h"

typedef enum {
    TYPE_UNKNOWN, /* clang encodes a vector, a _BitInt or a pointer to a member as nothing, and a function as ? */
    TYPE_VOID,
    TYPE_SCALAR, /* a number, a Class or a SEL */
    TYPE_OBJECT,
    TYPE_BLOCK,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_BIT_FIELD,
    TYPE_STRUCT,
    TYPE_UNION,
} TypeKind;

typedef struct Type Type;
typedef VEC(Type *) TypeList;

struct Type {
    TypeKind kind;
    const char *name; /* a scalar's in C, an object's class, a tag, or what is known of an unknown type; or NULL */
    const char *field_name; /* of a member of a struct or union; or NULL */
    const char *passing;    /* such as "inout " or "oneway ", for a method's parameter or result; or "" */
    bool is_const;
    bool is_atomic;
    bool has_members;            /* a struct's fields, or a block's signature, are given */
    uint32_t count;              /* an array's elements, or a bit-field's bits */
    uint64_t scalar_count;       /* how many scalars and pointers one of these holds */
    const Type *target;          /* what a pointer points to, an array holds or a block returns */
    TypeList members;            /* the fields of a struct or union, or the parameters of a block */
    VEC(const char *) protocols; /* of an object */
};

/* Reads one type, and moves past it. NULL if it is damaged. */
Type *encoding_read_type(Arena *arena, const char **encoding);

typedef struct {
    const Type *result;
    TypeList parameters; /* after self and _cmd */
} MethodTypes;

/* False if the encoding is damaged, or does not have one parameter for each of the selector's colons. */
bool encoding_read_method(Arena *arena, const char *encoding, const char *selector, MethodTypes *types);

static inline bool type_is_retainable(const Type *type)
{
    return type->kind == TYPE_OBJECT || type->kind == TYPE_BLOCK;
}
