/*
 * An *operation* is one thing that happened to a world: a batch of images was loaded, or the program changed a class
 * after launch. A world is a pure function of its operations, in order. They are all that the loader takes, and all
 * that objcd stores; daemon/journal/codec.c has their stored form.
 */
#pragma once

#include "pack.h"

/* An image's place in a batch. */
typedef struct {
    const char *key;    /* names it in the world */
    const char *digest; /* names its content */
    PackRole role;
    uint32_t load_position, init_position; /* in dyld's two orders; see plan.h */
    PackTexts resolved;                    /* as in PackPlacement */
    Bytes search;                          /* likewise */
} BatchImage;

/* A *batch* is the images of one launch, or of one dlopen. The runtime reads them together. */
typedef struct {
    VEC(BatchImage) images; /* in the order of the inputs */
    const char *inputs;     /* a digest of the paths that were given, to know them again; or NULL */
    bool no_weak_imports;   /* a weakly imported class that no image has is absent, and not the system's */
    bool keep_going;        /* what would abort the runtime is recorded as a Fault, and is no error */

    /* What is known of the OS. Only a world's first batch decides that, but any batch may come to be the first. */
    bool knows_system;
    const char *system_table;  /* the digest of the table of classes that a store of format 1 keeps; else NULL */
    const char *system_digest; /* of a real OS's system file; NULL for the built-in system */
} Batch;

/*
 * A class, as a change names it. A bare name would not do: the change must stay with its class when a duplicate takes
 * the name, and go when that class's image goes.
 */
typedef struct {
    const char *name;  /* NULL for no class */
    const char *image; /* the key of its image; NULL for a placeholder, or a class that was made at run time */
    bool dynamic;      /* it was made at run time */
} ClassOperand;

typedef struct {
    ClassOperand cls;
    int side;
    const char *selector;
    bool seen; /* a known method answered when the change was first made */
} MethodOperand;

/* Which fields of a ClassChange a kind of operation has. */
enum {
    OPERAND_CLASS = 1 << 0,
    OPERAND_NEW_NAME = 1 << 1, /* `name`, of a class that is yet to be */
    OPERAND_SUPERCLASS = 1 << 2,
    OPERAND_IVAR = 1 << 3, /* `name`, `size`, `alignment` and `types` */
    OPERAND_PROTOCOL = 1 << 4,
    OPERAND_METHOD = 1 << 5, /* `method`, `implementation` and `types` */
    OPERAND_PAIR = 1 << 6,
};

/* What a program does to its classes after launch. */
typedef struct {
    ClassOperand cls, superclass;
    MethodOperand method, pair[2];
    const char *name, *protocol;
    const char *types; /* or NULL */
    uint64_t implementation;
    uint64_t size;
    uint64_t alignment; /* log2 of bytes */
    bool has_alignment; /* otherwise the ivar is aligned as a compiler would */
} ClassChange;

typedef enum {
    OPERATION_UNKNOWN, /* a stored one that this release cannot read; it is always skipped */
    OPERATION_BATCH,
    OPERATION_REALIZE,
    OPERATION_FUTURE_CLASS,
    OPERATION_ALLOCATE_CLASS,
    OPERATION_REGISTER_CLASS,
    OPERATION_DISPOSE_CLASS,
    OPERATION_ADD_IVAR,
    OPERATION_ADD_PROTOCOL,
    OPERATION_ADD_METHOD,
    OPERATION_REPLACE_METHOD,
    OPERATION_EXCHANGE_METHODS,
    OPERATION_KIND_COUNT,
} OperationKind;

typedef struct {
    uint64_t sequence; /* rises from one operation to the next, and may have gaps */
    OperationKind kind;
    union {
        Batch batch;
        ClassChange change;
    };
    bool required;       /* if it cannot be applied, the whole call is refused; any other is skipped */
    const char *skipped; /* why it is passed over; else NULL */
} Operation;

typedef VEC(Operation) OperationList;

struct ChangeStep;

typedef struct {
    const char *name; /* in the store, and of a change's RPC method: add, never rename */
    unsigned operands;
    int (*apply)(const struct ChangeStep *step); /* of a change */
} OperationRow;

/* The one table of operations, by kind. It is in changes.c. */
extern const OperationRow OPERATIONS[OPERATION_KIND_COUNT];

/* OPERATION_UNKNOWN if there is none of that name. */
OperationKind operation_kind_named(const char *name);

static inline bool operation_is_change(const Operation *operation)
{
    return OPERATIONS[operation->kind].apply;
}

/* Whether an image in this role is loaded. The others only lie in the bundle, or in a folder that was searched. */
static inline bool role_is_linked(PackRole role)
{
    return role == PACK_ROLE_GIVEN || role == PACK_ROLE_DEPENDENCY;
}
