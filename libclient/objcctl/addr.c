/* The command addr: from addresses to methods, and with a dSYM to any function. */
#include "crashes.h"
#include "files.h"
#include "lines.h"
#include "pack_image.h"

#include <strings.h>
#include <unistd.h>

typedef struct {
    Snapshot world;
    const Snapshot *dsyms;
    Value image;
    ValueList waiting; /* addresses that have been read, and not yet answered */
    bool has_answered;
    ExitStatus status;
} Lookup;

/* ---- The image ---- */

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
static int load_binary(Context *context, Lookup *lookup)
{
    Value options = MAP_OF({"no_deps", value_bool(true)}, {"keep_going", value_bool(true)}, {"dsym", NIL});
    Bytes pack;
    int r = context_scan(context, value_list((ValueList){&lookup->image, 1}), options, &pack);
    if (r < 0)
        return r;
    Value result;
    r = context_load_pack(context, pack, options, &lookup->world, &result);
    if (r < 0)
        return r;
    const char *path = lookup->image.text;
    if (value_get_number(value_get(result, "counts"), "images") > 1)
        return error_set(context->error, ERROR_INVALID, "%s holds several images; write -f %s -o IMAGE", path, path);
    lookup->image = value_text(given_image(context->arena, &lookup->world));
    return 0;
}

static int load_world(Context *context, Lookup *lookup)
{
    Value files = value_get(context->arguments, "file");
    if (files.count)
        return context_load(context, files, MAP_OF({"dsym", NIL}), &lookup->world);
    if (names_a_binary(lookup->image.text))
        return load_binary(context, lookup);
    return context_world(context, &lookup->world);
}

/* ---- The addresses ---- */

static int take_address(Context *context, const char *word, Lookup *lookup)
{
    const char *hexadecimal = strncasecmp(word, "0x", 2) == 0 ? word : arena_printf(context->scratch, "0x%s", word);
    uint64_t address;
    if (!text_to_number(hexadecimal, &address))
        return error_set(context->error, ERROR_INVALID,
                         "ADDRESS must be a number of at most 64 bits, in hexadecimal, not '%s'", word);
    VEC_PUSH(context->arena, &lookup->waiting, value_address(address));
    return 0;
}

/* A line may hold several, as the list in brackets after "First throw call stack" does. */
static int take_addresses(Context *context, const char *line, void *state)
{
    WordList words = words_of(context->scratch, line, " \t,()");
    VEC_EACH (word, &words) {
        int r = take_address(context, *word, state);
        if (r < 0)
            return r;
    }
    return EXIT_CLEAN;
}

static void observe_address(Context *context, Value row, void *state)
{
    (void)context;
    Lookup *lookup = state;
    lookup->status = status_gravest(lookup->status, crash_row_status(row));
}

static void print_address(Context *context, Value row, void *state)
{
    (void)state;
    crash_print_place(context, STYLE_PLAIN, row);

    Arena *arena = context->scratch;
    const char *image = value_get_text(row, "image");
    if (value_get_list(row, "folded").count)
        print_note("%s is also in %s: the linker folded their identical code", format_field(arena, row, "address"),
                   format_field(arena, row, "folded"));
    else if (!image)
        print_note("%s is outside the image; is -l the address that the crash report gives for it?",
                   format_field(arena, row, "address"));
    else if (crash_row_status(row) == EXIT_UNKNOWN)
        print_note("%s may be in a method, but %s has no LC_FUNCTION_STARTS to tell where methods end",
                   format_field(arena, row, "address"), image);
}

/* The first call asks even with no address, so that a wrong image is reported before any wait for input. */
static int answer_waiting(Context *context, void *state)
{
    Lookup *lookup = state;
    if (lookup->has_answered && !lookup->waiting.count)
        return EXIT_CLEAN;
    Value arguments = MAP_OF({"image", lookup->image}, {"addresses", value_list(lookup->waiting)});
    int r = context_query(context, &(QueryRun){&QUESTION_ADDR, &lookup->world, lookup->dsyms, arguments, print_address,
                                               observe_address, lookup});
    lookup->has_answered = true;
    lookup->waiting.count = 0;
    return r < 0 ? r : (int)lookup->status;
}

/* A mistake on the command line stops everything, while one on a line of input stops only that line. */
static int check_operands(Context *context, Value operands)
{
    Lookup unused = {0};
    ValueList words = value_as_list(operands);
    VEC_EACH (word, &words) {
        int r = text_equal(word->text, "-") ? 0 : take_address(context, word->text, &unused);
        if (r < 0)
            return r;
    }
    return 0;
}

static int run_addr(Context *context)
{
    Value operands = value_get(context->arguments, "addresses");
    int r = check_operands(context, operands);
    if (r < 0)
        return r;
    Lookup lookup = {.image = value_get(context->arguments, "image")};
    r = load_world(context, &lookup);
    if (r < 0)
        return r;

    const char *arch = value_get_text(context->arguments, "arch");
    const char *held = text_at(&lookup.world, lookup.world.commit->arch);
    if (arch && held && !pack_arch_compatible(arch, held))
        return error_set(context->error, ERROR_INVALID, "the world holds %s, not %s; give -o the path of the file",
                         held, arch);
    r = crash_load_other(context, &lookup.world, false, &lookup.dsyms);
    if (r < 0)
        return r;
    return each_operand_in_batches(context, operands, take_addresses, answer_waiting, &lookup);
}

const Command COMMAND_ADDR = {
    "addr",
    "Turn addresses from a crash report into methods",
    "Print the method that each hexadecimal ADDRESS lies in, as atos does, from the runtime's metadata: a stripped "
    "binary will do. With - the addresses come from standard input. For a whole crash report, use why.\n"
    "Blocks, C functions and Swift need --dsym. Without it such an address is printed as it is, and gives exit status "
    "1. With a real system (--base), IMAGE can be one of its libraries.",
    "addr -o Shop.app -l 0x104a00000 0x104a04010\naddr -o Shop.app --dsym Shop.app.dSYM -l 0x104a00000 - < "
    "addresses.txt",
    {{"addresses", ARGUMENT_TEXT, "ADDRESS", .flags = ARGUMENT_REPEATS}},
    {{"image", ARGUMENT_PATH, "IMAGE", "a file, or else an image of the world", 'o', ARGUMENT_REQUIRED},
     {"load-address", ARGUMENT_ADDRESS, "LOAD_ADDRESS", "where the image was loaded; default where it was linked", 'l'},
     DSYM_OPTION,
     {"arch", ARGUMENT_TEXT, "ARCH", "the slice to read; default arm64, arm64e, x86_64 or the only one"}},
    OPTIONS_QUERY,
    run_addr,
};
