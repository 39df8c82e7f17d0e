/*
 * The system as one world sees it. `world->system` knows every library of the OS, but a process has only those that it
 * links, and a class or category of any other does not exist for it.
 *
 * The built-in system does not know all that each library links. So all of it is *visible* in every world, though only
 * some of its libraries are known to be *loaded*. In a complete system the two are the same.
 */
#pragma once

#include "snapshot.h"

/* The library that a load command of one of the world's images names; 0 if the system has none. */
SystemLibraryId world_find_system_library(const Snapshot *world, const char *install_name);
/* Its place in the read order. It is zeroed for a library that is not known to be loaded. */
const SystemLoad *world_system_load(const Snapshot *world, SystemLibraryId library);
bool world_has_loaded(const Snapshot *world, SystemLibraryId library);
bool world_sees_library(const Snapshot *world, SystemLibraryId library);

/* Where an import from one of a complete system's libraries is sought: in it, then in what it re-exports. */
typedef struct {
    VEC(SystemLibraryId) libraries; /* depth-first */
    bool is_whole; /* otherwise the system lacks one of them, so a symbol that is not found may still exist */
} SystemExports;

SystemExports system_exports_of(Arena *arena, const System *system, SystemLibraryId library);
/* The first of those libraries that has the symbol, or 0. */
SystemLibraryId system_find_exporter(const System *system, const SystemExports *exports, const char *symbol);

/* The visible class of that name. Of several, it is the one that is read first. */
SystemClassId world_find_system_class(const Snapshot *world, Bytes name);
/* The visible class that a placeholder stands for; 0 for any other class, and where the system does not know it. */
SystemClassId class_system_class(const Snapshot *world, const Class *cls);

/* Whether a search of their class comes to one body before another. Both must be visible. */
bool world_searches_body_first(const Snapshot *world, SystemBodyId first, SystemBodyId second);
/* The winner among the visible bodies of one side of one class. The world's own categories are left aside. */
SystemMethodId world_system_method(const Snapshot *world, SystemClassId cls, int side, SystemSelectorId selector);
/* The same for the class or else its nearest ancestor. A class method can be an instance method of the root. */
SystemMethodId world_inherited_system_method(const Snapshot *world, SystemClassId cls, int side, Bytes selector);
/* Whether a system's method is searched before one of the world's lists, of the same side of the same class. */
bool system_method_precedes(const Snapshot *world, SystemMethodId method, const MethodList *list);
/* Whether any visible class, or any protocol, has a method with this selector. */
bool world_system_has_selector(const Snapshot *world, Bytes selector);
