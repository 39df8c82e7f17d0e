#include "worlds.h"

#include "log.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

int world_name_compare(const void *a, const void *b)
{
    const WorldName *first = a, *second = b;
    if (first->owner != second->owner)
        return first->owner->uid < second->owner->uid ? -1 : 1;
    return strcmp(first->text, second->text);
}

/* The same whether or not the world exists, since that too is its owner's business. */
static int not_shared(const char *text, Error *error)
{
    return error_set(error, ERROR_DENIED, "no world %s is shared with you; a world's own name holds no slash", text);
}

int world_name_parse(const Connection *connection, const char *text, WorldName *name, Error *error)
{
    const char *slash = strchr(text, '/'), *own = slash && slash != text ? slash + 1 : text;
    size_t length = strlen(own);
    if (!length || strchr(own + (own == slash), '/'))
        return error_set(error, ERROR_INVALID, "\"%s\" is not a world's name; write NAME or USER/NAME", text);
    if (length > LIMIT_WORLD_NAME_BYTES)
        return error_set(error, ERROR_LIMIT, "a world's name is over the limit of %d bytes (world_name_bytes)",
                         LIMIT_WORLD_NAME_BYTES);
    memcpy(name->text, own, length + 1);
    name->owner = connection->user;
    if (own == text)
        return 0;
    char user[256];
    snprintf(user, sizeof user, "%.*s", (int)(slash - text), text);
    name->owner = user_find(&connection->server->users, user);
    return name->owner ? 0 : not_shared(text, error);
}

const char *world_name_for(Arena *arena, const WorldName *name, const User *user)
{
    return name->owner == user ? name->text : arena_printf(arena, "%s/%s", name->owner->name, name->text);
}

int world_not_found(const WorldName *name, Error *error)
{
    if (name->text[0] == '/')
        return error_set(error, ERROR_NOT_FOUND, "no temporary world %s on this connection", name->text);
    return error_set(error, ERROR_NOT_FOUND, "no world %s; registering something in it would create it", name->text);
}

static int read_operations(void *context, Arena *arena, EditList *operations, Error *error)
{
    const Hosted *hosted = context;
    StoredOperationList stored = {0};
    int r = hosted->stored.id ? store_read_operations(hosted->store, arena, &hosted->stored, &stored, error) : 0;
    VEC_EACH (operation, &stored)
        VEC_PUSH(arena, operations, {operation->sequence, operation->body});
    return r == STORE_DAMAGED ? -ERROR_STORE : r;
}

static int read_blob(void *context, Arena *arena, const char *digest, Bytes *blob, Error *error)
{
    const Hosted *hosted = context;
    int r = store_read_blob(hosted->store, arena, hosted->stored.owner, digest, blob, error);
    return r == STORE_DAMAGED ? -ERROR_STORE : r;
}

static bool is_default(const WorldName *name)
{
    return text_equal(name->text, DEFAULT_WORLD);
}

static int add(Server *server, const WorldName *name, Hosted **added, Error *error)
{
    Hosted *hosted = calloc(1, sizeof *hosted);
    if (hosted)
        hosted->name = *name;
    if (!hosted || !tsearch(hosted, &server->worlds_by_name, world_name_compare)) {
        free(hosted);
        return error_set(error, ERROR_SYSTEM, "out of memory");
    }
    hosted->stored = (StoredWorld){.owner = name->owner->uid, .name = hosted->name.text};
    hosted->world.source = (WorldSource){read_operations, read_blob, hosted};
    hosted->store = name->text[0] == '/' ? NULL : server->store;
    TAILQ_INSERT_TAIL(&server->worlds, hosted, link);
    name->owner->worlds += !is_default(name);
    *added = hosted;
    return 0;
}

int worlds_add(Server *server, const WorldName *name, Hosted **hosted, Error *error)
{
    if (name->owner->worlds >= server->quotas->limit[QUOTA_WORLDS])
        return quota_refuse(server->quotas, QUOTA_WORLDS, error);
    return add(server, name, hosted, error);
}

static void retire_segment(Server *server, Hosted *hosted)
{
    if (!hosted->segment)
        return;
    segment_retire(hosted->segment);
    pins_watch(&server->pins, hosted->segment, hosted_snapshot(hosted).end, hosted->holdings);
    hosted->holdings = NULL;
    segment_unref(hosted->segment);
}

void worlds_remove(Server *server, Hosted *hosted)
{
    retire_segment(server, hosted);
    world_close(&hosted->world);
    if (hosted->connection)
        store_close(hosted->store);
    hosted->name.owner->worlds -= !is_default(&hosted->name);
    hosted->name.owner->segment_bytes -= hosted->bytes;
    tdelete(hosted, &server->worlds_by_name, world_name_compare);
    TAILQ_REMOVE(&server->worlds, hosted, link);
    arena_free(&hosted->arena);
    free(hosted);
}

static int note_skipped(void *context)
{
    Hosted *hosted = context;
    ValueList rows = {0};
    VEC_EACH (skipped, &hosted->world.loader->skipped)
        VEC_PUSH(&hosted->arena, &rows,
                 value_clone(&hosted->arena, MAP_OF({"world", value_text(hosted->name.text)},
                                                    {"operation", value_number(skipped->sequence)},
                                                    {"reason", value_text(skipped->reason)})));
    hosted->skipped = value_list(rows);
    return 0;
}

