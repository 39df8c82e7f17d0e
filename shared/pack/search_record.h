/*
 * What the search for libraries found out about one image in one process.
 *
 * Only the scanner sees the files, so only it can tell why a library was not found. PackPlacement.resolved says which
 * image each load command led to, and this record says the rest. It is encoded as a fact is, but it depends on where
 * the image lies and on what loaded it, so it travels with the placement. The loader puts it among the image's facts.
 *
 * A placement has none if it comes from a pack or store of format 1, or from a scan with --no-deps.
 */
#pragma once

#include "fact.h"

/* These numbers are stored: add, never renumber. An outcome that a reader does not know counts as LINK_ABSENT. */
typedef enum {
    LINK_PLAIN = 0,   /* nothing to add: it was found, or its name is the system's, or dyld does not look for it */
    LINK_SYSTEM = 1,  /* the search leads to the operating system's own copy */
    LINK_DELAYED = 2, /* it was found, but only delay-init links reach it, so its image is not linked in the world */

    /* dyld does not find it. `file` is the library that was probably meant, and `detail` is as each line says. */
    LINK_ABSENT = 3,             /* there is no such file */
    LINK_OTHER_PLATFORM = 4,     /* the file's platform */
    LINK_OTHER_ARCH = 5,         /* the file's architectures */
    LINK_STATIC = 6,             /* it is a static library */
    LINK_NOT_LIBRARY = 7,        /* what else it is, as in "an executable" */
    LINK_NO_RUN_PATH = 8,        /* the run path that would find it */
    LINK_ELSEWHERE = 9,          /* the file's own install name. The load command names another place */
    LINK_OTHER_CASE = 10,        /* its path differs in case, which matters on a device */
    LINK_SWIFT_TOO_NEW = 11,     /* a part of Swift's runtime that the minimum OS lacks. There is no file */
    LINK_SWIFT_NO_RUN_PATH = 12, /* the OS has it, but no run path leads there. There is no file */
} LinkOutcome;

typedef struct {
    uint32_t outcome;
    PackString name; /* what was looked for */
    PackString key;  /* of the image that was found, where `resolved` cannot tell */
    PackString file; /* for people: a path inside the app, or as the user gave it */
    PackString detail;
} SearchedLink;

enum {
    SEARCH_IN_LAUNCH = 1, /* its process has an executable, so dyld's search was followed and nothing was guessed */
    SEARCH_DELAYED = 2,   /* only delay-init links reach it: dyld loads and binds it, but the runtime is not told */
    SEARCH_BLAMED = 4,    /* it is not loaded because of a fault that a missing-library finding reports */
};

typedef struct {
    PackStrings strings;
    VEC(uint32_t) flags;        /* one word, or none for 0 */
    VEC(SearchedLink) links;    /* by load command. Those past the end are LINK_PLAIN */
    VEC(SearchedLink) inserted; /* an executable's DYLD_INSERT_LIBRARIES, in order */
    VEC(SearchedLink) missed;   /* of an image that is not loaded: the link that meant it, if there is one */
} SearchRecord;

extern const FactKind FACT_SEARCH_RECORD;

static inline uint32_t search_record_flags(const SearchRecord *record)
{
    return record && record->flags.count ? record->flags.items[0] : 0;
}

/* For load command `index`, counted from 0. The record may be NULL. */
static inline SearchedLink search_record_link(const SearchRecord *record, uint32_t index)
{
    return record && index < record->links.count ? record->links.items[index] : (SearchedLink){LINK_PLAIN};
}

static inline bool link_is_missing(LinkOutcome outcome)
{
    return outcome >= LINK_ABSENT;
}

/* NULL if there are no bytes, or if they are damaged. The record points into them. */
const SearchRecord *search_record_decode(Arena *arena, Bytes encoded);
