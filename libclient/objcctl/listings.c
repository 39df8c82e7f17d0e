/* The commands that list a whole world: images, loads, tables and dump. */
#include "context.h"

#include <inttypes.h>

static int run_images(Context *context)
{
    static const Column columns[] = {{"IMAGE", "image"},     {"KIND", "kind"},       {"ARCH", "arch"},
                                     {"BATCH", "batch"},     {"CLASSES", "classes"}, {"CATEGORIES", "categories"},
                                     {"METHODS", "methods"}, {"PATH", "key"},        {0}};
    Arena *arena = context->arena;
    ValueList rows = {0};
    int r = context_query(context, &(QueryRun){&QUESTION_IMAGES, .print = context_keep_row, .state = &rows});
    VEC_EACH (row, &rows) {
        const char *kind = arena_printf(arena, "unlinked %s", format_field(arena, *row, "kind"));
        if (!value_get_bool(*row, "linked"))
            *row = value_merge(arena, *row, MAP_OF({"kind", value_text(kind)}));
    }
    print_columns(arena, columns, rows);
    return r;
}

const Command COMMAND_IMAGES = {
    "images",
    "List the images, in read order",
    "List the images in the order that the runtime reads them, so a later one's category wins. An unlinked image is "
    "embedded but never loaded, and adds nothing to the world. --json adds UUIDs, install names and libraries.",
    "images -f Shop.ipa",
    .shared_options = OPTIONS_QUERY,
    .run = run_images,
};

static const char *count_loads(Arena *arena, const Value *rows, uint32_t count)
{
    uint64_t initializers = 0;
    for (uint32_t i = 0; i < count; i++)
        initializers += text_equal(value_get_text(rows[i], "kind"), "initializer");
    return arena_printf(arena, "%s, %s", format_count(arena, count - initializers, "+load", "+loads"),
                        format_count(arena, initializers, "initializer", "initializers"));
}

static void print_load(Arena *arena, Value row)
{
    const char *name = value_get_text(row, "name");
    const char *member = value_get_text(row, "member");
    const char *subclass = value_get_text(row, "pulled_forward_by");
    if (text_equal(value_get_text(row, "kind"), "initializer"))
        name = name ? arena_printf(arena, "initializer %s", name) : "initializer";
    print(STYLE_PLAIN, "  %-11s  %s", format_field(arena, row, "address"), name ?: "-");
    if (member)
        print(STYLE_IMAGE, "  %s", member);
    if (subclass)
        print(STYLE_WARNING, "  pulled forward from %s, as a superclass of %s", format_field(arena, row, "image"),
              subclass);
    print_newline();
}

/* Prints the first rows, as far as they run during one image's turn, and returns how many they are. */
static uint32_t print_loads_of_image(Arena *arena, const Value *rows, uint32_t most)
{
    const char *image = format_field(arena, rows[0], "during");
    uint32_t count = 1;
    while (count < most && text_equal(format_field(arena, rows[count], "during"), image))
        count++;
    print_text(STYLE_IMAGE, image);
    print_line(STYLE_PLAIN, ": %s", count_loads(arena, rows, count));
    for (uint32_t i = 0; i < count; i++)
        print_load(arena, rows[i]);
    return count;
}

static int run_loads(Context *context)
{
    Arena *arena = context->arena;
    ValueList rows = {0};
    int r = context_query(context, &(QueryRun){&QUESTION_LOADS, .print = context_keep_row, .state = &rows});
    if (r < 0 || context->json)
        return r;
    uint32_t printed = 0;
    while (printed < rows.count)
        printed += print_loads_of_image(arena, rows.items + printed, rows.count - printed);
    print_line(STYLE_STRONG, "Before main: %s", count_loads(arena, rows.items, rows.count));
    return 0;
}

const Command COMMAND_LOADS = {
    "loads",
    "List what runs before main, in call order",
    "List every +load and static initializer in call order, under the image whose turn it is. A superclass in a "
    "later image is pulled forward, since it loads before its subclass.",
    "loads",
    .shared_options = OPTIONS_QUERY,
    .run = run_loads,
};

