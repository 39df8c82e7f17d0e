/*
 * Joins each class to its superclass, and each category to its class. Libraries are read one at a time and in no
 * useful order, so these links are noted as they are met, and followed once all the libraries are known.
 */
#pragma once

#include "map.h"
#include "system_builder.h"

/* A pointer to a class, in one of three forms. Zeroed, it is null. */
typedef struct {
    SystemClassId cls; /* a class of the same library */
    uint64_t address;  /* one elsewhere in the shared cache */

    /* Or an import of a loose library. */
    const char *symbol;
    const char *library; /* the path of the one that should export it */
    bool flat;           /* failing that, any library may */
    bool weak;
} ClassPointer;

typedef struct ClassLinks ClassLinks;

/* These keep the texts that they are given. */
ClassLinks *class_links_new(Arena *arena, SystemBuilder *builder);
void class_links_add_library(ClassLinks *links, const char *path);
void class_links_add_alias(ClassLinks *links, const char *path, const char *alias);
void class_links_add_reexport(ClassLinks *links, const char *path, const char *reexported);
void class_links_add_export(ClassLinks *links, const char *path, const char *symbol, ClassPointer target);
/* For a class of the shared cache, which others point to by address. */
void class_links_add_address(ClassLinks *links, uint64_t address, SystemClassId cls);

void class_links_note_superclass(ClassLinks *links, SystemClassId cls, ClassPointer superclass);
/* `kind` and `rank` are as in system_set_body_class(). */
void class_links_note_category(ClassLinks *links, SystemBodyId body, ClassPointer cls, SystemBodyKind kind,
                               uint32_t rank);

/*
 * Gives the builder every link. As in the runtime, a class whose superclass is missing is left out, and so is a
 * category whose class is. Returns a warning if any of those was linked strongly, or else NULL.
 */
const char *class_links_follow(ClassLinks *links);
