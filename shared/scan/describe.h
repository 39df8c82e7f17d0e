/* From the bytes of machine code to an encoded PackImage. It touches no file. */
#pragma once

#include "code/reading.h"
#include "code/words.h"
#include "image.h"

/* One file's share of an image. */
typedef struct {
    const char *name; /* as the user would say it: for messages */
    const char *leaf; /* what members of an image of objects are named after: the shortest end of `key` that will do */
    Bytes content;    /* one slice */
    const char *key;  /* its real path; needed only where there are several parts */
    /* Of the first part: the words in its bundle's resources. NULL unless the image is to have the fact "mentions". */
    const WordsFound *resource_words;
} Part;

/* An encoded image, and what the search for libraries needs to know of it. */
typedef struct {
    Bytes encoded;
    PackKind kind;
    const char *arch, *install_name;
    const char *platform, *second_platform; /* as in MachO */
    uint32_t minimum_os, sdk;
    VEC(MachOLibrary) libraries;
    VEC(const char *) run_paths;
    VEC(const char *) environment; /* as in MachO. A pack does not keep it, since its search is over */
} Description;

/* The parts are one linked image, or any number of object files and static archives. */
int describe_image(Arena *arena, const Part *parts, size_t count, CodeReading reading, Description *description,
                   Error *error);
/* The same from an image that a pack holds. It keeps `encoded`, and copies the rest. */
void describe_pack_image(Arena *arena, const PackImage *image, Bytes encoded, Description *description);
/* Copies everything. */
Description description_copy(Arena *arena, const Description *description);

/*
 * The first steps of describe_image(), for a caller that has its own guard and wants no encoding. The image starts with
 * only its arena and its guard.
 */

/* Makes `macho` the image's one file, and fills the header, the libraries and the run paths of its pack. */
void describe_header(MappedImage *image, const MachO *macho);
/* Parses a linked file and does that. Then maps it and applies its fixups, so that metadata_read() can follow. */
void describe_load_linked(MappedImage *image, View file);
