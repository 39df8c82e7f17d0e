/*
 * connection.h for a system that has no objcd, such as macOS. Every way to a stored world fails, and says what works
 * instead. This is built in place of connection.c, and only into objcctl.
 */
#include "connection.h"

/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter): the declarations are connection.h's */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static int no_daemon(Error *error)
{
    return error_set(error, ERROR_CONNECTION,
                     "stored worlds need objcd, which runs only on Linux; give the files with -f PATH, or use check, "
                     "diff or report");
}

int connection_open(Connection *connection, const char *socket, unsigned flags, Error *error)
{
    return no_daemon(error);
}

void connection_close(Connection *connection)
{
}

int connection_call(Connection *connection, Arena *arena, const char *method, Value arguments, Value *result,
                    Error *error)
{
    return no_daemon(error);
}

int connection_scan(Connection *connection, Arena *arena, const char *world, const Scan *scan, Bytes *pack,
                    Error *error)
{
    return no_daemon(error);
}

int connection_register_pack(Connection *connection, Arena *arena, const char *world, Bytes pack, Value options,
                             Value *result, Error *error)
{
    return no_daemon(error);
}

int connection_next_event(Connection *connection, Arena *arena, int milliseconds, const char **name, Value *fields,
                          Error *error)
{
    return no_daemon(error);
}

int view_open(View *view, Connection *connection, Arena *arena, const char *world, Error *error)
{
    return no_daemon(error);
}

void view_close(View *view)
{
}
/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
