/*
 * The layout of a world's shared memory. It is private to objcd and libobjcd; change SEGMENT_LAYOUT with it.
 *
 * A segment is append-only, and each write ends with a Commit. So a record's offset tells its age: a snapshot sees
 * exactly the records below its commit's end. In a record that a snapshot can see, only a Link or a Word changes.
 * A *stamp* is a Link that holds the offset at which the segment ended when something happened.
 *
 * Chains run from the newest record to the oldest. A Ref to text is to bytes that end in a NUL.
 */
#pragma once

#include "atomics.h"

#include <stdalign.h>
#include <stddef.h>

#define SEGMENT_MAGIC UINT64_C(0x0a6753646a626f00)
enum { SEGMENT_LAYOUT = 2 };

/* The first two fields stay where they are in every layout. */
typedef struct {
    uint64_t magic;
    uint32_t layout;
    Link retired; /* set once another segment has taken over, or the world is gone */
    uint64_t size, seed;
    Link commit;
} SegmentHeader;

typedef struct {
    Ref items;
    uint32_t count;
} Array;

typedef struct {
    Ref head;
    uint32_t count;
} Chain;

/* Open addressing. A slot is a Word: hash << 32 | Ref. A full table is copied, and older commits keep the old one. */
typedef struct {
    Ref slots;
    uint32_t capacity, count;
} Table;

typedef struct {
    uint64_t generation;

    Table gdb_objc_realized_classes; /* of Name, to Class */
    Chain allocatedClasses;          /* of Class; each stands for its metaclass too */
    Chain unattachedCategories;      /* of Node, to each Class that had categories before it was realized */

    Table placeholder_names; /* of Name, to Class */
    Table protocols;         /* of Name, to Protocol */
    Table selectors;         /* of text; a selector is its Ref, which is even */
    Table strings;           /* of text */
    Table overrides;         /* of Bucket (Side, selector), to Override */
    Table changes;           /* of Bucket (MethodList, index), to Change */
    Table display_names;     /* of Bucket (hash, length) of a Swift display name, to Node, to Class */

    Chain images, loads, futures, faults;
    Chain placeholders, ignored; /* of Class */

    /* A world has at most one of these three for its system (shared/system/system.h). */
    uint32_t builtin;   /* a Builtin */
    Ref system_digest;  /* text: of a system file that each reader maps for itself */
    Array system_file;  /* of bytes: made from the table of classes that a store of format 1 keeps */
    Array system_loads; /* of SystemLoad, by the library's number */

    Ref arch, platform, base; /* text; 0 until the first batch */
    Ref initialize;           /* the selector */
    uint32_t word_size, batch_count, method_count, category_count;
} Commit;

typedef struct {
    Ref next, target;
} Node;

typedef struct {
    Ref target;
    char text[];
} Name;

typedef struct {
    uint32_t key[2];
    Link head;
} Bucket;

enum { SIDE_INSTANCE, SIDE_CLASS };
enum {
    SIDE_IS_PLACEHOLDER = 1,
    SIDE_IS_UNSEEN_ROOT = 2, /* a placeholder root's metaclass, which is sure to have a +initialize of its own */
};

/* A class or its metaclass: all that a search reads of one that lacks the selector. */
typedef struct {
    Ref next;    /* the Side to search after this one */
    Ref methods; /* its own MethodList */
    uint32_t flags : 8;
    uint32_t seal : 24; /* tells a real Class from other bytes, for a handle that a program made up: class_seal() */
    Link overridden;    /* stamp: it has entries in Commit.overrides */
    Word filter[2];     /* Bloom filter of its selectors, those of categories included */
} Side;

enum {
    CLASS_KNOWN = 1 << 0, /* the world knows it; otherwise it only lies in its image */
    CLASS_ROOT = 1 << 1,
    CLASS_SWIFT_STABLE = 1 << 2,
    CLASS_SWIFT_LEGACY = 1 << 3,
    CLASS_STUB = 1 << 4,
    CLASS_PLACEHOLDER = 1 << 5,
    CLASS_IGNORED = 1 << 6,   /* dropped for a missing superclass */
    CLASS_DUPLICATE = 1 << 7, /* another class was first to its name */
    CLASS_DYNAMIC = 1 << 8,   /* made at run time */
    CLASS_DISPOSED = 1 << 9,
    CLASS_NONLAZY = 1 << 10,
    CLASS_WAS_FUTURE = 1 << 11,
    CLASS_LINKED = 1 << 12, /* its superclass is bound and its ivars have slid */
};

