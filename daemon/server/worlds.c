/* The table of worlds by owner and name, who may read each, and what each costs its owner. */
#include "worlds.h"

#include "log.h"

#include <assert.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

int world_name_compare(const void *a, const void *b)
{
    const WorldName *first = a;
    const WorldName *second = b;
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
    const char *slash = strchr(text, '/');
    bool names_a_user = slash && slash != text;
    const char *own = names_a_user ? slash + 1 : text;
    size_t length = strlen(own);
    if (!length || (slash && strchr(slash + 1, '/')))
        return error_set(error, ERROR_INVALID, "\"%s\" is not a world's name; write NAME or USER/NAME", text);
    if (length > LIMIT_WORLD_NAME_BYTES)
        return error_set(error, ERROR_LIMIT, "a world's name is over the limit of %d bytes (world_name_bytes)",
                         LIMIT_WORLD_NAME_BYTES);
    memcpy(name->text, own, length + 1);
    name->owner = connection->user;
    if (!names_a_user)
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
    if (world_name_is_temporary(name))
        return error_set(error, ERROR_NOT_FOUND, "no temporary world %s on this connection", name->text);
    return error_set(error, ERROR_NOT_FOUND, "no world %s; registering something in it would create it", name->text);
}

/* The journal knows only success and failure, so the difference between damage and the rest is noted here. */
static int note_damage(Hosted *hosted, int outcome)
{
    if (outcome != STORE_DAMAGED)
        return outcome;
    hosted->met_damage = true;
    return -ERROR_STORE;
}

static int read_operations(void *context, Arena *arena, EditList *operations, Error *error)
{
    Hosted *hosted = context;
    if (!hosted->stored.id)
        return 0;
    StoredOperationList stored = {0};
    int r = store_read_operations(hosted->store, arena, &hosted->stored, &stored, error);
    VEC_EACH (operation, &stored)
        VEC_PUSH(arena, operations, {operation->sequence, operation->body});
    return note_damage(hosted, r);
}

static int read_blob(void *context, Arena *arena, const char *digest, Bytes *blob, Error *error)
{
    Hosted *hosted = context;
    if (hosted->cancelled && atomic_load(hosted->cancelled))
        return error_set(error, ERROR_CONNECTION, "objcd is stopping");
    return note_damage(hosted, store_read_blob(hosted->store, arena, hosted->stored.owner, digest, blob, error));
}

static int add(Server *server, const WorldName *name, Hosted **added, Error *error)
{
    Hosted *hosted = calloc(1, sizeof *hosted);
    if (!hosted)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    hosted->name = *name;
    if (!tsearch(hosted, &server->worlds_by_name, world_name_compare)) {
        free(hosted);
        return error_set(error, ERROR_SYSTEM, "out of memory");
    }
    hosted->stored = (StoredWorld){.owner = name->owner->uid, .name = hosted->name.text};
    hosted->world.source = (WorldSource){read_operations, read_blob, hosted};
    /* A temporary world gets a store in memory with its first write. */
    hosted->store = world_name_is_temporary(name) ? NULL : server->store;
    TAILQ_INIT(&hosted->postponed);
    TAILQ_INSERT_TAIL(&server->worlds, hosted, link);
    name->owner->worlds += !world_name_is_default(name);
    name->owner->temporary_worlds += world_name_is_temporary(name);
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
    cursors_close_on(&server->cursors, hosted->segment);
    segment_retire(hosted->segment);
    /* Whoever maps the segment maps its system too. */
    const SharedSystem *system = hosted->segment->system;
    uint64_t bytes = hosted_snapshot(hosted).end + (system ? system->mapping.size : 0);
    pins_watch(&server->pins, hosted->segment->fd, bytes, hosted->holdings);
    hosted->holdings = NULL;
    segment_unref(hosted->segment);
    hosted->segment = NULL;
    server->loaded_count--;
}

static void charge_owner(Hosted *hosted, uint64_t bytes)
{
    User *owner = hosted->name.owner;
    assert(owner->segment_bytes >= hosted->bytes);
    owner->segment_bytes = owner->segment_bytes - hosted->bytes + bytes;
    hosted->bytes = bytes;
}

void hosted_unload(Server *server, Hosted *hosted)
{
    assert(!hosted->busy);
    retire_segment(server, hosted);
    world_close(&hosted->world);
    charge_owner(hosted, 0);
}

