/* The one resolver: lookUpImpOrForward, over a snapshot. It realizes nothing. */
#pragma once

#include "names.h"

/* These numbers appear in <objcd/objcd.h>. */
typedef enum { STATUS_FOUND, STATUS_PROVISIONAL, STATUS_NOT_FOUND, STATUS_UNKNOWN } Status;

/* One entry of one method list. */
typedef struct {
    const MethodList *list; /* NULL for none */
    uint32_t index;
} Definition;

/* At most one of `winner` and `system_method` is set. */
typedef struct {
    Definition winner; /* where the method is the world's own */
    Status status;
    Receiver via; /* the first class that was searched without knowing all its methods, before anything was found */
    SystemMethodId system_method; /* where it is the system's */
} Resolution;

static inline bool resolution_has_method(const Resolution *resolution)
{
    return resolution->winner.list || resolution->system_method;
}

static inline bool side_may_have(const Side *side, Ref selector)
{
    uint32_t hash = selector_hash(selector);
    return (word_load(&side->filter[0]) >> (hash & 63)) & (word_load(&side->filter[1]) >> (hash >> 6 & 63)) & 1;
}

/* A selector, as the world and the system each know it. The system has many that no image mentions. */
typedef struct {
    Ref ref;    /* 0 if no image mentions it */
    Bytes name; /* may be zeroed if there is a `ref` */
} Selector;

static inline Selector selector_named(const Snapshot *snapshot, Bytes name)
{
    return (Selector){selector_find(snapshot, name), name};
}

/* In each of these the receiver may be 0. */
Resolution resolve_selector(const Snapshot *snapshot, Receiver receiver, const Selector *selector);
/* For a selector of the world's. Nothing answers to 0. */
Resolution resolve(const Snapshot *snapshot, Receiver receiver, Ref selector);
Resolution resolve_named(const Snapshot *snapshot, Receiver receiver, Bytes selector);
Resolution resolve_message(const Snapshot *snapshot, const Message *message);

enum { RESOLVE_GROUP = 32, CACHE_LINE = 64 };

/* The same for up to RESOLVE_GROUP messages; in a large world, several times as fast. */
void resolve_group(const Snapshot *world, const Message *messages, size_t count, Resolution *resolutions);

/* A typical list's Methods come in with its selectors, and both while other loads are waited for. */
static inline void prefetch_list(const Snapshot *snapshot, Ref list)
{
    enum { TYPICAL_LIST = 5 * CACHE_LINE };
#pragma GCC unroll 5
    for (size_t offset = 0; offset < TYPICAL_LIST; offset += CACHE_LINE)
        __builtin_prefetch(snapshot->base + list + offset);
}

/* The winner among a side's own lists, as getMethodNoSuper_nolock. */
Definition side_find(const Snapshot *snapshot, const Side *side, Ref selector);
/* The first entry for the selector at or after `from`. */
Definition list_find(const MethodList *list, Ref selector, uint32_t from);

typedef VEC(Definition) DefinitionList;

/* Adds a side's definitions of a selector, in search order. */
void side_collect(Arena *arena, const Snapshot *snapshot, const Side *side, Ref selector, DefinitionList *found);
/* Every one of the world's definitions along the chain, in search order. */
DefinitionList resolve_all(Arena *arena, const Snapshot *snapshot, Receiver receiver, Ref selector);

/* A method that a search comes to: one of the two is set. */
typedef struct {
    Definition definition;
    SystemMethodId system_method;
} Reached;

typedef VEC(Reached) ReachedList;

/* As resolve_all(), with the system's methods in their places: the winner, then what it shadows. */
ReachedList resolve_reached(Arena *arena, const Snapshot *snapshot, Receiver receiver, Bytes selector);
/* Where a search goes on after this side; 0 at the end. */
Receiver receiver_next(const Snapshot *snapshot, Receiver receiver);

const char *status_name(Status status);

/* What a method entry runs. */
typedef struct {
    uint64_t address;     /* 0 if it is unseen */
    Definition original;  /* the entry that it first belonged to; none for a value that a client replaced it with */
    const Change *change; /* the latest; NULL if there was none */
} Implementation;

Implementation implementation_after(const Snapshot *snapshot, Definition definition, const Change *change);

static inline Implementation definition_implementation(const Snapshot *snapshot, Definition definition)
{
    const Table *changes = &snapshot->commit->changes;
    const Bucket *bucket =
        changes->count ? table_find_bucket(snapshot, changes, ref_of(snapshot, definition.list), definition.index)
                       : NULL;
    if (!bucket)
        return (Implementation){list_methods(definition.list)[definition.index].address, definition};
    return implementation_after(snapshot, definition, MAYBE(Change, snapshot, chain_head(snapshot, &bucket->head)));
}

static inline const Method *definition_method(Definition definition)
{
    return list_methods(definition.list) + definition.index;
}

static inline const char *definition_selector(const Snapshot *snapshot, Definition definition)
{
    return AT(char, snapshot, definition.list->selectors[definition.index]);
}

static inline BodyKind definition_kind(const Snapshot *snapshot, Definition definition)
{
    return definition.list->body ? AT(Body, snapshot, definition.list->body)->kind : BODY_OWN;
}

/* Not so where the code is a placeholder's or the runtime's. */
static inline bool implementation_has_address(const Snapshot *snapshot, Implementation implementation)
{
    if (implementation.address || !implementation.original.list)
        return true;
    BodyKind kind = definition_kind(snapshot, implementation.original);
    return kind != BODY_UNSEEN && kind != BODY_INITIALIZE;
}

/* The stored name, or NULL. */
const char *definition_category(const Snapshot *snapshot, Definition definition);
/* The category that the symbol table gives, where the linker merged it into another list; or NULL. */
const char *definition_origin(const Snapshot *snapshot, Definition definition);
const char *definition_member(const Snapshot *snapshot, Definition definition);
/* 0 for what the runtime or a client made. */
Ref definition_image(const Snapshot *snapshot, Definition definition);
const char *definition_image_label(const Snapshot *snapshot, Definition definition);
