/* Where the socket and the state folder are. objcd and its clients must agree, so both ask here. */
#pragma once

#include "programs.h"

#include <stdbool.h>
#include <sys/un.h>

#define SYSTEM_SOCKET "/run/objcd/socket"

typedef enum {
    SOCKET_GIVEN,       /* by an argument */
    SOCKET_ENVIRONMENT, /* $OBJCD_SOCKET */
    SOCKET_RUNTIME,     /* $XDG_RUNTIME_DIR/objcd/socket */
    SOCKET_TMP,         /* /tmp/objcd-UID/socket */
} SocketOrigin;

/* `given` may be NULL. A setuid process ignores its environment, here and below. */
int location_socket(const char *given, Path *socket, SocketOrigin *origin, Error *error);
/* Refuses a path that a Unix socket cannot have. */
int location_address(const char *socket, struct sockaddr_un *address, Error *error);
/* For SOCKET_TMP, where anyone could have made the folder first: it must be absent, or the user's alone. */
int location_check_private(const char *socket, Error *error);
/* `given`, else $OBJCD_STATE_DIR, else $XDG_STATE_HOME/objcd, else ~/.local/state/objcd; absolute. Creates nothing. */
int location_state_dir(const char *given, Path *folder, Error *error);

/*
 * A daemon holds its state folder's file `lock`, and writes its socket's absolute path there, with a newline.
 * The lock belongs to the descriptor, so it survives a fork and ends with the process.
 */

int state_lock_path(const char *folder, Path *lock, Error *error);
/* Returns the descriptor, having emptied the file; or -ERROR_REFUSED if another daemon holds it. */
int state_lock_take(const char *folder, Error *error);
int state_lock_publish(int fd, const char *socket, Error *error);
/* False if no daemon holds the lock, or it has yet to publish its socket. */
bool state_lock_read(const char *folder, Path *socket);
