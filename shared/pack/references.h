/*
 * The fact "references": which function of an image refers to which selector, class, symbol or other function. The
 * scanner finds it by reading the machine code (shared/scan/code), and questions read it through
 * shared/query/code/image_code.h. docs/uses.md has the encoding.
 */
#pragma once

#include "fact.h"

/* These numbers are stored: add, never renumber. A reader passes over the kinds that it does not know. */
typedef enum {
    TARGET_SELECTOR,
    TARGET_CLASS,
    TARGET_SYMBOL,           /* one that the file imports, with its leading underscore */
    TARGET_FUNCTION,         /* of the same image */
    TARGET_SPELLED_SELECTOR, /* made from a constant string, as by NSSelectorFromString(@"total") */
    TARGET_SPELLED_CLASS,    /* the very string that one of the image's classes has for its name */
    TARGET_KIND_COUNT,
} TargetKind;

static inline bool target_kind_is_selector(TargetKind kind)
{
    return kind == TARGET_SELECTOR || kind == TARGET_SPELLED_SELECTOR;
}

/*
 * Something that the image refers to. Each is listed once. If no function has a reference to it, then only the image
 * is known: its data refers to it, or its code is of an architecture that is not decoded.
 */
typedef struct {
    uint32_t kind;
    PackString name;   /* 0 for a function */
    uint32_t function; /* 1 + an index into functions, or 0 for the other kinds */
} CodeTarget;

/* What a function was seen to do with a target. It may do more, where the scanner lost track of a register. */
enum {
    USE_INVOKED = 1, /* it sends the selector, or calls the function or symbol */
    USE_STORED = 2,  /* it writes the selector to memory: a variable, an array or a block */
    USE_BITS = 2,
};

/* An index into targets, shifted left by USE_BITS, and the USE_ flags. A function has one for each of its targets. */
typedef uint32_t CodeReference;

static inline uint32_t reference_target(CodeReference reference)
{
    return reference >> USE_BITS;
}

static inline uint32_t reference_use(CodeReference reference)
{
    return reference & ((1U << USE_BITS) - 1);
}

enum { FUNCTION_END_IS_GUESSED = 1 /* the file lists no function starts, so other functions may lie in its extent */ };

typedef struct {
    uint64_t address; /* unslid */
    uint32_t size;
    uint32_t flags;
    PackString symbol;    /* 0 if it has none, or is a method and has no external one */
    uint32_t member;      /* 1 + an index into the image's members, or 0 */
    PackRange references; /* in the order of their first use */
    PackRange arguments;
} CodeFunction;

/* A selector that a function hands to another, or gives as an argument of a message. Both are indexes into targets. */
typedef struct {
    uint32_t callee; /* for a message, its selector */
    uint32_t selector;
} SelectorArgument;

/* Kept so that a link map can be told from that of another build. */
typedef struct {
    uint64_t address, size;
} SectionExtent;

typedef struct {
    PackStrings strings;
    VEC(CodeFunction) functions; /* by address; none for an architecture that is not decoded */
    VEC(CodeTarget) targets;
    VEC(CodeReference) references;
    VEC(SelectorArgument) arguments;
    VEC(SectionExtent) sections; /* of a linked image */
} References;

extern const FactKind FACT_REFERENCES;

/*
 * The part of that fact which the rules of `check` read, and which takes a fraction of the time to find. It has every
 * reference to a selector, and the calls that can lead to a swizzle. It lacks classes, the system's other symbols, and
 * the functions that are left with no reference.
 */
extern const FactKind FACT_BRIEF_REFERENCES;

/* The runtime's functions that change a method's implementation. */
enum { SWIZZLING_CALL_COUNT = 3 };
extern const char *const SWIZZLING_CALLS[SWIZZLING_CALL_COUNT];

/* The function that holds this address, or NULL. */
CodeFunction *references_function_at(const References *facts, uint64_t address);

/* How a user gets the facts that come from reading code. */
#define REFERENCES_REMEDY "register it again with --refs, or make its pack again"
