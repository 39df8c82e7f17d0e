/* objcctl tree: the classes (the question `tree`) or the images (`images`), drawn as text or written for Graphviz. */
#include "context.h"
#include "map.h"
#include "readable.h"

#include <inttypes.h>

/* Draws rows that come parent first. */
typedef VEC(bool) Branches; /* for each depth so far, whether its latest row was the last there */

static void print_branch(Arena *arena, Branches *branches, uint32_t depth, bool last)
{
    branches->count = depth;
    for (uint32_t i = 1; i < depth; i++)
        print_text(STYLE_FAINT, branches->items[i] ? "    " : "│   ");
    if (depth)
        print_text(STYLE_FAINT, last ? "└── " : "├── ");
    VEC_PUSH(arena, branches, last);
}

static bool is_placeholder(Value row)
{
    return text_equal(value_get_text(row, "state"), "placeholder");
}

static const char *describe_class(Arena *arena, Value row)
{
    const char *home = format_field(arena, row, is_placeholder(row) ? "library" : "image");
    uint64_t categories = value_get_number(row, "categories");
    if (!categories)
        return home;
    return arena_printf(arena, "%s, %s", home, format_count(arena, categories, "category", "categories"));
}

static void print_class(Context *context, Value row, void *branches)
{
    Arena *arena = context->scratch;
    print_branch(context->arena, branches, (uint32_t)value_get_number(row, "depth"), value_get_bool(row, "last"));
    print_text(value_get_bool(row, "duplicate") ? STYLE_WARNING : STYLE_PLAIN, format_field(arena, row, "class"));
    if (is_placeholder(row))
        print_line(STYLE_FAINT, "  (%s)", describe_class(arena, row));
    else
        print_line(STYLE_IMAGE, "  %s", describe_class(arena, row));
}

static int compare_initializer_order(const void *left, const void *right)
{
    Value a = **(Value *const *)left;
    Value b = **(Value *const *)right;
    const char *field = value_get_number(a, "batch") != value_get_number(b, "batch") ? "batch" : "init_position";
    return (value_get_number(a, field) > value_get_number(b, field)) -
           (value_get_number(a, field) < value_get_number(b, field));
}

/* Adds `order`: each image's places over the whole world, from 1. The rows are in read order. */
static void add_orders(Arena *arena, ValueList *images)
{
    VEC(Value *) linked = {0};
    VEC_EACH (row, images) {
        if (value_get_bool(*row, "linked"))
            VEC_PUSH(arena, &linked, row);
        *row =
            value_merge(arena, *row, MAP_OF({"read", value_number(linked.count)}, {"order", value_text("not loaded")}));
    }
    VEC_SORT(&linked, compare_initializer_order);
    for (uint32_t i = 0; i < linked.count; i++) {
        Value *row = linked.items[i];
        const char *order =
            arena_printf(arena, "read %" PRIu64 ", initialized %u", value_get_number(*row, "read"), i + 1);
        *row = value_merge(arena, *row, MAP_OF({"order", value_text(order)}));
    }
}

/* What a loaded image links. The system's libraries are left out, since every image has a dozen. */
static ValueList own_libraries(Arena *arena, Value image)
{
    ValueList own = {0};
    if (!value_get_bool(image, "linked"))
        return own;
    ValueList all = value_get_list(image, "libraries");
    VEC_EACH (library, &all)
        if (value_get_text(*library, "image") || !value_get_bool(*library, "system"))
            VEC_PUSH(arena, &own, *library);
    return own;
}

static const char *describe_link(Value library)
{
    if (value_get_bool(library, "weak"))
        return "weak";
    if (value_get_bool(library, "upward"))
        return "upward";
    return value_get_bool(library, "reexport") ? "re-exported" : NULL;
}

typedef struct {
    Arena *arena;
    Map rows;  /* by label */
    Map drawn; /* the labels so far */
    Branches branches;
} ImageTree;

/* An image's libraries are drawn under its first mention only. */
static void print_image(ImageTree *tree, Value library, uint32_t depth, bool last)
{
    Arena *arena = tree->arena;
    const char *label = value_get_text(library, "image");
    const char *link = describe_link(library);
    const Value *row = label ? map_get(&tree->rows, label).pointer : NULL;
    bool first = row && map_add(arena, &tree->drawn, label);
    print_branch(arena, &tree->branches, depth, last);
    print_text(row ? STYLE_IMAGE : STYLE_WARNING, label ?: format_field(arena, library, "name"));
    if (first)
        print(STYLE_PLAIN, "  %s", format_field(arena, *row, "order"));
    else
        print(STYLE_FAINT, "  %s", row ? "see above" : "missing");
    if (link)
        print(first ? STYLE_PLAIN : STYLE_FAINT, ", %s", link);
    print_newline();

    ValueList libraries = first ? own_libraries(arena, *row) : (ValueList){0};
    for (uint32_t i = 0; i < libraries.count; i++)
        print_image(tree, libraries.items[i], depth + 1, i + 1 == libraries.count);
}

/* Backwards from the read order, an image comes before those that it brought in. Unlinked ones come at the end. */
static void print_images(Arena *arena, const ValueList *images)
{
    ImageTree tree = {arena};
    VEC_EACH (row, images)
        map_at(arena, &tree.rows, format_field(arena, *row, "image"))->pointer = row;
    for (int linked = 1; linked >= 0; linked--)
        for (uint32_t i = images->count; i-- > 0;) {
            Value row = images->items[i];
            if (value_get_bool(row, "linked") == linked &&
                !map_get(&tree.drawn, format_field(arena, row, "image")).number)
                print_image(&tree, row, 0, true);
        }
}

