/*
 * What the tables at the end of a file (its __LINKEDIT) say about its symbols and functions.
 *
 * Reading them needs no fixup and no metadata, and is a third of the work on a large image. So it can be sent ahead on
 * an errand. Whether it was changes no result.
 */
#pragma once

#include "code/functions.h"
#include "exports.h"
#include "method_origins.h"

typedef struct {
    Symbol symbol;
    uint32_t file; /* an index into the image's files */
} FileSymbol;

typedef struct {
    bool has_local_symbols;    /* stripping leaves only the external ones */
    Origins origins;           /* from the symbols of methods */
    VEC(FileSymbol) c_symbols; /* the defined ones that start with an underscore */
    Addresses function_starts; /* of a linked file */
} LinkEdit;

/* The state of the errand. Zeroed, it has not been sent. */
typedef struct LinkEditErrand {
    ImageErrand base;
    Arena arena;
    Guard guard;
    MappedImage twin; /* the image's one file, under the errand's own arena and guard */
    MachO file;
    ExportList exports;
    LinkEdit result;
} LinkEditErrand;

/* For a linked image whose file has been parsed. It does nothing for a small one. */
void link_edit_send_ahead(MappedImage *image, LinkEditErrand *errand);
/* Call it on every path, once nothing that was read from the image is needed any more. */
void link_edit_release(LinkEditErrand *errand);

/* Takes the errand's result, or reads the tables now. */
LinkEdit link_edit_read(MappedImage *image);
