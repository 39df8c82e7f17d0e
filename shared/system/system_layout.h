/*
 * The bytes of a system file, which only its reader and its builder see. docs/system.md describes them too; change
 * SYSTEM_FORMAT with them.
 *
 * A header is followed by sections, each an array of one kind of record. Records refer to each other by number and to
 * texts by offset, so the file can be mapped anywhere. All is little-endian. Record 0 of every numbered section is
 * zeroed and stands for none, as does text 0.
 */
#pragma once

#include "hash.h"
#include "system.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file is read in place");

#define SYSTEM_MAGIC "objcdsys"

/* An offset into SECTION_TEXTS. */
typedef uint32_t StoredText;

typedef struct {
    StoredText path;
    StoredText name;
    uint8_t uuid[SYSTEM_UUID_SIZE];
    uint64_t base_address;
    uint64_t end_address;
    SystemRange links;
    SystemRange exports;
    SystemRange code; /* in SECTION_BY_ADDRESS */
    uint32_t since;
    uint32_t unused;
} StoredLibrary;

/* A library's path or alias, or a class's symbol. */
typedef struct {
    StoredText name;
    uint32_t target;
} StoredName;

/* No real hierarchy comes near this. */
enum { SYSTEM_DEPTH_LIMIT = 255 };

typedef struct {
    StoredText name;
    SystemLibraryId library;
    SystemClassId superclass;
    SystemClassId namesake; /* always a higher number, so that a damaged file cannot make a cycle */
    uint16_t flags;
    uint8_t depth; /* a superclass's is always lower, for the same reason */
    uint8_t unused;
    uint32_t since;
    SystemRange bodies;
    uint64_t address;
    uint32_t instance_size;
    uint32_t unused_too;
} StoredClass;

typedef struct {
    StoredText name;
    SystemLibraryId library;
    uint32_t since;
    SystemBodyId body;
} StoredProtocol;

/* Each of its lists ends where that of the next body starts. So one more record follows the last body. */
typedef struct {
    uint32_t kind;
    uint32_t owner; /* a class, or a protocol */
    SystemLibraryId library;
    StoredText category;
    uint32_t first_member;
    uint32_t first_property;
    uint32_t first_ivar;
    uint32_t first_adoption;
} StoredBody;

typedef struct {
    StoredText name;
    StoredText attributes;
    uint32_t since;
    uint16_t side;
    uint16_t flags;
} StoredProperty;

typedef struct {
    StoredText name;
    StoredText type;
    uint32_t offset;
    uint32_t size;
} StoredIvar;

/* Its methods end where those of the next selector start. So one more record follows the last selector. */
typedef struct {
    StoredText name;
    SystemMethodId first_method;
} StoredSelector;

/* Methods are sorted by selector and then by body, so one binary search finds those of one class. */
typedef struct {
    SystemSelectorId selector;
    SystemBodyId body;
    uint32_t since;
    uint16_t side;
    uint16_t flags;
} StoredMethod;

/* The rest of the method of the same number. The built-in system has none of these. */
typedef struct {
    uint64_t address;
    StoredText types;
    uint32_t size;
} StoredCode;

/* Of a hash table with linear probing. It is empty if `number` is 0. */
typedef struct {
    uint32_t hash;
    uint32_t number;
} StoredSlot;

