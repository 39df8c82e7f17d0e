#include "context.h"

#include "methods.h"
#include "progress.h"
#include "query.h"
#include "traces.h"

#include <stdlib.h>

int context_connect(Context *context, unsigned flags)
{
    int r = context->connected ? 0 : connection_open(&context->connection, context->socket, flags, context->error);
    context->connected = r == 0;
    return r;
}

void context_close(Context *context)
{
    VEC_EACH (view, &context->views)
        view_close(view);
    VEC_EACH (pack, &context->packs)
        scanner_free(pack);
    connection_close(&context->connection);
}

/* Leaves out what is objcctl's alone, such as -f. */
static Value known_to(Arena *arena, const char *name, Value arguments)
{
    const RpcMethod *method = method_find(name);
    const Param *lists[] = {method->signature->params, method->signature->options};
    FieldList fields = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const Param *param = lists[i]; param->name; param++)
            if (value_get(arguments, param->name).type != VALUE_NIL)
                VEC_PUSH(arena, &fields, {param->name, value_get(arguments, param->name)});
    return value_map(fields.items, fields.count);
}

int context_call(Context *context, const char *method, Value arguments, Value *result)
{
    int r = context_connect(context, 0);
    if (r < 0)
        return r;
    return connection_call(&context->connection, context->arena, method, known_to(context->arena, method, arguments),
                           result, context->error);
}

int context_call_world(Context *context, const char *method, Value *result)
{
    Value world = MAP_OF({"world", value_text(context->world)});
    return context_call(context, method, value_merge(context->arena, context->arguments, world), result);
}

int context_snapshot(Context *context, const char *world, Snapshot *snapshot)
{
    View view;
    int r = context_connect(context, 0);
    if (r < 0)
        return r;
    r = view_open(&view, &context->connection, context->arena, world, context->error);
    /* A mistyped world is a mistake, and must not pass for an answer of "not found". */
    if (r == -ERROR_NOT_FOUND)
        return error_set(context->error, ERROR_INVALID, "%s", context->error->message);
    if (r < 0)
        return r;
    VEC_PUSH(context->arena, &context->views, view);
    *snapshot = view_snapshot(&view);
    return 0;
}

static bool is_empty(const Commit *commit)
{
    return !commit->images.head && !commit->allocatedClasses.head && !commit->placeholders.head &&
           !commit->futures.head;
}

int context_world(Context *context, Snapshot *snapshot)
{
    Value files = value_get(context->arguments, "file");
    if (files.count)
        return context_load(context, files, NIL, snapshot);
    int r = context_snapshot(context, context->world, snapshot);
    if (r == 0 && is_empty(snapshot->commit) && context->command != &COMMAND_DECODE)
        print_note("world %s is empty; fill it with objcctl register PATH, or ask with -f PATH", context->world);
    return r;
}

/* As in Apple's runtime, a variable is off if it is NO; here also if it is empty or 0. */
bool context_variable_is_on(const char *name)
{
    const char *value = getenv(name);
    return value && *value && strcasecmp(value, "no") != 0 && !text_equal(value, "0");
}

static Value register_options(Context *context, Value changes)
{
    Arena *arena = context->arena;
    ValueList traces = {0};
    for (size_t i = 0; i < TRACE_COUNT; i++)
        if (context_variable_is_on(TRACES[i].variable))
            VEC_PUSH(arena, &traces, value_text(TRACES[i].variable));
    Value options = value_merge(arena, context->arguments, MAP_OF({"trace", traces.count ? value_list(traces) : NIL}));
    if (context->command->shared_options & OPTIONS_REFS)
        options = value_merge(arena, options, MAP_OF({"refs", value_bool(true)}));
    return known_to(arena, "register", value_merge(arena, options, changes));
}

