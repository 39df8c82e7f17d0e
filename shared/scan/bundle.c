/*
 * Finds the code in a bundle. There are three layouts:
 *
 *   flat        Shop.app/Shop                      on iOS and its kin
 *   Contents    Shop.app/Contents/MacOS/Shop       on macOS
 *   versioned   Kit.framework/Versions/A/Kit       a framework on macOS, with links to it from the top
 *
 * Info.plist names the executable. Many shipped bundles lack it or their links, so the layout alone has to do as well.
 */
#include "bundle.h"

#include "bounds.h"
#include "plists.h"

#include <strings.h>

static const char *declared_executable(Arena *arena, File *file)
{
    plist_t plist = plists_read(arena, file);
    const char *name = plists_text(arena, plist, "CFBundleExecutable");
    plist_free(plist);
    return name;
}

bool bundle_is_named(const File *folder)
{
    static const char *const EXTENSIONS[] = {"app",    "appex",  "framework", "xctest",
                                             "bundle", "plugin", "xpc",       "systemextension"};
    for (size_t i = 0; folder->type == FILE_FOLDER && i < COUNT_OF(EXTENSIONS); i++)
        if (file_has_extension(folder, EXTENSIONS[i]))
            return true;
    return false;
}

static File *find_of_type(Arena *arena, File *folder, const char *path, FileType type)
{
    File *file = file_find(arena, folder, path);
    return file && file->type == type ? file : NULL;
}

/* Packagers drop the Current link, or turn it into a copy or a text file. Install names use the version itself. */
static File *current_version(Arena *arena, File *framework)
{
    File *versions = find_of_type(arena, framework, "Versions", FILE_FOLDER);
    File *current = find_of_type(arena, versions, "Current", FILE_FOLDER);
    bool link_works = current && !text_equal(current->name, "Current");
    Error ignored;
    if (!versions || link_works || file_list(arena, versions, &ignored) < 0)
        return current;
    VEC_EACH (version, &versions->children)
        if ((*version)->type == FILE_FOLDER && !text_equal((*version)->name, "Current"))
            current = *version;
    return current;
}

/* Whether a declared name could be this file's on a Mac, which ignores case and Unicode form; or is still $(NAME). */
static bool may_mean(const char *declared, const File *file)
{
    return strchr(declared, '$') || !text_is_ascii(declared) || strcasecmp(declared, file->name) == 0;
}

static File *only_code_file(Arena *arena, File *folder)
{
    File *found = NULL;
    Error ignored;
    if (file_list(arena, folder, &ignored) < 0)
        return NULL;
    VEC_EACH (child, &folder->children) {
        if (file_has_extension(*child, "dylib") || !format_is_code(file_format(*child)))
            continue;
        if (found)
            return NULL;
        found = *child;
    }
    return found;
}

typedef struct {
    File *home;  /* the folder of the executable */
    File *plist; /* or NULL */
} Layout;

static Layout layout_of(Arena *arena, File *folder)
{
    File *home = find_of_type(arena, folder, "Contents/MacOS", FILE_FOLDER);
    if (home)
        return (Layout){home, file_find(arena, home, "../Info.plist")};
    home = bundle_is_named(folder) ? current_version(arena, folder) : NULL;
    if (home)
        return (Layout){home, file_find(arena, home, "Resources/Info.plist")};
    return (Layout){folder, file_find(arena, folder, "Info.plist")};
}

File *bundle_unreadable_plist(Arena *arena, File *folder)
{
    File *file = layout_of(arena, folder).plist;
    plist_t plist = plists_read(arena, file);
    bool readable = plist;
    plist_free(plist);
    return readable ? NULL : file;
}

static File *find_executable(Arena *arena, File *folder)
{
    Layout layout = layout_of(arena, folder);
    File *home = layout.home;
    const char *declared = declared_executable(arena, layout.plist);
    File *executable = find_of_type(arena, home, declared, FILE_REGULAR);
    if (executable || !bundle_is_named(folder))
        return executable;

    /* It usually has its bundle's name. */
    const char *stem = arena_copy(arena, folder->name, (size_t)(strrchr(folder->name, '.') - folder->name));
    executable = find_of_type(arena, home, stem, FILE_REGULAR);
    if (!executable)
        executable = find_of_type(arena, folder, stem, FILE_REGULAR);
    if (executable)
        return executable;

    executable = only_code_file(arena, home);
    return executable && (!declared || may_mean(declared, executable)) ? executable : NULL;
}

File *bundle_executable(Arena *arena, File *folder)
{
    if (!folder->executable_is_known) {
        folder->executable = find_executable(arena, folder);
        folder->executable_is_known = true;
    }
    return folder->executable;
}

File *bundle_framework_of(const File *library)
{
    File *folder = library->parent;
    if (folder && folder->parent && text_equal(folder->parent->name, "Versions"))
        folder = folder->parent->parent;
    if (!folder || !file_has_extension(folder, "framework") || file_has_extension(library, "dylib"))
        return NULL;
    return folder;
}

/* Above what the user gave it stops at the first app, so that one which lies inside Xcode.app is an app by itself. */
File *bundle_outermost(const File *file)
{
    File *outermost = NULL;
    bool reached_given = file->given;
    for (File *folder = file->parent; folder; folder = folder->parent) {
        if (bundle_is_named(folder))
            outermost = folder;
        reached_given |= folder->given != NULL;
        if (reached_given && outermost && file_has_extension(outermost, "app"))
            break;
    }
    return outermost;
}

/* Opening each of an app's thousands of assets would take longer than all the rest. */
static bool may_be_loose_code(const File *file)
{
    return !strchr(file->name, '.') || file_has_extension(file, "dylib") || text_equal(file->parent->name, "PlugIns");
}

/* Outside its version's folder, a framework has only links, or copies where a packager followed them. */
static File *code_folder(File *bundle, const File *executable)
{
    return bundle_framework_of(executable) == bundle ? executable->parent : bundle;
}

/* A link can stand for a file or a bundle, but is not looked into: that could lead round in a circle. */
static void list_embedded(Arena *arena, File *folder, const File *executable, EmbeddedList *list, int depth)
{
    Error ignored;
    if (depth > LIMIT_FOLDER_DEPTH || file_has_extension(folder, "dSYM") || file_list(arena, folder, &ignored) < 0)
        return;
    VEC_EACH (entry, &folder->children) {
        bool linked = (*entry)->type == FILE_LINK;
        File *child = linked ? file_find(arena, folder, (*entry)->name) : *entry;
        if (!child || child == executable)
            continue;
        File *inner = bundle_is_named(child) ? bundle_executable(arena, child) : NULL;
        if (inner == executable)
            continue;
        if (inner) {
            VEC_PUSH(arena, list, {inner, child});
            if (file_has_extension(child, "framework") && !linked)
                list_embedded(arena, code_folder(child, inner), inner, list, depth + 1);
        } else if (child->type == FILE_FOLDER && !linked) {
            list_embedded(arena, child, executable, list, depth + 1);
        } else if (may_be_loose_code(*entry) && (format_is_code(file_format(child)) || child->problem)) {
            VEC_PUSH(arena, list, {child});
        }
    }
}

void bundle_list_embedded(Arena *arena, File *bundle, File *executable, EmbeddedList *list)
{
    list_embedded(arena, code_folder(bundle, executable), executable, list, 0);
}
