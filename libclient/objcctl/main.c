/* objcctl: reads the command line, runs one command, and turns its result into an exit status. */
#include "arguments.h"
#include "help.h"

#include <stdlib.h>

typedef struct {
    int argc;
    char **argv;
    Context context;
} Program;

static const char *choose_world(Value globals)
{
    const char *inherited = getenv("OBJCD_WORLD");
    const char *fallback = inherited && *inherited ? inherited : "default";
    return value_get_text(globals, "world") ?: fallback;
}

static int run(void *state)
{
    Program *program = state;
    Context *context = &program->context;
    CommandLine line;
    int r = command_line_parse(context->arena, program->argc, program->argv, &line, context->error);
    if (r < 0)
        return r;
    context->command = line.command;
    context->arguments = line.arguments;
    context->world = choose_world(line.globals);
    context->socket = value_get_text(line.globals, "socket");
    context->json = value_get_bool(line.globals, "json");
    bool lists_traces = context_variable_is_on("OBJC_HELP");
    if (lists_traces)
        help_print_traces();
    if (value_get_bool(line.globals, "help"))
        help_print(context, line.command);
    else if (value_get_bool(line.globals, "version") && context->json)
        print_json(MAP_OF({"version", value_text(OBJCD_VERSION)}));
    else if (value_get_bool(line.globals, "version"))
        print_line(STYLE_PLAIN, "objcctl %s", OBJCD_VERSION);
    else if (line.command)
        return line.command->run(context);
    else if (!lists_traces)
        return error_set(context->error, ERROR_INVALID,
                         "no command; start with objcctl register PATH, or see objcctl --help");
    return EXIT_CLEAN;
}

int main(int argc, char **argv)
{
    Arena arena = {0}, scratch = {0};
    Error error;
    Program program = {argc, argv, {&arena, &scratch, &error}};
    os_tune_heap_for_short_run();
    output_open();
    int r = arena_run(&arena, run, &program, &error);
    if (r < 0)
        print_error("%s", error.message);
    /* A command that flushes as it goes may have failed for this very reason, and has said so. */
    if (output_flush(&error) < 0 && r >= 0) {
        print_error("%s", error.message);
        r = EXIT_ERROR;
    }
    context_close(&program.context);
    arena_free(&scratch);
    arena_free(&arena);
    return r < 0 ? EXIT_ERROR : r;
}
