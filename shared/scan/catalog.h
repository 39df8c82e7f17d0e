/* What a scan has learnt so far. Each file is read once for each architecture, however many processes load it. */
#pragma once

#include "describe.h"
#include "pack.h"
#include "scan_options.h"
#include "slices.h"

/* An image, and where it lies. */
typedef struct {
    const char *key;
    File *file; /* NULL if it came in a pack */
    Description description;
    uint32_t number; /* 1 + its index in the pack, once something has placed it */
} Unit;

typedef struct {
    Arena *arena;
    const ScanOptions *options;
    Error *error;
    Pack *pack;
    const char *arch; /* of the first process, once it is chosen */
    Map slices;       /* by File */
    Map units;        /* by Slice */
    Map numbers;      /* of the pack's latest image of each size */
    Map warnings;     /* those that the pack has already */
    Map bare_records; /* the Bytes of a SearchRecord that has only flags, by those flags */
    Map code_of_apps; /* Files by an app's folder; see near_miss.c */
} Catalog;

/* Fails with ERROR_REFUSED if the file is sound, but is no code. */
int catalog_slices(Catalog *catalog, File *file, const Slices **slices);
/* Fails with ERROR_NOT_FOUND if the file is sound but lacks the architecture. */
int catalog_slice(Catalog *catalog, File *file, const char *arch, const Slice **slice);
/* The image in one slice of a file. */
int catalog_unit(Catalog *catalog, File *file, const char *arch, Unit **unit);
/* One image from object files and static archives. */
int catalog_objects(Catalog *catalog, const Files *files, const char *arch, Unit **unit);

/* The steps of catalog_unit() around describe_image(), for a caller that runs that one elsewhere. */

/* On success, `content` is the whole file, which the caller releases. */
int catalog_load_part(Catalog *catalog, File *file, const char *arch, Bytes *content, Part *part);
/* Gives the part the words in its bundle's resources, if the scan wants them. */
void catalog_add_resources(Catalog *catalog, File *file, Part *part);
void catalog_add_unit(Catalog *catalog, File *file, const Slice *slice, const Description *description);

/* Its index in Pack.images, where it is added unless the last one of its size is equal. */
uint32_t catalog_place(Catalog *catalog, Unit *unit);

/* Adds it to the pack's warnings, once. */
void catalog_warn(Catalog *catalog, const char *warning);
/* Turns the error at hand into a warning. */
void catalog_pass_over(Catalog *catalog);

/* The architecture to use when nobody chose: a lower rank is better, and ARCH_RANK_OTHER has no claim. */
enum { ARCH_RANK_OTHER = 3 };
int arch_rank(const char *arch);
