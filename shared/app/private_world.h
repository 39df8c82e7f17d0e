/*
 * A world in this process's own memory, loaded straight from a pack. It is what a one-off question needs: there is no
 * daemon, no journal and no store, and it is gone when it is closed.
 */
#pragma once

#include "arrival.h"

/* A pack, and how to load it. Several worlds can share one, and then each of its images is decoded only once. */
typedef struct {
    const Pack *pack;
    LoadOptions options;
    LoadRequest request; /* its `arena` must outlast the worlds, and its `traces` are those of the last load */
} PackSource;

typedef struct {
    PackSource *source;
    Loader *loader;
    Operation launch; /* the batch that it was opened with */
    Snapshot snapshot;
} PrivateWorld;

/* Loads one process of the pack. Close the world whether or not this fails. */
int private_world_open(PrivateWorld *world, PackSource *source, uint32_t process, Error *error);
/* A zeroed one is left alone. */
void private_world_close(PrivateWorld *world);

/* A host's world with one plug-in in it. */
typedef struct {
    PrivateWorld *host;
    Snapshot snapshot;
    /* Where the plug-in changes how its host is bound, the two are loaded afresh in this. Otherwise it is NULL. */
    Loader *replayed;
    Arena arena;
} OpenPlugIn;

/*
 * Loads the images that a plug-in's process adds to its host's, as dlopen would after the launch: they lose every class
 * name, and their categories win. That costs only their own size. One at a time; close it whether or not this fails.
 */
int plug_in_open(OpenPlugIn *plug_in, PrivateWorld *host, uint32_t process, Error *error);
/* Leaves the host's world as it was. A zeroed one is left alone. */
void plug_in_close(OpenPlugIn *plug_in);
