/*
 * A cursor's thread and the worker that wants a page take turns, through two semaphores, so only one of them touches
 * the cursor at a time.
 */
#include "cursors.h"

#include "wire.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

/* A cursor that waits holds its query's working memory, so there are few, and they do not wait long. */
enum { MOST_CURSORS = 8, MOST_CURSORS_OF_A_USER = 4, KEPT_MS = 30000 };
enum { CANCEL_CHECK_NS = 10 * 1000 * 1000, NS_IN_A_SECOND = 1000 * 1000 * 1000 };

struct Cursor {
    TAILQ_ENTRY(Cursor) link;
    uint64_t kept_at;

    /* The query. */
    uid_t user;
    const Question *question;
    QueryWorlds worlds;
    Arena arena;     /* for the next two */
    Value arguments; /* without `offset` and `limit` */
    Bytes encoded_arguments;
    size_t memory_limit;

    pthread_t thread;
    sem_t page_wanted;
    sem_t page_done;
    atomic_bool cancelled;

    const PageRequest *page; /* that is being read */
    uint64_t page_start;
    uint64_t page_end;
    uint64_t position; /* how many rows the question has produced */
    bool finished;
    int outcome;
    Error error;
};

QueryWorlds query_worlds_hold(const QueryWorlds *worlds)
{
    for (size_t i = 0; i < COUNT_OF(worlds->segments); i++)
        if (worlds->segments[i])
            segment_ref(worlds->segments[i]);
    return *worlds;
}

void query_worlds_release(QueryWorlds *worlds)
{
    for (size_t i = 0; i < COUNT_OF(worlds->segments); i++)
        segment_unref(worlds->segments[i]);
    *worlds = (QueryWorlds){0};
}

static Query query_of(const QueryWorlds *worlds, Value arguments, size_t memory_limit, Error *error)
{
    return (Query){.world = &worlds->snapshots[0],
                   .other = worlds->segments[1] ? &worlds->snapshots[1] : NULL,
                   .arguments = arguments,
                   .error = error,
                   .memory_limit = memory_limit};
}

typedef struct {
    const PageRequest *page;
    Error *error;
} DirectRead;

static bool emit_directly(void *context, Value row)
{
    const DirectRead *read = context;
    return read->page->add_row(read->page->context, row, read->error) == 0;
}

static int read_without_cursor(const PageRequest *page, Error *error)
{
    Query query = query_of(page->worlds, page->arguments, page->memory_limit, error);
    query.emit = emit_directly;
    query.context = &(DirectRead){page, error};
    query.cancelled = page->cancelled;
    return query_run(page->question, &query);
}

static void wait_for(sem_t *semaphore)
{
    TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

static bool emit_to_page(void *context, Value row)
{
    Cursor *cursor = context;
    const PageRequest *page = cursor->page;
    if (cursor->position >= cursor->page_start && page->add_row(page->context, row, &cursor->error) < 0)
        return false;
    cursor->position++;
    if (cursor->position == cursor->page_end) {
        sem_post(&cursor->page_done);
        wait_for(&cursor->page_wanted);
    }
    /* If the cursor was closed meanwhile, its cancelled arenas end the query before another row. */
    return true;
}

static void *run_query(void *context)
{
    Cursor *cursor = context;
    wait_for(&cursor->page_wanted);
    Query query = query_of(&cursor->worlds, cursor->arguments, cursor->memory_limit, &cursor->error);
    query.emit = emit_to_page;
    query.context = cursor;
    query.cancelled = &cursor->cancelled;
    cursor->outcome = query_run(cursor->question, &query);
    cursor->finished = true;
    sem_post(&cursor->page_done);
    return NULL;
}

static Value without_paging(Arena *arena, Value arguments)
{
    FieldList fields = {0};
    for (uint32_t i = 0; i < arguments.count; i++) {
        const Field *field = &arguments.fields[i];
        if (!text_equal(field->name, "offset") && !text_equal(field->name, "limit"))
            VEC_PUSH(arena, &fields, *field);
    }
    return value_map(fields.items, fields.count);
}

static int copy_arguments(void *context)
{
    Cursor *cursor = context;
    cursor->arguments = value_clone(&cursor->arena, without_paging(&cursor->arena, cursor->page->arguments));
    cursor->encoded_arguments = wire_encode(&cursor->arena, cursor->arguments);
    return 0;
}

static void cursor_free(Cursor *cursor)
{
    query_worlds_release(&cursor->worlds);
    arena_free(&cursor->arena);
    sem_destroy(&cursor->page_wanted);
    sem_destroy(&cursor->page_done);
    free(cursor);
}

/* NULL if memory or threads have run out. */
static Cursor *cursor_open(const PageRequest *page)
{
    Cursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        return NULL;
    *cursor = (Cursor){.user = page->user,
                       .question = page->question,
                       .worlds = query_worlds_hold(page->worlds),
                       .memory_limit = page->memory_limit,
                       .page = page};
    sem_init(&cursor->page_wanted, false, 0);
    sem_init(&cursor->page_done, false, 0);
    if (arena_run(&cursor->arena, copy_arguments, cursor, &cursor->error) < 0 ||
        pthread_create(&cursor->thread, NULL, run_query, cursor) != 0) {
        cursor_free(cursor);
        return NULL;
    }
    return cursor;
}

void cursor_close(Cursor *cursor)
{
    if (!cursor)
        return;
    atomic_store(&cursor->cancelled, true);
    sem_post(&cursor->page_wanted);
    pthread_join(cursor->thread, NULL);
    cursor_free(cursor);
}

/* The query outlives any one request, so it has a flag of its own, and this passes the request's on. */
static void wait_for_page(Cursor *cursor, const atomic_bool *cancelled)
{
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += CANCEL_CHECK_NS;
        deadline.tv_sec += deadline.tv_nsec / NS_IN_A_SECOND;
        deadline.tv_nsec %= NS_IN_A_SECOND;
        if (sem_timedwait(&cursor->page_done, &deadline) == 0)
            return;
        if (atomic_load(cancelled))
            atomic_store(&cursor->cancelled, true);
    }
}

