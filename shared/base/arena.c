/*
 * An arena is a list of chunks from malloc(), newest first. Small allocations are cut from the current chunk, and a
 * large one gets a chunk of its own. Running out is a longjmp to arena_run(), and means nothing else.
 */
#include "arena.h"

#include <assert.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK = 2048, KEPT_CHUNK = 256 * 1024, OWN_CHUNK = 64 * 1024 };
enum { OUT_OF_MEMORY = 1, OVER_LIMIT = 2, REVOKED = 3 };
enum { MOST_ARENAS_AT_ONCE = 5 };

/* An exact malloc for each allocation lets ASan see overruns. */
#ifdef OBJCD_SANITIZED
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t size;
    alignas(max_align_t) char data[];
} ArenaChunk;

/* Where an arena goes when it runs out, and what it leaves there to explain why. */
typedef struct ArenaExit {
    jmp_buf target;
    volatile size_t limit;
} ArenaExit;

static _Noreturn void unwind(Arena *arena, int reason)
{
    if (!arena->exit)
        abort();
    arena->exit->limit = arena->limit;
    longjmp(arena->exit->target, reason);
}

void arena_unwind(Arena *arena)
{
    unwind(arena, OUT_OF_MEMORY);
}

static int run_until_exit(ArenaExit *exit, int (*work)(void *context), void *context, Error *error)
{
    switch (setjmp(exit->target)) {
    case 0:
        return work(context);
    case OVER_LIMIT:
        return error_set(error, ERROR_LIMIT, "this needs more than the limit of %zu MiB of working memory",
                         exit->limit >> 20);
    case REVOKED:
        return error_set(error, ERROR_CONNECTION, "the work was cancelled");
    default:
        return error_set(error, ERROR_SYSTEM, "out of memory");
    }
}

int arenas_run(Arena *const *arenas, size_t count, int (*work)(void *context), void *context, Error *error)
{
    ArenaExit exit;
    ArenaExit *outer[MOST_ARENAS_AT_ONCE];
    assert(count <= MOST_ARENAS_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        outer[i] = arenas[i]->exit;
        arenas[i]->exit = &exit;
    }
    int result = run_until_exit(&exit, work, context, error);
    /* Backwards, since one arena may be listed twice. */
    for (size_t i = count; i-- > 0;)
        arenas[i]->exit = outer[i];
    return result;
}

int arena_run(Arena *arena, int (*work)(void *context), void *context, Error *error)
{
    return arenas_run(&arena, 1, work, context, error);
}

static void unwind_if_revoked(Arena *arena)
{
    if (arena->revoked && arena->exit && atomic_load_explicit(arena->revoked, memory_order_relaxed))
        unwind(arena, REVOKED);
}

static void charge(Arena *arena, size_t size)
{
    unwind_if_revoked(arena);
    if (size > SIZE_MAX / 4)
        unwind(arena, OUT_OF_MEMORY);
    if (arena->limit && arena->size + size > arena->limit)
        unwind(arena, OVER_LIMIT);
}

void *huge_malloc(size_t size)
{
    /* To the nearest number of huge pages, so that less than half of one is wasted. */
    size_t huge = (size + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE;
    void *memory = NULL;
    if (!huge || IS_SANITIZED)
        return malloc(size);
    if (posix_memalign(&memory, HUGE_PAGE, huge > size ? huge : size) == 0)
        os_prefer_huge_pages(memory, huge);
    return memory;
}

static ArenaChunk *allocate_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = huge_malloc(sizeof *chunk + size);
    if (!chunk)
        unwind(arena, OUT_OF_MEMORY);
    return chunk;
}

static char *add_chunk(Arena *arena, size_t size)
{
    charge(arena, size);
    ArenaChunk *chunk = allocate_chunk(arena, size);
    *chunk = (ArenaChunk){arena->chunks, size};
    arena->chunks = chunk;
    arena->size += size;
    return chunk->data;
}

/* Chunks double in size until the arena is large. From then on each is one huge page. */
static void *take(Arena *arena, size_t size)
{
    bool large = arena->size >= HUGE_PAGE;
    if (IS_SANITIZED || size >= (large ? HUGE_PAGE / 2 : OWN_CHUNK))
        return add_chunk(arena, size);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        size_t chunk_size = large ? HUGE_PAGE - sizeof(ArenaChunk) : size + arena->size + FIRST_CHUNK;
        arena->next = add_chunk(arena, chunk_size);
        arena->end = arena->next + chunk_size;
    }
    arena->next += size;
    return arena->next - size;
}

