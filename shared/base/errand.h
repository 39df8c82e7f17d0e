/*
 * An *errand* is work that a second thread may do while the first goes on with other work.
 *
 * A process has at most one such thread, and only if it asks for it, so the library never starts one in a stranger's
 * program. If there is none, or it is busy, errand_finish() does the work itself. The result is the same either way.
 *
 * An errand shares nothing that either side writes: it needs its own Arena and Error, under its own arena_run(). The
 * caller must reach errand_finish() on every path, including one that unwinds.
 */
#pragma once

#include <stdbool.h>

typedef struct {
    void (*run)(void *context);
    void *context;
    enum { ERRAND_NONE, ERRAND_KEPT, ERRAND_SENT } state; /* for errand.c */
} Errand;

/* Starts the thread, if there is more than one processor. Call it once, before any errand and before any sandbox. */
void errands_enable(void);

void errand_start(Errand *errand);
/* Returns once the work is done. It does nothing for an errand that was never started, or is finished already. */
void errand_finish(Errand *errand);
