/* What makes a process the one daemon of its state folder and its socket. */
#pragma once

#include "locations.h"

#include <sys/types.h>

typedef struct {
    Path socket;    /* absolute */
    Path state_dir; /* likewise */
    struct sockaddr_un address;
    SocketOrigin origin;
    int lock;           /* -1 unless it is held */
    int listener;       /* likewise */
    bool activated;     /* the listener came from systemd, which keeps the socket */
    ino_t socket_inode; /* 0 unless the socket's name is this daemon's to remove */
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
