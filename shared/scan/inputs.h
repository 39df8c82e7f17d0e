/* What a path means: the binaries, or the pack, that a file, bundle, folder or archive stands for. */
#pragma once

#include "catalog.h"

typedef struct {
    File *file;
    File *bundle;       /* whose executable it is, or NULL */
    const File *source; /* the path that led to it */
    const Pack *pack;   /* if the file is one */
    Unit *units;        /* for each image of a pack. For a file, its one image, unless it shares an earlier input's */
} Input;

typedef VEC(Input) Inputs;

/* Of an input that is a pack: the architecture of its first image. */
const char *input_pack_arch(const Input *input);

/* Adds at least one input, or fails. */
int inputs_collect(Catalog *catalog, File *source, Inputs *inputs);
/* For --search: adds the libraries and object files that there are, perhaps none. */
int inputs_search(Catalog *catalog, File *source, Inputs *inputs);
