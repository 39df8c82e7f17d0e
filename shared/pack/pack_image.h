/*
 * What one image holds, wherever it lies on disk: the unit that the store keeps. docs/formats.md has the encoding.
 *
 * The records below are stored as they are, little-endian. A later release may add fields at the end of a record,
 * tables, flags and facts; it may change nothing that is here.
 */
#pragma once

#include "fact.h"

/* Rises when an image gains something that a reader must not pass over. An image that states none has version 1. */
enum { PACK_IMAGE_VERSION = 2 };

/* A pointer to a class: 0 for null, else made by pack_link_to_class() or pack_link_to_bind(). */
typedef uint32_t PackLink;

static inline PackLink pack_link_to_class(uint32_t index)
{
    return (index + 1) << 1;
}

static inline PackLink pack_link_to_bind(uint32_t index)
{
    return (index + 1) << 1 | 1;
}

static inline bool pack_link_is_bind(PackLink link)
{
    return link & 1;
}

static inline uint32_t pack_link_index(PackLink link)
{
    return (link >> 1) - 1;
}

/* The segment's Library has these same flags, and uses 8 for one of its own. */
enum {
    PACK_LIBRARY_WEAK = 1,
    PACK_LIBRARY_REEXPORT = 2,
    PACK_LIBRARY_UPWARD = 4,
    PACK_LIBRARY_DELAY_INIT = 16, /* it must be there, but this link does not make it run or show it to the runtime */
    PACK_LIBRARY_LAZY = 32,       /* LC_LAZY_LOAD_DYLIB, which dyld skips */
};

/* In load-command order: ordinal n is libraries[n - 1]. */
typedef struct {
    PackString name;
    uint32_t flags;
} PackLibrary;

#define CLASS_SYMBOL_PREFIX "_OBJC_CLASS_$_"

enum { PACK_EXPORT_WEAK = 1 };

/* An exported symbol that is a class of this image, or that forwards to another library and may be one. */
typedef struct {
    PackString symbol;
    uint32_t flags;
    PackLink target;           /* never a bind; 0 if it forwards */
    uint32_t forward_ordinal;  /* 0 if it does not */
    PackString forward_symbol; /* 0 for the same name */
} PackExport;

enum { PACK_ORDINAL_SELF = 0, PACK_ORDINAL_EXECUTABLE = -1, PACK_ORDINAL_FLAT = -2, PACK_ORDINAL_WEAK = -3 };
enum {
    PACK_BIND_WEAK_IMPORT = 1,
    PACK_BIND_COALESCE = 2, /* the weak-bind stream names this pointer too: PACK_ORDINAL_WEAK is tried first */
};

/* A class pointer that dyld fills in. An undefined symbol of an object file has PACK_ORDINAL_FLAT. */
typedef struct {
    PackString symbol;
    int32_t ordinal;
    uint32_t flags;
    PackLink fallback; /* never a bind: the rebase under a weak bind, which stands if no image exports the symbol */
} PackBind;

typedef struct {
    uint64_t address; /* unslid, as stored, Thumb bit included; 0 if null or bound to another image */
    PackString selector, types;
    uint32_t size;     /* bytes to the next function start or the section's end; 0 if the file does not tell */
    PackString origin; /* the category in the method's symbol, where that is not the list's stored name */
} PackMethod;

typedef struct {
    PackString name, attributes;
} PackProperty;

/* An ivar with a null offset pointer is left out. */
typedef struct {
    PackString name, type;
    uint32_t offset, size; /* before sliding */
    uint32_t alignment;    /* log2 of bytes, at most 31; "all ones" is already the word size */
} PackIvar;

enum { PACK_PROTOCOL_LISTED = 1 /* in __objc_protolist; these keep its order among themselves */ };

/* A protocol that is bound from another image has only a name. */
typedef struct {
    PackString name;
    uint32_t flags;
    PackRange parents; /* of protocol_names */
} PackProtocol;

/* What classes and categories have alike. Index 0 is the instance side and 1 the class side. */
typedef struct {
    PackRange methods[2], properties[2];
    PackRange protocols; /* of protocol_names */
    uint32_t member;     /* 1 + an index into members, or 0 */
    uint32_t flags;
} PackBody;

enum {
    PACK_CLASS_ROOT = 1,
    PACK_CLASS_SWIFT_STABLE = 2,
    PACK_CLASS_SWIFT_LEGACY = 4,
    PACK_CLASS_STUB = 8, /* a Swift stub: only the address, and a name if a symbol gives one */
};

/* Every class object that a list, an export, a category or a subclass points to. Only the lists make it known. */
typedef struct {
    uint64_t address, metaclass_address;
    PackString name;
    PackLink superclass;
    uint32_t instance_start, instance_size;
    PackRange ivars;
    PackBody body;
} PackClass;

