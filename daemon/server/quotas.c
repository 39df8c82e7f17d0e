/* The table of limits, how their defaults follow from the descriptors that objcd may have, and the list of users. */
#include "quotas.h"

#include "bounds.h"
#include "writer.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

const QuotaInfo QUOTAS[QUOTA_COUNT] = {
    [QUOTA_CONNECTIONS] = {"connections", 8192, "connections in all"},
    [QUOTA_USER_CONNECTIONS] = {"user_connections", 2048, "connections of one user"},
    [QUOTA_WORLDS] = {"worlds", 2048, "worlds of one user"},
    [QUOTA_LOADED_WORLDS] = {"loaded_worlds", 2048, "worlds in memory; stored ones past it wait on disk"},
    [QUOTA_SEGMENT_BYTES] = {"segment_bytes", 8 * GIB, "bytes in one user's worlds"},
    [QUOTA_PINNED_BYTES] = {"pinned_bytes", 8 * GIB, "bytes of replaced segments that one user still holds"},
    [QUOTA_STORED_BYTES] = {"stored_bytes", 16 * GIB, "bytes of one user in the store"},
    [QUOTA_SPOOL_BYTES] = {"spool_bytes", 4 * GIB, "bytes of one user's messages waiting on disk"},
    [QUOTA_BUFFER_BYTES] = {"buffer_bytes", 32 * MIB, "bytes of large messages in memory; more wait on disk"},
    [QUOTA_EVENT_BYTES] = {"event_bytes", 1 * MIB, "bytes of events that a subscriber has not read"},
    [QUOTA_REPORT_BYTES] = {"report_bytes", 1 * GIB, "bytes of working memory for one query"},
};

static const struct {
    const char *name;
    uint64_t value;
} FIXED[] = {
    {"message_bytes", LIMIT_MESSAGE_BYTES},
    {"message_elements", LIMIT_MESSAGE_ELEMENTS},
    {"message_depth", LIMIT_MESSAGE_DEPTH},
    {"request_memory", LIMIT_REQUEST_MEMORY},
    {"text_bytes", LIMIT_TEXT_BYTES},
    {"name_bytes", LIMIT_NAME_BYTES},
    {"world_name_bytes", LIMIT_WORLD_NAME_BYTES},
    {"pack_bytes", LIMIT_PACK_BYTES},
    {"pack_elements", LIMIT_PACK_ELEMENTS},
    {"batch_images", LIMIT_BATCH_IMAGES},
    {"world_bytes", SEGMENT_MAX_BYTES},
    {"queued_reply_bytes", LIMIT_QUEUED_REPLY_BYTES},
    {"subscriptions", LIMIT_SUBSCRIPTIONS},
    {"scanner_memory", LIMIT_SCANNER_MEMORY},
    {"scanner_seconds", LIMIT_SCANNER_SECONDS},
    {"pipe_bytes", LIMIT_PIPE_BYTES},
    {"plist_bytes", LIMIT_PLIST_BYTES},
    {"folder_depth", LIMIT_FOLDER_DEPTH},
    {"archive_entries", LIMIT_ARCHIVE_ENTRIES},
    {"archive_nesting", LIMIT_ARCHIVE_NESTING},
    {"archive_ratio", LIMIT_ARCHIVE_RATIO},
    {"archive_free_bytes", LIMIT_ARCHIVE_FREE_BYTES},
    {"archive_free_code_bytes", LIMIT_ARCHIVE_FREE_CODE_BYTES},
    {"archive_code_bytes", LIMIT_ARCHIVE_CODE_BYTES},
};

int quotas_set(Quotas *quotas, const char *assignment, Error *error)
{
    size_t length = strcspn(assignment, "=");
    for (int i = 0; i < QUOTA_COUNT; i++) {
        if (strlen(QUOTAS[i].name) != length || !text_starts_with(assignment, QUOTAS[i].name))
            continue;
        bool has_number = assignment[length] && text_to_number(assignment + length + 1, &quotas->limit[i]);
        if (!has_number || !quotas->limit[i])
            return error_set(error, ERROR_INVALID, "--limit %s: write %s=N, with a whole number above 0", assignment,
                             QUOTAS[i].name);
        return 0;
    }
    return error_set(error, ERROR_INVALID, "--limit %s: no such limit; --help lists them", assignment);
}

static void settle(Quotas *quotas, Quota quota, uint64_t most)
{
    if (!quotas->limit[quota])
        quotas->limit[quota] = QUOTAS[quota].standard < most ? QUOTAS[quota].standard : most;
}

/* A connection and a loaded world take a descriptor each. A quarter is left for spools, and no user can take the rest.
 */
void quotas_settle(Quotas *quotas, uint64_t descriptors)
{
    settle(quotas, QUOTA_LOADED_WORLDS, descriptors / 4);
    settle(quotas, QUOTA_CONNECTIONS, descriptors / 2);
    settle(quotas, QUOTA_USER_CONNECTIONS, quotas->limit[QUOTA_CONNECTIONS] - quotas->limit[QUOTA_CONNECTIONS] / 4);
    for (int i = 0; i < QUOTA_COUNT; i++)
        settle(quotas, i, UINT64_MAX);
}

int quota_refuse(const Quotas *quotas, Quota quota, Error *error)
{
    return error_set(error, ERROR_LIMIT, "over the limit of %" PRIu64 " %s (objcd --limit %s=N)", quotas->limit[quota],
                     QUOTAS[quota].summary, QUOTAS[quota].name);
}

Value quotas_describe(Arena *arena, const Quotas *quotas)
{
    FieldList fields = {0};
    for (size_t i = 0; i < COUNT_OF(FIXED); i++)
        VEC_PUSH(arena, &fields, {FIXED[i].name, value_number(FIXED[i].value)});
    for (int i = 0; i < QUOTA_COUNT; i++)
        VEC_PUSH(arena, &fields, {QUOTAS[i].name, value_number(quotas->limit[i])});
    return value_map(fields.items, fields.count);
}

int user_get(UserList *users, Quotas *quotas, uid_t uid, User **found, Error *error)
{
    TAILQ_FOREACH (*found, users, link)
        if ((*found)->uid == uid)
            return 0;
    char number[16];
    snprintf(number, sizeof number, "%u", uid);
    const struct passwd *account = getpwuid(uid);
    User *user = malloc(sizeof *user);
    char *name = strdup(account ? account->pw_name : number);
    if (!user || !name) {
        free(user);
        free(name);
        return error_set(error, ERROR_SYSTEM, "out of memory");
    }
    *user = (User){.uid = uid, name, quotas};
    TAILQ_INSERT_TAIL(users, user, link);
    *found = user;
    return 0;
}

User *user_find(const UserList *users, const char *name)
{
    uint64_t uid;
    bool numeric = text_to_number(name, &uid);
    User *user;
    TAILQ_FOREACH (user, users, link)
        if (numeric ? user->uid == uid : text_equal(user->name, name))
            break;
    return user;
}

void user_free(UserList *users, User *user)
{
    TAILQ_REMOVE(users, user, link);
    free(user->name);
    free(user);
}
