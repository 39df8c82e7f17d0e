/*
 * "It is not there" is false, and no help, when the library lies in the app. So this looks through the whole app for a
 * file of the wanted name, and works out what keeps dyld from it.
 */
#include "near_miss.h"

#include "bundle.h"
#include "os_libraries.h"

#include <strings.h>

/* The executable or the plug-in on whose behalf the library is loaded. Its run paths are the ones to mend. */
static const Unit *program_of(const Chain *chain)
{
    while (chain->parent && chain->unit->description.kind == PACK_KIND_DYLIB)
        chain = chain->parent;
    return chain->unit;
}

static bool has_swift_run_path(const Chain *chain)
{
    for (; chain; chain = chain->parent)
        VEC_EACH (path, &chain->unit->description.run_paths)
            if (strstr(*path, SWIFT_RUN_PATH))
                return true;
    return false;
}

static void list_code(Arena *arena, File *bundle, File *executable, Map *seen, Files *code)
{
    EmbeddedList list = {0};
    bundle_list_embedded(arena, bundle, executable, &list);
    VEC_EACH (embedded, &list) {
        if (!map_add(arena, seen, embedded->file->key))
            continue;
        VEC_PUSH(arena, code, embedded->file);
        if (embedded->bundle && !file_has_extension(embedded->bundle, "framework"))
            list_code(arena, embedded->bundle, embedded->file, seen, code);
    }
}

/* Every file of code in an app and in the bundles inside it. The list is made at the first miss, and kept. */
static const Files *code_of_app(Catalog *catalog, File *app)
{
    Arena *arena = catalog->arena;
    Files *code = map_get_number(&catalog->code_of_apps, (uintptr_t)app).pointer;
    if (code)
        return code;
    code = ARENA_NEW(arena, Files);
    File *executable = bundle_executable(arena, app);
    Map seen = {0};
    if (executable)
        list_code(arena, app, executable, &seen, code);
    map_at_number(arena, &catalog->code_of_apps, (uintptr_t)app)->pointer = code;
    return code;
}

/* The run path under which `rest`, which follows @rpath in the library's name, would lead to the file. Else NULL. */
static const char *run_path_to(Arena *arena, const Unit *program, const File *app, const File *file, const char *rest)
{
    bool executable = program->description.kind == PACK_KIND_EXECUTABLE;
    const char *variable = executable ? "@executable_path" : "@loader_path";
    if (bundle_outermost(program->file) != app)
        return NULL;
    for (File *folder = file->parent; folder && folder != app->parent; folder = folder->parent) {
        if (dyld_find_file(arena, folder, rest) != file)
            continue;
        const char *way = file_path_from(arena, program->file->parent, folder);
        return *way ? arena_printf(arena, "%s/%s", variable, way) : variable;
    }
    return NULL;
}

/* The process could load this library, if only the load command led to it. */
static void blame_place(Arena *arena, const Chain *chain, const File *app, const Unit *library, LinkResult *link)
{
    const char *rest = dyld_after_run_path(link->name);
    const char *run_path = rest ? run_path_to(arena, program_of(chain), app, library->file, rest) : NULL;
    link->outcome = run_path ? LINK_NO_RUN_PATH : LINK_ELSEWHERE;
    link->file = library->file;
    link->detail = run_path ? run_path : library->description.install_name;
}

/* A copy that the process could load is a better guess than one that it could not, such as a watch app's. */
static void look_through_app(const Dyld *dyld, const Chain *chain, LinkResult *link)
{
    Catalog *catalog = dyld->catalog;
    File *app = bundle_outermost(chain->unit->file);
    if (!app)
        return;
    const Files *code = code_of_app(catalog, app);
    VEC_EACH (file, code) {
        if (strcasecmp((*file)->name, text_leaf(link->name)) != 0 || *file == chain->unit->file)
            continue;
        LinkResult attempt = {link->name, link->flags};
        if (dyld_try_file(dyld, chain, *file, &attempt) < 0)
            continue;
        if (attempt.found) {
            blame_place(catalog->arena, chain, app, attempt.found, link);
            return;
        }
        if (!link->file && attempt.outcome != LINK_NOT_LIBRARY)
            *link = attempt;
    }
}

static bool differs_in_case(const Dyld *dyld, const Chain *chain, LinkResult *link)
{
    LinkResult attempt = {link->name, link->flags};
    if (dyld_search_in_any_case(dyld, chain, &attempt) < 0 || !attempt.found)
        return false;
    link->outcome = LINK_OTHER_CASE;
    link->file = attempt.found->file;
    return true;
}

static void explain_swift_library(const Dyld *dyld, const Chain *chain, LinkResult *link)
{
    const Description *executable = &dyld->executable->description;
    const char *file_name = text_leaf(link->name);
    if (!dyld_after_run_path(link->name) || !os_library_is_swift(file_name))
        return;
    if (dyld_minimum_os(executable, chain) < os_library_swift_since(executable->platform, file_name))
        link->outcome = LINK_SWIFT_TOO_NEW;
    else if (!has_swift_run_path(chain))
        link->outcome = LINK_SWIFT_NO_RUN_PATH;
}

void near_miss_explain(const Dyld *dyld, const Chain *chain, LinkResult *link)
{
    if (differs_in_case(dyld, chain, link))
        return;
    look_through_app(dyld, chain, link);
    if (!link->file)
        explain_swift_library(dyld, chain, link);
}
