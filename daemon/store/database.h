/*
 * The SQLite connection under a store: its format and its prepared statements.
 *
 * A failure is kept, and while it is, statements do nothing and give no rows. So a series of statements reads as a
 * plain list, with one database_result() at its end.
 */
#pragma once

#include "value.h"

#include <sqlite3.h>

/* Format 2 has the tables of format 1, but operations that an earlier release would misread. */
enum { STORE_FORMAT = 2 };

/* "objc", in the header of every store. */
#define DATABASE_APPLICATION_ID 0x6f626a63

enum { MOST_STATEMENTS = 48 };

typedef enum {
    FAILURE_OTHER,
    FAILURE_NO_ROOM, /* the disk, or the user's share of it, is full */
    FAILURE_DAMAGE,
} FailureKind;

typedef struct {
    sqlite3 *db;
    char *name; /* the file's path, for errors */
    struct {
        const char *sql;
        sqlite3_stmt *prepared;
    } statements[MOST_STATEMENTS];
    int64_t format;     /* as of the last commit */
    int log_pages;      /* in the write-ahead log, as of the last commit */
    bool known_sound;   /* database_check_pages() has passed */
    bool tidy_on_close; /* move the log into the main file then */

    Error failure; /* the first since database_result(); its code is 0 if there is none */
    FailureKind failure_kind;
} Database;

/* A NULL path gives a database in memory. A failure is kept; close the database all the same. */
void database_open(Database *database, const char *path);
void database_close(Database *database);

/* Starts a statement, which is prepared once for each string literal. The values must last until it ends. */
sqlite3_stmt *database_start(Database *database, const char *sql, const Value *values, size_t count);
/* Whether there is another row. If not, the statement has ended. */
bool database_step(Database *database, sqlite3_stmt *statement);
/* Runs a statement to its end, and gives the first column of its last row, or 0. */
int64_t database_finish(Database *database, sqlite3_stmt *statement);
/* Ends the statements that were left in the middle. */
void database_reset_statements(Database *database);
/* Runs statements that are not worth keeping prepared. */
void database_run(Database *database, const char *script);

#define SQL_ROWS(database, sql, ...)                                \
    database_start((database), (sql), (const Value[]){__VA_ARGS__}, \
                   sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value))
#define SQL(database, sql, ...) database_finish((database), SQL_ROWS((database), (sql), __VA_ARGS__))
#define SQL_PLAIN(database, sql) database_finish((database), database_start((database), (sql), NULL, 0))

static inline bool database_has_failed(const Database *database)
{
    return database->failure.code != 0;
}

static inline bool database_failed_with(const Database *database, FailureKind kind)
{
    return database_has_failed(database) && database->failure_kind == kind;
}

/* Hands over the failure, if there was one, and clears it. */
int database_result(Database *database, Error *error);
void database_forget_failure(Database *database);
/* Each of these records a failure, unless there is one. `status` is SQLite's, and may be a success. */
void database_check(Database *database, int status);
void database_fail_with_errno(Database *database, int cause, const char *what);
__attribute__((format(printf, 2, 3))) void database_report_damage(Database *database, const char *format, ...);

/* Fails if the file's pages do not fit together, since a write could then spread the damage. It reads them all, once.
 */
void database_check_pages(Database *database);
/* Fails if the file no longer has its name, since SQLite would go on writing where nobody will read. */
void database_check_place(Database *database);

void database_set_format(Database *database, int64_t format);
/* The write-ahead log, or NULL if there is none or a failure is kept. */
sqlite3_file *database_log(Database *database);
/*
 * Commits a write that changes nothing. It goes over whatever follows the last commit in the log, or starts the log
 * afresh after a checkpoint, and so keeps a recovery from using what lay there.
 */
void database_seal_log(Database *database);
