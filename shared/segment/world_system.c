/* Searches the system, leaving out the libraries that a world has not loaded. */
#include "world_system.h"

#include "map.h"

#include <limits.h>
#include <stdio.h>

SystemLibraryId world_find_system_library(const Snapshot *world, const char *install_name)
{
    const System *system = &world->system;
    char path[PATH_MAX];
    /* The loader has decided by the run paths that such a library is the system's. */
    if (text_starts_with(install_name, "@rpath/")) {
        const char *name = install_name + strlen("@rpath/");
        snprintf(path, sizeof path, "/usr/lib/%s%s", text_starts_with(name, "libswift") ? "swift/" : "", name);
        return system_find_library(system, path);
    }
    /* A Catalyst process takes the iOS twin of a library where a Mac has one. */
    if (text_equal(text_at(world, world->commit->platform), "maccatalyst")) {
        snprintf(path, sizeof path, "/System/iOSSupport%s", install_name);
        SystemLibraryId twin = system_find_library(system, path);
        if (twin)
            return twin;
    }
    return system_find_library(system, install_name);
}

const SystemLoad *world_system_load(const Snapshot *world, SystemLibraryId library)
{
    static const SystemLoad not_loaded;
    Array loads = world->commit->system_loads;
    return library < loads.count ? ITEMS(SystemLoad, world, loads) + library : &not_loaded;
}

bool world_has_loaded(const Snapshot *world, SystemLibraryId library)
{
    return world_system_load(world, library)->read_position != 0;
}

bool world_sees_library(const Snapshot *world, SystemLibraryId library)
{
    return !system_is_complete(&world->system) || world_has_loaded(world, library);
}

SystemExports system_exports_of(Arena *arena, const System *system, SystemLibraryId library)
{
    SystemExports exports = {.is_whole = true};
    VEC(SystemLibraryId) stack = {0};
    Map seen = {0};
    VEC_PUSH(arena, &stack, library);
    while (stack.count) {
        SystemLibraryId next = stack.items[--stack.count];
        if (!map_add_number(arena, &seen, next))
            continue;
        VEC_PUSH(arena, &exports.libraries, next);
        /* A simulator's libSystem re-exports libraries of the Mac that it runs on. */
        if (!next)
            exports.is_whole = false;
        SystemRange links = system_library(system, next).links;
        for (uint32_t number = links.end; number > links.first; number--) {
            SystemLink link = system_link(system, number - 1);
            if (link.flags & SYSTEM_LINK_REEXPORT)
                VEC_PUSH(arena, &stack, link.library);
        }
    }
    return exports;
}

SystemLibraryId system_find_exporter(const System *system, const SystemExports *exports, const char *symbol)
{
    VEC_EACH (library, &exports->libraries)
        if (system_library_exports(system, *library, symbol))
            return *library;
    return 0;
}

static uint32_t read_position(const Snapshot *world, SystemLibraryId library)
{
    return world_system_load(world, library)->read_position;
}

SystemClassId world_find_system_class(const Snapshot *world, Bytes name)
{
    const System *system = &world->system;
    SystemClassId first = 0;
    uint32_t first_position = 0;
    for (SystemClassId cls = system_find_class(system, name); cls; cls = system_next_namesake(system, cls)) {
        SystemLibraryId library = system_class(system, cls).library;
        if (world_sees_library(world, library) && (!first || read_position(world, library) < first_position)) {
            first = cls;
            first_position = read_position(world, library);
        }
    }
    return first;
}

SystemClassId class_system_class(const Snapshot *world, const Class *cls)
{
    if (!(cls->flags & CLASS_PLACEHOLDER))
        return 0;
    SystemLibraryId library = system_class(&world->system, cls->system_class).library;
    return world_sees_library(world, library) ? cls->system_class : 0;
}

/* The file has a class's bodies in search order, but for the categories that are attached at launch. */
bool world_searches_body_first(const Snapshot *world, SystemBodyId first, SystemBodyId second)
{
    SystemBodyInfo a = system_body(&world->system, first);
    SystemBodyInfo b = system_body(&world->system, second);
    if (a.kind == SYSTEM_BODY_CATEGORY && b.kind == SYSTEM_BODY_CATEGORY && a.library != b.library)
        return read_position(world, a.library) > read_position(world, b.library);
    return first < second;
}

SystemMethodId world_system_method(const Snapshot *world, SystemClassId cls, int side, SystemSelectorId selector)
{
    const System *system = &world->system;
    SystemRange candidates = system_methods_in(system, selector, system_class(system, cls).bodies);
    SystemMethodId winner = 0;
    SystemBodyId winning_body = 0;
    SYSTEM_EACH(method, candidates)
    {
        SystemMethodInfo info = system_method(system, method);
        if (info.side != side || !world_sees_library(world, system_body(system, info.body).library))
            continue;
        if (!winner || world_searches_body_first(world, info.body, winning_body)) {
            winner = method;
            winning_body = info.body;
        }
    }
    return winner;
}

/* Only a category that is attached at launch can, and only if it is read later. */
bool system_method_precedes(const Snapshot *world, SystemMethodId method, const MethodList *list)
{
    SystemBodyInfo body = system_body(&world->system, system_method(&world->system, method).body);
    if (body.kind != SYSTEM_BODY_CATEGORY)
        return false;
    const SystemLoad *load = world_system_load(world, body.library);
    const Image *image = MAYBE(Image, world, AT(Body, world, list->body)->image);
    if (!image)
        return load->stamp > ref_of(world, list);
    if (load->batch != image->batch)
        return load->batch > image->batch;
    /* A batch is read in the reverse of its load list. */
    return load->images_before <= image->load_position;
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
    SYSTEM_EACH(method, methods)
    {
        SystemBodyInfo body = system_body(system, system_method(system, method).body);
        if (body.protocol)
            return true;
        if (world_sees_library(world, body.library) &&
            world_sees_library(world, system_class(system, body.cls).library))
            return true;
    }
    return false;
}
