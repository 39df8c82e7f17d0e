/*
 * Memory that is freed all at once, and the one growable array.
 *
 * Allocation never returns NULL. When memory or the arena's limit runs out, it unwinds to the innermost arena_run()
 * of this arena, which returns an error. So code under arena_run() keeps whatever else it owns where its caller can
 * release it. With no arena_run() in progress, running out aborts. A zeroed Arena is empty and has no limit.
 */
#pragma once

#include "errors.h"
#include "os.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Arena {
    struct ArenaChunk *chunks;
    char *next, *end;
    size_t size;            /* bytes taken from malloc */
    size_t limit;           /* 0 for none */
    struct ArenaExit *exit; /* of the innermost arena_run() */
    struct ArenaCheckpoint *checkpoint;
    /*
     * If not NULL, another thread may set this to end the work under arena_run(). The arena then counts as having run
     * out, from the next time that it grows or is reset.
     */
    const atomic_bool *revoked;
} Arena;

int arena_run(Arena *arena, int (*work)(void *context), void *context, Error *error);
/* The same for work that uses several arenas: running out of any of them ends it. */
int arenas_run(Arena *const *arenas, size_t count, int (*work)(void *context), void *context, Error *error);
/* Leaves arena_run() as when memory has run out: for a container that cannot grow any further. */
_Noreturn void arena_unwind(Arena *arena);

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t count, size_t size);
/* Not zeroed, so what is never written costs no memory. */
__attribute__((returns_nonnull)) void *arena_reserve(Arena *arena, size_t count, size_t size);
/* A copy with a NUL after it. */
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *data, size_t size);
__attribute__((returns_nonnull)) char *arena_strdup(Arena *arena, const char *text);
__attribute__((format(printf, 2, 3), returns_nonnull)) char *arena_printf(Arena *arena, const char *format, ...);
__attribute__((format(printf, 2, 0), returns_nonnull)) char *arena_vprintf(Arena *arena, const char *format,
                                                                           va_list arguments);
/* Forgets every allocation, but keeps a small chunk for the next ones. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

/*
 * A checkpoint lets work in a lasting arena be taken back. arena_rewind() frees what has been allocated since, and
 * restores the older bytes that were given to arena_remember(). A Map does that for its slots by itself. The structures
 * that point into the arena, such as the Map or VEC itself, are the caller's to restore.
 */
typedef struct ArenaCheckpoint {
    Arena before;
    Arena log; /* holds the remembered bytes */
    struct Remembered *newest;
} ArenaCheckpoint;

/* One at a time. It ends with arena_rewind() or arena_keep(). */
void arena_checkpoint(Arena *arena, ArenaCheckpoint *checkpoint);
/* Call it before changing the bytes. With no checkpoint, it does nothing. */
void arena_remember(Arena *arena, void *bytes, size_t size);
void arena_rewind(Arena *arena);
void arena_keep(Arena *arena);

/* As malloc(), but a large block asks for huge pages: faults on small ones are half of what a large image costs. */
void *huge_malloc(size_t size);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc((arena), 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))

/* A zeroed VEC is empty. Pushing can move its items. */
#define VEC(Type)                                      \
    struct {                                           \
        Type *items; /* NOLINT(*-macro-parentheses) */ \
        uint32_t count, capacity;                      \
    }

__attribute__((returns_nonnull)) void *vec_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size);

#define VEC_PUSH(arena, vec, ...)                                                                   \
    do {                                                                                            \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                            \
        if (!(vec)->items || (vec)->count == (vec)->capacity)                                       \
            (vec)->items = vec_grow((arena), (vec)->items, &(vec)->capacity, sizeof *(vec)->items); \
        (vec)->items[(vec)->count++] = pushed_;                                                     \
    } while (0)

/* For an empty VEC whose size is roughly known: spares it the copies of growing. */
#define VEC_RESERVE(arena, vec, room) \
    ((vec)->capacity = (room), (vec)->items = arena_reserve((arena), (vec)->capacity, sizeof *(vec)->items))

/* Declares `item`, a pointer to each item in turn. The body must not push to this VEC. */
#define VEC_EACH(item, vec) /* NOLINTNEXTLINE(*-macro-parentheses) */ \
    for (__typeof__(*(vec)->items) *item = (vec)->items; (item) && (item) != (vec)->items + (vec)->count; (item)++)

void vec_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));
#define VEC_SORT(vec, compare) vec_sort((vec)->items, (vec)->count, sizeof *(vec)->items, (compare))