void hosted_publish(Server *server, Hosted *hosted)
{
    Segment *segment = world_publish(&hosted->world);
    if (!segment)
        return;
    if (segment != hosted->segment) {
        retire_segment(server, hosted);
        hosted->segment = segment_ref(segment);
    }
    hosted->name.owner->segment_bytes -= hosted->bytes;
    hosted->bytes = hosted->world.loader->writer.used + hosted->memory_store_bytes;
    hosted->name.owner->segment_bytes += hosted->bytes;
    hosted->skipped = NIL;
    arena_free(&hosted->arena);
    Error ignored;
    arena_run(&hosted->arena, note_skipped, hosted, &ignored);
}

/* For a world that has no operations, this is quick and does not touch the store. */
static int replay_and_publish(Server *server, Hosted *hosted, Error *error)
{
    int r = world_restore(&hosted->world, error);
    if (r < 0)
        worlds_remove(server, hosted);
    else
        hosted_publish(server, hosted);
    return r;
}

int worlds_add_temporary(Connection *connection, Hosted **hosted, Error *error)
{
    WorldName name = {connection->user};
    snprintf(name.text, sizeof name.text, "/%" PRIu64, ++connection->server->temporary_count);
    int r = worlds_add(connection->server, &name, hosted, error);
    if (r < 0)
        return r;
    (*hosted)->connection = connection;
    connection->has_temporary = true;
    return replay_and_publish(connection->server, *hosted, error);
}

void worlds_close_temporary(Server *server, const Connection *connection)
{
    for (Hosted *hosted = TAILQ_FIRST(&server->worlds), *next; connection->has_temporary && hosted; hosted = next) {
        next = TAILQ_NEXT(hosted, link);
        if (hosted->connection == connection)
            worlds_remove(server, hosted);
    }
}

static Hosted *look_up(const Server *server, const WorldName *name)
{
    Hosted *const *found = tfind(name, &server->worlds_by_name, world_name_compare);
    return found ? *found : NULL;
}

int worlds_find(Server *server, const WorldName *name, Hosted **hosted, Error *error)
{
    if ((*hosted = look_up(server, name)) || !is_default(name))
        return 0;
    int r = add(server, name, hosted, error);
    return r < 0 ? r : replay_and_publish(server, *hosted, error);
}

bool hosted_is_readable(const Hosted *hosted, const Connection *connection)
{
    if (hosted->connection)
        return hosted->connection == connection;
    return hosted->segment && (hosted->name.owner == connection->user || hosted->stored.shared);
}

int worlds_find_readable(Connection *connection, const char *text, Hosted **hosted, Error *error)
{
    WorldName name;
    int r = world_name_parse(connection, text, &name, error);
    if (r < 0)
        return r;
    if (name.owner != connection->user)
        *hosted = look_up(connection->server, &name);
    else if ((r = worlds_find(connection->server, &name, hosted, error)) < 0)
        return r;
    if (*hosted && hosted_is_readable(*hosted, connection))
        return 0;
    return name.owner == connection->user ? world_not_found(&name, error) : not_shared(text, error);
}

static int restore_world(Server *server, const StoredWorld *stored, Error *error)
{
    WorldName name;
    Hosted *hosted;
    snprintf(name.text, sizeof name.text, "%s", stored->name);
    int r = user_get(&server->users, server->quotas, stored->owner, &name.owner, error);
    if (r < 0 || (r = store_read_usage(server->store, stored->owner, &name.owner->stored_bytes, error)) < 0 ||
        (r = add(server, &name, &hosted, error)) < 0)
        return r;
    hosted->stored = *stored;
    hosted->stored.name = hosted->name.text;
    hosted->world.generation = stored->generation;
    if ((r = replay_and_publish(server, hosted, error)) < 0)
        return error_set(error, -r, "cannot restore the world %s/%s: %s", name.owner->name, name.text, error->message);
    ValueList skipped = value_as_list(hosted->skipped);
    VEC_EACH (row, &skipped)
        log_line(LOG_WARNING, "%s/%s: skipped operation %" PRIu64 ": %s", name.owner->name, name.text,
                 value_get_number(*row, "operation"), value_get_text(*row, "reason"));
    return 0;
}

typedef struct {
    Server *server;
    Error *error;
} Restoration;

static int restore_all(void *context)
{
    const Restoration *restoration = context;
    Server *server = restoration->server;
    ListedWorlds worlds = {0};
    int r = store_list_worlds(server->store, &server->request, &worlds, restoration->error);
    for (uint32_t i = 0; r == 0 && i < worlds.count; i++)
        r = restore_world(server, &worlds.items[i].world, restoration->error);
    return r;
}

int worlds_restore(Server *server, Error *error)
{
    int r = arena_run(&server->request, restore_all, &(Restoration){server, error}, error);
    arena_reset(&server->request);
    return r;
}

/* Another user's subscription or request can only name a user who has something stored. */
void worlds_sweep(Server *server)
{
    for (User *user = TAILQ_FIRST(&server->users), *next; user; user = next) {
        next = TAILQ_NEXT(user, link);
        if (user->connections || user->worlds)
            continue;
        Hosted *hosted = look_up(server, &(WorldName){user, DEFAULT_WORLD});
        if (hosted && hosted->stored.id)
            continue;
        if (hosted)
            worlds_remove(server, hosted);
        if (!user->holdings)
            user_free(&server->users, user);
    }
}
