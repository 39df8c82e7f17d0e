/* The daemon's life: opening its store, serving until it is stopped, and giving up its state folder. */
#pragma once

#include "server.h"

/* Loads no world yet. A server is opened once, and what it holds goes with the process. */
int loop_open(Server *server, Error *error);
/* Returns false if a scan or a query would not stop, and is still running. */
bool loop_run(Server *server);
