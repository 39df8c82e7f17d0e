/*
 * A segment that has been replaced stays in memory, at objcd's expense, for as long as any client maps it. inotify says
 * when the last one lets go. Until then it is charged to each user who was handed it, so that a reader of a shared
 * world cannot use up its owner's quota.
 */
#pragma once

#include "quotas.h"

#include <uv.h>

/* A list of the users who were handed one segment. */
typedef struct Holding {
    struct Holding *next;
    User *user;
} Holding;

typedef struct {
    uv_loop_t *loop;
    uv_poll_t poll;
    int inotify; /* -1 until it is needed, since a user can have few of them */
    void *by_watch;
} Pins;

/* Notes that the user is about to be handed a live segment, unless too much is pinned already. */
int holding_add(Holding **holdings, User *user, Error *error);

void pins_open(Pins *pins, uv_loop_t *loop);
/* Takes over the holdings of a segment that has been retired, given its descriptor. */
void pins_watch(Pins *pins, int segment_fd, uint64_t bytes, Holding *holdings);
/* Takes in what has been let go since the loop last looked. */
void pins_update(Pins *pins);
