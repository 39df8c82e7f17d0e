/* objcctl unused: the classes and methods that nothing appears to use, with totals by image. */
#include "unused.h"

#include "pack.h"

#include <inttypes.h>

/* Strikes out the rows that one further process has a use for. */
typedef struct {
    Context *context;
    Bytes encoded;
    const Pack *pack;
    uint32_t process;
    ValueList *rows;
} Sifting;

static const char *identity_of(Arena *arena, Value row, const char *field)
{
    return arena_printf(arena, "%s %s", format_field(arena, row, "key"), format_field(arena, row, field));
}

static int sift_rows(void *state)
{
    const Sifting *sifting = state;
    Context *context = sifting->context;
    Arena *arena = context->arena;
    Map loaded = {0};
    VEC_EACH (placement, &sifting->pack->processes.items[sifting->process].placements)
        if (role_is_linked(placement->role))
            map_add(arena, &loaded, placement->key);
    bool shares_any = false;
    VEC_EACH (row, sifting->rows)
        shares_any |= map_get(&loaded, format_field(arena, *row, "key")).number != 0;
    if (!shares_any)
        return 0;

    Snapshot world;
    Value result;
    Value options = MAP_OF({"process", value_number(sifting->process)}, {"keep_going", value_bool(true)});
    int r = context_load_pack(context, sifting->encoded, options, &world, &result);
    ValueList theirs = {0};
    if (r == 0)
        r = context_collect(context, &QUESTION_UNUSED, &world, &theirs);
    if (r < 0)
        return r;
    Map unused = {0};
    VEC_EACH (row, &theirs)
        map_add(arena, &unused, identity_of(arena, *row, "name"));

    /* A method is unused there too if its whole class is. */
    uint32_t kept = 0;
    VEC_EACH (row, sifting->rows)
        if (!map_get(&loaded, format_field(arena, *row, "key")).number ||
            map_get(&unused, identity_of(arena, *row, "name")).number ||
            map_get(&unused, identity_of(arena, *row, "class")).number)
            sifting->rows->items[kept++] = *row;
    sifting->rows->count = kept;
    return 0;
}

int unused_collect(Context *context, Bytes pack, const Snapshot *world, ValueList *rows)
{
    Pack decoded;
    int r = pack_decode(context->arena, pack, &decoded, context->error);
    if (r == 0)
        r = context_collect(context, &QUESTION_UNUSED, world, rows);
    for (uint32_t process = 1; r == 0 && process < decoded.processes.count; process++)
        r = context_run_and_release(context, sift_rows, &(Sifting){context, pack, &decoded, process, rows});
    return r;
}

static int collect_from_files(Context *context, Value files, ValueList *rows)
{
    Bytes pack;
    int r = context_scan(context, files, MAP_OF({"every_process", value_bool(true)}), &pack);
    if (r < 0)
        return r;
    Snapshot world;
    Value result;
    r = context_load_pack(context, pack, NIL, &world, &result);
    if (r < 0)
        return r;
    context_print_warnings(result);
    return unused_collect(context, pack, &world, rows);
}

/* Of an image, or of one static library in it. */
typedef struct {
    const char *library;
    uint64_t classes, methods, bytes;
} Total;

static int compare_totals(const void *a, const void *b)
{
    const Total *left = *(Total *const *)a;
    const Total *right = *(Total *const *)b;
    if (left->bytes != right->bytes)
        return left->bytes > right->bytes ? -1 : 1;
    return strcmp(left->library, right->library);
}

static void print_totals(Arena *arena, const ValueList *rows)
{
    VEC(Total *) totals = {0};
    Map by_library = {0};
    VEC_EACH (row, rows) {
        const char *library = format_field(arena, *row, "library");
        Total *total = map_get(&by_library, library).pointer;
        if (!total) {
            total = ARENA_NEW(arena, Total);
            total->library = library;
            map_at(arena, &by_library, library)->pointer = total;
            VEC_PUSH(arena, &totals, total);
        }
        bool is_class = text_equal(value_get_text(*row, "kind"), "class");
        total->classes += is_class;
        total->methods += !is_class;
        total->bytes += value_get_number(*row, "bytes");
    }
    VEC_SORT(&totals, compare_totals);
    print_newline();
    VEC_EACH (each, &totals) {
        const Total *total = *each;
        print(STYLE_STRONG, "%8" PRIu64 "  ", total->bytes);
        print_text(STYLE_PLAIN, "in all in ");
        print_text(STYLE_IMAGE, total->library);
        print_line(STYLE_PLAIN, ": %s and %s", format_count(arena, total->classes, "class", "classes"),
                   format_count(arena, total->methods, "method", "methods"));
    }
}

static void print_unused(Arena *arena, const ValueList *rows)
{
    print_line(STYLE_FAINT, "%8s  %-6s  %s", "BYTES", "KIND", "NAME");
    VEC_EACH (row, rows) {
        print(STYLE_PLAIN, "%8" PRIu64 "  %-6s  %s in ", value_get_number(*row, "bytes"),
              format_field(arena, *row, "kind"), format_field(arena, *row, "name"));
        print_text(STYLE_IMAGE, format_field(arena, *row, "place"));
        print_newline();
    }
    print_totals(arena, rows);
}

static int run_unused(Context *context)
{
    ValueList rows = {0};
    Value files = value_get(context->arguments, "file");
    int r = files.count ? collect_from_files(context, files, &rows)
                        : context_collect(context, &QUESTION_UNUSED, NULL, &rows);
    if (r < 0)
        return r;
    if (context->json) {
        VEC_EACH (row, &rows)
            print_json(*row);
    } else if (rows.count) {
        print_unused(context->arena, &rows);
    }
    print_note(
        "%s Names that are made at run time cannot be seen, nor can Swift's direct calls, so Swift's classes are "
        "not listed",
        rows.count ? "check before you delete." : "nothing appears to be unused.");
    return EXIT_CLEAN;
}

const Command COMMAND_UNUSED = {
    "unused",
    "List the classes and methods that nothing appears to use",
    "List the classes and methods that no code refers to, largest first, with totals by image. It keeps whatever has "
    "+load, is a superclass of something used, is named in a string, a nib, a storyboard or a property list, overrides "
    "a method, is in a protocol, or is the accessor of a property or a key. With -f, what an app's extensions use is "
    "kept too. Given a framework alone, its exported classes are in use.\n"
    "Names that are made at run time cannot be seen, nor can Swift's direct calls, so Swift's classes are not listed. "
    "A stored world must have been registered with --refs.",
    "unused -f Shop.ipa\nunused -f Shop.app --link-map Shop-LinkMap-normal-arm64.txt",
    .shared_options = OPTIONS_QUERY | OPTIONS_REFS,
    .run = run_unused,
};