typedef struct {
    alignas(64) Side sides[2];
    Ref next; /* in allocatedClasses, placeholders or ignored */
    Ref name, image, superclass;
    Ref source; /* text: its archive member, or a placeholder's library */
    uint32_t flags;
    uint32_t instance_size; /* unrounded, after sliding; ivars added at run time are in its bodies */
    Ref own;                /* a Body, if it has protocols, properties or ivars */
    Link bodies;            /* chain of Body: categories and run-time additions */
    Link duplicates;        /* chain of Node, to the classes that lost the name to this one */
    Link named, realized;   /* stamps */
    uint64_t address;
    union {
        uint64_t metaclass_address;
        uint32_t system_class; /* of a placeholder: the SystemClassId that it stands for, or 0 */
    };
} Class;

typedef enum {
    BODY_OWN,
    BODY_CATEGORY,
    BODY_INITIALIZE, /* the runtime's no-op +initialize */
    BODY_DYNAMIC,    /* something added at run time; an empty one marks a class whose methods were changed */
    BODY_UNSEEN,     /* stands for a placeholder's real method, so that it can be swizzled */
} BodyKind;

typedef struct {
    Ref next;
    uint16_t kind;
    uint16_t sides;  /* a bit for each side that it adds to */
    Ref name, image; /* a category's stored name; 0 for the other kinds */
    Ref member;      /* text */
    Ref owner;       /* Class; 0 for a category whose class is null or dropped, or whose image is not linked */
    Ref owner_name;  /* text, of a category; there even when `owner` is not */
    Ref methods[2];  /* MethodList; a class's own are in its Sides */
    Array properties[2], ivars;
    Array protocols;        /* of Ref to text */
    uint32_t instance_size; /* with these ivars */
    uint32_t slide;
} Body;

typedef struct {
    Ref name, attributes;
} Property;

typedef struct {
    Ref name, type;
    uint32_t offset, size;
} Ivar;

typedef struct {
    Ref image;
    Array parents; /* of Ref to text */
} Protocol;

/* Aligned as its list's selectors are, which spares each list its padding. */
typedef struct __attribute__((packed, aligned(4))) {
    uint64_t address;
    Ref types;
    uint32_t size; /* 0 if unknown */
} Method;

/* An own list longer than this has a hash index. A shorter one is scanned: its selectors fill two cache lines. */
enum { LIST_SCAN_LIMIT = 26 };

/* The selectors are followed by as many Methods, aligned, and then by the index if there is one. */
typedef struct {
    uint32_t count;
    uint16_t side;
    uint16_t unique;     /* known to repeat no selector */
    uint32_t index_size; /* slots of 1 + a position */
    Ref owner;           /* Class, as Body.owner */
    Ref body;            /* 0 for a class's own list */
    Ref origins;         /* if not 0, a Ref to text for each method: its category before the linker merged it */
    Ref selectors[];
} MethodList;

/* A method that is not in its class's own list. */
typedef struct {
    Ref next, list;
    uint32_t index;
} Override;

/* A replaced or exchanged implementation: that of another method entry, or else a client's value. */
typedef struct {
    Ref next;
    Ref list;
    uint32_t index;
    uint32_t exchanged;
    uint64_t value;
} Change;

enum {
    LIBRARY_WEAK = 1,
    LIBRARY_REEXPORT = 2,
    LIBRARY_UPWARD = 4,
    LIBRARY_SYSTEM = 8,
    LIBRARY_DELAY_INIT = 16, /* this link does not make it run, or show it to the runtime */
    LIBRARY_LAZY = 32,       /* dyld skips this link */
    LIBRARY_DORMANT = 64,    /* it is there, but only delay-init links reach it, so `image` is 0 */
};

typedef struct {
    Ref name;
    Ref image; /* 0 if absent */
    uint32_t flags;
} Library;

enum { MEMBER_ARCHIVED = 1, MEMBER_ONLY_CATEGORIES = 2 };

typedef struct {
    Ref name;
    uint32_t flags;
} Member;

/* Something that only questions need, as the scanner encoded it (shared/pack/fact.h). No look-up touches it. */
typedef struct {
    Ref name, data;
    uint32_t size;
} Fact;

/* From this address to the next run's, every method that starts is of one list (addresses.h). */
typedef struct {
    uint32_t offset; /* from the image's base_address */
    Ref list;
} CodeRun;

