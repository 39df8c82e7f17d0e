/* objcctl system: reads an OS once, and saves it as one file for --base. It needs no daemon. */
#include "base.h"
#include "files.h"
#include "system.h"

#include <unistd.h>

typedef struct {
    uint64_t libraries;
    uint64_t classes;
    uint64_t methods; /* of classes and categories */
} Counts;

static Counts count_contents(const System *system)
{
    SystemRange libraries = system_libraries(system);
    Counts counts = {libraries.end - libraries.first};
    SYSTEM_EACH(number, system_classes(system))
    {
        SystemRange bodies = system_class(system, number).bodies;
        counts.classes += bodies.end > bodies.first;
        SYSTEM_EACH(body, bodies)
        {
            SystemRange methods = system_body(system, body).members;
            counts.methods += methods.end - methods.first;
        }
    }
    return counts;
}

static void report(Context *context, const char *path, const System *system)
{
    Arena *arena = context->arena;
    SystemInfo info = system_info(system);
    Counts counts = count_contents(system);
    size_t size = system_bytes(system).size;
    const char *version = system_version_text(arena, info.os_version);
    if (context->json) {
        print_json(MAP_OF({"path", value_text(path)}, {"platform", value_text(info.platform)},
                          {"os_version", value_text(version)}, {"arch", value_text(info.arch)},
                          {"libraries", value_number(counts.libraries)}, {"classes", value_number(counts.classes)},
                          {"methods", value_number(counts.methods)}, {"bytes", value_number(size)}));
        return;
    }
    TextBuilder os = {0};
    const char *words[] = {info.platform, version, info.arch};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i])
            text_add_item(arena, &os, " ", words[i]);
    print_line(STYLE_PLAIN, "wrote %s: %s, %s, %s, %s, %s", path, text_of(&os),
               format_count(arena, counts.libraries, "library", "libraries"),
               format_count(arena, counts.classes, "class", "classes"),
               format_count(arena, counts.methods, "method", "methods"), format_bytes(arena, size));
}

static int check_output(Context *context, const char *path)
{
    if (file_is_standard_output(path) && isatty(STDOUT_FILENO))
        return error_set(context->error, ERROR_INVALID, "a system is binary; send it to a file or a pipe");
    /* A slip of the hand must not replace the cache itself. */
    Bytes replaced = file_start(context->arena, path);
    if (replaced.size && !system_is_file(replaced))
        return error_set(context->error, ERROR_INVALID, "%s exists and is not a saved system; choose another file",
                         path);
    return 0;
}

static int run_system(Context *context)
{
    const char *output = value_get_text(context->arguments, "output");
    int r = check_output(context, output);
    if (r < 0)
        return r;

    BasePath base = {value_get_text(context->arguments, "path"), value_get_text(context->arguments, "arch")};
    if (access(base.path, F_OK) < 0)
        return error_set_errno(context->error, ERROR_INPUT, "cannot read %s", base.path);
    Bytes file;
    r = context_read_system(context, &base, &file);
    if (r < 0)
        return r;
    VEC_PUSH(context->arena, &context->held.packs, file);

    /* The input may be a saved system, which other commands take on trust. Copying it is the way to check it whole. */
    System system;
    r = system_open(&system, file, context->error);
    if (r == 0)
        r = system_verify(&system, context->error);
    if (r < 0)
        return error_set(context->error, -r, "%s: %s", base.path, context->error->message);
    const char *arch = system_info(&system).arch;
    if (base.arch && arch && !pack_arch_compatible(base.arch, arch))
        return error_set(context->error, ERROR_INPUT, "%s is for %s, not for %s", base.path, arch, base.arch);

    r = file_write(context, output, file);
    if (r < 0)
        return r;
    if (!file_is_standard_output(output))
        report(context, output, &system);
    return EXIT_CLEAN;
}

const Command COMMAND_SYSTEM = {
    "system",
    "Save a real OS as one file, for --base",
    "Read the classes, methods and exports of an OS, and save them. Given to --base, the file turns unknown and "
    "provisional answers into certain ones. PATH is the main file of a dyld shared cache, with its sub-caches beside "
    "it, or a root folder. --base takes those too, but then reads them on every run.\n"
    "A Mac keeps its cache in /System/Volumes/Preboot/Cryptexes/OS/System/Library/dyld. A simulator's root is the "
    "RuntimeRoot folder that xcrun simctl list runtimes -j names. A device's cache is in its IPSW.",
    "system dyld_shared_cache_arm64e -o ios18.objcsystem\nsystem RuntimeRoot --arch x86_64 -o simulator.objcsystem",
    {{"path", ARGUMENT_PATH, "PATH"}},
    {{"output", ARGUMENT_PATH, "FILE", "where to write it; - for standard output", 'o', ARGUMENT_REQUIRED},
     {"arch", ARGUMENT_TEXT, "ARCH", "what to take from a root folder that has several; default arm64, else x86_64"}},
    .run = run_system,
};
