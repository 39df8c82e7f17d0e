/* Reads one library of the OS, cached or loose, and hands all that it holds to the system's builder. */
#pragma once

#include "class_links.h"
#include "image.h"

/* A system in the making. */
typedef struct {
    Arena *arena;
    SystemBuilder *builder;
    ClassLinks *links;
    Map libraries; /* the SystemLibraryId of each path and alias */
} SystemDraft;

/*
 * Call it under the image's guard, once the image has its header and its regions. Each link in image->pack.libraries
 * must be a path from the root, where one is known. The draft keeps `path`, and nothing of the image.
 */
void library_add(SystemDraft *draft, MappedImage *image, const char *path);
/* Does nothing if `path` is no library's, or if the alias is taken. The draft keeps `alias`. */
void library_add_alias(SystemDraft *draft, const char *path, const char *alias);
