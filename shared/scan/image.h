/*
 * An image as dyld would leave it in memory, unslid. Bind opcodes, chained fixups and relocations all come down to
 * this: a pointer is a plain address, or an import. So the metadata has one reader for every kind of file.
 */
#pragma once

#include "errand.h"
#include "macho.h"

/* What dyld looks up to fill in a pointer. */
typedef struct {
    const char *symbol;
    int32_t ordinal;
    uint32_t flags; /* PACK_BIND_* */
    uint64_t addend;
    bool rebased; /* the pointer also holds an address, which stands if no image exports the symbol */
    bool lazy;    /* dyld's stub fills the pointer at the first call */
} Import;

/* A run of addresses for which the file has bytes. */
typedef struct {
    uint64_t address;
    View content;
    uint8_t *copy;  /* the content, once anything has been written to it */
    uint8_t *bound; /* a bit for each 4 bytes, set where an import may be; it spares most pointers a look-up */

    /* If not NULL, turns a stored word into an address. A shared cache is too large to fix up in advance. */
    uint64_t (*decode)(const void *format, uint64_t word);
    const void *format;
} Region;

typedef struct {
    uint64_t address;
    const Import *import; /* or NULL */
} Pointer;

/* Work on an image that a second thread may be doing; see link_edit.h. Read its fields after image_finish_errand(). */
typedef struct {
    Errand errand;
    int result;
    Error error;
    const struct ExportList *exports;
} ImageErrand;

typedef struct {
    Arena *arena;
    Guard *guard;
    uint32_t word_size;
    VEC(MachO) files;    /* one linked file, or object files in link order */
    VEC(Region) regions; /* by address */
    Region *recent;      /* the last one that was found, which is usually the next one too */
    Map imports;         /* by the pointer's address */
    Map exports;         /* addresses by symbol; made when first needed */

    /* Whatever dyld must find in order to link a linked file, lazily or not. A symbol can come more than once. */
    VEC(const Import *) needed;

    bool in_cache;          /* its regions are those of a whole shared cache */
    uint64_t selector_base; /* what a cache's method lists count their names from */

    ImageErrand *errand; /* or NULL */
    PackImage pack;
} MappedImage;

/* Waits for the image's errand. If that failed, it fails in the same way, under the image's own guard. */
void image_finish_errand(MappedImage *image);

void image_add_region(MappedImage *image, uint64_t address, View content);
/* Call once, after the last image_add_region(). */
void image_sort_regions(MappedImage *image);
/* NULL if the file has no bytes for this address. */
Region *image_find_region(MappedImage *image, uint64_t address);
/* False only for an address of another library in the same shared cache. */
bool image_owns(const MappedImage *image, uint64_t address);

/* These three refuse the file as damaged if it lacks the bytes. `what` is for that message. */
View image_view(MappedImage *image, uint64_t address, uint64_t size, const char *what);
const char *image_text(MappedImage *image, uint64_t address);
Pointer image_pointer(MappedImage *image, uint64_t address);
/* These bytes, if every pointer in them is a plain address that can be read straight from them; else no data. */
View image_plain_pointers(MappedImage *image, uint64_t address, uint64_t size);

/* Stores the low `size` bytes of the value. The file itself is never changed. */
void image_write(MappedImage *image, uint64_t address, uint64_t value, size_t size);
/* Makes the pointer at this address an import, which must last as long as the image. */
void image_bind(MappedImage *image, uint64_t address, const Import *import);
/* A copy that lasts as long as the image. */
const Import *image_keep_import(MappedImage *image, Import import);

/* Interns a class, selector, symbol or library name, which a pack limits in length. */
PackString image_name(MappedImage *image, const char *name);
