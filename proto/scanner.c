#include "scanner.h"

#include "bounds.h"
#include "child.h"

#include <inttypes.h>
#include <unistd.h>

#define SCANNER "objcd-scan"

typedef VEC(const char *) Words;

static void add_option(Arena *arena, Words *words, const char *option, const char *value)
{
    if (!value)
        return;
    VEC_PUSH(arena, words, option);
    VEC_PUSH(arena, words, value);
}

static const char **command_line(Arena *arena, const Scan *scan)
{
    Words words = {0};
    ValueList search = value_get_list(scan->options, "search");
    VEC_PUSH(arena, &words, SCANNER);
    add_option(arena, &words, "--parent", arena_printf(arena, "%d", (int)getpid()));
    add_option(arena, &words, "--arch", value_get_text(scan->options, "arch"));
    add_option(arena, &words, "--world-arch", scan->world_arch);
    add_option(arena, &words, "--platform", value_get_text(scan->options, "platform"));
    if (value_get_bool(scan->options, "no_deps"))
        VEC_PUSH(arena, &words, "--no-deps");
    if (value_get_bool(scan->options, "every_process"))
        VEC_PUSH(arena, &words, "--every-process");
    if (value_get_bool(scan->options, "refs"))
        VEC_PUSH(arena, &words, "--refs");
    if (value_get_bool(scan->options, "no_names"))
        VEC_PUSH(arena, &words, "--no-names");
    ValueList link_maps = value_get_list(scan->options, "link_map");
    VEC_EACH (link_map, &link_maps)
        add_option(arena, &words, "--link-map", value_as_text(*link_map));
    VEC_EACH (folder, &search)
        add_option(arena, &words, "--search", value_as_text(*folder));
    ValueList dsyms = value_get_list(scan->options, "dsym");
    VEC_EACH (dsym, &dsyms)
        add_option(arena, &words, "--dsym", value_as_text(*dsym));
    add_option(arena, &words, "--stdin", scan->name);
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

static const char *name_inputs(Arena *arena, const Scan *scan)
{
    ValueList paths = leading_paths(scan);
    const char *first = scan->name ? scan->name : value_as_text(paths.items[0]) ?: "";
    return paths.count > 1 ? arena_printf(arena, "%s and %u more", first, paths.count - 1) : first;
}

static int judge(const ChildResult *result, const char *inputs, Error *error)
{
    size_t prefix = text_starts_with(result->message, SCANNER ": ") ? strlen(SCANNER ": ") : 0;
    switch (result->end) {
    case CHILD_REFUSED:
        return error_set(error, ERROR_INPUT, "%s", result->message + prefix);
    case CHILD_CRASHED:
        return error_set(error, ERROR_INPUT, "%s: " SCANNER " died while reading it: %s", inputs, result->message);
    case CHILD_TIMED_OUT:
        return error_set(error, ERROR_INPUT, "%s: reading it took more than the limit of %d seconds", inputs,
                         LIMIT_SCANNER_SECONDS);
    case CHILD_CANCELLED:
        return error_set(error, ERROR_REFUSED, "%s: the scan was cancelled", inputs);
    default:
        break;
    }
    if (!result->output.size)
        return error_set(error, ERROR_INPUT, "%s: " SCANNER " ended without a result", inputs);
    if (result->output.size > LIMIT_PACK_BYTES)
        return error_set(error, ERROR_LIMIT, "%s: its pack is over the limit of %" PRIu64 " MiB; register it in parts",
                         inputs, LIMIT_PACK_BYTES / MIB);
    return 0;
}

int scanner_run(Arena *arena, const Scan *scan, Bytes *pack, Error *error)
{
    *pack = (Bytes){0};
    if (!scan->name && !leading_paths(scan).count)
        return error_set(error, ERROR_INVALID, "nothing to register: give paths, or data with a name");
    const char *inputs = name_inputs(arena, scan);
    Child child = {command_line(arena, scan), scan->data, LIMIT_SCANNER_SECONDS, scan->tick, scan->context};
    ChildResult result;
    int r = child_run(&child, &result, error);
    if (r < 0 || (r = judge(&result, inputs, error)) < 0)
        child_output_free(&result.output);
    *pack = result.output;
    return r;
}

void scanner_free(Bytes *pack)
{
    child_output_free(pack);
}
