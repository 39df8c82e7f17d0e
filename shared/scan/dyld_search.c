/*
 * The search for one library, after dyld's Loader::getLoader. It tries, in turn:
 *
 *   1. the folders of DYLD_FRAMEWORK_PATH or DYLD_LIBRARY_PATH;
 *   2. the name itself, with @rpath standing for each run path of each image in the chain;
 *   3. the fallback folders.
 *
 * The first file that the process can load ends it. So does a path where the operating system is known to have that
 * library, though no such file is here.
 */
#include "dyld_search.h"

#include "bundle.h"
#include "os_libraries.h"

/* Programs from SDKs before this year's, those of macOS 14 and iOS 17, get dyld's standard fallback. */
enum { YEAR_WITHOUT_FALLBACK = 2023 };
/* Frameworks from SDKs before this year's, that of macOS 13, may count @loader_path from their top folder. */
enum { YEAR_OF_EXACT_LOADER_PATHS = 2022 };

typedef struct {
    const Dyld *dyld;
    Arena *arena;
    const Chain *chain;
    const Description *program; /* whose platform and minimum OS count */
    LinkResult *link;
    bool any_case;
    bool ended;         /* the library has been found, as a file or in the system */
    bool may_be_system; /* a path led into a folder of the system's whose content is not known */
} Search;

static void split_paths(Arena *arena, const char *list, PackTexts *paths)
{
    while (*list) {
        size_t length = strcspn(list, ":");
        if (length)
            VEC_PUSH(arena, paths, arena_copy(arena, list, length));
        list += length;
        list += strspn(list, ":");
    }
}

DyldEnvironment dyld_read_environment(Arena *arena, const Description *executable)
{
    DyldEnvironment environment = {0};
    const struct {
        const char *prefix;
        PackTexts *paths;
    } variables[] = {
        {"DYLD_FRAMEWORK_PATH=", &environment.framework_path},
        {"DYLD_LIBRARY_PATH=", &environment.library_path},
        {"DYLD_FALLBACK_FRAMEWORK_PATH=", &environment.fallback_framework_path},
        {"DYLD_FALLBACK_LIBRARY_PATH=", &environment.fallback_library_path},
        {"DYLD_INSERT_LIBRARIES=", &environment.insert_libraries},
    };
    VEC_EACH (setting, &executable->environment)
        for (size_t i = 0; i < COUNT_OF(variables); i++)
            if (text_starts_with(*setting, variables[i].prefix))
                split_paths(arena, *setting + strlen(variables[i].prefix), variables[i].paths);
    return environment;
}

/* What follows a variable such as @loader_path at the start of a path, without its slashes. Else NULL. */
static const char *after_variable(const char *path, const char *variable)
{
    if (!text_starts_with(path, variable))
        return NULL;
    const char *rest = path + strlen(variable);
    if (*rest && *rest != '/')
        return NULL;
    return rest + strspn(rest, "/");
}

const char *dyld_after_run_path(const char *name)
{
    return after_variable(name, "@rpath");
}

/* Kit.framework/Versions/A/Kit, or libKit.dylib: the part of a library's path that goes wherever it goes. */
static const char *portable_name(const char *path)
{
    const char *name = NULL;
    for (const char *at = strstr(path, ".framework/"); at; at = strstr(at + 1, ".framework/"))
        name = at;
    if (!name)
        return text_leaf(path);
    while (name > path && name[-1] != '/')
        name--;
    return name;
}

/* A framework's own library has its name. dyld takes any other file in it for a plain library. */
static bool names_framework(const char *path)
{
    const char *name = portable_name(path);
    const char *leaf = text_leaf(path);
    return name != leaf && text_starts_with(name, leaf) && text_starts_with(name + strlen(leaf), ".framework/");
}

static const char *join(Arena *arena, const char *folder, const char *name)
{
    int length = (int)strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return arena_printf(arena, "%.*s/%s", length, folder, name);
}

static const Chain *start_of(const Chain *chain)
{
    while (chain->parent)
        chain = chain->parent;
    return chain;
}

typedef File *FileFinder(Arena *arena, File *folder, const char *path);

