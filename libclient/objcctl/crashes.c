/* The commands that explain a crash: why and addr. */
#include "crash_line.h"
#include "files.h"
#include "lines.h"
#include "pack_image.h"
#include "resolve.h"

#include <inttypes.h>
#include <unistd.h>

/* Keeps the gravest status among the rows. */
static void observe_status(Context *context, Value row, void *state)
{
    (void)context;
    ExitStatus *status = state;
    const char *name = value_get_text(row, "status");
    if (text_equal(name, status_name(STATUS_NOT_FOUND)))
        *status = EXIT_FINDINGS;
    else if (text_equal(name, status_name(STATUS_UNKNOWN)) && *status == EXIT_CLEAN)
        *status = EXIT_UNKNOWN;
}

static void print_cause(Context *context, Value row, void *state)
{
    (void)state;
    Arena *arena = context->scratch;
    print(STYLE_PLAIN, "%s. ", format_field(arena, row, "message"));
    print_text(STYLE_GOOD, "Fix:");
    print(STYLE_PLAIN, " %s ", format_field(arena, row, "fix"));
    print_line(STYLE_FAINT, "[%s]", format_field(arena, row, "cause"));
}

typedef struct {
    Snapshot world, searched;
    bool has_searched, from_log;
    uint32_t explained;
} Why;

static int explain_line(Context *context, const char *line, void *state)
{
    Why *why = state;
    if (why->from_log && !strcasestr(line, CRASH_WORDS))
        return EXIT_CLEAN;
    ExitStatus status = EXIT_CLEAN;
    why->explained++;
    int r =
        context_query(context, &(QueryRun){&QUESTION_WHY, &why->world, why->has_searched ? &why->searched : NULL,
                                           MAP_OF({"line", value_text(line)}), print_cause, observe_status, &status});
    return r < 0 ? r : (int)status;
}

static int run_why(Context *context)
{
    Value line = value_get(context->arguments, "line");
    Why why = {.from_log = text_equal(line.text, "-")};
    int r = context_world(context, &why.world);
    /* With -f the searched images are in that world already. A stored world must not get them. */
    why.has_searched = value_get(context->arguments, "search").count && !value_get(context->arguments, "file").count;
    if (r == 0 && why.has_searched) {
        Bytes pack;
        Value result;
        if ((r = context_scan_for(context, context->world, NIL, NIL, &pack)) == 0 &&
            (r = context_load_pack(context, pack, NIL, &why.searched, &result)) == 0)
            context_print_warnings(result);
    }
    if (r < 0 || (r = each_operand_or_line(context, value_list((ValueList){&line, 1}), explain_line, &why)) < 0)
        return r;
    return why.explained ? r
                         : error_set(context->error, ERROR_INPUT, "no line of the log says 'unrecognized selector'");
}

const Command COMMAND_WHY = {
    "why",
    "Explain an \"unrecognized selector\" crash",
    "Take the \"unrecognized selector sent to instance\" LINE as it stands in a log, or with - a whole log on "
    "standard input, and print each cause that the files bear out, the surest first. The method may be in a static "
    "library that was linked without -ObjC, in a framework that is never loaded, on a duplicate of the class, on the "
    "other side (+ or -), spelled a little differently, or on another class.\n"
    "The exit status is 0 if there is a cause. Otherwise it is 3, or 1 where every ancestor of the class is known.",
    "why -f Shop.app --search Pods '-[PriceLabel shimmer]: unrecognized selector sent to instance 0x106a06d10'",
    {{"line", ARGUMENT_TEXT, "LINE"}},
    {{"search", ARGUMENT_PATH, "DIR", "also look in the libraries under this folder; may be repeated", 0,
      ARGUMENT_REPEATS}},
    OPTIONS_QUERY,
    run_why,
};

