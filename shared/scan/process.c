#include "process.h"

#include "bundle.h"

#include <strings.h>

/* The images that led dyld to this one, nearest first. It searches the run paths of them all. */
typedef struct Chain {
    const Unit *unit;
    const struct Chain *parent;
} Chain;

void given_names_add(Arena *arena, GivenNames *given, Unit *unit)
{
    if (unit->description.kind != PACK_KIND_DYLIB)
        return;
    MapValue *first = map_at(arena, &given->by_install_name, unit->description.install_name);
    first->pointer = first->pointer ? first->pointer : unit;
    first = map_at(arena, &given->by_leaf, text_leaf(unit->key));
    first->pointer = first->pointer ? first->pointer : unit;
}

bool process_has(const Process *process, const char *key)
{
    return map_get(&process->indexes, key).number;
}

PackPlacement *process_place(Process *process, Unit *unit, const char *key, PackRole role)
{
    Catalog *catalog = process->catalog;
    MapValue *index = map_at(catalog->arena, &process->indexes, key);
    if (!index->number) {
        VEC_PUSH(catalog->arena, &process->placed.placements, {key, role, catalog_place(catalog, unit)});
        index->number = process->placed.placements.count;
    }
    PackPlacement *placement = &process->placed.placements.items[index->number - 1];
    placement->role = role < placement->role ? role : placement->role;
    if (role == PACK_ROLE_GIVEN && unit->description.kind == PACK_KIND_EXECUTABLE && !process->executable)
        process->executable = unit;
    return placement;
}

void process_give(Process *process, Unit *unit)
{
    process_place(process, unit, unit->key, PACK_ROLE_GIVEN);
    VEC_PUSH(process->catalog->arena, &process->roots, unit);
}

static const char *after(const char *path, const char *variable)
{
    size_t length = strlen(variable);
    return strncmp(path, variable, length) == 0 && (!path[length] || path[length] == '/')
               ? path + length + strspn(path + length, "/")
               : NULL;
}

/* Kit.framework/Versions/A/Kit, or libKit.dylib: the part of a library's path that goes wherever it goes. */
static const char *portable_name(const char *path)
{
    const char *name = text_leaf(path);
    for (const char *at = path; (at = strstr(at, ".framework/")); at++)
        for (name = at; name > path && name[-1] != '/';)
            name--;
    return name;
}

/* A framework's library is found even where the links of the versioned layout are gone. */
static File *find_library_file(Arena *arena, File *folder, const char *path)
{
    File *file = file_find(arena, folder, path);
    const char *name = portable_name(path), *end = strchr(name, '/');
    if (!file && end && (folder = file_find(arena, folder, arena_copy(arena, path, (size_t)(end - path)))) &&
        (file = bundle_executable(arena, folder)) && !text_equal(file->name, text_leaf(path)))
        return NULL;
    return file && file->type == FILE_REGULAR ? file : NULL;
}

/*
 * A Mac's disk ignores Unicode form, which archivers change freely, and on macOS it ignores case too. So a file whose
 * name may differ only in that way will do, if it calls itself by the name that is wanted.
 */
static File *find_respelled(Process *process, const Unit *linker, File *folder, const char *path)
{
    Arena *arena = process->catalog->arena;
    const char *name = portable_name(path);
    bool ignores_case = text_equal(linker->description.platform, "macos"), ascii = text_is_ascii(name);
    Error ignored;
    folder = ignores_case || !ascii ? file_find(arena, folder, arena_copy(arena, path, (size_t)(name - path))) : NULL;
    if (!folder || folder->type != FILE_FOLDER || file_list(arena, folder, &ignored) < 0)
        return NULL;
    VEC_EACH (child, &folder->children) {
        if (ascii ? strncasecmp((*child)->name, name, strcspn(name, "/")) != 0 : text_is_ascii((*child)->name))
            continue;
        File *file = file_find(arena, folder, (*child)->name);
        Unit *unit;
        if (file && file->type == FILE_FOLDER)
            file = bundle_executable(arena, file);
        if (file && format_is_code(file_format(file)) &&
            catalog_unit(process->catalog, file, process->arch, &unit) == 0 &&
            text_equal(portable_name(unit->description.install_name), name))
            return file;
    }
    return NULL;
}

/* dyld takes a relative path from the working folder, which no file records; the loader's folder stands in. */
static File *expand(Process *process, const Chain *chain, const char *path)
{
    const char *rest;
    if ((rest = after(path, "@executable_path"))) {
        while (chain->parent)
            chain = chain->parent;
        if (chain->unit->description.kind != PACK_KIND_EXECUTABLE)
            return NULL;
    } else if (!(rest = after(path, "@loader_path"))) {
        rest = path;
    }
    if (pack_is_system_library(path))
        return NULL;
    File *folder = chain->unit->file->parent, *file = find_library_file(process->catalog->arena, folder, rest);
    return file ? file : find_respelled(process, chain->unit, folder, rest);
}

/* As in dyld, a file that is no library of this architecture does not end the search. One that is damaged does. */
static int try_file(Process *process, File *file, Unit **found)
{
    Catalog *catalog = process->catalog;
    const Slice *slice;
    if (!file)
        return 0;
    int r = catalog_slice(catalog, file, process->arch, &slice);
    if (r == 0 && slice->kind == PACK_KIND_DYLIB)
        return catalog_unit(catalog, file, process->arch, found);
    if (r == 0)
        r = error_set(catalog->error, ERROR_NOT_FOUND, "%s is linked as a dynamic library, but is none",
                      file_shown(catalog->arena, file));
    if (r != -ERROR_NOT_FOUND &&
        !(r == -ERROR_REFUSED && file_format(file) != FORMAT_LFS_POINTER && file_format(file) != FORMAT_EMPTY))
        return r;
    catalog_pass_over(catalog);
    return 0;
}