void worlds_remove(Server *server, Hosted *hosted)
{
    assert(TAILQ_EMPTY(&hosted->postponed));
    hosted_unload(server, hosted);
    if (world_name_is_temporary(&hosted->name))
        store_close(hosted->store);
    hosted->name.owner->worlds -= !world_name_is_default(&hosted->name);
    hosted->name.owner->temporary_worlds -= world_name_is_temporary(&hosted->name);
    tdelete(hosted, &server->worlds_by_name, world_name_compare);
    TAILQ_REMOVE(&server->worlds, hosted, link);
    arena_free(&hosted->arena);
    free(hosted->damage);
    free(hosted);
}

static Value summarize(Arena *arena, const Snapshot *world)
{
    const Commit *commit = world->commit;
    return value_clone(arena,
                       MAP_OF({"arch", value_text(text_at(world, commit->arch))},
                              {"platform", value_text(text_at(world, commit->platform))},
                              {"base", value_text(text_at(world, commit->base))},
                              {"images", value_number(commit->images.count)},
                              {"classes", value_number(commit->allocatedClasses.count)},
                              {"categories", value_number(commit->category_count)},
                              {"methods", value_number(commit->method_count)}, {"bytes", value_number(world->end)}));
}

static int describe(void *context)
{
    Hosted *hosted = context;
    Arena *arena = &hosted->arena;
    Snapshot world = hosted_snapshot(hosted);
    hosted->summary = summarize(arena, &world);
    ValueList rows = {0};
    VEC_EACH (skipped, &hosted->world.loader->skipped) {
        Value row = MAP_OF({"world", value_text(hosted->name.text)}, {"operation", value_number(skipped->sequence)},
                           {"reason", value_text(skipped->reason)});
        VEC_PUSH(arena, &rows, value_clone(arena, row));
    }
    hosted->skipped = value_list(rows);
    return 0;
}

void hosted_publish(Server *server, Hosted *hosted)
{
    const Commit *shown = hosted->segment ? hosted_snapshot(hosted).commit : NULL;
    Segment *segment = world_publish(&hosted->world);
    if (!segment)
        return;
    if (segment != hosted->segment) {
        retire_segment(server, hosted);
        hosted->segment = segment_ref(segment);
        server->loaded_count++;
    } else if (hosted_snapshot(hosted).commit != shown) {
        cursors_close_on(&server->cursors, segment);
    }
    hosted->last_use = ++server->use_clock;
    charge_owner(hosted, hosted->world.loader->writer.used + hosted->memory_store_bytes);

    hosted->summary = NIL;
    hosted->skipped = NIL;
    arena_reset(&hosted->arena);
    Error ignored;
    arena_run(&hosted->arena, describe, hosted, &ignored);
}

static void set_aside(Hosted *hosted, const char *damage)
{
    if (hosted->damage)
        return;
    hosted->damage = strdup(damage);
    log_line(LOG_ERR, "%s/%s is set aside: %s", hosted->name.owner->name, hosted->name.text, damage);
}

void hosted_note_failure(Hosted *hosted, const Error *error)
{
    if (hosted->met_damage)
        set_aside(hosted, error->message);
    hosted->met_damage = false;
}

int hosted_refuse_damaged(const Hosted *hosted, Error *error)
{
    return error_set(error, ERROR_STORE,
                     "world %s is set aside: %s; drop it and register it again, or restore a backup", hosted->name.text,
                     hosted->damage);
}

int worlds_add_temporary(Connection *connection, Hosted **added, Error *error)
{
    Server *server = connection->server;
    /* It cannot be unloaded, since there would be nothing to load it from. */
    if (connection->user->temporary_worlds >= server->quotas->limit[QUOTA_LOADED_WORLDS])
        return quota_refuse(server->quotas, QUOTA_LOADED_WORLDS, error);
    WorldName name = {connection->user};
    server->last_temporary++;
    snprintf(name.text, sizeof name.text, "/%" PRIu64, server->last_temporary);
    Hosted *hosted = NULL;
    int r = worlds_add(server, &name, &hosted, error);
    if (r < 0)
        return r;
    assert(hosted);
    hosted->connection = connection;
    connection->has_temporary = true;
    /* With no operations to replay, this is quick enough for the loop. */
    r = world_restore(&hosted->world, error);
    if (r < 0) {
        worlds_remove(server, hosted);
        return r;
    }
    hosted_publish(server, hosted);
    *added = hosted;
    return 0;
}