void *arena_reserve(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        unwind(arena, OUT_OF_MEMORY);
    return take(arena, bytes);
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    void *memory = arena_reserve(arena, count, size);
    return memset(memory, 0, count * size);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    char *copy = take(arena, size + 1);
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0)
        unwind(arena, OUT_OF_MEMORY);
    char *text = take(arena, (size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_reset(Arena *arena)
{
    unwind_if_revoked(arena);
    /* The newest chunk is kept if it is small, and is the one that allocations are cut from. */
    ArenaChunk *kept = arena->chunks;
    if (kept && kept->size <= KEPT_CHUNK && arena->end == kept->data + kept->size)
        arena->chunks = kept->next;
    else
        kept = NULL;
    arena_free(arena);
    if (!kept)
        return;
    kept->next = NULL;
    arena->chunks = kept;
    arena->next = kept->data;
    arena->end = kept->data + kept->size;
    arena->size = kept->size;
}

static void free_chunks_until(Arena *arena, const ArenaChunk *kept)
{
    while (arena->chunks != kept) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
}

void arena_free(Arena *arena)
{
    assert(!arena->checkpoint);
    free_chunks_until(arena, NULL);
    *arena = (Arena){.limit = arena->limit, .exit = arena->exit, .revoked = arena->revoked};
}

typedef struct Remembered {
    struct Remembered *older;
    void *place;
    size_t size;
    char bytes[];
} Remembered;

void arena_checkpoint(Arena *arena, ArenaCheckpoint *checkpoint)
{
    assert(!arena->checkpoint);
    *checkpoint = (ArenaCheckpoint){.before = *arena};
    arena->checkpoint = checkpoint;
}

void arena_remember(Arena *arena, void *bytes, size_t size)
{
    ArenaCheckpoint *checkpoint = arena->checkpoint;
    /* If the arena was empty, a rewind frees everything in it, and has nothing to restore. */
    if (!checkpoint || !checkpoint->before.chunks)
        return;
    checkpoint->log.exit = arena->exit;
    Remembered *remembered = take(&checkpoint->log, sizeof *remembered + size);
    *remembered = (Remembered){checkpoint->newest, bytes, size};
    memcpy(remembered->bytes, bytes, size);
    checkpoint->newest = remembered;
}

void arena_rewind(Arena *arena)
{
    const ArenaCheckpoint *checkpoint = arena->checkpoint;
    for (const Remembered *remembered = checkpoint->newest; remembered; remembered = remembered->older)
        memcpy(remembered->place, remembered->bytes, remembered->size);
    free_chunks_until(arena, checkpoint->before.chunks);
    arena->next = checkpoint->before.next;
    arena->end = checkpoint->before.end;
    arena->size = checkpoint->before.size;
    arena_keep(arena);
}

void arena_keep(Arena *arena)
{
    arena_free(&arena->checkpoint->log);
    arena->checkpoint = NULL;
}

static bool is_own_chunk(const Arena *arena, const ArenaChunk *chunk, const void *items, size_t size)
{
    bool is_current = chunk->data + chunk->size == arena->end;
    return chunk->data == items && chunk->size == size && !is_current;
}

/* A large array has a chunk to itself, so that growing it leaves no old one behind. */
static void *grow_own_chunk(Arena *arena, void *items, size_t old_size, size_t size)
{
    ArenaChunk **link = &arena->chunks;
    while (*link && !is_own_chunk(arena, *link, items, old_size))
        link = &(*link)->next;
    if (!*link)
        return NULL;
    charge(arena, size - old_size);
    ArenaChunk *chunk = memcpy(allocate_chunk(arena, size), *link, sizeof *chunk + old_size);
    free(*link);
    arena->size += size - old_size;
    chunk->size = size;
    *link = chunk;
    return chunk->data;
}

void *vec_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size)
{
    if (*capacity > UINT32_MAX / 2)
        unwind(arena, OUT_OF_MEMORY);
    size_t old_size = *capacity * item_size;
    uint32_t grown = *capacity ? *capacity * 2 : 4;
    /* Under a checkpoint the old items must stay, since a rewind goes back to them. */
    bool may_free_old = old_size >= OWN_CHUNK && !arena->checkpoint;
    void *moved = may_free_old ? grow_own_chunk(arena, items, old_size, grown * item_size) : NULL;
    if (!moved) {
        moved = take(arena, grown * item_size);
        if (items)
            memcpy(moved, items, old_size);
    }
    *capacity = grown;
    return moved;
}

void vec_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}
