/* objcctl report: writes all that is known of an app as one page, which works from disk and loads nothing. */
#include "differences.h"
#include "files.h"
#include "page_data.h"
#include "page_template.h"

/* How a page that this wrote is known again. page.html has it near its top. */
#define PAGE_MARK "<meta name=\"generator\" content=\"objcctl report\""

/* Inside a script element, only text that starts with < can end it early. JSON has < only in strings. */
static void add_script_data(Arena *arena, TextBuilder *page, const char *json)
{
    while (*json) {
        size_t plain = strcspn(json, "<");
        text_add_bytes(arena, page, json, plain);
        json += plain;
        if (*json) {
            text_add(arena, page, "\\u003c");
            json++;
        }
    }
}

static int write_page(Context *context, const char *path, const PageSources *sources)
{
    Arena *arena = context->arena;
    Value data;
    int r = page_data(context, sources, &data);
    if (r < 0)
        return r;
    TextBuilder page = {0};
    text_add(arena, &page, PAGE_BEFORE_DATA);
    add_script_data(arena, &page, format_json(arena, data));
    text_add(arena, &page, PAGE_AFTER_DATA);
    r = file_write(context, path, (Bytes){page.items, page.count});
    if (r < 0 || file_is_standard_output(path))
        return r;
    if (context->json)
        print_json(MAP_OF({"path", value_text(path)}, {"bytes", value_number(page.count)},
                          {"findings", value_number(sources->verdict->app.findings.count)}));
    else
        print_line(STYLE_PLAIN, "wrote %s (%s): %s", path, format_bytes(arena, page.count),
                   verdict_totals(arena, sources->verdict));
    return 0;
}

/* A slip of the hand must not replace a binary or a source file. A file that is named as a page may be replaced. */
static int check_replaceable(Context *context, const char *path)
{
    Bytes start = file_start(context->arena, path);
    if (!start.size || text_ends_with(path, ".html") || strstr(start.data, PAGE_MARK))
        return 0;
    return error_set(context->error, ERROR_INVALID, "%s exists and is not a report; choose another file", path);
}

static int run_report(Context *context)
{
    const char *path = value_get_text(context->arguments, "output");
    int r = check_replaceable(context, path);
    if (r < 0)
        return r;
    Verdict verdict;
    r = findings_gather(context, &verdict);
    if (r < 0)
        return r;
    Snapshot world;
    Value loaded;
    r = context_load_pack(context, verdict.pack, MAP_OF({"keep_going", value_bool(true)}), &world, &loaded);
    if (r < 0)
        return r;

    PageSources sources = {
        .title = inputs_title(context->arena, value_get(context->arguments, "paths")),
        .world = &world,
        .verdict = &verdict,
    };
    Value against = value_get(context->arguments, "against");
    Snapshot old;
    if (against.type != VALUE_NIL) {
        r = build_load(context, against, &old);
        if (r < 0)
            return r;
        builds_warn_of_architectures(context->arena, &old, &world);
        sources.old = &old;
        sources.old_title = inputs_title(context->arena, value_list((ValueList){&against, 1}));
    }
    return write_page(context, path, &sources);
}

const Command COMMAND_REPORT = {
    "report",
    "Write one page about an app, to pass around",
    "Write an HTML page with the findings of check by cause, a picture of the images, what runs before main, swizzles, "
    "unused code, and a search of classes and selectors that shows who wins. It loads nothing from outside, and works "
    "from disk. Findings do not change the exit status; check is what fails a build.",
    "report Shop.ipa -o Shop.html\n"
    "report Shop.ipa --against Shop-1.0.objcpack -o Shop.html",
    {{"paths", ARGUMENT_PATH, "PATH", .flags = ARGUMENT_REPEATS}},
    {
        {"output", ARGUMENT_PATH, "FILE", "where to write it; - for standard output", 'o', ARGUMENT_REQUIRED},
        {"against", ARGUMENT_PATH, "OLD", "also show the changes from this older build or pack"},
        IGNORE_OPTION,
        BASELINE_OPTION,
        SEARCH_OPTION,
    },
    OPTIONS_INPUT | OPTIONS_REFS | OPTIONS_LINK_MAP,
    run_report,
};