static File *find_library_file(Arena *arena, FileFinder *find, File *folder, const char *path)
{
    File *file = find(arena, folder, path);
    if (file)
        return file->type == FILE_REGULAR ? file : NULL;

    /* Packagers drop the links of a framework's versioned layout, so ask the framework where its library is. */
    const char *end_of_framework = strchr(portable_name(path), '/');
    if (!end_of_framework)
        return NULL;
    File *framework = find(arena, folder, arena_copy(arena, path, (size_t)(end_of_framework - path)));
    file = framework ? bundle_executable(arena, framework) : NULL;
    return file && text_equal(file->name, text_leaf(path)) ? file : NULL;
}

File *dyld_find_file(Arena *arena, File *folder, const char *path)
{
    return find_library_file(arena, file_find, folder, path);
}

/*
 * Apple's disks ignore Unicode form, which archivers change freely. So for a name that is not ASCII, another such file
 * in its folder will do, if it calls itself by the name that is wanted.
 */
static File *find_in_other_form(const Search *search, File *from, const char *path)
{
    Arena *arena = search->arena;
    const char *name = portable_name(path);
    if (text_is_ascii(name))
        return NULL;
    File *folder = file_find(arena, from, arena_copy(arena, path, (size_t)(name - path)));
    Error ignored;
    if (!folder || folder->type != FILE_FOLDER || file_list(arena, folder, &ignored) < 0)
        return NULL;

    VEC_EACH (child, &folder->children) {
        if (text_is_ascii((*child)->name))
            continue;
        File *file = file_find(arena, folder, (*child)->name);
        if (file && file->type == FILE_FOLDER)
            file = bundle_executable(arena, file);
        if (!file || !format_is_code(file_format(file)))
            continue;
        Unit *unit;
        int r = catalog_unit(search->dyld->catalog, file, search->dyld->arch, &unit);
        if (r == 0 && text_equal(portable_name(unit->description.install_name), name))
            return file;
    }
    return NULL;
}

/* `owner` is the image whose load command or run path this is. */
static File *expand(const Search *search, const Chain *owner, const char *path)
{
    const char *rest = after_variable(path, "@executable_path");
    if (rest) {
        owner = start_of(owner);
        if (owner->unit->description.kind != PACK_KIND_EXECUTABLE)
            return NULL;
    } else {
        /* dyld takes a relative path from the working folder, which no file records. The owner's folder stands in. */
        rest = after_variable(path, "@loader_path") ?: path;
    }
    File *folder = owner->unit->file->parent;
    File *file = find_library_file(search->arena, search->any_case ? file_find_in_any_case : file_find, folder, rest);
    return file ? file : find_in_other_form(search, folder, rest);
}

/* The first file that is passed over is the likeliest to be the one that was meant. */
static void pass_over(Search *search, LinkOutcome outcome, File *file, const char *detail)
{
    LinkResult *link = search->link;
    if (link->file)
        return;
    link->outcome = outcome;
    link->file = file;
    link->detail = detail;
}

static void end_search(Search *search, LinkOutcome outcome, Unit *found)
{
    LinkResult *link = search->link;
    *link = (LinkResult){link->name, link->flags, found, outcome};
    search->ended = true;
}

static bool platform_fits(const Search *search, const Description *library)
{
    const char *own = search->program->platform;
    if (platform_can_load(own, library->platform))
        return true;
    if (library->second_platform[0] && platform_can_load(own, library->second_platform))
        return true;
    /* Where there is no executable, the process may as well be of the library's platform. */
    return search->program->kind != PACK_KIND_EXECUTABLE && platform_can_load(library->platform, own);
}

static int try_library(Search *search, File *file)
{
    Catalog *catalog = search->dyld->catalog;
    Unit *unit;
    int r = catalog_unit(catalog, file, search->dyld->arch, &unit);
    if (r < 0)
        return r;

    const Description *library = &unit->description;
    const Description *program = search->program;
    /* Code without pointer authentication cannot run beside code that has it. The other way round, dyld turns it off.
     */
    bool needs_arm64e = program->kind == PACK_KIND_EXECUTABLE && text_equal(program->arch, "arm64e");
    if (!platform_fits(search, library))
        pass_over(search, LINK_OTHER_PLATFORM, file, library->platform);
    else if (needs_arm64e && !text_equal(library->arch, "arm64e"))
        pass_over(search, LINK_OTHER_ARCH, file, library->arch);
    else
        end_search(search, LINK_PLAIN, unit);
    return 0;
}

