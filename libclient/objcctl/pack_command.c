/* objcctl pack: a scan, saved. It needs no daemon. */
#include "context.h"
#include "pack.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_and_close(FILE *file, Bytes content, bool durable)
{
    if (!file)
        return false;
    bool written = fwrite(content.data, 1, content.size, file) == content.size && fflush(file) == 0 &&
                   (!durable || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

/* Signals wait meanwhile, so Ctrl-C leaves the old file or the new one, and nothing beside it. */
static int replace_file(Context *context, const char *path, Bytes content)
{
    char real[PATH_MAX];
    const char *target = realpath(path, real) ?: path;
    char *temporary = arena_printf(context->arena, "%s.%d.tmp", target, (int)getpid());
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    FILE *file = fopen(temporary, "wxe");
    bool created = file;
    int r = 0;
    if (!write_and_close(file, content, true) || rename(temporary, target) < 0)
        r = error_set(context->error, ERROR_SYSTEM, "cannot write %s: %m", path);
    if (r < 0 && created)
        unlink(temporary);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return r;
}

static int check_output(Context *context, const char *path, const struct stat *output)
{
    ValueList inputs = value_get_list(context->arguments, "paths");
    struct stat input;
    VEC_EACH (each, &inputs)
        if (stat(each->text, &input) == 0 && input.st_dev == output->st_dev && input.st_ino == output->st_ino)
            return error_set(context->error, ERROR_INVALID, "%s is an input; write the pack to another file", path);
    return 0;
}

static int report(Context *context, const char *path, Bytes encoded, bool quiet)
{
    Arena *arena = context->arena;
    Pack pack;
    int r = pack_decode(arena, encoded, &pack, context->error);
    if (r < 0)
        return r;
    VEC_EACH (warning, &pack.warnings)
        print_warning("%s", *warning);
    if (quiet)
        return EXIT_CLEAN;
    if (context->json)
        print_json(MAP_OF({"path", value_text(path)}, {"images", value_number(pack.images.count)},
                          {"bytes", value_number(encoded.size)}));
    else
        print_line(STYLE_PLAIN, "wrote %s: %s, %s", path, format_count(arena, pack.images.count, "image", "images"),
                   format_bytes(arena, encoded.size));
    return EXIT_CLEAN;
}

static int run_pack(Context *context)
{
    const char *path = value_get_text(context->arguments, "output");
    bool to_stdout = text_equal(path, "-") || text_equal(path, "/dev/stdout");
    if (to_stdout && isatty(STDOUT_FILENO))
        return error_set(context->error, ERROR_INVALID, "a pack is binary; send it to a file or a pipe");
    struct stat output;
    bool exists = !to_stdout && stat(path, &output) == 0;
    int r = exists ? check_output(context, path, &output) : 0;
    Bytes pack;
    if (r < 0 || (r = context_scan(context, value_get(context->arguments, "paths"),
                                   MAP_OF({"every_process", value_bool(true)}), &pack)) < 0)
        return r;
    if (!to_stdout && (!exists || S_ISREG(output.st_mode)))
        r = replace_file(context, path, pack);
    else if (!write_and_close(to_stdout ? fdopen(dup(STDOUT_FILENO), "w") : fopen(path, "we"), pack, false))
        r = error_set(context->error, ERROR_SYSTEM, "cannot write %s: %m", to_stdout ? "to standard output" : path);
    return r < 0 ? r : report(context, path, pack, to_stdout);
}

const Command COMMAND_PACK = {
    "pack",
    "Save the inputs' metadata as an image pack",
    "Write all that objcd needs of the inputs, extensions included, to one file. A pack is accepted wherever a path "
    "is, so a release can be queried or compared without its binaries. It holds one architecture.",
    "pack Shop.ipa -o Shop-1.0.objcpack",
    {{"paths", ARGUMENT_PATH, "PATH", .flags = ARGUMENT_REPEATS}},
    {{"output", ARGUMENT_PATH, "FILE", "where to write it; - for standard output", 'o', ARGUMENT_REQUIRED}},
    OPTIONS_SCAN,
    run_pack,
};
