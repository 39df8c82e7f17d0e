/* The parameter `source` of `register` and `check_app`: a pack, or files for objcd to scan into one. */
#pragma once

#include "request.h"
#include "scanner.h"

/* Checks its form, the paths among the request's options, and that this client may have files scanned. */
int source_check(const Request *request);
/* The same for the option `base`, if it is a path. */
int source_check_base(const Request *request);
/* No data if there are files to scan instead. */
Bytes source_pack(Value arguments);
/* The scan that a job's arguments ask for. It ends if the job is cancelled. */
Scan source_scan(Job *job);