enum {
    IMAGE_EXECUTABLE = 1,
    IMAGE_OBJC = 2,
    IMAGE_UNLINKED = 4, /* nothing in it is known to the world */
    IMAGE_SEARCHED = 8, /* unlinked, and from --search rather than embedded */
    IMAGE_HAS_METHOD_SIZES = 16,
    IMAGE_HAS_SYMBOLS = 32,
};

typedef struct {
    Ref next;    /* the image read before it */
    Link labels; /* chain of Node, to the shortest suffix of its key that is unique */
    Ref key, digest, kind, arch, platform, install_name, uuid;
    uint32_t flags;
    uint32_t batch;                        /* from 1 */
    uint32_t load_position, init_position; /* in its batch */
    uint32_t class_count, method_count, protocol_count, selector_ref_count, message_ref_count;
    Array libraries, members, classes;
    Array categories; /* of Body */
    Array facts;
    Array code_runs;          /* by offset */
    uint32_t minimum_os, sdk; /* as in PackImage */
    uint64_t base_address, end_address;
} Image;

typedef enum { LOAD_CLASS, LOAD_CATEGORY, LOAD_INITIALIZER } LoadKind;

typedef struct {
    Ref next;
    uint32_t kind;
    Ref image;          /* whose turn it is */
    Ref list;           /* of a +load */
    uint32_t index;     /* in that list */
    Ref pulled_by;      /* the Class for whose sake an ancestor in a later image loads now */
    Ref symbol, member; /* of an initializer */
    uint64_t address;
} Load;

typedef struct {
    Ref next, name;
    Link filled; /* Node, to the Class */
} Future;

/* What would have aborted Apple's runtime, in a batch registered with keep_going. */
typedef struct {
    Ref next, image, subject, message;
} Fault;

/* Where one of the system's libraries comes in the read order. It is zeroed if the library is not loaded. */
typedef struct {
    uint32_t read_position; /* among the system's libraries, from 1 */
    uint32_t batch;
    uint32_t images_before; /* the batch's images with a lower load_position than this precede it in the load list */
    Ref stamp;              /* changes that were made before it was loaded lie below this offset */
} SystemLoad;

_Static_assert(sizeof(SegmentHeader) == 40 && sizeof(Commit) == 224 && sizeof(Image) == 144, "shared sizes");
_Static_assert(sizeof(Side) == 32 && sizeof(Class) == 128 && offsetof(Class, sides) == 0, "shared sizes");
_Static_assert(sizeof(Body) == 76 && sizeof(MethodList) == 24 && sizeof(Method) == 16, "shared sizes");
_Static_assert(sizeof(Node) == 8 && sizeof(Name) == 4 && sizeof(Bucket) == 12, "shared sizes");
_Static_assert(sizeof(Property) == 8 && sizeof(Ivar) == 16 && sizeof(Protocol) == 12, "shared sizes");
_Static_assert(sizeof(Override) == 12 && sizeof(Change) == 24 && sizeof(Library) == 12, "shared sizes");
_Static_assert(sizeof(Member) == 8 && sizeof(Load) == 40 && sizeof(Future) == 12, "shared sizes");
_Static_assert(sizeof(Fault) == 16 && sizeof(Fact) == 12 && sizeof(SystemLoad) == 16, "shared sizes");

static inline size_t list_methods_offset(uint32_t count)
{
    return (sizeof(MethodList) + count * sizeof(Ref) + alignof(Method) - 1) & ~(alignof(Method) - 1);
}

static inline const Method *list_methods(const MethodList *list)
{
    return (const Method *)((const char *)list + list_methods_offset(list->count));
}

static inline const void *list_index(const MethodList *list)
{
    return list_methods(list) + list->count;
}

/* An index's slots have 16 bits wherever that is enough. */
static inline bool list_index_is_wide(uint32_t count)
{
    return count > UINT16_MAX;
}

static inline uint32_t list_index_at(const MethodList *list, uint32_t slot)
{
    const void *index = list_index(list);
    return list_index_is_wide(list->count) ? ((const uint32_t *)index)[slot] : ((const uint16_t *)index)[slot];
}

/* Spreads a selector for the filters and list indexes. */
static inline uint32_t selector_hash(Ref selector)
{
    return (uint32_t)(selector * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline uint64_t filter_bit(uint32_t hash, int word)
{
    return UINT64_C(1) << (hash >> (word * 6) & 63);
}

static inline uint32_t slot_for_hash(uint32_t hash, uint32_t capacity)
{
    return (uint32_t)((uint64_t)hash * capacity >> 32);
}

static inline uint32_t slot_after(uint32_t slot, uint32_t capacity)
{
    return slot + 1 == capacity ? 0 : slot + 1;
}
