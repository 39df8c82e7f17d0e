/* The first half of a scan: which files it is about, and which architecture of them it reads. */
#pragma once

#include "inputs.h"
#include "process.h"

typedef struct {
    Inputs inputs;   /* each has code of the catalog's architecture, and has been read */
    Inputs searched; /* what lies under --search; none has been read yet */
    GivenNames given;
    Map handled; /* the keys of the files that have their part in the scan already */
} Selection;

/* Collects the options' paths, sets catalog->arch, and reads the inputs. */
int selection_make(Catalog *catalog, Selection *selection);
/* Marks a file as handled, and says whether it was not so before. */
bool selection_claim(Arena *arena, Selection *selection, const File *file);
