/* objcctl header: prints Objective-C, or writes a folder of header files. */
#include "files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The question has escaped every name in the text, so its lines are printed as they are. */
static void print_code(Arena *arena, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        char *line = arena_copy(arena, text, length);
        text += length + (text[length] == '\n');

        char *slashes = strstr(line, "//");
        const char *comment = slashes ? arena_strdup(arena, slashes) : NULL;
        if (slashes)
            *slashes = '\0';
        bool is_heading =
            text_starts_with(line, "@interface") || (text_starts_with(line, "@protocol") && !text_ends_with(line, ";"));
        print_escaped(is_heading ? STYLE_STRONG : STYLE_PLAIN, line);
        if (comment)
            print_escaped(STYLE_FAINT, comment);
        print_newline();
    }
}

static void print_part(Context *context, Value row, void *run)
{
    if (((const QueryRun *)run)->rows)
        print_newline();
    print_code(context->scratch, value_get_text(row, "text"));
}

typedef struct {
    const char *path;
    int descriptor; /* -1 until there is a file to write, so that a bad input leaves no folder behind */
    int result;     /* of the first failure */
    Error failure;
} Folder;

static int open_folder(Arena *arena, Folder *folder)
{
    if (folder->descriptor >= 0)
        return 0;
    int r = folder_make(arena, folder->path, &folder->failure);
    if (r < 0)
        return r;
    folder->descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->descriptor < 0)
        return error_set_errno(&folder->failure, ERROR_SYSTEM, "cannot open the folder %s", folder->path);
    return 0;
}

/* What has the name is removed first. If it were a link, writing to it would change a file outside the folder. */
static int write_file(Folder *folder, const char *name, const char *text)
{
    unlinkat(folder->descriptor, name, 0);
    int descriptor = openat(folder->descriptor, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_written = descriptor >= 0 && dprintf(descriptor, "%s", text) >= 0;
    int r = is_written ? 0 : error_set_errno(&folder->failure, ERROR_SYSTEM, "cannot write %s/%s", folder->path, name);
    if (descriptor >= 0)
        close(descriptor);
    return r;
}

/* Under --json it says what each file holds, without the text. */
static void write_part(Context *context, Value row, void *state)
{
    Folder *folder = state;
    if (folder->result == 0)
        folder->result = open_folder(context->scratch, folder);
    if (folder->result == 0)
        folder->result = write_file(folder, value_get_text(row, "file"), value_get_text(row, "text"));
    if (folder->result == 0 && context->json)
        print_json(value_merge(context->scratch, row, MAP_OF({"text", NIL})));
}

static int write_folder(Context *context, const char *path, uint64_t *count)
{
    Folder folder = {path, .descriptor = -1};
    QueryRun run = {&QUESTION_HEADERS, .arguments = MAP_OF({"files", value_bool(true)}), .print = write_part,
                    .state = &folder, .never_json = true};
    int r = context_query(context, &run);
    if (folder.descriptor >= 0)
        close(folder.descriptor);
    if (folder.result < 0) {
        *context->error = folder.failure;
        return folder.result;
    }
    *count = run.rows;
    if (r == 0 && run.rows)
        print_note("wrote %s to %s", format_count(context->arena, run.rows, "header", "headers"), path);
    return r;
}

static int print_headers(Context *context, const Question *question, uint64_t *count)
{
    QueryRun run = {question, .print = print_part, .state = &run};
    int r = context_query(context, &run);
    *count = run.rows;
    return r;
}

static int check_usage(Context *context)
{
    Value arguments = context->arguments;
    bool all = value_get_bool(arguments, "all");
    bool has_name = value_get_text(arguments, "class");
    if (all == has_name)
        return error_set(context->error, ERROR_INVALID,
                         "header takes either the NAME of a class or protocol, or --all");
    if (all && value_get_bool(arguments, "protocol"))
        return error_set(context->error, ERROR_INVALID, "--protocol goes with a NAME, not with --all");
    if (!all && (value_get_text(arguments, "output") || value_get_text(arguments, "image")))
        return error_set(context->error, ERROR_INVALID, "--output and --image go with --all");
    return 0;
}

static int run_header(Context *context)
{
    int r = check_usage(context);
    if (r < 0)
        return r;
    uint64_t count = 0;
    if (!value_get_bool(context->arguments, "all"))
        return context_not_found_is_answer(context, print_headers(context, &QUESTION_HEADER, &count));

    const char *folder = value_get_text(context->arguments, "output");
    r = folder ? write_folder(context, folder, &count) : print_headers(context, &QUESTION_HEADERS, &count);
    if (r == 0 && !count)
        print_note("there is no Objective-C class, category or protocol to show");
    return context_not_found_is_answer(context, r);
}

const Command COMMAND_HEADER = {
    "header",
    "Print classes and protocols as Objective-C",
    "Print the @interface of class NAME with its protocols, ivars, properties and methods, then each category with its "
    "image. For a system class, print what is known of it, then the categories on it. NAME may be a protocol.\n"
    "With --all, print every protocol, class and category, or with -o write a file for each. The output compiles: a "
    "name or type that C cannot express is left in a comment.",
    "header Cart\nheader --all -f Shop.app -o headers",
    {{"class", ARGUMENT_TEXT, "NAME", .flags = ARGUMENT_OPTIONAL}},
    {{"protocol", ARGUMENT_FLAG, NULL, "NAME is a protocol, even if a class has that name too"},
     {"all", ARGUMENT_FLAG, NULL, "print everything that the images declare"},
     {"image", ARGUMENT_TEXT, "IMAGE", "with --all, only what this image declares"},
     {"output", ARGUMENT_PATH, "DIR", "with --all, write a file for each class, category and protocol", 'o'}},
    OPTIONS_QUERY,
    run_header,
};