int context_scan_for(Context *context, const char *world, Value paths, Value changes, Bytes *pack)
{
    Arena *arena = context->arena;
    Scan scan = {value_as_list(paths), .options = register_options(context, changes)};
    int r = world ? context_connect(context, 0) : 0;
    if (r < 0)
        return r;
    progress_begin(arena_printf(arena, "Reading %s", text_escape(arena, format_value(arena, paths, ", "))));
    if (world)
        r = connection_scan(&context->connection, arena, world, &scan, pack, context->error);
    else
        r = scanner_run(arena, &scan, pack, context->error);
    progress_end();
    if (r == -ERROR_NOT_FOUND)
        return error_set(context->error, ERROR_INPUT, "%s", context->error->message);
    if (r == 0)
        VEC_PUSH(arena, &context->packs, *pack);
    return r;
}

int context_scan(Context *context, Value paths, Value changes, Bytes *pack)
{
    return context_scan_for(context, NULL, paths, changes, pack);
}

int context_register(Context *context, const char *world, Bytes pack, Value changes, Value *result)
{
    Value options = register_options(context, changes);
    int r = context_connect(context, 0);
    if (r < 0)
        return r;
    progress_begin("Loading");
    r = connection_register_pack(&context->connection, context->arena, world, pack, options, result, context->error);
    progress_end();
    if (r < 0)
        return r;
    ValueList traces = value_get_list(*result, "traces");
    VEC_EACH (trace, &traces)
        print_trace("objc: %s", format_value(context->arena, *trace, NULL));
    return 0;
}

int context_open_temporary(Context *context, const char **world)
{
    Value opened;
    int r = context_call(context, "open_temporary", NIL, &opened);
    *world = r < 0 ? NULL : value_get_text(opened, "world");
    return r;
}

int context_load_pack(Context *context, Bytes pack, Value changes, Snapshot *snapshot, Value *result)
{
    const char *world;
    int r = context_open_temporary(context, &world);
    if (r < 0 || (r = context_register(context, world, pack, changes, result)) < 0)
        return r;
    return context_snapshot(context, world, snapshot);
}

int context_drop_temporary(Context *context, Value registered)
{
    Value dropped;
    view_close(&context->views.items[--context->views.count]);
    return context_call(context, "drop", MAP_OF({"world", value_get(registered, "world")}), &dropped);
}

void context_print_warnings(Value registered)
{
    ValueList warnings = value_get_list(registered, "warnings");
    VEC_EACH (warning, &warnings)
        print_warning("%s", value_as_text(*warning) ?: "");
}

int context_load(Context *context, Value paths, Value changes, Snapshot *snapshot)
{
    Bytes pack;
    Value result;
    int r = context_scan(context, paths, changes, &pack);
    if (r == 0 && (r = context_load_pack(context, pack, changes, snapshot, &result)) == 0)
        context_print_warnings(result);
    return r;
}

typedef struct {
    Context *context;
    QueryRun *run;
} Delivery;

static bool deliver(void *state, Value row)
{
    Context *context = ((Delivery *)state)->context;
    QueryRun *run = ((Delivery *)state)->run;
    if (run->observe)
        run->observe(context, row, run->state);
    if (context->json && !run->never_json)
        print_json(row);
    else
        run->print(context, row, run->state);
    run->rows++;
    arena_reset(context->scratch);
    return !output_failed();
}

static void warn(void *state, const char *warning)
{
    (void)state;
    print_warning("%s", warning);
}

int context_query(Context *context, QueryRun *run)
{
    Snapshot own;
    int r = run->world ? 0 : context_world(context, &own);
    if (r < 0)
        return r;
    run->rows = 0;
    Query query = {
        .world = run->world ?: &own,
        .other = run->other,
        .arguments = value_merge(context->arena, context->arguments, run->arguments),
        .emit = deliver,
        .context = &(Delivery){context, run},
        .error = context->error,
        .warn = warn,
    };
    return query_run(run->question, &query);
}

void context_keep_row(Context *context, Value row, void *rows)
{
    VEC_PUSH(context->arena, (ValueList *)rows, value_clone(context->arena, row));
}

int context_collect(Context *context, const Question *question, const Snapshot *world, ValueList *rows)
{
    return context_query(context,
                         &(QueryRun){question, world, .print = context_keep_row, .state = rows, .never_json = true});
}

int context_not_found_is_answer(Context *context, int result)
{
    if (result != -ERROR_NOT_FOUND)
        return result;
    print_error("%s", context->error->message);
    return EXIT_FINDINGS;
}
