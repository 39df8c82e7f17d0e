/*
 * Notices when a store lacks writes that were acknowledged. If SQLite finds its log damaged or gone, it goes on from
 * the last commit that it can read, and says nothing. So each commit counts itself in the store, and then leaves a
 * receipt in a file of its own. At the next start, a receipt that is ahead of the store shows a loss.
 *
 * The receipt is not synced. After a power failure it may be behind the store, which raises no false alarm.
 */
#pragma once

#include "database.h"
#include "stored_world.h"

typedef struct {
    Database *database;
    int folder;       /* a descriptor of the state folder, or -1 for a store in memory */
    int fd;           /* of the receipt, or -1 */
    uint64_t lineage; /* 0 for an original store; each backup has a number of its own */
    uint64_t writes;  /* committed so far */
    bool has_table;   /* a store gets the table that holds those two with its first write */

    char loss[2048]; /* the message about lost writes, or empty */
    bool loss_is_filed;
} Receipts;

#define RECEIPTS_CLOSED ((Receipts){.folder = -1, .fd = -1})

/* Compares the store with the last receipt. `folder_path` is for the message. A failure is kept in the Database. */
void receipts_open(Receipts *receipts, Database *database, int folder, const char *folder_path);
void receipts_close(Receipts *receipts);
/* The message about lost writes, until the user removes the file that it names; else NULL. Any thread may ask. */
const char *receipts_loss(const Receipts *receipts);

/* Within a transaction: counts it. */
void receipts_count_write(Receipts *receipts);
/* After its commit. */
void receipts_issue(Receipts *receipts, const StoredWorld *world);
/* Marks a copy of the store, so that putting it in the store's place is taken for a restore and not for a loss. */
int receipts_mark_backup(sqlite3 *copy);
