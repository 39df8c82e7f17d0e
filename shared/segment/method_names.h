/* How a method is named for people, in answers, traces and errors. */
#pragma once

#include "resolve.h"

/* -[Class(Category) selector], with the category that the source had where the file still tells. */
const char *definition_name(Arena *arena, const Snapshot *snapshot, Definition definition);
/* The owner's label, or for a category with no owner the name of the class that it was written for. */
const char *definition_class(Arena *arena, const Snapshot *snapshot, Definition definition);
