/* objcctl pack: scans the inputs, and saves the image pack in a file. It needs no daemon. */
#include "files.h"
#include "pack.h"

#include <unistd.h>

/* `quiet` is for a pack that went to standard output, which nothing else may follow. */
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
    bool to_stdout = file_is_standard_output(path);
    if (to_stdout && isatty(STDOUT_FILENO))
        return error_set(context->error, ERROR_INVALID, "a pack is binary; send it to a file or a pipe");
    /* A slip of the hand must not replace a binary or a source file. */
    Bytes replaced = file_start(context->arena, path);
    if (replaced.size && !pack_has_magic(replaced))
        return error_set(context->error, ERROR_INVALID, "%s exists and is not an image pack; choose another file",
                         path);

    Bytes pack;
    int r = context_scan(context, value_get(context->arguments, "paths"), MAP_OF({"every_process", value_bool(true)}),
                         &pack);
    if (r < 0)
        return r;
    r = file_write(context, path, pack);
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
    OPTIONS_SCAN | OPTIONS_REFS | OPTIONS_LINK_MAP,
    run_pack,
};
