/* Makes the rows that `objcctl export` writes of one input. */
#pragma once

#include "context.h"
#include "sink.h"

typedef struct {
    Context *context;
    Sink *sink;
    const char *input; /* as the user gave it */
    /* The sink's first failure, after which nothing more is written. Unlike a bad input, it ends the export. */
    int sink_status;
    Error sink_error;
} Exporter;

/* Scans, checks and loads an Exporter's input, and adds its rows. If this fails, some may have been added. */
int export_input(void *state);
/* Adds the row of `inputs` that says why there are no others. */
void export_failure(Exporter *exporter, const char *reason);
