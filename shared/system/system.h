/*
 * A *system* is what is known of the operating system that an app runs on: its libraries, classes, protocols and
 * methods. It is one read-only file, which is mapped and never copied into a world. This is its reader.
 *
 * There are two kinds. The built-in one lists what Apple declares in public, so it has no addresses, and a method that
 * it lacks may still exist. A *complete* one was read from a real OS, and has everything.
 *
 * Things are known by number, from 1; 0 is none. The file is not trusted and is never read whole: every function checks
 * the bounds of what it touches, takes any number, and gives an empty answer for one that leads nowhere. None of them
 * allocates. Texts point into the file, and a name is never NULL.
 *
 * This reader knows nothing of worlds. shared/segment/world_system.h adds which libraries a world has loaded.
 */
#pragma once

#include "text.h"

/* Zeroed, it is a system that knows nothing. */
typedef struct {
    const struct SystemHeader *file;
    bool hides_versions; /* the file's versions are another platform's, so every `since` is 0 */
} System;

typedef uint32_t SystemLibraryId;
typedef uint32_t SystemClassId;
typedef uint32_t SystemProtocolId;
typedef uint32_t SystemBodyId;
typedef uint32_t SystemSelectorId;
typedef uint32_t SystemMethodId;

/* The numbers from `first` up to, but not including, `end`. */
typedef struct {
    uint32_t first;
    uint32_t end;
} SystemRange;

