/*
 * objcctl complete: the names that a shell offers when Tab is pressed. manual/completions.c writes the scripts that
 * call it. A key press must be harmless, so this never starts objcd, and does not wait long for anything.
 */
#include "context.h"
#include "survey.h"
#include "swift_names.h"

#include <signal.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 3 };

/* The signal's own default would have the shell print "Alarm clock". */
static void give_up(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_ERROR);
}

static int add_worlds(Context *context, WordList *names)
{
    Value result;
    int r = context_call(context, "worlds", NIL, &result);
    if (r < 0)
        return r;
    ValueList worlds = value_as_list(result);
    VEC_EACH (world, &worlds)
        VEC_PUSH(context->arena, names, format_field(context->arena, *world, "world"));
    return 0;
}

static int add_classes(Context *context, const char *prefix, WordList *names)
{
    Snapshot world;
    int r = context_world(context, &world);
    if (r < 0)
        return r;
    RefList classes = snapshot_classes(context->arena, &world);
    VEC_EACH (ref, &classes) {
        const char *label = class_label(context->arena, &world, AT(Class, &world, *ref));
        /* A Swift class is offered by its readable name, unless the user has begun to type the stored one. */
        bool wants_stored = *prefix && text_starts_with(label, prefix);
        VEC_PUSH(context->arena, names, wants_stored ? label : swift_readable(context->arena, label));
    }
    return 0;
}

static void print_names(Context *context, const char *prefix, WordList names)
{
    VEC_SORT(&names, text_compare);
    const char *previous = NULL;
    VEC_EACH (name, &names) {
        if (!text_starts_with(*name, prefix) || text_equal(*name, previous))
            continue;
        previous = *name;
        if (context->json) {
            print_json(MAP_OF({"name", value_text(*name)}));
        } else {
            print_escaped(STYLE_PLAIN, text_escape(context->arena, *name));
            print_newline();
        }
    }
}

static int run_complete(Context *context)
{
    signal(SIGALRM, give_up);
    alarm(PATIENCE_SECONDS);
    bool wants_worlds = text_equal(value_get_text(context->arguments, "kind"), "worlds");
    bool needs_daemon = wants_worlds || !value_get_list(context->arguments, "file").count;
    int r = needs_daemon ? context_connect(context, CONNECTION_NO_START) : 0;
    if (r == -ERROR_CONNECTION)
        return EXIT_CLEAN;
    if (r < 0)
        return r;

    const char *prefix = value_get_text(context->arguments, "prefix") ?: "";
    WordList names = {0};
    r = wants_worlds ? add_worlds(context, &names) : add_classes(context, prefix, &names);
    if (r < 0)
        return r;
    alarm(0);
    print_names(context, prefix, names);
    return EXIT_CLEAN;
}

const Command COMMAND_COMPLETE = {
    "complete",
    "List names of worlds or classes, for a shell",
    "Print each name that starts with PREFIX. The completions for bash and zsh call this. It starts no objcd, prints "
    "nothing if none is running, and gives up after 3 seconds.",
    "complete classes Ca",
    {{"kind", ARGUMENT_TEXT, "KIND", .choices = "worlds classes"},
     {"prefix", ARGUMENT_TEXT, "PREFIX", .flags = ARGUMENT_OPTIONAL}},
    .shared_options = OPTIONS_QUERY,
    .run = run_complete,
};