/* 0 if the page has no end, or no rows, so that nothing can follow it. */
static uint64_t end_of_page(Value arguments)
{
    uint64_t limit = value_get_number(arguments, "limit");
    uint64_t end;
    if (!limit || __builtin_add_overflow(value_get_number(arguments, "offset"), limit, &end))
        return 0;
    return end;
}

int page_read(const PageRequest *page, Cursor **kept, Error *error)
{
    Cursor *cursor = *kept;
    if (!cursor && end_of_page(page->arguments))
        cursor = cursor_open(page);
    if (!cursor)
        return read_without_cursor(page, error);

    cursor->page = page;
    cursor->page_start = value_get_number(page->arguments, "offset");
    cursor->page_end = end_of_page(page->arguments);
    sem_post(&cursor->page_wanted);
    wait_for_page(cursor, page->cancelled);

    int r = cursor->finished ? cursor->outcome : 0;
    if (r < 0)
        *error = cursor->error;
    if (cursor->finished || atomic_load(&cursor->cancelled)) {
        cursor_close(cursor);
        cursor = NULL;
    }
    *kept = cursor;
    return r;
}

static bool reads_same_worlds(const QueryWorlds *a, const QueryWorlds *b)
{
    for (size_t i = 0; i < COUNT_OF(a->segments); i++)
        if (a->segments[i] != b->segments[i] || a->snapshots[i].commit != b->snapshots[i].commit)
            return false;
    return true;
}

static bool runs_same_query(const Cursor *cursor, const PageRequest *page, Bytes arguments)
{
    if (cursor->user != page->user || cursor->question != page->question)
        return false;
    if (!reads_same_worlds(&cursor->worlds, page->worlds))
        return false;
    Bytes own = cursor->encoded_arguments;
    return own.size == arguments.size && memcmp(own.data, arguments.data, own.size) == 0;
}

Cursor *cursors_take(Cursors *cursors, Arena *arena, const PageRequest *page)
{
    uint64_t offset = value_get_number(page->arguments, "offset");
    if (!offset || !end_of_page(page->arguments))
        return NULL;
    Bytes arguments = wire_encode(arena, without_paging(arena, page->arguments));
    Cursor *nearest = NULL;
    Cursor *cursor;
    TAILQ_FOREACH (cursor, cursors, link) {
        bool is_nearer = cursor->position <= offset && (!nearest || cursor->position > nearest->position);
        if (is_nearer && runs_same_query(cursor, page, arguments))
            nearest = cursor;
    }
    if (nearest)
        TAILQ_REMOVE(cursors, nearest, link);
    return nearest;
}

static void remove_and_close(Cursors *cursors, Cursor *cursor)
{
    TAILQ_REMOVE(cursors, cursor, link);
    cursor_close(cursor);
}

void cursors_keep(Cursors *cursors, Cursor *cursor, uint64_t now)
{
    unsigned count = 0;
    unsigned own_count = 0;
    Cursor *oldest_own = NULL;
    Cursor *other;
    TAILQ_FOREACH (other, cursors, link) {
        count++;
        if (other->user != cursor->user)
            continue;
        own_count++;
        if (!oldest_own)
            oldest_own = other;
    }
    if (own_count == MOST_CURSORS_OF_A_USER)
        remove_and_close(cursors, oldest_own);
    else if (count == MOST_CURSORS)
        remove_and_close(cursors, TAILQ_FIRST(cursors));
    cursor->kept_at = now;
    TAILQ_INSERT_TAIL(cursors, cursor, link);
}

void cursors_close_unused(Cursors *cursors, uint64_t now)
{
    Cursor *cursor = TAILQ_FIRST(cursors);
    while (cursor && now - cursor->kept_at >= KEPT_MS) {
        Cursor *next = TAILQ_NEXT(cursor, link);
        remove_and_close(cursors, cursor);
        cursor = next;
    }
}

void cursors_close_on(Cursors *cursors, const Segment *segment)
{
    Cursor *cursor = TAILQ_FIRST(cursors);
    while (cursor) {
        Cursor *next = TAILQ_NEXT(cursor, link);
        if (!segment || cursor->worlds.segments[0] == segment || cursor->worlds.segments[1] == segment)
            remove_and_close(cursors, cursor);
        cursor = next;
    }
}