/* As in dyld, a file that this process cannot load does not end the search. One that is damaged is an error. */
static int try_file(Search *search, File *file)
{
    Catalog *catalog = search->dyld->catalog;
    if (!file || search->ended)
        return 0;
    const Slices *slices;
    int r = catalog_slices(catalog, file, &slices);
    if (r == -ERROR_REFUSED && !format_is_lost_code(file_format(file))) {
        catalog_pass_over(catalog);
        pass_over(search, LINK_NOT_LIBRARY, file, "a file of another kind");
        return 0;
    }
    if (r < 0)
        return r;

    const Slice *slice;
    if (catalog_slice(catalog, file, search->dyld->arch, &slice) < 0) {
        catalog_pass_over(catalog);
        pass_over(search, LINK_OTHER_ARCH, file, slices_list_archs(search->arena, slices));
        return 0;
    }
    if (slice->kind == PACK_KIND_DYLIB)
        return try_library(search, file);

    catalog_warn(catalog, arena_printf(search->arena, "passed over: %s is linked as a dynamic library, but is none",
                                       file_shown(search->arena, file)));
    if (slice->kind == PACK_KIND_OBJECTS)
        pass_over(search, LINK_STATIC, file, NULL);
    else
        pass_over(search, LINK_NOT_LIBRARY, file, slice->kind == PACK_KIND_BUNDLE ? "a plug-in" : "an executable");
    return 0;
}

uint32_t dyld_minimum_os(const Description *program, const Chain *chain)
{
    for (; chain; chain = chain->parent) {
        const Description *image = &chain->unit->description;
        bool is_plug_in = image->kind == PACK_KIND_BUNDLE && text_equal(image->platform, program->platform);
        if (is_plug_in && image->minimum_os > program->minimum_os)
            return image->minimum_os;
    }
    return program->minimum_os;
}

/* The app must launch on its minimum OS, so the system's copy counts only if that version has one. */
static bool system_has_swift_library(const Search *search, const char *file_name)
{
    uint32_t minimum_os = dyld_minimum_os(search->program, search->chain);
    return !minimum_os || minimum_os >= os_library_swift_since(search->program->platform, file_name);
}

static void try_system_path(Search *search, const char *path)
{
    const char *file_name = text_leaf(path);
    const char *folder = arena_copy(search->arena, path, (size_t)(file_name - path));
    if (text_ends_with(folder, SWIFT_RUN_PATH "/")) { /* Catalyst has such a folder under /System/iOSSupport */
        if (os_library_is_swift(file_name) && system_has_swift_library(search, file_name))
            end_search(search, LINK_SYSTEM, NULL);
    } else if (text_equal(folder, "/usr/lib/")) {
        if (os_library_is_in_usr_lib(file_name))
            end_search(search, LINK_SYSTEM, NULL);
    } else if (text_starts_with(path, "/System/") && !strstr(path, SWIFT_RUN_PATH "/")) {
        search->may_be_system = true;
    }
}

static int try_path(Search *search, const Chain *owner, const char *path)
{
    if (search->ended)
        return 0;
    /* A Mac keeps parts of its OS here that are updated by themselves, such as MobileDevice.framework. */
    if (text_starts_with(path, "/Library/Apple/") && platform_runs_on_mac(search->program->platform))
        search->may_be_system = true;
    if (!pack_is_system_library(path))
        return try_file(search, expand(search, owner, path));
    try_system_path(search, path);
    return 0;
}

/* The folders come from the executable's environment, so their variables are the executable's. */
static int try_folders(Search *search, const PackTexts *framework_folders, const PackTexts *library_folders)
{
    const char *name = search->link->name;
    bool framework = names_framework(name);
    const PackTexts *folders = framework ? framework_folders : library_folders;
    VEC_EACH (folder, folders) {
        const char *path = join(search->arena, *folder, framework ? portable_name(name) : text_leaf(name));
        int r = try_path(search, start_of(search->chain), path);
        if (r < 0)
            return r;
    }
    return 0;
}

/* Old linkers let a Mac framework's load command leave out the Versions/A that its library lies in. */
static int try_from_top_of_framework(Search *search)
{
    const Unit *linker = search->chain->unit;
    const Description *image = &linker->description;
    const char *rest = after_variable(search->link->name, "@loader_path");
    if (!rest || image->kind != PACK_KIND_DYLIB || !text_equal(image->platform, "macos"))
        return 0;
    if (platform_release_year(image->platform, image->sdk) >= YEAR_OF_EXACT_LOADER_PATHS)
        return 0;
    const File *versions = linker->file->parent ? linker->file->parent->parent : NULL;
    if (!versions || !text_equal(versions->name, "Versions"))
        return 0;
    return try_path(search, search->chain, arena_printf(search->arena, "@loader_path/../../%s", rest));
}

