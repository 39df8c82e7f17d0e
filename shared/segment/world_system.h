/*
 * The system as one world sees it. `world->system` knows every library of the OS, but a process has only those that it
 * links, and a class or category of any other does not exist for it.
 *
 * The built-in system does not know all that each library links. So all of it is *visible* in every world, though only
 * some of its libraries are known to be *loaded*. In a complete system the two are the same.
 */
#pragma once

#include "snapshot.h"

bool world_has_loaded(const Snapshot *world, SystemLibraryId library);
bool world_sees_library(const Snapshot *world, SystemLibraryId library);

/* The visible class of that name. */
SystemClassId world_find_system_class(const Snapshot *world, Bytes name);
/* What a placeholder stands for; 0 for any other class, and for a placeholder that the system does not know. */
SystemClassId class_system_class(const Snapshot *world, const Class *cls);

/* The winner among the visible bodies of one side of one class. The world's own categories are left aside. */
SystemMethodId world_system_method(const Snapshot *world, SystemClassId cls, int side, SystemSelectorId selector);
/* The same for the class or else its nearest ancestor. A class method can be an instance method of the root. */
SystemMethodId world_inherited_system_method(const Snapshot *world, SystemClassId cls, int side, Bytes selector);
/* Whether any visible class, or any protocol, has a method with this selector. */
bool world_system_has_selector(const Snapshot *world, Bytes selector);