static int search_as_dyld(Process *process, const Chain *chain, const char *name, Unit **found)
{
    Arena *arena = process->catalog->arena;
    const char *rest = after(name, "@rpath");
    if (!rest)
        return try_file(process, expand(process, chain, name), found);
    *found = map_get(&process->loaded, name).pointer;
    int r = 0;
    for (; chain; chain = chain->parent)
        VEC_EACH (path, &chain->unit->description.run_paths)
            if (r == 0 && !*found)
                r = try_file(process, expand(process, chain, arena_printf(arena, "%s/%s", *path, rest)), found);
    return r;
}

/* With no executable to give run paths, assume what an app would do: it keeps its libraries together. */
static int search_beside(Process *process, const Chain *chain, const char *name, Unit **found)
{
    Arena *arena = process->catalog->arena;
    int r = 0;
    for (name = portable_name(name); r == 0 && !*found && chain; chain = chain->parent) {
        const File *file = chain->unit->file, *framework = bundle_framework_of(file);
        File *beside = find_library_file(arena, (framework ? framework : file)->parent, name);
        r = try_file(process,
                     beside ? beside : find_library_file(arena, file_find(arena, file->parent, "Frameworks"), name),
                     found);
    }
    return r;
}

static Unit *find_given(const Process *process, const char *name)
{
    Unit *unit = map_get(&process->given->by_install_name, name).pointer;
    if (!unit && !pack_is_system_library(name))
        unit = map_get(&process->given->by_leaf, text_leaf(name)).pointer;
    return unit && pack_arch_compatible(unit->description.arch, process->arch) ? unit : NULL;
}

/* `*key` stays empty for a given image that only its name matches: that choice is the loader's. */
static int find_library(Process *process, const Chain *chain, const char *name, Unit **found, const char **key)
{
    bool follow = !process->catalog->options->no_deps && !pack_is_system_library(name);
    int r = follow ? search_as_dyld(process, chain, name, found) : 0;
    *key = "";
    if (r < 0 || (!*found && (*found = find_given(process, name))))
        return r;
    if (!*found && follow && !process->executable)
        r = search_beside(process, chain, name, found);
    if (r == 0 && *found)
        *key = (*found)->key;
    return r;
}

/* In dyld's order, which decides whose run paths a library inherits: all of an image's own, then each of theirs. */
static int visit(Process *process, Unit *unit, const Chain *parent)
{
    Arena *arena = process->catalog->arena;
    Chain chain = {unit, parent};
    PackTexts resolved = {0};
    Units libraries = {0};
    if (!map_add(arena, &process->visited, unit->key))
        return 0;
    VEC_EACH (link, &unit->description.libraries) {
        Unit *library = NULL;
        const char *key;
        int r = find_library(process, &chain, link->name, &library, &key);
        if (r < 0)
            return r;
        VEC_PUSH(arena, &resolved, key);
        if (!library)
            continue;
        process_place(process, library, library->key, PACK_ROLE_DEPENDENCY);
        MapValue *first = map_at(arena, &process->loaded, library->description.install_name);
        first->pointer = first->pointer ? first->pointer : library;
        VEC_PUSH(arena, &libraries, library);
        VEC_PUSH(arena, &process->libraries, library);
    }
    while (resolved.count && !resolved.items[resolved.count - 1][0])
        resolved.count--;
    process_place(process, unit, unit->key, PACK_ROLE_DEPENDENCY)->resolved = resolved;
    int r = 0;
    for (uint32_t i = 0; r == 0 && i < libraries.count; i++)
        r = visit(process, libraries.items[i], &chain);
    return r;
}

/* A plug-in that is given alone still inherits the run paths of the app that it lies in. */
static const Unit *host_of(Process *process, const Unit *unit)
{
    Catalog *catalog = process->catalog;
    if (process->executable)
        return process->executable->file ? process->executable : NULL;
    if (unit->description.kind != PACK_KIND_BUNDLE || catalog->options->no_deps)
        return NULL;
    for (File *folder = unit->file->parent; folder; folder = folder->parent) {
        File *file = bundle_is_named(folder) ? bundle_executable(catalog->arena, folder) : NULL;
        Unit *host;
        if (file && catalog_unit(catalog, file, process->arch, &host) == 0 &&
            host->description.kind == PACK_KIND_EXECUTABLE)
            return host;
    }
    return NULL;
}

int process_follow_libraries(Process *process)
{
    Arena *arena = process->catalog->arena;
    Map linked = {0};
    int r = 0;
    VEC_EACH (root, &process->roots)
        VEC_EACH (link, &(*root)->description.libraries)
            map_add(arena, &linked, text_leaf(link->name));
    /* The executable, then what no other given image links, then the rest: so run paths are handed down. */
    for (int round = 0; round < 3; round++)
        VEC_EACH (root, &process->roots) {
            bool is_linked = map_get(&linked, text_leaf((*root)->key)).number;
            if (r < 0 || round != (*root == process->executable ? 0 : 1 + is_linked))
                continue;
            Chain host = {round ? host_of(process, *root) : NULL};
            r = visit(process, *root, host.unit ? &host : NULL);
        }
    return r;
}