static void print_address(Context *context, Value row, void *state)
{
    (void)state;
    Arena *arena = context->scratch;
    const char *method = value_get_text(row, "method"), *image = value_get_text(row, "image");
    const char *address = format_field(arena, row, "address");
    print_text(STYLE_PLAIN, method ?: address);
    if (image)
        print(STYLE_IMAGE, " (in %s)", image);
    if (method)
        print(STYLE_PLAIN, " + %" PRIu64, value_get_number(row, "offset"));
    print_newline();
    if (value_get_list(row, "folded").count)
        print_note("%s is also in %s: the linker folded their identical code", address,
                   format_field(arena, row, "folded"));
    else if (!image)
        print_note("%s is outside the image; is -l the address that the crash report gives for it?", address);
    else if (text_equal(value_get_text(row, "status"), status_name(STATUS_UNKNOWN)))
        print_note("%s may be in a method, but %s has no LC_FUNCTION_STARTS to tell where methods end", address, image);
}

/* The image that the path itself gave; a bundle's is its executable. */
static const char *given_image(Arena *arena, const Snapshot *world)
{
    RefList images = CHAIN_IN_ORDER(Image, arena, world, world->commit->images.head);
    VEC_EACH (ref, &images) {
        const Image *image = AT(Image, world, *ref);
        if (!(image->flags & IMAGE_UNLINKED) && !image->load_position)
            return text_at(world, image->key);
    }
    return "";
}

/* A plain folder of the image's name is most likely its source. */
static bool names_a_binary(const char *operand)
{
    return file_is_regular(operand) || (strpbrk(operand, "./") && access(operand, F_OK) == 0);
}

/* As with atos, -o can be a file. Then that file is read, since a registered image may be of another build. */
static int run_addr(Context *context)
{
    Value image = value_get(context->arguments, "image");
    Snapshot world;
    int r;
    if (!value_get(context->arguments, "file").count && names_a_binary(image.text)) {
        Bytes pack;
        Value options = MAP_OF({"no_deps", value_bool(true)}, {"keep_going", value_bool(true)}), result;
        if ((r = context_scan(context, value_list((ValueList){&image, 1}), options, &pack)) < 0 ||
            (r = context_load_pack(context, pack, options, &world, &result)) < 0)
            return r;
        if (value_get_number(value_get(result, "counts"), "images") > 1)
            return error_set(context->error, ERROR_INVALID, "%s holds several images; write -f %s -o IMAGE", image.text,
                             image.text);
        image = value_text(given_image(context->arena, &world));
    } else if ((r = context_world(context, &world)) < 0) {
        return r;
    }
    const char *arch = value_get_text(context->arguments, "arch"), *held = text_at(&world, world.commit->arch);
    if (arch && held && !pack_arch_compatible(arch, held))
        return error_set(context->error, ERROR_INVALID, "the world holds %s, not %s; give -o the path of the file",
                         held, arch);
    ExitStatus status = EXIT_CLEAN;
    r = context_query(context, &(QueryRun){&QUESTION_ADDR, &world, NULL, MAP_OF({"image", image}), print_address,
                                           observe_status, &status});
    return r < 0 ? r : (int)status;
}

const Command COMMAND_ADDR = {
    "addr",
    "Turn addresses from a crash report into methods",
    "Print the method that each hexadecimal ADDRESS lies in, as atos does, from the runtime's metadata: a stripped "
    "binary will do. An address in a C or Swift function is printed as it is, and gives exit status 1.",
    "addr -o Shop.app -l 0x104a00000 0x104a04010",
    {{"addresses", ARGUMENT_ADDRESS, "ADDRESS", .flags = ARGUMENT_REPEATS}},
    {{"image", ARGUMENT_PATH, "IMAGE", "a file, or else an image of the world", 'o', ARGUMENT_REQUIRED},
     {"load-address", ARGUMENT_ADDRESS, "LOAD_ADDRESS", "where the image was loaded; default where it was linked", 'l'},
     {"arch", ARGUMENT_TEXT, "ARCH", "the slice to read; default arm64, arm64e, x86_64 or the only one"}},
    OPTIONS_QUERY,
    run_addr,
};
