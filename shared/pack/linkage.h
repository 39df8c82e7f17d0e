/*
 * The facts that tell whether dyld can link an image: what it imports, what it exports, and what is wrong with its
 * load commands. Every linked image has the first two. An image of object files has none of them.
 *
 * PackImage.exports and PackImage.binds hold only classes, which the loader needs. These hold symbols of every kind,
 * and only questions read them (shared/query/linked_symbols.h).
 */
#pragma once

#include "fact.h"

enum {
    IMPORT_WEAK = 1, /* it may be absent, and is then null */
    IMPORT_LAZY = 2, /* a function that is looked up at its first call, and not at launch */
};

typedef struct {
    PackString symbol;
    int32_t ordinal; /* library n of the image, or a PACK_ORDINAL_*. Check it against the image's count of libraries */
    uint32_t flags;
} ImportedSymbol;

/* Each pair of a symbol and an ordinal comes once. */
typedef struct {
    PackStrings strings;
    VEC(ImportedSymbol) symbols;
} Imports;

extern const FactKind FACT_IMPORTS;

/* Read it with exports_find(). */
typedef struct {
    PackStrings strings;
    VEC(uint32_t) trie;      /* the file's export trie as it is, padded with zeros to whole words */
    VEC(PackString) symbols; /* of an old file that has no trie; sorted by strcmp() */
} Exports;

extern const FactKind FACT_EXPORTS;

/* The flags at the start of a trie's terminal node. */
enum { EXPORT_KIND = 3, EXPORT_WEAK = 4, EXPORT_REEXPORT = 8 };

typedef struct {
    bool found;
    uint64_t forward_ordinal;   /* if not 0, the symbol stands for one in that library of the exporter */
    const char *forward_symbol; /* and this is its name there */
} ExportEntry;

/* Looks in the image's own exports, and not in the libraries that it re-exports. */
ExportEntry exports_find(const Exports *exports, const char *symbol);
/* The same in a bare trie. It may be damaged: no read leaves it, and a symbol that it cannot reach is not found. */
ExportEntry export_trie_find(Bytes trie, const char *symbol);

/* These numbers are stored: add, never renumber. */
typedef enum {
    REFUSAL_REPEATED_RUN_PATH = 1,     /* the subject is the path */
    REFUSAL_REPEATED_LIBRARY = 2,      /* the subject is its install name */
    REFUSAL_REPEATED_COMMAND = 3,      /* the subject is the command, such as LC_UUID */
    REFUSAL_MISSING_COMMAND = 4,       /* likewise */
    REFUSAL_MISPLACED_COMMAND = 5,     /* likewise; it belongs in another kind of file */
    REFUSAL_UNKNOWN_COMMAND = 6,       /* the subject is its number */
    REFUSAL_REPEATED_SEGMENT = 7,      /* the subject is the segment's name */
    REFUSAL_SEGMENT_PERMISSIONS = 8,   /* likewise */
    REFUSAL_SEGMENT_NOT_READ_ONLY = 9, /* likewise */
} RefusalKind;

/* Something in the load commands for which dyld refuses the whole file. */
typedef struct {
    uint32_t kind;
    PackString subject;
} Refusal;

/* An image has this fact only if it has something to put in it. */
typedef struct {
    PackStrings strings;
    VEC(Refusal) refusals;
    VEC(PackString) expected_duplicates; /* the class names in an executable's __objc_dupclass */
} LaunchNotes;

extern const FactKind FACT_LAUNCH_NOTES;
