/* What the questions share: every method that an image or a class defines, and names that hold across builds. */
#pragma once

#include "resolve.h"
#include "value.h"

/* The MethodLists of an image's classes and categories, whether or not the image is linked. */
RefList image_method_lists(Arena *arena, const Snapshot *snapshot, const Image *image);
/* Each selector that a side's own lists and its categories define, once, in search order. */
RefList side_selectors(Arena *arena, const Snapshot *snapshot, const Class *cls, int side);

/* The name that the class has in its file; "?" if it has none. */
const char *class_stored_name(const Snapshot *snapshot, const Class *cls);
/* Likewise for the class that a method was written for. */
const char *definition_stored_class(const Snapshot *snapshot, Definition definition);
/* The category that the source had, as far as the file tells; or NULL. */
const char *definition_source_category(const Snapshot *snapshot, Definition definition);
/* -[Class(Category) selector] with the stored class name, as a symbol table has it. `category` may be NULL. */
const char *definition_symbol(Arena *arena, const Snapshot *snapshot, Definition definition, const char *category);
/* Its archive member if it has one, else its image. */
const char *definition_place(const Snapshot *snapshot, Definition definition);
/* "-[Class(Category) selector] in Place". */
const char *definition_phrase(Arena *arena, const Snapshot *snapshot, Definition definition);
/* Whether it is a +load: all of those are called, so none hides another. */
bool definition_is_load(const Snapshot *snapshot, Definition definition);
/* Whether the runtime supplies it, and no file or client. */
bool definition_is_implicit(const Snapshot *snapshot, Definition definition);

/* The class that holds a name, then those that lost it, in read order. */
RefList class_copies(Arena *arena, const Snapshot *snapshot, const Class *holder);
/* The file's name without its folders. */
const char *image_file_name(const Snapshot *snapshot, Ref image);
/* Name@image for each category that waits under a side, oldest first. */
Value query_waiting_categories(Arena *arena, const Snapshot *world, const Class *cls, int side);