/* Declares `number`, which runs through a SystemRange. The range is evaluated twice. */
#define SYSTEM_EACH(number, range) /* NOLINTNEXTLINE(*-macro-parentheses) */ \
    for (uint32_t number = (range).first, number##_end = (range).end; (number) < number##_end; (number)++)

/* ---- The file ---- */

enum { SYSTEM_FORMAT = 1, SYSTEM_DIGEST_SIZE = 33, SYSTEM_UUID_SIZE = 16 };

/* Every version here is packed as in Mach-O, major << 16 | minor << 8 | patch, and is 0 where it is not known. */
typedef struct {
    bool complete;
    const char *platform; /* as in a PackImage; NULL if the system is for several */
    const char *arch;     /* likewise */
    uint32_t os_version;
    const char *digest; /* of the file's content, in hexadecimal; the builder works it out */
} SystemInfo;

/* Whether the bytes start as a system file does, of any format. */
bool system_is_file(Bytes bytes);
/*
 * Checks the header, and reads no more than it. The bytes must be aligned to 8, and last as long as the System. The
 * error does not name the file: put the name and a colon before it.
 */
int system_open(System *system, Bytes file, Error *error);
/* Reads the whole file, to see that it still has the content that its digest stands for. */
int system_verify(const System *system, Error *error);

SystemInfo system_info(const System *system);
bool system_is_complete(const System *system);
Bytes system_bytes(const System *system);

/* "13.0" or "12.2.1"; NULL for 0. */
const char *system_version_text(Arena *arena, uint32_t version);

/* ---- Libraries ---- */

typedef struct {
    const char *path;      /* its install name */
    const char *name;      /* its file name, as answers give it; for a framework, that is the framework's name */
    const uint8_t *uuid;   /* SYSTEM_UUID_SIZE bytes; NULL if it has none */
    uint64_t base_address; /* of its Mach header, unslid */
    uint64_t end_address;  /* of its code */
    uint32_t since;
    SystemRange links; /* for system_link(), in load-command order */
} SystemLibraryInfo;

enum {
    SYSTEM_LINK_REEXPORT = 1 << 0,
    SYSTEM_LINK_DELAYED = 1 << 1, /* delay-init: the library is not loaded at launch */
};

typedef struct {
    SystemLibraryId library; /* 0 if the system lacks it */
    uint32_t flags;
} SystemLink;

SystemRange system_libraries(const System *system);
SystemLibraryInfo system_library(const System *system, SystemLibraryId library);
SystemLink system_link(const System *system, uint32_t number);
/* By install name or alias. The built-in system goes by the file name, for any path under /System or /usr/lib. */
SystemLibraryId system_find_library(const System *system, const char *path);
SystemLibraryId system_find_library_by_uuid(const System *system, const uint8_t uuid[SYSTEM_UUID_SIZE]);
/* Whether the library itself exports the symbol, or forwards it. Re-exported libraries are not searched. */
bool system_library_exports(const System *system, SystemLibraryId library, const char *symbol);

/* ---- Classes and protocols ---- */

enum { SYSTEM_CLASS_SWIFT = 1 << 0 };

typedef struct {
    const char *name;
    SystemLibraryId library;
    SystemClassId superclass; /* following it always comes to an end */
    uint32_t flags;
    uint32_t since;
    uint32_t instance_start; /* only for system_slide_ivars(); the reader gives 0 */
    uint32_t instance_size;  /* unrounded, after sliding; 0 if unknown */
    uint64_t address;
    SystemRange bodies; /* its categories, in the order of SystemBodyKind, and last its own */
} SystemClassInfo;

SystemRange system_classes(const System *system);
SystemClassInfo system_class(const System *system, SystemClassId cls);
/* The first class of that name, whether or not a world has loaded it. */
SystemClassId system_find_class(const System *system, Bytes name);
/* A class that is exported under a symbol other than _OBJC_CLASS_$_ and its name, as Swift's are. */
SystemClassId system_find_class_by_symbol(const System *system, const char *symbol);
/* The next class with the same name, from another library. */
SystemClassId system_next_namesake(const System *system, SystemClassId cls);

typedef struct {
    const char *name;
    SystemLibraryId library;
    uint32_t since;
    SystemBodyId body; /* its methods, properties and parents */
} SystemProtocolInfo;

SystemRange system_protocols(const System *system);
SystemProtocolInfo system_protocol(const System *system, SystemProtocolId protocol);
SystemProtocolId system_find_protocol(const System *system, Bytes name);

/* ---- Bodies: what a class, a category or a protocol holds ---- */

typedef enum {
    SYSTEM_BODY_CATEGORY,    /* attached at launch, so it competes with the app's categories by read order */
    SYSTEM_BODY_PREATTACHED, /* a category in the cache's list of lists, below all that are attached at launch */
    SYSTEM_BODY_OWN,
    SYSTEM_BODY_PROTOCOL,
} SystemBodyKind;

typedef struct {
    SystemBodyKind kind;
    SystemClassId cls;         /* 0 for a protocol's */
    SystemProtocolId protocol; /* 0 for the other kinds */
    SystemLibraryId library;
    const char *category;   /* NULL if it is none, or its name is not known */
    SystemRange members;    /* for system_member(): its methods, of both sides */
    SystemRange properties; /* for system_property() */
    SystemRange ivars;      /* for system_ivar() */
    SystemRange adoptions;  /* for system_adoption(): the protocols that it adopts or inherits from */
} SystemBodyInfo;

enum {
    SYSTEM_OPTIONAL = 1 << 0, /* of a protocol's method or property */
    SYSTEM_ACCESSOR = 1 << 1, /* the method is declared by a property */
    SYSTEM_UNSURE = 1 << 2,   /* the getter is either `hidden` or `isHidden`, and both are listed with this flag */
};

/* In all of these, `side` is 0 for an instance's and 1 for the class's, as SIDE_INSTANCE and SIDE_CLASS. */
typedef struct {
    const char *name;
    const char *attributes; /* as the runtime has them; the built-in system has only R, G and S */
    int side;
    uint32_t flags;
    uint32_t since;
} SystemPropertyInfo;

typedef struct {
    const char *name;
    const char *type; /* NULL if it has none */
    uint32_t offset;
    uint32_t size;
    uint32_t alignment; /* as a power of two, only for system_slide_ivars(); the reader gives 0 */
} SystemIvarInfo;

SystemBodyInfo system_body(const System *system, SystemBodyId body);
/* 0 where a damaged file names no method. */
SystemMethodId system_member(const System *system, uint32_t number);
SystemPropertyInfo system_property(const System *system, uint32_t number);
SystemIvarInfo system_ivar(const System *system, uint32_t number);
/* A protocol's name. */
const char *system_adoption(const System *system, uint32_t number);

/* ---- Selectors and methods ---- */

typedef struct {
    const char *name;
    /*
     * The source of the built-in iOS table has lost the places of the colons. Such a selector is found by any spelling
     * with the same words and as many colons, and `name` is the likeliest one.
     */
    bool guessed;
    SystemRange methods; /* every method that has it: the classes' first, and then the protocols' */
} SystemSelectorInfo;

SystemRange system_selectors(const System *system);
SystemSelectorInfo system_selector(const System *system, SystemSelectorId selector);
SystemSelectorId system_find_selector(const System *system, Bytes name);

typedef struct {
    const char *selector;
    bool guessed; /* as in SystemSelectorInfo */
    SystemBodyId body;
    int side;
    uint32_t flags;
    uint32_t since;    /* its own, or else that of its class or protocol */
    const char *types; /* NULL if unknown */
    uint64_t address;  /* unslid; 0 if unknown */
    uint32_t size;     /* of its code; 0 if unknown */
} SystemMethodInfo;

SystemRange system_methods(const System *system);
SystemMethodInfo system_method(const System *system, SystemMethodId method);
/* The methods with this selector in these bodies, of both sides, in the order of the bodies. */
SystemRange system_methods_in(const System *system, SystemSelectorId selector, SystemRange bodies);
/* The library's method whose code holds the address. Where its size is unknown, that is the last one before it. */
SystemMethodId system_method_at(const System *system, SystemLibraryId library, uint64_t address);
/* -[Class(Category) selector], or with a protocol's name for the class. */
const char *system_method_name(Arena *arena, const System *system, SystemMethodId method);
