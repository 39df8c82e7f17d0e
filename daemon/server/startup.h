/* What makes a process the one daemon of its state folder and its socket. */
#pragma once

#include "locations.h"

#include <sys/types.h>

typedef struct {
    Path socket, state_dir; /* absolute */
    struct sockaddr_un address;
    SocketOrigin origin;
    int lock, listener; /* -1 unless they are held */
    bool activated;     /* the listener came from systemd, which keeps the socket */
    ino_t socket_inode;
} Startup;

/* Works out the paths, either of which may be NULL, and adopts a socket that systemd has passed. Creates nothing. */
int startup_locate(Startup *startup, const char *socket, const char *state_dir, Error *error);
/*
 * Locks the state folder and listens, waiting for a daemon that is starting or stopping. If a live one has either,
 * that is ERROR_REFUSED, and `socket` becomes its socket. Otherwise a client that connects from now on will be served.
 */
int startup_claim(Startup *startup, bool on_demand, Error *error);
/* Takes the socket's name away. Clients that have connected can still be accepted. */
void startup_withdraw(Startup *startup);
/* Undoes that, with a new listener. */
int startup_listen(Startup *startup, Error *error);
/* Whether someone has taken it away, as a logout does with $XDG_RUNTIME_DIR and a cleaner with what is under /tmp. */
bool startup_lost_socket(const Startup *startup);
bool startup_lost_state_dir(const Startup *startup);
void startup_release(Startup *startup);

/*
 * Leaves the caller's session, descriptors and folder behind, and returns in the new process, with the descriptor for
 * detached_report(). The first process prints that report and exits.
 */
int detach(Error *error);
/* The live socket, or if `error` is not NULL why there is none. */
void detached_report(int fd, const char *socket, const Error *error);
/* Sends stderr to the state folder's file `log`. */
void detached_open_log(const Startup *startup);
/* Keeps that file small. */
void detached_trim_log(void);
