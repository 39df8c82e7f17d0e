/* The SQLite connection under a store: its format, its checks at opening, and its prepared statements. */
#pragma once

#include "store.h"
#include "value.h"

#include <pthread.h>
#include <sqlite3.h>

enum { MOST_STATEMENTS = 32 };

struct Store {
    sqlite3 *db;
    char *name; /* for errors */
    struct {
        const char *sql;
        sqlite3_stmt *prepared;
    } statements[MOST_STATEMENTS];
    struct {
        const Pack *pack; /* while it is not NULL, the rest of the store is the thread's */
        uint32_t owner;
        pthread_t thread;
    } early;
    bool written;
    int log_pages;
    int64_t freed;  /* bytes, net, since the last checkpoint */
    int64_t growth; /* of the owner's bytes, in this transaction */
    Error failure;  /* the first since its code was cleared; while it is set, statements do nothing */
};

/* Starts a statement, which is prepared once for each string literal. The values must last until it ends. */
sqlite3_stmt *database_start(Store *store, const char *sql, const Value *values, size_t count);
/* Whether there is another row. If not, the statement has ended. */
bool database_step(Store *store, sqlite3_stmt *statement);
/* Runs a statement to its end, and gives the first column of its last row, or 0. */
int64_t database_finish(Store *store, sqlite3_stmt *statement);
/* Hands over the failure, if there was one, and clears it. */
int database_result(Store *store, Error *error);
void database_report_damage(Store *store, const char *what);
/* Fails if the file no longer has its name, since SQLite would go on writing where nobody will read. */
void database_check_place(Store *store);
/* Puts what the transaction has written on disk, uncommitted, so that its commit has little left to wait for. */
void database_sync_so_far(Store *store);
/* Undoes the transaction in progress, or one whose commit failed. */
void database_roll_back(Store *store);

#define SQL_ROWS(store, sql, ...) \
    database_start((store), (sql), (const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value))
#define SQL(store, sql, ...) database_finish((store), SQL_ROWS((store), (sql), __VA_ARGS__))
#define SQL_PLAIN(store, sql) database_finish((store), database_start((store), (sql), NULL, 0))
