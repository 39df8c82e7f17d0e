/*
 * Every atomic operation on a segment. There is one writer, and readers write nothing.
 *
 * Publishing pairs with taking a snapshot, and orders everything that a snapshot can see. The other words are ones
 * that the writer changes while older snapshots read them, and that those snapshots must be able to disregard.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* An offset from the segment's start; 0 is null. */
typedef uint32_t Ref;

/* The head of a chain, a stamp, or the header's commit. */
typedef struct {
    _Atomic Ref ref;
} Link;

/* A hash slot, or bits that only ever become set. */
typedef struct {
    _Atomic uint64_t bits;
} Word;

_Static_assert(ATOMIC_INT_LOCK_FREE == 2 && ATOMIC_LLONG_LOCK_FREE == 2, "atomics must work between processes");

/* Pairs with link_load(): a reader that skips a record too new for it still reads that record's `next`. */
static inline void link_store(Link *link, Ref ref)
{
    atomic_store_explicit(&link->ref, ref, memory_order_release);
}

static inline Ref link_load(const Link *link)
{
    return atomic_load_explicit(&link->ref, memory_order_acquire);
}

/*
 * These pair with nothing. A reader follows no slot that is too new for it, and takes extra filter bits for a false
 * positive; whatever it must see was stored before the commit that it acquired.
 */
static inline void word_store(Word *word, uint64_t bits)
{
    atomic_store_explicit(&word->bits, bits, memory_order_relaxed);
}

static inline uint64_t word_load(const Word *word)
{
    return atomic_load_explicit(&word->bits, memory_order_relaxed);
}

/* The kernel changes a robust mutex's word when its owner dies. Nothing is read on the strength of it. */
static inline uint32_t futex_load(const void *futex)
{
    return atomic_load_explicit((const _Atomic uint32_t *)futex, memory_order_relaxed);
}
