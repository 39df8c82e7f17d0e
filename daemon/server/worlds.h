/* The worlds that objcd hosts: what each is called, whose it is, and which segment its readers get. */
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

    /* These belong to the write in progress, if there is one. */
    World world;
    Store *store;

    /* What readers see. A world has no segment until its first write has succeeded. */
    Segment *segment;
    Holding *holdings;
    uint64_t bytes, memory_store_bytes; /* what its owner is charged, and a temporary world's store's part of that */
    Arena arena;                        /* for `skipped` */
    Value skipped;                      /* a list of the stored operations that this release cannot apply */
} Hosted;

/* What a client means by NAME, USER/NAME or /NUMBER. That says nothing of whether it exists, or may be read. */
int world_name_parse(const Connection *connection, const char *text, WorldName *name, Error *error);
/* As that user would write it. */
const char *world_name_for(Arena *arena, const WorldName *name, const User *user);
/* For tsearch(), of structures that begin with a WorldName. */
int world_name_compare(const void *a, const void *b);
int world_not_found(const WorldName *name, Error *error);

/* Gives NULL if there is none. Everyone has a default world, which is made when it is first wanted. */
int worlds_find(Server *server, const WorldName *name, Hosted **hosted, Error *error);
/* A world that exists and that the connection may read, or an error. */
int worlds_find_readable(Connection *connection, const char *text, Hosted **hosted, Error *error);
bool hosted_is_readable(const Hosted *hosted, const Connection *connection);

int worlds_restore(Server *server, Error *error);
/* A world that has no segment yet, within its owner's quota. */
int worlds_add(Server *server, const WorldName *name, Hosted **hosted, Error *error);
int worlds_add_temporary(Connection *connection, Hosted **hosted, Error *error);
void worlds_remove(Server *server, Hosted *hosted);
void worlds_close_temporary(Server *server, const Connection *connection);
/* Forgets the users who have nothing here. */
void worlds_sweep(Server *server);

/* Shows readers the last accepted write. */
void hosted_publish(Server *server, Hosted *hosted);

static inline Snapshot hosted_snapshot(const Hosted *hosted)
{
    return snapshot_take(hosted->segment->mapping.base);
}
