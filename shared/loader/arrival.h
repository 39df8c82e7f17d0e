/*
 * From a pack to a batch. An Arrival is one process of a pack on its way into a world: its images are decoded and
 * checked against the world, the caller picks those that form the batch, and then dyld's orders are planned for them.
 */
#pragma once

#include "loader.h"
#include "plan.h"

typedef struct {
    const char *arch; /* the one that was asked for, or NULL */
    const char *base; /* "builtin", "none", "system", or NULL for the world's */
    /* For the base "system": a real OS, and the name by which the host's open_system() knows it. */
    System system;
    const char *system_digest;
    bool no_deps; /* nobody looked for the libraries that the inputs link */
    bool no_weak_imports;
    bool keep_going;
    unsigned traced; /* a bit for each Trace */
} LoadOptions;

/* Reads them from a map of the options of `register`. Its `system` must be aligned, and outlast the world. */
int load_options_read(Value map, LoadOptions *options, Error *error);

typedef struct {
    Arena *arena;
    const Loader *loader; /* of the world as it is now */
    const Pack *pack;
    uint64_t process; /* which of the pack's */
    LoadOptions options;
    LoadRequest *request; /* its `decoded` gains the images, in its own arena */

    /* From arrival_read(). */
    PlanImageList images; /* in the order of the inputs */
    const char *inputs;   /* as in Batch */
} Arrival;

/* Decodes the process's images, and refuses them if they do not suit the world. */
int arrival_read(Arrival *arrival, Error *error);
/* The world's image of the same key, or NULL. */
const LoadedImage *arrival_known_image(const Arrival *arrival, const PlanImage *image);
/*
 * Makes a batch of some of the images. It comes after the world's other batches, or if `replaced` is not NULL, in that
 * one's place.
 */
int arrival_plan(const Arrival *arrival, const PlanImageList *members, const LoadedBatch *replaced, Batch *batch,
                 Error *error);

/* Adds a warning for each library that an image links, and that is neither there nor the system's. */
void warn_of_missing_libraries(Arena *arena, const Snapshot *world, const Image *image, PackTexts *warnings);
