/* What every command shares: choosing the world, asking it a question, and releasing what was opened on the way. */
#include "context.h"

#include "methods.h"
#include "traces.h"

#include <stdlib.h>
#include <strings.h>

/* A world can point into its pack, so it goes first. */
static void release(Opened *held)
{
    VEC_EACH (view, &held->views)
        view_close(view);
    VEC_EACH (world, &held->worlds)
        private_world_close(*world);
    VEC_EACH (pack, &held->packs)
        scanner_free(pack);
    *held = (Opened){0};
}

void context_close(Context *context)
{
    release(&context->held);
    connection_close(&context->connection);
}

int context_run_and_release(Context *context, int (*work)(void *state), void *state)
{
    Arena *lasting = context->arena;
    Opened held = context->held;
    Arena own = {0};
    context->arena = &own;
    context->held = (Opened){0};
    int r = arena_run(&own, work, state, context->error);
    release(&context->held);
    arena_free(&own);
    context->arena = lasting;
    context->held = held;
    return r;
}

Value context_arguments_for(Arena *arena, const char *name, Value arguments)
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

Value context_register_options(Context *context, Value changes)
{
    Arena *arena = context->arena;
    ValueList traces = {0};
    for (size_t i = 0; i < TRACE_COUNT; i++)
        if (context_variable_is_on(TRACES[i].variable))
            VEC_PUSH(arena, &traces, value_text(TRACES[i].variable));
    Value options = value_merge(arena, context->arguments, MAP_OF({"trace", traces.count ? value_list(traces) : NIL}));
    if (context->command->shared_options & OPTIONS_REFS)
        options = value_merge(arena, options, MAP_OF({"refs", value_bool(true)}));
    return context_arguments_for(arena, "register", value_merge(arena, options, changes));
}

void context_print_warnings(Value registered)
{
    ValueList warnings = value_get_list(registered, "warnings");
    VEC_EACH (warning, &warnings)
        print_warning("%s", value_as_text(*warning) ?: "");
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

void context_read_briefly(Context *context)
{
    context->arguments = value_merge(context->arena, context->arguments, MAP_OF({"brief", value_bool(true)}));
}

void context_skip_names(Context *context)
{
    context->arguments = value_merge(context->arena, context->arguments, MAP_OF({"no_names", value_bool(true)}));
}
