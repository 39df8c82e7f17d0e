/* objcctl export: writes the tables of many inputs, each loaded alone, for questions across all of them in SQL. */
#include "rows.h"

/* Returns an ExitStatus for the input, or the sink's failure. */
static int export_one(Context *context, Sink *sink, const char *path)
{
    int r = sink->mark(sink, context->error);
    if (r < 0)
        return r;
    Exporter exporter = {context, sink, path};
    bool is_bad = context_run_and_release(context, export_input, &exporter) < 0;

    if (is_bad && exporter.sink_status == 0) {
        print_error("left out %s: %s", path, context->error->message);
        exporter.sink_status = sink->take_back(sink, &exporter.sink_error);
        export_failure(&exporter, context->error->message);
    }
    if (exporter.sink_status < 0) {
        *context->error = exporter.sink_error;
        return exporter.sink_status;
    }
    return is_bad ? EXIT_ERROR : EXIT_CLEAN;
}

static void print_totals(Context *context, const char *destination, uint32_t written, uint32_t failed)
{
    Arena *arena = context->arena;
    if (context->json)
        print_json(MAP_OF({"path", value_text(destination)}, {"inputs", value_number(written)},
                          {"failed", value_number(failed)}));
    else
        print_line(STYLE_PLAIN, "wrote %s: %s%s", destination, format_count(arena, written, "input", "inputs"),
                   failed ? arena_printf(arena, "; %u more could not be read", failed) : "");
}

static int export_all(Context *context, Sink *sink, const char *destination)
{
    ValueList paths = value_get_list(context->arguments, "paths");
    Map seen = {0};
    uint32_t failed = 0;
    VEC_EACH (path, &paths) {
        /* Rows know their input by its path, so one that is given twice would only double them. */
        if (!map_add(context->arena, &seen, path->text))
            continue;
        int r = export_one(context, sink, path->text);
        if (r < 0)
            return r;
        if (r == EXIT_ERROR)
            failed++;
    }
    /* A mistyped path must not cost the earlier export. */
    if (failed == seen.count)
        return error_set(context->error, ERROR_INPUT, "no input could be read, so %s was not written", destination);
    int r = sink->finish(sink, context->error);
    if (r < 0)
        return r;
    print_totals(context, destination, seen.count - failed, failed);
    return failed ? EXIT_ERROR : EXIT_CLEAN;
}

static int run_export(Context *context)
{
    const char *database = value_get_text(context->arguments, "sqlite");
    const char *folder = value_get_text(context->arguments, "jsonl");
    if (!database == !folder)
        return error_set(context->error, ERROR_INVALID, "export needs one of --sqlite FILE and --jsonl DIR");
    context_skip_names(context);
    Sink *sink;
    int r = database ? sink_open_sqlite(context->arena, database, &sink, context->error)
                     : sink_open_jsonl(context->arena, folder, &sink, context->error);
    if (r == 0)
        r = export_all(context, sink, database ?: folder);
    sink->close(sink);
    return r;
}

const Command COMMAND_EXPORT = {
    "export",
    "Write the tables of many inputs, to query in SQL",
    "Load each PATH alone, and write its images, classes, methods, references from code and findings as tables. They "
    "answer questions across many apps, such as which of them still has a class or sends a selector. An earlier export "
    "in the same place is replaced.\n"
    "An input that cannot be read is reported, and has only a row in the table inputs. The rest go on, and the exit "
    "status is then 2.",
    "export Shop.ipa Atlas.ipa --sqlite apps.db\n"
    "export builds/*.ipa --jsonl tables",
    {{"paths", ARGUMENT_PATH, "PATH", .flags = ARGUMENT_REPEATS}},
    {
        {"sqlite", ARGUMENT_PATH, "FILE", "write an SQLite database"},
        {"jsonl", ARGUMENT_PATH, "DIR", "write a file of JSON Lines for each table"},
    },
    OPTIONS_INPUT | OPTIONS_REFS,
    run_export,
};
