/* The method check_app, from its arguments to its result. objcd answers it on a worker, and libobjcd in the caller. */
#pragma once

#include "scanner.h"

typedef struct {
    Arena *arena; /* for the result */
    /* What to scan. Its `options` are the method's, and its `tick` is also asked between processes. */
    Scan scan;
    Bytes pack;          /* or, if it has data, a pack that was scanned with every_process and refs */
    size_t memory_limit; /* as in AppCheck */
} CheckApp;

/* The result is a map of findings, processes, images and warnings. It does not point into the pack. */
int check_app_run(const CheckApp *request, Value *result, Error *error);
