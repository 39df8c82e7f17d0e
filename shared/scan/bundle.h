/* Apple's folders that act as one thing: .app, .framework, .appex and the like. */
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
/* The outermost bundle that a file lies in, such as the app around an extension's framework. NULL if none. */
File *bundle_outermost(const File *file);

typedef struct {
    File *file;   /* its executable */
    File *bundle; /* NULL for a loose file */
} Embedded;

typedef VEC(Embedded) EmbeddedList;

/* The code inside a bundle, but for its own executable. It looks into frameworks, and into no other inner bundle. */
void bundle_list_embedded(Arena *arena, File *bundle, File *executable, EmbeddedList *list);