static void print_table_heading(Arena *arena, Value row)
{
    print_text(STYLE_STRONG, format_field(arena, row, "table"));
    print(STYLE_PLAIN, ": %s", format_count(arena, value_get_number(row, "count"), "entry", "entries"));
    if (value_get_number(row, "capacity"))
        print(STYLE_PLAIN, ", capacity %" PRIu64 ", load %" PRIu64 "%%", value_get_number(row, "capacity"),
              value_get_number(row, "load_percent"));
    if (value_get_number(row, "dynamic"))
        print(STYLE_PLAIN, ", %" PRIu64 " made at run time", value_get_number(row, "dynamic"));
    print_newline();
}

/* Each table starts with a row that has its sizes, and no class. */
static void print_table_row(Context *context, Value row, void *state)
{
    (void)state;
    Arena *arena = context->scratch;
    if (!value_get_text(row, "class") && value_get(row, "count").type != VALUE_NIL) {
        print_table_heading(arena, row);
        return;
    }
    print(STYLE_PLAIN, "  %s%s  ", format_field(arena, row, "class"),
          text_equal(value_get_text(row, "side"), "+") ? " (metaclass)" : "");
    if (value_get_list(row, "categories").count)
        print_text(STYLE_PLAIN, format_field(arena, row, "categories"));
    else
        print_text(STYLE_IMAGE, format_field(arena, row, "image"));
    if (value_get_text(row, "state"))
        print(STYLE_PLAIN, "  %s", format_field(arena, row, "state"));
    print_newline();
}

static int run_tables(Context *context)
{
    return context_query(context, &(QueryRun){&QUESTION_TABLES, .print = print_table_row});
}

const Command COMMAND_TABLES = {
    "tables",
    "Show the runtime's three tables",
    "Show gdb_objc_realized_classes, which maps each name to its class, realized or not; allocatedClasses, which "
    "holds every class and metaclass; and unattachedCategories, the categories that wait for their class to be "
    "realized.",
    "tables --summary",
    .options = {{"summary", ARGUMENT_FLAG, NULL, "show only the sizes"}},
    .shared_options = OPTIONS_QUERY,
    .run = run_tables,
};

/* Scripts read this, so it keeps Swift's stored names, and has no column for the display name. */
static void print_dump_row(Context *context, Value row, void *state)
{
    (void)state;
    for (uint32_t i = 0; i < row.count; i++) {
        if (text_equal(row.fields[i].name, "display_name"))
            continue;
        if (i)
            print_tab();
        const char *text = format_value(context->scratch, row.fields[i].value, ",");
        print_escaped(STYLE_PLAIN, text_escape(context->scratch, text));
    }
    print_newline();
}

static int run_dump(Context *context)
{
    context_skip_names(context);
    /* Only this table needs the code of a file to be read. */
    if (text_equal(value_get_text(context->arguments, "table"), "refs"))
        context->arguments = value_merge(context->arena, context->arguments, MAP_OF({"refs", value_bool(true)}));
    return context_query(context, &(QueryRun){&QUESTION_DUMP, .print = print_dump_row});
}

const Command COMMAND_DUMP = {
    "dump",
    "Print a flat table, for scripts",
    "Print TABLE with tabs between its columns, commas in lists, - for an empty field and no header. The tables:\n"
    "classes: class, image, superclass, state\n"
    "methods: class, side, selector, owner, category, image, address, via, shadowed\n"
    "loads: class, category, image, address\n"
    "unattached: class, side, categories\n"
    "ivars: class, ivar, offset, size\n"
    "conforms: class, protocol\n"
    "properties: class, side, name, attributes, image\n"
    "refs: kind, name, image, address, function",
    "dump methods",
    {{"table", ARGUMENT_TEXT, "TABLE", .choices = "classes methods loads unattached ivars conforms properties refs"}},
    .shared_options = OPTIONS_QUERY,
    .run = run_dump,
};
