/* Apple's folders that act as one thing: .app, .framework, .appex, .xcframework and the like. */
#pragma once

#include "files.h"

/* Whether the name says that it is a bundle of code. */
bool bundle_is_named(const File *folder);
/* NULL if the folder is no bundle, or has no executable. It need not be Mach-O. */
File *bundle_executable(Arena *arena, File *folder);
/* Its Info.plist, if it has one that libplist cannot read; bundle_executable() then goes by the layout alone. */
File *bundle_unreadable_plist(Arena *arena, File *folder);
/* The folder of the framework whose library this is, or NULL. */
File *bundle_framework_of(const File *library);

typedef struct {
    File *file;   /* its executable */
    File *bundle; /* NULL for a loose file */
} Embedded;

typedef VEC(Embedded) EmbeddedList;

/* The code inside a bundle, but for its own executable. It looks into frameworks, and into no other inner bundle. */
void bundle_list_embedded(Arena *arena, File *bundle, File *executable, EmbeddedList *list);

/* Picks an xcframework's library or framework. `arch` and `platform` may be NULL. */
int bundle_choose_variant(Arena *arena, File *xcframework, const char *arch, const char *platform, File **variant,
                          Error *error);
