/* What the loader is asked, and what it remembers between calls. loader.h has the calls, and steps.h their parts. */
#pragma once

#include "libraries.h"
#include "operation.h"
#include "resolve.h"
#include "traces.h"
#include "writer.h"

/* What a required change has to tell. It points into the segment. */
typedef struct {
    uint32_t offset;         /* of an added ivar */
    bool is_provisional;     /* that offset, since the real size of a superclass is not known */
    bool has_previous;       /* replace_method found a method to replace */
    Implementation previous; /* what that method ran */
    Definition exchanged[2];
} ChangeResult;

/* One call of loader_apply(). */
typedef struct {
    Arena *arena; /* for what the call gives back */
    OperationList operations;
    uint64_t generation; /* of the new Commit */
    size_t byte_limit;   /* 0 for none */

    Map decoded; /* digest to PackImage, for the images that the caller has at hand */
    /* Gives any other, encoded. May be NULL if there is none. */
    int (*fetch)(void *context, Arena *arena, const char *digest, Bytes *blob, Error *error);
    /* Gives the system file of a Batch.system_digest. It must stay mapped while the loader or its segments last. */
    int (*open_system)(void *context, const char *digest, System *system, Error *error);
    void *context;

    unsigned traced;   /* a bit for each Trace */
    Map traced_images; /* the keys of the images whose steps are traced */

    /* What it gives back. It also sets `skipped` in each operation that it passes over. */
    PackTexts traces;
    ChangeResult result;
} LoadRequest;

/* What the loader keeps about an image, beside its Image record, in order to bind later ones. */
typedef struct LoadedImage {
    Linkable link;
    const char *digest;
    uint64_t sequence; /* of its batch's operation */
    Ref ref;           /* its Image */
    Ref classes;       /* its first Class */
    uint32_t load_position, init_position;
    PackRole role;
    bool linked, weak_defines, no_weak_imports, keep_going;
    bool has_link_facts; /* its imports and exports, which a pack of format 1 lacks */
    PackTexts resolved;
    Bytes search; /* as in PackPlacement */

    uint32_t label_depth;           /* how many components of its key its label has */
    struct LoadedImage *same_label; /* the next image with the same file name */

    uint32_t library_count;
    struct LoadedImage **libraries; /* NULL where absent */
    uint32_t *library_flags;
    uint64_t visited; /* by which search for a symbol */

    /* Only during the loader_apply() that reads it. */
    const PackImage *pack;
    const SearchRecord *search_record; /* `search`, decoded; or NULL */
    Ref *selectors, *strings;          /* by PackString, as they are met */
    struct HashedString *hashed;       /* by PackString */
    Ref *bound;                        /* by bind: 1 + what it gives */
    Operation *operation;
    bool is_traced;
} LoadedImage;

typedef VEC(LoadedImage *) ImageList;

typedef struct {
    uint64_t sequence;
    uint32_t number; /* from 1 */
    ImageList images;
    bool has_dependencies;
} LoadedBatch;

typedef struct {
    Ref cls;
    uint64_t sequence; /* of the operation that allocated it */
    bool exchanged;    /* other classes may hold its implementations */
} DynamicClass;

typedef struct {
    uint64_t sequence;
    const char *reason;
} Skipped;

/*
 * To undo a call, the loader puts back a copy of itself, and rewinds its arena, which restores the maps. Whatever else
 * changes in an older record in that arena must first be given to arena_remember().
 */
typedef struct Loader {
    Arena arena; /* lasts as long as the loader */
    Writer writer;
    struct LoaderUndo *undo; /* from loader_apply() until the call is kept or undone */
    uint64_t last_sequence;
    VEC(Skipped) skipped;

    LibraryIndex libraries; /* the linked images */
    Map images;             /* key to LoadedImage, unlinked ones too */
    Map images_by_ref, images_by_label;
    Map batches; /* the digest of a batch's inputs, to its LoadedBatch */
    LoadedImage *executable;

    Map exports;           /* symbol to its chain of Exports */
    Map missing_libraries; /* last path components; the arrival of one means a replay */
    Map settled_libraries; /* likewise, but only if it is given: see link_is_settled_at_launch() */
    Map missing_symbols;   /* likewise */
    Map filled;            /* the name that a placeholder had, to the Class that a later batch gave */
    uint64_t searches;     /* how many searches for a symbol there have been; an undo leaves it */
    Map loaded;            /* the classes whose +load has been scheduled */
    Map waiting;           /* the classes in unattachedCategories */
    Map futures;           /* name to an unfilled Future */
    Map dynamic;           /* name to DynamicClass */

    /* Only during loader_apply(). */
    LoadRequest *request;
    Arena temp;
    Error *error;
    Operation *at_fault; /* the batch that an error would belong to */
    bool tracing;
} Loader;
