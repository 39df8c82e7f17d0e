/*
 * What questions know of an image's code: its functions, their names, and what each refers to. It rests on the fact
 * "references" (shared/pack/references.h). Indexes into it are made on first use, and last as long as the query.
 *
 * Whatever can fail here does so with ERROR_REFUSED if an image was read without its references, and the message says
 * how to get them. Ask code_is_known() first where references only add to an answer.
 */
#pragma once

#include "check/finding.h"
#include "references.h"

typedef struct ImageCode {
    const Snapshot *world;
    const Image *image;
    const References *facts;

    /* For image_code.c. */
    Arena *arena;
    Map targets[TARGET_KIND_COUNT]; /* 1 + an index, by name */
    bool targets_are_mapped[TARGET_KIND_COUNT];
    uint32_t *function_targets; /* likewise, by function */
    uint32_t *first_user;       /* by target: where its run of `users` starts */
    struct CodeUser *users;
    struct FunctionMethod **methods; /* by function */
} ImageCode;

/* A place in the code. */
typedef struct {
    ImageCode *code;
    const CodeFunction *function; /* NULL where only the image is known */
    uint32_t use;                 /* USE_ flags, where the site was found as the user of something */
} Site;

typedef VEC(Site) SiteList;

typedef VEC(ImageCode *) ImageCodes;

/* Whether every loaded image was read with its references. An image that nothing links is not loaded. */
bool code_is_known(const Snapshot *world);
/* Whether its architecture is one whose references come with their functions: arm64, arm64e or x86_64. */
bool code_is_decoded(const Snapshot *world);
/* From here on, this query makes do with FACT_BRIEF_REFERENCES where an image has only that. For `check` alone. */
void code_accept_brief(Query *query);
int code_of_image(Query *query, const Snapshot *world, const Image *image, ImageCode **code);
/* In read order. */
int code_of_loaded_images(Query *query, const Snapshot *world, ImageCodes *codes);

/* Adds every site in the loaded images that refers to a selector, a class (by its stored name) or a symbol. */
int code_find_users(Query *query, const Snapshot *world, TargetKind kind, const char *name, Arena *arena,
                    SiteList *sites);

/* The site of the function that holds an unslid address; its `function` is NULL if none does. */
Site code_site_at(ImageCode *code, uint64_t address);
/* Whether the function refers to this. False for a site without a function. */
bool site_refers_to(Site site, TargetKind kind, const char *name);

/*
 * Whether it is the +load of libarclite, which the linker adds to every image that is built for an old OS. That patches
 * the system's classes only on an OS that lacks their methods, so it is none of the app's doing.
 */
bool site_is_arclite(Site site);

typedef VEC(const char *) TargetNames;

/* The names of the function's targets of one kind, in the order of their first use. */
TargetNames site_targets(Arena *arena, Site site, TargetKind kind);

/* -[Class(Category) selector] for a method, else its symbol; NULL if it has neither. */
const char *site_function_name(Arena *arena, Site site);
/* The same, else its address as "0x4a10", else "code" for a site without a function. */
const char *site_name(Arena *arena, Site site);
/* The archive member or object file that it comes from, or NULL. A link map gives these to a linked image too. */
const char *site_member(Site site);
Party site_party(Site site);
/* "-[Till checkout:] in Shop", and with a member "-[Till checkout:] in Shop (from libPay.a(Till.o))". */
const char *site_phrase(Arena *arena, Site site);

/* The fields that rows give for a site: function (its name or nil), address, image, member, and place (the last
 * two in words). */
Value site_row(Arena *arena, Site site);

/* A method whose code a function is. There are several where the linker has folded identical code. */
typedef struct FunctionMethod {
    Definition definition;
    struct FunctionMethod *next;
} FunctionMethod;

/* NULL if the function is no method. */
const FunctionMethod *site_methods(Site site);

/* For those who walk the facts themselves. A target is known by its index. */

enum { NO_TARGET = -1 };

static inline const char *code_target_name(const ImageCode *code, uint32_t target)
{
    return pack_strings_at(&code->facts->strings, code->facts->targets.items[target].name);
}

/* NO_TARGET if the image does not refer to it. */
int64_t code_find_target(ImageCode *code, TargetKind kind, const char *name);
/* Likewise, for one of its own functions. */
int64_t code_target_of_function(ImageCode *code, const CodeFunction *function);
/* Adds each function that refers to a target, in address order; if none does, then the image alone. */
void code_add_users(ImageCode *code, int64_t target, Arena *arena, SiteList *sites);

typedef VEC(const CodeReference) CodeReferences;
typedef VEC(const SelectorArgument) SelectorArguments;

/* Views of a function's part of each table, to read with VEC_EACH. They are empty for a site without a function. */
CodeReferences site_references(Site site);
SelectorArguments site_arguments(Site site);
