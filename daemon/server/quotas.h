/* The limits that `--limit` can set, and what each user has in use. Everything is charged to a uid. */
#pragma once

#include "value.h"

#include <stdatomic.h>
#include <sys/queue.h>
#include <sys/types.h>

typedef enum {
    QUOTA_CONNECTIONS,
    QUOTA_USER_CONNECTIONS,
    QUOTA_WORLDS,
    QUOTA_LOADED_WORLDS,
    QUOTA_SEGMENT_BYTES,
    QUOTA_PINNED_BYTES,
    QUOTA_STORED_BYTES,
    QUOTA_SPOOL_BYTES,
    QUOTA_BUFFER_BYTES,
    QUOTA_EVENT_BYTES,
    QUOTA_REPORT_BYTES,
    QUOTA_COUNT,
} Quota;

typedef struct {
    const char *name;
    uint64_t standard;
    const char *summary;
} QuotaInfo;

extern const QuotaInfo QUOTAS[QUOTA_COUNT];

/* Those of the whole daemon. Only `buffered` changes once it has started. */
typedef struct {
    uint64_t limit[QUOTA_COUNT]; /* 0 until it is set */
    const char *spool_folder;
    _Atomic uint64_t buffered; /* against QUOTA_BUFFER_BYTES */
} Quotas;

typedef struct User {
    TAILQ_ENTRY(User) link;
    uid_t uid;
    char *name; /* its number, if it has no name */
    Quotas *quotas;
    uint64_t connections;
    uint64_t worlds; /* besides the default one */
    uint64_t temporary_worlds;
    uint64_t segment_bytes;
    uint64_t pinned_bytes;
    uint64_t stored_bytes;
    uint64_t holdings;        /* segments that it was handed, live or pinned */
    _Atomic uint64_t spooled; /* workers charge this one */
} User;

typedef TAILQ_HEAD(, User) UserList;

/* From NAME=VALUE. */
int quotas_set(Quotas *quotas, const char *assignment, Error *error);
/* Fills in what was not set, allowing for the descriptors that the process may have. */
void quotas_settle(Quotas *quotas, uint64_t descriptors);
/* Gives ERROR_LIMIT, with a message that names the limit. */
int quota_refuse(const Quotas *quotas, Quota quota, Error *error);
/* Every limit by name, fixed ones too. */
Value quotas_describe(Arena *arena, const Quotas *quotas);

/* Finds the user, or adds it. */
int user_get(UserList *users, Quotas *quotas, uid_t uid, User **user, Error *error);
/* By name or number, among those that objcd has met; or NULL. */
User *user_find(const UserList *users, const char *name);
void user_free(UserList *users, User *user);
