/*
 * The short way for runs of plain `resolve` requests: they are read where they lie and resolved as a group, so that
 * their waits for memory overlap. Whatever is unusual in a request, or fails, is left to dispatch().
 */
#include "dispatch.h"
#include "resolution.h"
#include "worlds.h"

enum { FIXSTR = 0xa0, STR8 = 0xd9, UINT8 = 0xcc, UINT32 = 0xce, TEXT_ROOM = UINT8_MAX + 1 };

typedef struct {
    Connection *connection;
    Spool *spool;
    Snapshot snapshot;
    size_t count;
    char world[TEXT_ROOM], queries[RESOLVE_GROUP][TEXT_ROOM];
    uint32_t ids[RESOLVE_GROUP];
    Message messages[RESOLVE_GROUP];
} Run;

/* The next bytes of `rest`; NULL if it has too few. */
static const uint8_t *take(Bytes *rest, size_t size)
{
    const uint8_t *taken = rest->data;
    if (size > rest->size)
        return NULL;
    *rest = (Bytes){taken + size, rest->size - size};
    return taken;
}

static bool take_exactly(Bytes *rest, const char *expected, size_t size)
{
    const uint8_t *taken = take(rest, size);
    return taken && memcmp(taken, expected, size) == 0;
}

static bool take_id(Bytes *rest, uint32_t *id)
{
    const uint8_t *tag = take(rest, 1);
    if (!tag || (*tag > INT8_MAX && (*tag < UINT8 || *tag > UINT32)))
        return false;
    size_t width = *tag < UINT8 ? 0 : (size_t)1 << (*tag - UINT8);
    const uint8_t *digits = take(rest, width);
    *id = width ? 0 : *tag;
    for (size_t i = 0; digits && i < width; i++)
        *id = *id << 8 | digits[i];
    return digits;
}

static bool take_text(Bytes *rest, char text[TEXT_ROOM])
{
    const uint8_t *tag = take(rest, 1), *length = tag && *tag == STR8 ? take(rest, 1) : NULL;
    if (!length && (!tag || (*tag & 0xe0) != FIXSTR))
        return false;
    size_t size = length ? *length : *tag - FIXSTR;
    const uint8_t *bytes = take(rest, size);
    if (!bytes || memccpy(text, bytes, '\0', size))
        return false;
    text[size] = '\0';
    return true;
}

/* [0, id, "resolve", [world, query]], for the same world as the rest of the run. */
static bool take_request(Run *run, Bytes *rest, Error *error)
{
    static const char start[] = {(char)0x94, RPC_REQUEST}, method[] = "\xa7resolve\x92";
    char world[TEXT_ROOM], *query = run->queries[run->count];
    return take_exactly(rest, start, sizeof start) && take_id(rest, &run->ids[run->count]) &&
           take_exactly(rest, method, sizeof method - 1) && take_text(rest, run->count ? world : run->world) &&
           (!run->count || text_equal(world, run->world)) && take_text(rest, query) &&
           message_parse(query, &run->messages[run->count], error) == 0;
}

static int answer(void *context)
{
    Run *run = context;
    Arena *arena = &run->connection->server->row;
    Resolution resolutions[RESOLVE_GROUP];
    resolve_for_rows(&run->snapshot, run->messages, run->count, resolutions);
    for (size_t i = 0; i < run->count; i++) {
        reply_start(run->spool, run->ids[i]);
        spool_pack(run->spool, resolved_row(arena, &run->snapshot, &run->messages[i], resolutions[i], false));
        arena_reset(arena);
    }
    return 0;
}

size_t serve_pipelined(Connection *connection, Bytes input)
{
    Run run;
    Error error;
    Hosted *hosted;
    size_t used = 0;
    run.connection = connection;
    run.count = 0;
    for (Bytes rest = input; run.count < RESOLVE_GROUP && take_request(&run, &rest, &error); run.count++)
        used = input.size - rest.size;
    if (!used || worlds_find_readable(connection, run.world, &hosted, &error) < 0 ||
        !(run.spool = output_spool(connection)))
        return 0;
    run.snapshot = hosted_snapshot(hosted);
    size_t mark = spool_size(run.spool);
    if (arena_run(&connection->server->row, answer, &run, &error) == 0 && spool_check(run.spool, &error) == 0)
        return used;
    spool_truncate(run.spool, mark);
    return 0;
}