/* Each section's name, and the type of its records. */
#define SYSTEM_SECTIONS(X)                                                                    \
    X(SECTION_TEXTS, char)                    /* each ends in a NUL */                        \
    X(SECTION_LIBRARIES, StoredLibrary)       /* in the order of adding */                    \
    X(SECTION_PATHS, StoredName)              /* to libraries */                              \
    X(SECTION_LINKS, SystemLink)              /* by library */                                \
    X(SECTION_EXPORTS, uint64_t)              /* hashes of symbols, by library and sorted */  \
    X(SECTION_CLASSES, StoredClass)           /* in the order of adding */                    \
    X(SECTION_CLASS_SYMBOLS, StoredName)      /* to classes */                                \
    X(SECTION_PROTOCOLS, StoredProtocol)      /* in the order of adding */                    \
    X(SECTION_BODIES, StoredBody)             /* by class in search order; then protocols' */ \
    X(SECTION_MEMBERS, SystemMethodId)        /* by body */                                   \
    X(SECTION_PROPERTIES, StoredProperty)     /* by body */                                   \
    X(SECTION_IVARS, StoredIvar)              /* by body */                                   \
    X(SECTION_ADOPTIONS, StoredText)          /* by body */                                   \
    X(SECTION_SELECTORS, StoredSelector)      /* the exact ones, then the guessed ones */     \
    X(SECTION_METHODS, StoredMethod)          /* by selector, then by body */                 \
    X(SECTION_CODE, StoredCode)               /* as the methods */                            \
    X(SECTION_BY_ADDRESS, SystemMethodId)     /* by library, then by address */               \
    X(SECTION_PATH_TABLE, StoredSlot)         /* to SECTION_PATHS */                          \
    X(SECTION_CLASS_TABLE, StoredSlot)        /* to the first class of each name */           \
    X(SECTION_CLASS_SYMBOL_TABLE, StoredSlot) /* to SECTION_CLASS_SYMBOLS */                  \
    X(SECTION_PROTOCOL_TABLE, StoredSlot)     /* to protocols */                              \
    X(SECTION_SELECTOR_TABLE, StoredSlot)     /* to selectors; a guessed one by its folded name */

#define SECTION_NAME(name, Record) name,
typedef enum { SYSTEM_SECTIONS(SECTION_NAME) SECTION_COUNT } SystemSection;
#undef SECTION_NAME

static inline size_t section_record_size(SystemSection section)
{
#define SECTION_RECORD_SIZE(name, Record) sizeof(Record),
    static const uint8_t sizes[] = {SYSTEM_SECTIONS(SECTION_RECORD_SIZE)};
#undef SECTION_RECORD_SIZE
    return sizes[section];
}

enum { SECTION_ALIGNMENT = 8 };

/* The first two fields stay where they are in every format. */
typedef struct SystemHeader {
    char magic[8];
    uint32_t format;
    uint32_t size;   /* of the file */
    char digest[40]; /* of all that follows it, padded with NULs */
    uint32_t complete;
    uint32_t os_version;
    StoredText platform;
    StoredText arch;
    SystemSelectorId first_guessed;
    uint32_t unused;
    struct {
        uint32_t offset;
        uint32_t count; /* of records */
    } sections[SECTION_COUNT];
} SystemHeader;

_Static_assert(sizeof(SystemHeader) == 256 && sizeof(StoredLibrary) == 72 && sizeof(StoredClass) == 48, "stored sizes");
_Static_assert(sizeof(StoredProtocol) == 16 && sizeof(StoredBody) == 32 && sizeof(StoredName) == 8, "stored sizes");
_Static_assert(sizeof(StoredProperty) == 16 && sizeof(StoredIvar) == 16 && sizeof(SystemLink) == 8, "stored sizes");
_Static_assert(sizeof(StoredSelector) == 8 && sizeof(StoredMethod) == 16 && sizeof(StoredCode) == 16, "stored sizes");

static inline uint64_t stored_hash(Bytes text)
{
    return XXH3_64bits(text.data, text.size);
}

/* Where the search for a hash starts. */
static inline uint32_t stored_slot_for(uint32_t hash, uint32_t slot_count)
{
    return (uint32_t)((uint64_t)hash * slot_count >> 32);
}

/* No selector of Apple's is half as long. */
enum { FOLDED_LIMIT = 1024 };

/*
 * What the source of the iOS table keeps of a selector: its words run together, and the number of its colons. So
 * `setValue:forKey:` gives `setValueForKey::`. The result is empty if the selector is too long.
 */
Bytes selector_fold(Bytes selector, char folded[FOLDED_LIMIT]);

/* Works out what the header's digest should be. */
void system_digest(const SystemHeader *file, char digest[SYSTEM_DIGEST_SIZE]);
