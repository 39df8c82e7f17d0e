/*
 * An *inquiry* looks for the causes of one crash. Each kind of cause has a function below, which adds what the files
 * bear out. why.c calls them, sorts the causes by rank, and makes the rows.
 *
 * To add a cause, give it a Rank and a function, and call that from why.c.
 */
#pragma once

#include "code/image_code.h"
#include "crash/crash.h"
#include "lineage.h"

/* The surest first. */
typedef enum {
    RANK_LAUNCH,
    RANK_ABSENT,         /* the method or class is in a library that the process lacks */
    RANK_ON_A_DUPLICATE, /* the method is on another copy of the class */
    RANK_NOT_IMPLEMENTED,
    RANK_NEWER_OS,
    RANK_SWIZZLE,
    RANK_OTHER_SIDE,

    /* From here on, the files allow the cause, and do not prove it. */
    RANK_RENAMED,
    RANK_SWIFT,
    RANK_DUPLICATED, /* the class has several copies, though none of them has the method */
    RANK_SPELLING,
    RANK_PERHAPS_ABSENT, /* as RANK_ABSENT, if the receiver inherits from the method's class */
    RANK_OTHER_CLASS,
    RANK_COUNT,
} Rank;

typedef struct {
    Rank rank;
    const char *name;    /* as in the row */
    const char *message; /* with no capital of its own and no full stop */
    const char *fix;     /* likewise; empty if none applies */
    Value definition;    /* the method that it is about, or nil */
    Status status;       /* STATUS_FOUND, but for the one row that says why there is no cause */
} Cause;

/* An image that the process does not load: one that is embedded and never linked, or one that was searched. */
typedef struct {
    const Snapshot *world;
    const Image *image;
} AbsentImage;

/* What the inquiries of one query have in common. */
typedef struct {
    VEC(AbsentImage) absent;
    bool has_searched;
    Map dropped_classes; /* the stored names that the log says a nib could not find */
    ValueList findings;  /* of `check`, once a launch failure has needed them */
    bool has_findings;
} Evidence;

typedef struct {
    Query *query;
    const Snapshot *world;
    Arena *arena;
    Evidence *evidence;
    const Crash *crash;
    VEC(Cause) causes;

    /* For an unrecognized selector. */
    const char *selector;
    int side;
    const char *cls;            /* as the crash names it */
    Lineage lineage;            /* of the class that it stands for */
    SystemMethodId declared;    /* the system's method that would answer, or 0 */
    DefinitionList definitions; /* the selector's, in every loaded class */
    Site first_own_frame;       /* without `code` if it is not known */
    bool knows_code;            /* whether the images were read with their references */
    SiteList senders;
} Inquiry;

void inquiry_add(Inquiry *inquiry, Cause cause);
/* `circumstance` continues a sentence that begins with the method and its place. */
void inquiry_blame(Inquiry *inquiry, Rank rank, const char *name, const Snapshot *world, Definition definition,
                   const char *circumstance, const char *fix);
/* Adds the row that says why the files give no cause. `reason` follows "the files cannot tell: ". */
void inquiry_give_up(Inquiry *inquiry, const char *reason, const char *fix);
/* Whether it has a cause that is surer than this rank. */
bool inquiry_has_surer(const Inquiry *inquiry, Rank rank);
/* Whether the method would answer, going by its class's name. A class also answers its root's instance methods. */
bool inquiry_would_answer(const Inquiry *inquiry, const Snapshot *world, Definition definition);
/* "-[NSString length] in Foundation". */
const char *inquiry_system_phrase(const Inquiry *inquiry, SystemMethodId method);
/* Says how the report's OS, or else the app's minimum, is older than `since`. NULL if it is not. */
const char *inquiry_older_os(const Inquiry *inquiry, uint32_t since);

/* absent.c */
void evidence_find_absent_images(Query *query, Evidence *evidence);
void blame_absent_methods(Inquiry *inquiry);
/* For a method that is loaded here, but from an archive that the linker may have left out. */
void blame_archived_method(Inquiry *inquiry, Definition definition);
void explain_nib_class(Inquiry *inquiry);

/* declarations.c */
int blame_missing_implementation(Inquiry *inquiry);
void blame_newer_os(Inquiry *inquiry);
void blame_swift(Inquiry *inquiry);

/* relatives.c */
void blame_duplicates(Inquiry *inquiry, Definition winner);
void blame_other_side(Inquiry *inquiry);
int blame_swizzles(Inquiry *inquiry);
void blame_spelling(Inquiry *inquiry);
void blame_system_spelling(Inquiry *inquiry);

/* strangers.c */
void blame_other_classes(Inquiry *inquiry);

/* launch.c */
int explain_launch_failure(Inquiry *inquiry);
