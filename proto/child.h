/* Runs one of objcd's programs to its end. It is safe from any thread, and inside a program that is not ours. */
#pragma once

#include "text.h"

typedef struct {
    const char *const *argv; /* ends in NULL; argv[0] is a name for location_program() */
    Bytes input;             /* its stdin */
    unsigned seconds;        /* after which it is killed */
    /* If not NULL, is called about ten times a second. Return false to kill the child. */
    bool (*tick)(void *context);
    void *context;
} Child;

typedef enum {
    CHILD_SUCCEEDED,
    CHILD_REFUSED, /* exit status 2: its message says why */
    CHILD_CRASHED,
    CHILD_TIMED_OUT,
    CHILD_CANCELLED,
} ChildEnd;

typedef struct {
    ChildEnd end;
    Bytes output;       /* its stdout, mapped, if it succeeded; release it with child_output_free() */
    char message[1800]; /* the start of its stderr; after a crash, the signal or exit status instead */
} ChildResult;

/* Fails only if the program could not be run. It inherits the environment and the current folder, but no descriptor. */
int child_run(const Child *child, ChildResult *result, Error *error);
void child_output_free(Bytes *output);