/* A list pointer that is not null makes a category wait on that side, even if the list is empty. */
enum { PACK_CATEGORY_INSTANCE_SIDE = 1, PACK_CATEGORY_CLASS_SIDE = 2 };

typedef struct {
    uint64_t address;
    PackString name;
    PackLink target;
    PackBody body;
} PackCategory;

typedef struct {
    uint64_t address;
    PackString symbol;
    uint32_t member;
} PackInitializer;

enum {
    PACK_MEMBER_ARCHIVED = 1,        /* from an archive, where the linker takes only what is referenced */
    PACK_MEMBER_ONLY_CATEGORIES = 2, /* it has categories, and no strong external symbol that could pull it in */
};

/* An object file of an image of kind PACK_KIND_OBJECTS, named as linkers do: libFoo.a(Bar.o), or Bar.o. */
typedef struct {
    PackString name;
    uint32_t flags;
} PackMember;

typedef enum {
    PACK_KIND_EXECUTABLE,
    PACK_KIND_DYLIB,
    PACK_KIND_BUNDLE,
    PACK_KIND_OBJECTS,
    PACK_KIND_SYMBOLS, /* a dSYM: only a UUID and the fact `symbols` */
} PackKind;

enum {
    PACK_IMAGE_OBJC = 1,         /* it has __objc_imageinfo; without it, there are no lists */
    PACK_IMAGE_WEAK_DEFINES = 2, /* MH_WEAK_DEFINES */
};

/* The facts that lie in the records above. A file may lack them, and then a query says that it does not know. */
enum { PACK_FACT_METHOD_SIZES = 1, PACK_FACT_SYMBOLS = 2 };

typedef VEC(uint32_t) PackWords;

typedef struct PackImage {
    const char *arch;         /* arm64, arm64e, x86_64, armv7, arm64_32, i386, ... */
    const char *platform;     /* ios, ios-simulator, macos, maccatalyst, tvos, ...; "" if the file does not say */
    const char *install_name; /* or "" */
    const char *uuid;         /* upper case with dashes, or "" */
    PackKind kind;
    uint32_t flags, facts;
    uint32_t word_size;    /* 4 or 8 */
    uint64_t base_address; /* of __TEXT: where the load address points */
    uint64_t end_address;  /* of the last segment */
    uint32_t message_refs; /* how many of selector_refs come from __objc_msgrefs */

    /* Each is major << 16 | minor << 8 | patch, as in a load command; 0 if the file does not say. */
    uint32_t minimum_os, sdk;
    uint32_t version; /* of the release that scanned it; pack_image_encode() writes this release's */

    VEC(PackFact) fact_data; /* the facts that have records of their own, still encoded */
    PackStrings strings;

    VEC(PackLibrary) libraries;
    PackWords run_paths; /* PackString */
    VEC(PackExport) exports;
    VEC(PackBind) binds;
    VEC(PackClass) classes;
    VEC(PackCategory) categories;
    PackWords class_list, nonlazy_class_list; /* PackLink */
    PackWords category_list;                  /* indexes: __objc_catlist, then __objc_catlist2 */
    PackWords nonlazy_category_list;          /* indexes */
    VEC(PackMethod) methods;
    VEC(PackProperty) properties;
    VEC(PackIvar) ivars;
    VEC(PackProtocol) protocols;
    PackWords protocol_names; /* PackString */
    PackWords selector_refs;  /* PackString */
    VEC(PackInitializer) initializers;
    VEC(PackMember) members;
} PackImage;

static inline PackString pack_add_string(Arena *arena, PackImage *image, const char *text)
{
    return pack_strings_add(arena, &image->strings, text);
}

static inline PackString pack_intern(Arena *arena, PackImage *image, const char *text)
{
    return pack_strings_intern(arena, &image->strings, text);
}

static inline const char *pack_string(const PackImage *image, PackString string)
{
    return pack_strings_at(&image->strings, string);
}

/* Encodes a fact from its holder, and adds it to the image's. */
void pack_add_fact(Arena *arena, PackImage *image, const FactKind *kind, const void *holder);
/* Its encoded bytes, or no data if the image lacks it. */
Bytes pack_find_fact(const PackImage *image, const FactKind *kind);

Bytes pack_image_encode(Arena *arena, const PackImage *image);
/* On success every index and range in the image is in bounds. Its strings can point into `input`. */
int pack_image_decode(Arena *arena, Bytes input, PackImage *image, Error *error);

const char *pack_kind_name(PackKind kind);
/* Whether two architectures can share a process: arm64 with arm64e, and likewise the x86_64 and armv7 variants. */
bool pack_arch_compatible(const char *a, const char *b);
/* Whether an install name belongs to the operating system: under /usr/lib or /System. */
bool pack_is_system_library(const char *install_name);
