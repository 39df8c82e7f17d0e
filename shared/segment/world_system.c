/* Searches the system, leaving out the libraries that a world has not loaded. */
#include "world_system.h"

bool world_has_loaded(const Snapshot *world, SystemLibraryId library)
{
    (void)world;
    return library != 0;
}

bool world_sees_library(const Snapshot *world, SystemLibraryId library)
{
    return !system_is_complete(&world->system) || world_has_loaded(world, library);
}

SystemClassId world_find_system_class(const Snapshot *world, Bytes name)
{
    const System *system = &world->system;
    SystemClassId cls = system_find_class(system, name);
    while (cls && !world_sees_library(world, system_class(system, cls).library))
        cls = system_next_namesake(system, cls);
    return cls;
}

SystemClassId class_system_class(const Snapshot *world, const Class *cls)
{
    return cls->flags & CLASS_PLACEHOLDER ? world_find_system_class(world, bytes_of(AT(char, world, cls->name))) : 0;
}

SystemMethodId world_system_method(const Snapshot *world, SystemClassId cls, int side, SystemSelectorId selector)
{
    const System *system = &world->system;
    SystemRange candidates = system_methods_in(system, selector, system_class(system, cls).bodies);
    SYSTEM_EACH (method, candidates) {
        SystemMethodInfo info = system_method(system, method);
        if (info.side == side && world_sees_library(world, system_body(system, info.body).library))
            return method;
    }
    return 0;
}

SystemMethodId world_inherited_system_method(const Snapshot *world, SystemClassId cls, int side, Bytes selector)
{
    SystemSelectorId number = system_find_selector(&world->system, selector);
    while (number && cls) {
        SystemMethodId method = world_system_method(world, cls, side, number);
        if (method)
            return method;
        SystemClassId superclass = system_class(&world->system, cls).superclass;
        if (!superclass && side == SIDE_CLASS)
            side = SIDE_INSTANCE;
        else
            cls = superclass;
    }
    return 0;
}

bool world_system_has_selector(const Snapshot *world, Bytes selector)
{
    const System *system = &world->system;
    SystemRange methods = system_selector(system, system_find_selector(system, selector)).methods;
    SYSTEM_EACH (method, methods) {
        SystemBodyInfo body = system_body(system, system_method(system, method).body);
        if (body.protocol)
            return true;
        if (world_sees_library(world, body.library) &&
            world_sees_library(world, system_class(system, body.cls).library))
            return true;
    }
    return false;
}