static int try_name(Search *search)
{
    const char *name = search->link->name;
    if (!search->ended && pack_is_system_library(name))
        end_search(search, LINK_PLAIN, NULL);
    const char *rest = dyld_after_run_path(name);
    if (!rest)
        return try_path(search, search->chain, name);

    for (const Chain *owner = search->chain; owner && !search->ended; owner = owner->parent) {
        VEC_EACH (folder, &owner->unit->description.run_paths) {
            int r = try_path(search, owner, join(search->arena, *folder, rest));
            if (r < 0)
                return r;
        }
    }
    return 0;
}

static bool is_from_old_sdk(const Description *image)
{
    return platform_release_year(image->platform, image->sdk) < YEAR_WITHOUT_FALLBACK;
}

/* A simulator's or a Catalyst app's /usr/lib is not the one that its libraries are in. */
static bool falls_back_to_usr_lib(const Search *search)
{
    const Description *program = search->program;
    if (platform_is_simulator(program->platform) || text_equal(program->platform, "maccatalyst"))
        return false;
    if (search->dyld->environment.fallback_library_path.count || names_framework(search->link->name))
        return false;
    return is_from_old_sdk(program) || is_from_old_sdk(&search->chain->unit->description);
}

static int run_search(Search *search)
{
    const DyldEnvironment *environment = &search->dyld->environment;
    int r = try_folders(search, &environment->framework_path, &environment->library_path);
    if (r < 0)
        return r;
    r = try_name(search);
    if (r < 0)
        return r;
    r = try_from_top_of_framework(search);
    if (r < 0)
        return r;
    r = try_folders(search, &environment->fallback_framework_path, &environment->fallback_library_path);
    if (r < 0)
        return r;

    if (!search->ended && falls_back_to_usr_lib(search))
        try_system_path(search, join(search->arena, "/usr/lib", text_leaf(search->link->name)));
    if (!search->ended && search->may_be_system)
        end_search(search, LINK_SYSTEM, NULL);
    return 0;
}

static Search begin_search(const Dyld *dyld, const Chain *chain, LinkResult *link)
{
    const Unit *program = dyld->executable ? dyld->executable : start_of(chain)->unit;
    if (!link->file)
        link->outcome = LINK_ABSENT;
    return (Search){
        .dyld = dyld,
        .arena = dyld->catalog->arena,
        .chain = chain,
        .program = &program->description,
        .link = link,
        .any_case = platform_runs_on_mac(program->description.platform),
    };
}

int dyld_search(const Dyld *dyld, const Chain *chain, LinkResult *link)
{
    /* Most links are to the system, and only these two variables can put a file in its place. */
    const DyldEnvironment *environment = &dyld->environment;
    if (pack_is_system_library(link->name) && !environment->framework_path.count && !environment->library_path.count)
        return 0;
    Search search = begin_search(dyld, chain, link);
    return run_search(&search);
}

int dyld_search_in_any_case(const Dyld *dyld, const Chain *chain, LinkResult *link)
{
    Search search = begin_search(dyld, chain, link);
    search.any_case = true;
    return run_search(&search);
}

int dyld_try_file(const Dyld *dyld, const Chain *chain, File *file, LinkResult *link)
{
    Search search = begin_search(dyld, chain, link);
    return try_file(&search, file);
}

int dyld_search_beside(const Dyld *dyld, const Chain *chain, LinkResult *link)
{
    Search search = begin_search(dyld, chain, link);
    Arena *arena = search.arena;
    const char *name = portable_name(link->name);
    for (; chain && !search.ended; chain = chain->parent) {
        const File *file = chain->unit->file;
        const File *framework = bundle_framework_of(file);
        File *library = dyld_find_file(arena, (framework ? framework : file)->parent, name);
        if (!library)
            library = dyld_find_file(arena, file_find(arena, file->parent, "Frameworks"), name);
        int r = try_file(&search, library);
        if (r < 0)
            return r;
    }
    /* The app that takes these libraries brings the run path to Swift's runtime, or a copy of it. */
    if (!search.ended && dyld_after_run_path(link->name) && os_library_is_swift(name))
        end_search(&search, LINK_SYSTEM, NULL);
    return 0;
}
