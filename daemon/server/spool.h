/*
 * Bytes that wait on a client: a message that is half read, a reply that is not yet sent. They stay in memory while the
 * daemon's budget for that lasts, and go to an unnamed file after it, charged to the client's user. So a slow or bad
 * client costs little memory whatever it sends or asks for. One thread at a time may use a spool.
 */
#pragma once

#include "quotas.h"

typedef struct {
    User *user;
    char *data;      /* what follows the file's part */
    size_t buffered; /* bytes of that */
    size_t capacity;
    size_t filed; /* bytes in the file; the descriptor is open if there are any */
    int fd;
    void *mapping; /* of the file, once it has been viewed */
    int failure;   /* the errno of the first write that failed; later ones are ignored */
} Spool;

#define SPOOL_OF(owner) ((Spool){.user = (owner)})

static inline size_t spool_size(const Spool *spool)
{
    return spool->filed + spool->buffered;
}

void spool_write(Spool *spool, const void *data, size_t size);
/* As msgpack. */
int spool_write_packed(void *spool, const char *data, size_t size);
#define SPOOL_PACKER(spool) ((msgpack_packer){(spool), spool_write_packed})
void spool_pack(Spool *spool, Value value);
void spool_pack_list_header(Spool *spool, uint32_t count);
/* 0, or why a write failed. */
int spool_check(const Spool *spool, Error *error);
/* Makes what was written before a failure usable again. */
void spool_forget_failure(Spool *spool);
/* Goes back to an earlier size, and forgets a failure. */
void spool_truncate(Spool *spool, size_t size);
/* All of it in one piece, until it is freed. Nothing more may be written. */
int spool_view(Spool *spool, Bytes *bytes, Error *error);
/* As send(), from `offset` on. */
ssize_t spool_send(const Spool *spool, size_t offset, int socket);
/* Leaves `spool` empty. What has been read of its file stops being resident, though a view stays good. */
Spool spool_take(Spool *spool);
void spool_free(Spool *spool);
