/* Turns a Scan into objcd-scan's command line, and the way that the child ended into a pack or an error. */
#include "scanner.h"

#include "bounds.h"
#include "child.h"
#include "scan_status.h"

#include <inttypes.h>
#include <unistd.h>

#define SCANNER "objcd-scan"

typedef VEC(const char *) Words;

/* The options that the scanner takes. A flag stands alone, and a list repeats its option for each item. */
static const struct {
    const char *name;
    const char *option;
} OPTIONS[] = {
    {"arch", "--arch"},         {"platform", "--platform"},
    {"no_deps", "--no-deps"},   {"every_process", "--every-process"},
    {"refs", "--refs"},         {"no_names", "--no-names"},
    {"link_map", "--link-map"}, {"search", "--search"},
    {"dsym", "--dsym"},         {"exact_errors", "--exact-status"},
    {"brief", "--brief"},
};

static void add_option(Arena *arena, Words *words, const char *option, Value value)
{
    if (value.type == VALUE_BOOL && value.number)
        VEC_PUSH(arena, words, option);
    if (value.type == VALUE_TEXT) {
        VEC_PUSH(arena, words, option);
        VEC_PUSH(arena, words, value.text);
    }
    ValueList items = value_as_list(value);
    VEC_EACH (item, &items)
        add_option(arena, words, option, *item);
}

static const char **command_line(Arena *arena, const Scan *scan)
{
    Words words = {0};
    VEC_PUSH(arena, &words, SCANNER);
    add_option(arena, &words, "--parent", value_text(arena_printf(arena, "%d", (int)getpid())));
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        add_option(arena, &words, OPTIONS[i].option, value_get(scan->options, OPTIONS[i].name));
    add_option(arena, &words, "--world-arch", value_text(scan->world_arch));
    add_option(arena, &words, "--stdin", value_text(scan->name));
    add_option(arena, &words, "--system", value_bool(scan->system));
    add_option(arena, &words, "--progress", value_bool(scan->progress));
    VEC_PUSH(arena, &words, "--");
    VEC_EACH (path, &scan->paths)
        VEC_PUSH(arena, &words, value_as_text(*path) ?: "");
    VEC_PUSH(arena, &words, NULL);
    return words.items;
}

/* A scan may have nothing to load, and only libraries to search or dSYMs. */
static ValueList leading_paths(const Scan *scan)
{
    if (scan->paths.count)
        return scan->paths;
    ValueList search = value_get_list(scan->options, "search");
    return search.count ? search : value_get_list(scan->options, "dsym");
}

/* For a message about the scan as a whole. */
static const char *name_inputs(Arena *arena, const Scan *scan)
{
    if (scan->name)
        return scan->name;
    ValueList paths = leading_paths(scan);
    const char *first = value_as_text(paths.items[0]) ?: "";
    return paths.count > 1 ? arena_printf(arena, "%s and %u more", first, paths.count - 1) : first;
}

static int judge(const Scan *scan, const ChildResult *result, const char *inputs, Error *error)
{
    const char *message = result->message;
    if (text_starts_with(message, SCANNER ": "))
        message += strlen(SCANNER ": ");
    ErrorCode time_out = value_get_bool(scan->options, "exact_errors") ? ERROR_LIMIT : ERROR_INPUT;
    switch (result->end) {
    case CHILD_REFUSED:
        return error_set(error, scan_error_of_status(result->status), "%s", message);
    case CHILD_CRASHED:
        return error_set(error, ERROR_INPUT, "%s: " SCANNER " died while reading it: %s", inputs, message);
    case CHILD_TIMED_OUT:
        return error_set(error, time_out, "%s: reading it took more than the limit of %d seconds", inputs,
                         LIMIT_SCANNER_SECONDS);
    case CHILD_CANCELLED:
        return error_set(error, ERROR_REFUSED, "%s: the scan was cancelled", inputs);
    default:
        break;
    }
    if (!result->output.size)
        return error_set(error, ERROR_INPUT, "%s: " SCANNER " ended without a result", inputs);
    if (!scan->system && result->output.size > LIMIT_PACK_BYTES)
        return error_set(error, ERROR_LIMIT, "%s: its pack is over the limit of %" PRIu64 " MiB; register it in parts",
                         inputs, LIMIT_PACK_BYTES / MIB);
    return 0;
}

/* A system has no room for warnings, so they come on stderr, a line each. */
static void add_warnings(Arena *arena, const char *lines, ValueList *warnings)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        VEC_PUSH(arena, warnings, value_text(arena_copy(arena, lines, length)));
        lines += length + (lines[length] == '\n');
    }
}

int scanner_run(Arena *arena, const Scan *scan, Bytes *pack, Error *error)
{
    *pack = (Bytes){0};
    if (!scan->name && !leading_paths(scan).count)
        return error_set(error, ERROR_INVALID, "nothing to register: give paths, or data with a name");
    const char *inputs = name_inputs(arena, scan);
    Child child = {
        .argv = command_line(arena, scan),
        .input = scan->data,
        .seconds = LIMIT_SCANNER_SECONDS,
        .tick = scan->tick,
        .context = scan->context,
        .progress = scan->progress,
        .inherits = scan->shares_descriptors,
        .output_file = scan->output_file,
    };
    ChildResult result;
    int r = child_run(&child, &result, error);
    if (r == 0)
        r = judge(scan, &result, inputs, error);
    if (r < 0)
        child_output_free(&result.output);
    *pack = result.output;
    if (r == 0 && scan->system)
        add_warnings(arena, result.message, scan->warnings);
    return r;
}

void scanner_free(Bytes *pack)
{
    child_output_free(pack);
}
