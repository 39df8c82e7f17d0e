/*
 * An image pack: what one scan found, and where. It crosses the socket, and is a file that users can keep.
 * docs/formats.md has the encoding. Every pack is untrusted.
 */
#pragma once

#include "pack_image.h"
#include "value.h"

enum { PACK_VERSION = 2 };

typedef enum {
    PACK_ROLE_GIVEN,      /* named by the user, directly or as a bundle, folder or archive; in command-line order */
    PACK_ROLE_DEPENDENCY, /* found by following a load command */
    PACK_ROLE_UNLINKED,   /* embedded in a given bundle, but nothing in this process links it */
    PACK_ROLE_SEARCHED,   /* found under --search */
} PackRole;

typedef VEC(const char *) PackTexts;

/* An image's place in a process. */
typedef struct {
    const char *key; /* the input's real path (or given name), then the path inside it; unique in its process */
    PackRole role;
    uint32_t image;     /* an index into Pack.images */
    PackTexts resolved; /* for each of its libraries, the key that the run paths lead to, or ""; may be cut short */
    Bytes search;       /* an encoded SearchRecord (search_record.h), or no data */
} PackPlacement;

/* What one launch would load. */
typedef struct {
    const char *name; /* for people: Shop.app, Widget.appex */
    VEC(PackPlacement) placements;
    uint32_t host; /* the process that opens this plug-in, else its own index; pack_decode() derives it */
} PackProcess;

typedef struct Pack {
    PackTexts inputs;           /* the real paths that were given */
    PackTexts warnings;         /* about files that were passed over; the loader reports missing libraries */
    VEC(PackProcess) processes; /* at least one; the first is the inputs' own, the others their extensions */
    VEC(Bytes) images;          /* each from pack_image_encode() */
    PackTexts digests;          /* of the images; pack_decode() gives them, and pack_encode() needs none */
} Pack;

/* Whether a file starts as a pack does, of any version. */
bool pack_has_magic(Bytes input);
/* What pack_encode() encodes, for a writer that would not copy the images. */
Value pack_to_value(Arena *arena, const Pack *pack);
Bytes pack_encode(Arena *arena, const Pack *pack);
/* Checks each image against its digest, but leaves it encoded. The result can point into `input`. */
int pack_decode(Arena *arena, Bytes input, Pack *pack, Error *error);

const char *pack_role_name(PackRole role);
bool pack_role_from_name(const char *name, PackRole *role);
/* Names content: 32 hexadecimal digits of XXH128. It guards against accidents, not against forgery. */
const char *pack_digest(Arena *arena, Bytes content);
