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
    /* If not NULL, gets each line of its stderr that starts with a carriage return. Those are no part of `message`. */
    void (*progress)(void *context, const char *line);
    /* It keeps the descriptors that this process was given, for paths such as /dev/fd/63; stdin too, with no `input`.
     */
    bool inherits;
    /* If not 0, an empty file to be its stdout. It stays open, so that the caller can seal it and pass it on. */
    int output_file;
} Child;

typedef enum {
    CHILD_SUCCEEDED,
    CHILD_REFUSED, /* it gave a message, and an exit status from 2 to 63 */
    CHILD_CRASHED,
    CHILD_TIMED_OUT,
    CHILD_CANCELLED,
} ChildEnd;

typedef struct {
    ChildEnd end;
    int status;         /* the exit status of one that refused */
    Bytes output;       /* its stdout, mapped, if it succeeded; release it with child_output_free() */
    char message[1800]; /* the start of its stderr; after a crash, the signal or exit status instead */
} ChildResult;

/* Fails only if the program could not be run. It inherits the environment and the current folder. */
int child_run(const Child *child, ChildResult *result, Error *error);
void child_output_free(Bytes *output);
