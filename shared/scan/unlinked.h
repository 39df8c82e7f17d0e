/* The libraries that an app carries and that none of its processes loads. */
#pragma once

#include "process.h"

typedef VEC(Process *) Processes;

/* A library inside a bundle. Whether anything links it is known only once every process has been walked. */
typedef struct {
    File *file;
    Process *process; /* that of the bundle which carries it */
} Carried;

typedef VEC(Carried) CarriedList;

/* Places each carried library that no process has found, with a record of the link that meant it, if one did. */
void unlinked_place(Catalog *catalog, const Processes *processes, const CarriedList *carried);
