/*
 * The worlds that objcd hosts: what each is called, whose it is, and which segment its readers get. Every stored world
 * is listed here from the start, but has no segment until it is loaded (loading.h).
 */
#pragma once

#include "connection.h"
#include "world.h"

#define DEFAULT_WORLD "default"

typedef struct {
    User *owner;
    char text[LIMIT_WORLD_NAME_BYTES + 1]; /* without USER/; a temporary world's starts with a slash */
} WorldName;

typedef struct Hosted {
    WorldName name; /* first, since it is the key */
    TAILQ_ENTRY(Hosted) link;
    Connection *connection; /* that a temporary world belongs to */
    StoredWorld stored;
    char *damage; /* why it is set aside, or NULL. It then takes no write but `drop`, and is not loaded */

    /* While a load or a write is in progress, these belong to its worker. */
    bool busy;
    World world;
    Store *store;
    bool met_damage;              /* a read of the store has failed its checks */
    const atomic_bool *cancelled; /* if it is set, reads of the store fail; NULL during a write */

    /* What readers see. */
    Segment *segment; /* NULL until it is loaded, or a new world's first write has succeeded */
    Holding *holdings;
    JobList postponed;           /* requests that wait for a segment */
    uint64_t last_use;           /* by the server's use_clock */
    uint64_t bytes;              /* what its owner is charged */
    uint64_t memory_store_bytes; /* the part of that which is a temporary world's store */

    /* What it was like when it was last loaded. Both are nil if it never has been. */
    Arena arena;
    Value summary; /* a map of its architecture, counts and so on */
    Value skipped; /* a list of the stored operations that this release cannot apply */
} Hosted;

/* What a client means by NAME, USER/NAME or /NUMBER. That says nothing of whether it exists, or may be read. */
int world_name_parse(const Connection *connection, const char *text, WorldName *name, Error *error);
/* As that user would write it. */
const char *world_name_for(Arena *arena, const WorldName *name, const User *user);
/* For tsearch(), of structures that begin with a WorldName. */
int world_name_compare(const void *a, const void *b);
int world_not_found(const WorldName *name, Error *error);

static inline bool world_name_is_temporary(const WorldName *name)
{
    return name->text[0] == '/';
}

static inline bool world_name_is_default(const WorldName *name)
{
    return text_equal(name->text, DEFAULT_WORLD);
}

/* Lists the stored worlds, and sets aside those whose operations are damaged. */
int worlds_open(Server *server, Error *error);
/* Gives NULL if there is none. Everyone has a default world, which is listed when it is first wanted. */
int worlds_find(Server *server, const WorldName *name, Hosted **hosted, Error *error);
/* Makes sure that the list has the default world of the connection's user. */
int worlds_list_default(const Connection *connection, Error *error);
/* A world that exists and that the connection may read, or an error. It need not be loaded. */
int worlds_find_readable(Connection *connection, const char *text, Hosted **hosted, Error *error);
/* A world for a first write, within its owner's quota. It does not exist until that succeeds. */
int worlds_add(Server *server, const WorldName *name, Hosted **hosted, Error *error);
int worlds_add_temporary(Connection *connection, Hosted **hosted, Error *error);
void worlds_remove(Server *server, Hosted *hosted);
void worlds_close_temporary(Server *server, const Connection *connection);
/* Forgets the users who have nothing here. */
void worlds_sweep(Server *server);

bool hosted_exists(const Hosted *hosted);
bool hosted_is_readable(const Hosted *hosted, const Connection *connection);
/* Shows readers the state of its loader, if it has one. */
void hosted_publish(Server *server, Hosted *hosted);
/* Frees its loader and segment. Clients keep what they have mapped. */
void hosted_unload(Server *server, Hosted *hosted);
/* After a load or a write that failed: sets the world aside if the cause was damage. */
void hosted_note_failure(Hosted *hosted, const Error *error);
/* The error for a use of a world that is set aside. */
int hosted_refuse_damaged(const Hosted *hosted, Error *error);

static inline Snapshot hosted_snapshot(const Hosted *hosted)
{
    return snapshot_take_with(hosted->segment->mapping.base, shared_system_view(hosted->segment->system));
}