/* Inside quotes, Graphviz still reads backslash sequences and HTML entities. */
static const char *dot_text(Arena *arena, const char *text)
{
    TextBuilder quoted = {0};
    for (const char *at = text_escape(arena, text); *at; at++) {
        if (*at == '"' || *at == '\\')
            text_add(arena, &quoted, "\\");
        text_add_bytes(arena, &quoted, at, 1);
        if (*at == '&')
            text_add(arena, &quoted, "amp;");
    }
    return text_of(&quoted);
}

static void dot_node(Arena *arena, const char *name, const char *detail, const char *colour)
{
    /* The stored name is the node's identity, since two Swift classes can look alike. */
    const char *id = dot_text(arena, name);
    const char *label = dot_text(arena, readable_text(arena, name));
    print_escaped(STYLE_PLAIN, arena_printf(arena, "  \"%s\" [label=\"%s\\n%s\", fillcolor=\"%s\"];\n", id, label,
                                            dot_text(arena, detail), colour));
}

static void dot_edge(Arena *arena, const char *from, const char *to, const char *label)
{
    print_escaped(STYLE_PLAIN,
                  arena_printf(arena, "  \"%s\" -> \"%s\"%s;\n", dot_text(arena, from), dot_text(arena, to),
                               label ? arena_printf(arena, " [label=\"%s\", style=dashed]", label) : ""));
}

#define COLOUR_OWN "#dbe9f9"
#define COLOUR_ABSENT "#eeeeee"
#define COLOUR_WRONG "#fbd5c8"

static void dot_class(Arena *arena, Value row)
{
    const char *name = format_field(arena, row, "class");
    const char *colour = value_get_bool(row, "duplicate") ? COLOUR_WRONG : COLOUR_OWN;
    dot_node(arena, name, describe_class(arena, row), is_placeholder(row) ? COLOUR_ABSENT : colour);
    if (value_get_text(row, "superclass"))
        dot_edge(arena, format_field(arena, row, "superclass"), name, NULL);
}

static void dot_image(Arena *arena, Value row)
{
    const char *name = format_field(arena, row, "image");
    dot_node(arena, name, format_field(arena, row, "order"),
             value_get_bool(row, "linked") ? COLOUR_OWN : COLOUR_ABSENT);
    ValueList libraries = own_libraries(arena, row);
    VEC_EACH (library, &libraries) {
        const char *target = value_get_text(*library, "image");
        if (!target) {
            target = format_field(arena, *library, "name");
            dot_node(arena, target, "missing", value_get_bool(*library, "weak") ? COLOUR_ABSENT : COLOUR_WRONG);
        }
        dot_edge(arena, name, target, describe_link(*library));
    }
}

/* Left to right, since most classes are siblings and their names are wide. A class's arrow points at its superclass. */
static void print_dot(Arena *arena, const ValueList *rows, bool images)
{
    print_line(STYLE_PLAIN, "digraph %s {", images ? "images" : "classes");
    print_line(STYLE_PLAIN, "  graph [rankdir=LR, nodesep=0.1, ranksep=%s];", images ? "0.6" : "1.2");
    print_line(STYLE_PLAIN,
               "  node [shape=box, style=\"rounded,filled\", color=gray60, fontname=Helvetica, fontsize=10];");
    print_line(STYLE_PLAIN, "  edge [color=gray50, fontname=Helvetica, fontsize=9, tailport=e, headport=w%s];",
               images ? "" : ", dir=back, arrowtail=empty");
    VEC_EACH (row, rows) {
        if (images)
            dot_image(arena, *row);
        else
            dot_class(arena, *row);
    }
    print_line(STYLE_PLAIN, "}");
}

static int run_tree(Context *context)
{
    bool images = value_get_bool(context->arguments, "images");
    bool dot = value_get_bool(context->arguments, "dot");
    const Question *query = images ? &QUESTION_IMAGES : &QUESTION_TREE;
    if (images && value_get_text(context->arguments, "class"))
        return error_set(context->error, ERROR_INVALID, "tree --images draws every image, and takes no NAME");
    if (dot && context->json)
        return error_set(context->error, ERROR_INVALID, "choose one of --json and --dot");

    /* JSON and the class tree are printed row by row. The others need all the rows first. */
    if (context->json || (!images && !dot)) {
        Branches branches = {0};
        QueryRun run = {query, .print = print_class, .state = &branches};
        return context_not_found_is_answer(context, context_query(context, &run));
    }
    ValueList rows = {0};
    int r = context_collect(context, query, NULL, &rows);
    if (r < 0)
        return context_not_found_is_answer(context, r);
    if (images)
        add_orders(context->arena, &rows);
    if (dot)
        print_dot(context->arena, &rows, images);
    else
        print_images(context->arena, &rows);
    return EXIT_CLEAN;
}

const Command COMMAND_TREE = {
    "tree",
    "Draw the class hierarchy, or the images",
    "Draw every class under its superclass, or only the ancestors and subclasses of class NAME. A class that no image "
    "defines has its library in parentheses.\n"
    "With --images, draw each image over the libraries that it links, but for the system's, with its place in the read "
    "order, where a later category wins, and in the order of +load methods and initializers.",
    "tree Cart\ntree --images --dot",
    {{"class", ARGUMENT_TEXT, "NAME", .flags = ARGUMENT_OPTIONAL}},
    {{"images", ARGUMENT_FLAG, NULL, "draw the images"}, {"dot", ARGUMENT_FLAG, NULL, "write a graph for Graphviz"}},
    OPTIONS_QUERY,
    run_tree,
};
