/* Finds the shared cache and the libraries in a root folder. */
#include "root.h"

#include "bounds.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

/* Where each kind of OS keeps its cache. The first is for a folder that holds only the cache's files. */
static const char *const CACHE_FOLDERS[] = {
    ".",
    "System/Library/Caches/com.apple.dyld",
    "System/Library/dyld",
    "System/Cryptexes/OS/System/Library/Caches/com.apple.dyld",
    "System/Cryptexes/OS/System/Library/dyld",
    "System/Volumes/Preboot/Cryptexes/OS/System/Library/dyld",
    "private/preboot/Cryptexes/OS/System/Library/Caches/com.apple.dyld",
};

static File *find_cache_for(Arena *arena, File *root, const char *arch)
{
    static const char *const STEMS[] = {"dyld_shared_cache_", "dyld_sim_shared_cache_"};
    for (size_t folder = 0; folder < COUNT_OF(CACHE_FOLDERS); folder++) {
        for (size_t stem = 0; stem < COUNT_OF(STEMS); stem++) {
            const char *path = arena_printf(arena, "%s/%s%s", CACHE_FOLDERS[folder], STEMS[stem], arch);
            File *file = file_find_in_root(arena, root, root, path);
            if (file && file->type == FILE_REGULAR)
                return file;
        }
    }
    return NULL;
}

/* A machine runs every app on the best cache that it can use: arm64 apps on the arm64e one. */
File *root_find_cache(Arena *arena, File *root, const char *arch)
{
    static const char *const ARCHS[] = {"arm64e", "arm64", "x86_64h", "x86_64"};
    for (size_t i = 0; i < COUNT_OF(ARCHS); i++) {
        if (arch && !pack_arch_compatible(arch, ARCHS[i]))
            continue;
        File *file = find_cache_for(arena, root, ARCHS[i]);
        if (file)
            return file;
    }
    return NULL;
}

const char *root_path_of(const File *root, const File *file)
{
    assert(text_starts_with(file->key, root->key));
    return text_equal(root->key, "/") ? file->key : file->key + strlen(root->key);
}

typedef struct {
    Arena *arena;
    File *root;
    RootListing listing;
    uint32_t unreadable_count;
    const File *first_unreadable;
} Walk;

static void note_unreadable(Walk *walk, const File *file)
{
    walk->unreadable_count++;
    if (!walk->first_unreadable)
        walk->first_unreadable = file;
}

static void walk_folder(Walk *walk, File *folder, int depth)
{
    /* On a Mac, this one leads to every user's files. */
    if (text_equal(root_path_of(walk->root, folder), "/System/Volumes"))
        return;
    Error error;
    if (depth > LIMIT_FOLDER_DEPTH || file_list(walk->arena, folder, &error) < 0) {
        note_unreadable(walk, folder);
        return;
    }
    VEC_EACH (child, &folder->children) {
        File *file = *child;
        Format format = file_format(file);
        if (file->type == FILE_FOLDER)
            walk_folder(walk, file, depth + 1);
        else if (file->type == FILE_LINK)
            VEC_PUSH(walk->arena, &walk->listing.links, file);
        else if (format != FORMAT_MACHO && format != FORMAT_FAT)
            continue;
        else if (file->on_disk && faccessat(AT_FDCWD, file->key, R_OK, 0) < 0)
            note_unreadable(walk, file);
        else
            VEC_PUSH(walk->arena, &walk->listing.code, file);
    }
}

RootListing root_list(Arena *arena, File *root, PackTexts *warnings)
{
    static const char *const TOPS[] = {"usr/lib", "System"};
    Walk walk = {arena, root};
    for (size_t i = 0; i < COUNT_OF(TOPS); i++) {
        File *top = file_find_in_root(arena, root, root, TOPS[i]);
        if (top && top->type == FILE_FOLDER)
            walk_folder(&walk, top, 0);
    }
    if (walk.first_unreadable)
        VEC_PUSH(arena, warnings,
                 arena_printf(arena, "%u of its files and folders cannot be read and are left out, such as %s",
                              walk.unreadable_count, root_path_of(root, walk.first_unreadable)));
    return walk.listing;
}

/* A path that starts at the root or at @loader_path. What the executable's run paths would find is not known here. */
static File *find_from_library(Arena *arena, File *root, File *library, const char *path)
{
    static const char LOADER[] = "@loader_path/";
    if (text_starts_with(path, LOADER))
        return file_find_in_root(arena, root, library->parent, arena_printf(arena, "./%s", path + strlen(LOADER)));
    return path[0] == '/' ? file_find_in_root(arena, root, root, path) : NULL;
}

static File *find_on_run_paths(Arena *arena, File *root, File *library, const PackImage *image, const char *rest)
{
    VEC_EACH (run_path, &image->run_paths) {
        const char *path = arena_printf(arena, "%s/%s", pack_string(image, *run_path), rest);
        File *file = find_from_library(arena, root, library, path);
        if (file)
            return file;
    }
    return NULL;
}

const char *root_follow_link(Arena *arena, File *root, File *library, const PackImage *image, const char *link)
{
    static const char RPATH[] = "@rpath/";
    if (link[0] == '/')
        return link;
    File *file = text_starts_with(link, RPATH) ? find_on_run_paths(arena, root, library, image, link + strlen(RPATH))
                                               : find_from_library(arena, root, library, link);
    return file ? root_path_of(root, file) : link;
}
