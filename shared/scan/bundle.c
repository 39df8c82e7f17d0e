#include "bundle.h"

#include "bounds.h"
#include "pack_image.h"

#include <plist/plist.h>
#include <strings.h>

/* NULL if it is absent or unreadable: so many shipped bundles lack one that the layout has to do. */
static plist_t read_plist(Arena *arena, File *file)
{
    plist_t plist = NULL;
    Bytes content;
    Error ignored;
    if (!file || file->type != FILE_REGULAR || file_load(arena, file, &content, &ignored) < 0)
        return NULL;
    size_t mark = content.size >= 3 && memcmp(content.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (content.size <= LIMIT_PLIST_BYTES) /* the copy ends in a NUL, which libplist's XML parser can look for */
        plist_from_memory((char *)arena_copy(arena, content.data, content.size) + mark, (uint32_t)(content.size - mark),
                          &plist);
    file_release(file, content);
    return plist;
}

static plist_t plist_item(plist_t dictionary, const char *key, plist_type type)
{
    plist_t item = plist_get_node_type(dictionary) == PLIST_DICT ? plist_dict_get_item(dictionary, key) : NULL;
    return plist_get_node_type(item) == type ? item : NULL;
}

static const char *plist_text(Arena *arena, plist_t string)
{
    const char *text = plist_get_node_type(string) == PLIST_STRING ? plist_get_string_ptr(string, NULL) : NULL;
    return text ? arena_strdup(arena, text) : NULL;
}

static const char *declared_executable(Arena *arena, File *file)
{
    plist_t plist = read_plist(arena, file);
    const char *name = plist_text(arena, plist_item(plist, "CFBundleExecutable", PLIST_STRING));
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
    File *file = path ? file_find(arena, folder, path) : NULL;
    return file && file->type == type ? file : NULL;
}

/* Packagers drop the Current link, or turn it into a copy or a text file. Install names use the version itself. */
static File *current_version(Arena *arena, File *framework)
{
    File *versions = find_of_type(arena, framework, "Versions", FILE_FOLDER);
    File *current = find_of_type(arena, versions, "Current", FILE_FOLDER);
    Error ignored;
    if (!versions || (current && !text_equal(current->name, "Current")) || file_list(arena, versions, &ignored) < 0)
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
    if (bundle_is_named(folder) && (home = current_version(arena, folder)))
        return (Layout){home, file_find(arena, home, "Resources/Info.plist")};
    return (Layout){folder, file_find(arena, folder, "Info.plist")};
}

File *bundle_unreadable_plist(Arena *arena, File *folder)
{
    File *file = layout_of(arena, folder).plist;
    plist_t plist = read_plist(arena, file);
    bool readable = plist;
    plist_free(plist);
    return readable ? NULL : file;
}

File *bundle_executable(Arena *arena, File *folder)
{
    Layout layout = layout_of(arena, folder);
    File *home = layout.home;
    const char *declared = declared_executable(arena, layout.plist);
    File *executable = find_of_type(arena, home, declared, FILE_REGULAR);
    if (executable || !bundle_is_named(folder))
        return executable;
    const char *stem = arena_copy(arena, folder->name, (size_t)(strrchr(folder->name, '.') - folder->name));
    if ((executable = find_of_type(arena, home, stem, FILE_REGULAR)) ||
        (executable = find_of_type(arena, folder, stem, FILE_REGULAR)))
        return executable;
    executable = only_code_file(arena, home);
    return executable && (!declared || may_mean(declared, executable)) ? executable : NULL;
}

File *bundle_framework_of(const File *library)
{
    File *folder = library->parent;
    if (folder && folder->parent && text_equal(folder->parent->name, "Versions"))
        folder = folder->parent->parent;
    return folder && file_has_extension(folder, "framework") && !file_has_extension(library, "dylib") ? folder : NULL;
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

static void list_embedded(Arena *arena, File *folder, const File *executable, EmbeddedList *list, int depth)
{
    Error ignored;
    if (depth > LIMIT_FOLDER_DEPTH || file_has_extension(folder, "dSYM") || file_list(arena, folder, &ignored) < 0)
        return;
    VEC_EACH (entry, &folder->children) {
        bool linked = (*entry)->type == FILE_LINK;
        File *child = linked ? file_find(arena, folder, (*entry)->name) : *entry;
        File *inner = child && bundle_is_named(child) ? bundle_executable(arena, child) : NULL;
        if (!child || child == executable || inner == executable)
            continue;
        if (inner) {
            VEC_PUSH(arena, list, {inner, child});
            if (file_has_extension(child, "framework") && !linked)
                list_embedded(arena, code_folder(child, inner), inner, list, depth + 1);
        } else if (child->type == FILE_FOLDER && !linked) {
            list_embedded(arena, child, executable, list, depth + 1);
        } else if (may_be_loose_code(*entry) && format_is_code(file_format(child))) {
            VEC_PUSH(arena, list, {child});
        }
    }
}

void bundle_list_embedded(Arena *arena, File *bundle, File *executable, EmbeddedList *list)
{
    list_embedded(arena, code_folder(bundle, executable), executable, list, 0);
}

typedef struct {
    File *file;
    const char *platform;
    VEC(const char *) archs;
} Variant;

typedef VEC(Variant) Variants;

static const char *platform_of(Arena *arena, const char *system, const char *variant)
{
    system = text_equal(system, "xros") ? "visionos" : system;
    if (!variant || text_equal(variant, "maccatalyst"))
        return variant ? variant : system;
    return arena_printf(arena, "%s-%s", system, variant);
}

static void read_variants(Arena *arena, File *xcframework, Variants *variants)
{
    plist_t plist = read_plist(arena, file_find(arena, xcframework, "Info.plist"));
    plist_t libraries = plist_item(plist, "AvailableLibraries", PLIST_ARRAY);
    for (uint32_t i = 0; i < plist_array_get_size(libraries); i++) {
        plist_t library = plist_array_get_item(libraries, i);
        plist_t archs = plist_item(library, "SupportedArchitectures", PLIST_ARRAY);
        const char *folder = plist_text(arena, plist_item(library, "LibraryIdentifier", PLIST_STRING));
        const char *path = plist_text(arena, plist_item(library, "LibraryPath", PLIST_STRING));
        const char *system = plist_text(arena, plist_item(library, "SupportedPlatform", PLIST_STRING));
        Variant variant = {path ? file_find(arena, find_of_type(arena, xcframework, folder, FILE_FOLDER), path) : NULL};
        if (!variant.file || !system)
            continue;
        variant.platform = platform_of(
            arena, system, plist_text(arena, plist_item(library, "SupportedPlatformVariant", PLIST_STRING)));
        for (uint32_t j = 0; j < plist_array_get_size(archs); j++) {
            const char *arch = plist_text(arena, plist_array_get_item(archs, j));
            if (arch)
                VEC_PUSH(arena, &variant.archs, arch);
        }
        VEC_PUSH(arena, variants, variant);
    }
    plist_free(plist);
}

/* Without an Info.plist, the folders' names tell: ios-arm64_x86_64-simulator. */
static void infer_variants(Arena *arena, File *xcframework, Variants *variants)
{
    VEC_EACH (folder, &xcframework->children) {
        char *rest, *system = strtok_r(arena_strdup(arena, (*folder)->name), "-", &rest);
        char *archs = system ? strtok_r(NULL, "-", &rest) : NULL;
        if ((*folder)->type != FILE_FOLDER || !archs)
            continue;
        Variant variant = {*folder, platform_of(arena, system, strtok_r(NULL, "-", &rest))};
        for (char *end = archs; (end = strchr(end, '_')); end++)
            if (end[1] > '9') { /* not the one in x86_64 or arm64_32 */
                *end = '\0';
                VEC_PUSH(arena, &variant.archs, archs);
                archs = end + 1;
            }
        VEC_PUSH(arena, &variant.archs, archs);
        VEC_PUSH(arena, variants, variant);
    }
}

/* 0 if it will not do; higher is better. */
static int rank_variant(const Variant *variant, const char *arch, const char *platform)
{
    bool has_arch = !arch;
    VEC_EACH (held, &variant->archs)
        has_arch = has_arch || pack_arch_compatible(*held, arch);
    if (!has_arch || (platform && strcasecmp(platform, variant->platform) != 0))
        return 0;
    static const char *const PREFERRED[] = {"ios-simulator", "macos", "ios"};
    for (size_t i = 0; i < COUNT_OF(PREFERRED); i++)
        if (text_equal(variant->platform, PREFERRED[i]))
            return 2 + (int)i;
    return 1;
}

int bundle_choose_variant(Arena *arena, File *xcframework, const char *arch, const char *platform, File **variant,
                          Error *error)
{
    Variants variants = {0};
    TextBuilder present = {0};
    int best = 0, r = file_list(arena, xcframework, error);
    if (r < 0)
        return r;
    read_variants(arena, xcframework, &variants);
    if (!variants.count)
        infer_variants(arena, xcframework, &variants);
    VEC_EACH (candidate, &variants) {
        int rank = rank_variant(candidate, arch, platform);
        if (rank > best) {
            best = rank;
            *variant = candidate->file;
        }
        TextBuilder archs = {0};
        VEC_EACH (held, &candidate->archs)
            text_add_item(arena, &archs, ", ", *held);
        text_add_item(arena, &present, ", ", arena_printf(arena, "%s (%s)", candidate->platform, text_of(&archs)));
    }
    if (best)
        return 0;
    if (!variants.count)
        return error_set(error, ERROR_REFUSED, "%s holds no libraries; copy or download it again",
                         file_shown(arena, xcframework));
    return error_set(error, ERROR_REFUSED, "%s has nothing for %s%s%s; it has %s; choose with --platform and --arch",
                     file_shown(arena, xcframework), platform ? platform : "", platform && arch ? " on " : "",
                     arch ? arch : "", text_of(&present));
}