void worlds_close_temporary(Server *server, const Connection *connection)
{
    Hosted *hosted = connection->has_temporary ? TAILQ_FIRST(&server->worlds) : NULL;
    while (hosted) {
        Hosted *next = TAILQ_NEXT(hosted, link);
        if (hosted->connection == connection)
            worlds_remove(server, hosted);
        hosted = next;
    }
}

static Hosted *look_up(const Server *server, const WorldName *name)
{
    Hosted *const *found = tfind(name, &server->worlds_by_name, world_name_compare);
    return found ? *found : NULL;
}

int worlds_find(Server *server, const WorldName *name, Hosted **hosted, Error *error)
{
    *hosted = look_up(server, name);
    if (!*hosted && world_name_is_default(name))
        return add(server, name, hosted, error);
    return 0;
}

int worlds_list_default(const Connection *connection, Error *error)
{
    Hosted *hosted;
    return worlds_find(connection->server, &(WorldName){connection->user, DEFAULT_WORLD}, &hosted, error);
}

bool hosted_exists(const Hosted *hosted)
{
    return hosted->segment || hosted->stored.id || world_name_is_default(&hosted->name);
}

bool hosted_is_readable(const Hosted *hosted, const Connection *connection)
{
    if (hosted->connection)
        return hosted->connection == connection;
    return hosted_exists(hosted) && (hosted->name.owner == connection->user || hosted->stored.shared);
}

int worlds_find_readable(Connection *connection, const char *text, Hosted **found, Error *error)
{
    Server *server = connection->server;
    WorldName name;
    int r = world_name_parse(connection, text, &name, error);
    if (r < 0)
        return r;
    bool is_own = name.owner == connection->user;
    Hosted *hosted = NULL;
    if (is_own)
        r = worlds_find(server, &name, &hosted, error);
    else
        hosted = look_up(server, &name);
    if (r < 0)
        return r;
    if (!hosted || !hosted_is_readable(hosted, connection))
        return is_own ? world_not_found(&name, error) : not_shared(text, error);
    hosted->last_use = ++server->use_clock;
    *found = hosted;
    return 0;
}

static int add_stored(Server *server, const ListedWorld *listed, Error *error)
{
    const StoredWorld *stored = &listed->world;
    WorldName name;
    snprintf(name.text, sizeof name.text, "%s", stored->name);
    int r = user_get(&server->users, server->quotas, stored->owner, &name.owner, error);
    if (r < 0)
        return r;
    if (!name.owner->stored_bytes)
        r = store_read_usage(server->store, stored->owner, &name.owner->stored_bytes, error);
    if (r < 0)
        return r;
    Hosted *hosted;
    r = add(server, &name, &hosted, error);
    if (r < 0)
        return r;
    hosted->stored = *stored;
    hosted->stored.name = hosted->name.text;
    hosted->world.generation = stored->generation;
    if (listed->damage)
        set_aside(hosted, listed->damage);
    return 0;
}

int worlds_open(Server *server, Error *error)
{
    Arena arena = {0};
    ListedWorlds worlds = {0};
    int r = store_list_worlds(server->store, &arena, &worlds, error);
    for (uint32_t i = 0; r == 0 && i < worlds.count; i++)
        r = add_stored(server, &worlds.items[i], error);
    arena_free(&arena);
    return r;
}

/* Another user's subscription or request can only name a user who has something stored. */
static void forget_if_unused(Server *server, User *user)
{
    if (user->connections || user->worlds)
        return;
    Hosted *default_world = look_up(server, &(WorldName){user, DEFAULT_WORLD});
    if (default_world && (default_world->stored.id || default_world->busy))
        return;
    if (default_world)
        worlds_remove(server, default_world);
    if (!user->holdings)
        user_free(&server->users, user);
}

void worlds_sweep(Server *server)
{
    User *user = TAILQ_FIRST(&server->users);
    while (user) {
        User *next = TAILQ_NEXT(user, link);
        forget_if_unused(server, user);
        user = next;
    }
}
