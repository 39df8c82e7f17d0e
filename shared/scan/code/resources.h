/* Finds the names in a bundle's nibs, storyboards, Core Data models and property lists. */
#pragma once

#include "files.h"
#include "words.h"

/* Whether a file of this name, or at this path, is one of those. */
bool resource_may_name_code(const char *path);

/*
 * Adds the words of the bundle whose executable this is, each once; none for a loose file. If a resource cannot be
 * read, this reads the others and then fails: the user must be told, since whatever it names will seem unused.
 */
int resources_read(Arena *arena, File *executable, WordsFound *words, Error *error);
