/* `objcd --on-demand`: a daemon that runs in the background, apart from the client that happened to start it. */
#pragma once

#include "errors.h"

/*
 * Leaves the caller's session, descriptors and folder behind, and returns in the new process, with the descriptor for
 * detached_report(). The first process prints that report and exits.
 */
int detach(Error *error);
/* The live socket, or if `error` is not NULL why there is none. */
void detached_report(int fd, const char *socket, const Error *error);
/* Sends stderr to the state folder's file `log`. */
void detached_open_log(const char *state_dir);
/* Keeps that file small. */
void detached_trim_log(void);
