/*
 * The loader applies stored operations to a segment. It is given either one new operation, to append to the live
 * segment, or all of a world's, to replay into a new one; the answers are the same either way.
 *
 * It writes as it goes, since nothing shows before the commit is published. So a loader that fails after writing is
 * not rolled back: it is thrown away, and the next write replays. docs/formats.md describes the operations.
 */
#pragma once

#include "libraries.h"
#include "pack.h"
#include "resolve.h"
#include "traces.h"
#include "value.h"
#include "writer.h"

typedef struct {
    uint64_t sequence;
    Value body;
    bool required;       /* if it cannot be applied, that is the write's error */
    const char *skipped; /* why it could not be applied */
} Operation;

typedef VEC(Operation) OperationList;

/* One call of loader_apply(). */
typedef struct {
    Arena *arena; /* for what the call gives back */
    OperationList operations;
    uint64_t generation;
    size_t byte_limit; /* 0 for none */
    unsigned slack;    /* doubles the room that is reserved, so many times */
    int (*fetch)(void *context, Arena *arena, const char *digest, Bytes *blob, Error *error);
    void *context;
    Map decoded;     /* digest to PackImage, for those that the caller has at hand */
    Map fresh;       /* the keys of the images to trace */
    unsigned traced; /* a bit for each Trace */

    ValueList traces;
    FieldList result;  /* of a required change */
    Operation *failed; /* the batch that an error belongs to */
    bool needs_replay; /* the operation changes what is already visible */
    bool unchanged;    /* the required change was so already */
} Application;

typedef struct LoadedImage {
    Linkable link;
    const char *digest;
    uint64_t sequence;
    Ref ref, classes;
    uint32_t load_position, init_position, label_depth;
    PackRole role;
    bool linked, weak_defines, no_weak_imports, keep_going;
    struct LoadedImage *same_label;
    uint32_t library_count;
    struct LoadedImage **libraries; /* NULL where absent */
    uint32_t *library_flags;
    uint64_t visited; /* by which search for a symbol */

    /* Only during the loader_apply() that reads it. */
    const PackImage *pack;
    ValueList resolved;
    Ref *selectors, *strings;    /* by PackString, as they are met */
    struct HashedString *hashed; /* by PackString */
    Ref *bound;                  /* by bind: 1 + what it gives */
    Operation *operation;
    bool fresh;
} LoadedImage;

typedef VEC(LoadedImage *) ImageList;

typedef struct {
    uint64_t sequence;
    uint32_t number;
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

typedef struct Loader {
    Arena arena; /* lasts as long as the loader */
    Writer writer;
    uint64_t last_sequence;
    VEC(Skipped) skipped;

    LibraryIndex libraries; /* the linked images */
    Map images;             /* key to LoadedImage, unlinked ones too */
    Map images_by_ref, images_by_label;
    Map batches; /* the digest of a batch's inputs, to its LoadedBatch */
    LoadedImage *executable;
    const char *system_digest;

    Map exports;           /* symbol to its chain of Exports */
    Map missing_libraries; /* last path components; the arrival of one means a replay */
    Map missing_symbols;   /* likewise */
    Map filled;            /* the name that a placeholder had, to the Class that a later batch gave */
    uint64_t searches;
    Map loaded;  /* the classes whose +load has been scheduled */
    Map waiting; /* the classes in unattachedCategories */
    Map futures; /* name to an unfilled Future */
    Map dynamic; /* name to DynamicClass */

    /* Only during loader_apply(). */
    Application *call;
    Arena temp;
    Error *error;
    bool tracing;
} Loader;

int loader_new(Loader **created, Error *error);
void loader_free(Loader *loader);
/* Unless the change was so already, success leaves a commit for writer_publish(). */
int loader_apply(Loader *loader, Application *call, Error *error);
/* Whether it has written since its last commit, and so must be thrown away. */
bool loader_is_spoiled(const Loader *loader);
/* Whether an error lies in the operation, rather than in memory, the store or a limit. */
bool loader_error_is_lasting(int result);
