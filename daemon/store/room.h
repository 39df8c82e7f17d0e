/*
 * Keeps a store usable on a disk that fills up. SQLite needs free space even to delete: a change goes to the log first,
 * and a checkpoint copies it into the main file later. Three rules follow.
 *
 *  - A write is committed only once the main file has grown to hold it, so a checkpoint never needs more space.
 *  - A write that fails gives back what it took.
 *  - The file `reserve` holds as much space as any deletion needs, and is emptied when one would fail without it.
 *
 * Failures are kept in the Database. For a store in memory, these functions do nothing.
 */
#pragma once

#include "database.h"

typedef struct {
    Database *database;
    int main_fd;    /* -1 for a store in memory */
    int reserve_fd; /* -1 if the file could not be made */
    int64_t page_size;
    int64_t reserve_bytes;  /* that the file holds */
    int64_t reserve_wanted; /* 0 until it has been worked out */
} Room;

#define ROOM_CLOSED ((Room){.main_fd = -1, .reserve_fd = -1})

/* `folder` is a descriptor of the state folder, or -1. */
void room_open(Room *room, Database *database, int folder);
/* Call it after database_close(): closing any descriptor of the main file gives up SQLite's lock on it. */
void room_close(Room *room);

/* Within a transaction: grows the main file to the size that it will have. */
void room_claim(Room *room);
/*
 * Works out the reserve's size, unless that is known. Call it before a transaction: it reads every world's rows, and
 * SQLite lets a transaction that has met a damaged one write nothing more.
 */
void room_measure_reserve(Room *room);
/* Fails unless the reserve can be made whole. */
void room_fill_reserve(Room *room);
/* Notes that the store has changed enough for the reserve's size to be worked out again. */
void room_review_reserve(Room *room);
/* Outside a transaction: gives the disk back all that the store can spare. It may spend the reserve to do so. */
void room_give_back(Room *room);
/* Frees the reserve's space, for a deletion. The caller fills it again afterwards. */
void room_spend_reserve(Room *room);
