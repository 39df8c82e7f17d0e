/* The commands about objcd, and about worlds as a whole. */
#include "context.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

static int run_worlds(Context *context)
{
    static const Column columns[] = {{"WORLD", "world"},           {"ARCH", "arch"},
                                     {"PLATFORM", "platform"},     {"IMAGES", "images"},
                                     {"CLASSES", "classes"},       {"METHODS", "methods"},
                                     {"GENERATION", "generation"}, {"SHARED", "shared"},
                                     {"MEMORY", "memory"},         {0}};
    Arena *arena = context->arena;
    Value result;
    int r = context_call(context, "worlds", NIL, &result);
    if (r < 0)
        return r;
    ValueList worlds = value_as_list(result);
    ValueList rows = {0};
    VEC_EACH (world, &worlds) {
        if (context->json) {
            print_json(*world);
            continue;
        }
        bool is_set_aside = value_get_text(*world, "set_aside") != NULL;
        const char *memory = is_set_aside ? "set aside" : format_bytes(arena, value_get_number(*world, "bytes"));
        VEC_PUSH(arena, &rows, value_merge(arena, *world, MAP_OF({"memory", value_text(memory)})));
    }
    print_columns(arena, columns, rows);
    return EXIT_CLEAN;
}

const Command COMMAND_WORLDS = {
    "worlds",
    "List the worlds that you can read",
    "List your worlds, and as USER/NAME those that other users share. A world is one simulated process, with one "
    "architecture. The world \"default\" always exists; any other is created by its first write.",
    "worlds",
    .run = run_worlds,
};

static int run_share(Context *context)
{
    bool shared = !value_get_bool(context->arguments, "off");
    Value result;
    int r = context_call(context, "share",
                         MAP_OF({"world", value_text(context->world)}, {"shared", value_bool(shared)}), &result);
    if (r < 0)
        return context_not_found_is_answer(context, r);
    if (context->json)
        print_json(result);
    else
        print_line(STYLE_PLAIN, "world %s is %s", context->world, shared ? "readable by every user" : "private");
    return EXIT_CLEAN;
}

const Command COMMAND_SHARE = {
    "share",
    "Let other users read the world",
    "Let every user of this objcd read the world, as USER/NAME. Only you can change it.",
    "share\nshare --off",
    .options = {{"off", ARGUMENT_FLAG, NULL, "make it private again"}},
    .run = run_share,
};

static int run_drop(Context *context)
{
    Value result;
    int r = context_call_world(context, "drop", &result);
    if (r < 0)
        return context_not_found_is_answer(context, r);
    if (context->json)
        print_json(result);
    else
        print_line(STYLE_PLAIN, "dropped world %s", context->world);
    return EXIT_CLEAN;
}

const Command COMMAND_DROP = {
    "drop",
    "Delete the world",
    "Delete the current world, without asking. Choose it with -w. This works on a full disk, and on a world that is "
    "set aside as damaged. The world \"default\" stays, empty.",
    "-w mac drop",
    .run = run_drop,
};

/* The wire has no type for an address. */
static Value with_addresses(Arena *arena, Value event)
{
    Value arguments = value_get(event, "arguments");
    Value implementation = value_get(arguments, "implementation");
    if (implementation.type != VALUE_NUMBER)
        return event;
    arguments = value_merge(arena, arguments, MAP_OF({"implementation", value_address(implementation.number)}));
    return value_merge(arena, event, MAP_OF({"arguments", arguments}));
}

static void print_event(Arena *arena, Value event)
{
    print(STYLE_FAINT, "%" PRIu64 "  ", value_get_number(event, "generation"));
    print(STYLE_PLAIN, "%-8s", format_field(arena, event, "kind"));
    if (value_get_text(event, "image"))
        print_text(STYLE_IMAGE, format_image(arena, event));
    else
        print_text(STYLE_STRONG, value_get_text(event, "operation") ?: format_field(arena, event, "reason"));
    Value arguments = value_get(event, "arguments");
    for (uint32_t i = 0; arguments.type == VALUE_MAP && i < arguments.count; i++)
        if (!text_equal(arguments.fields[i].name, "world"))
            print(STYLE_PLAIN, "  %s=%s", arguments.fields[i].name,
                  format_value(arena, arguments.fields[i].value, ","));
    print_newline();
}

static int run_watch(Context *context)
{
    Arena *arena = context->scratch;
    Value subscribed;
    int r = context_call_world(context, "subscribe", &subscribed);
    if (r < 0)
        return r;
    Value count = value_get(context->arguments, "count");
    for (uint64_t seen = 0; count.type == VALUE_NIL || seen < count.number; seen++) {
        const char *name;
        Value event;
        r = connection_next_event(&context->connection, arena, -1, &name, &event, context->error);
        if (r < 0)
            return r;
        event = value_merge(arena, MAP_OF({"kind", value_text(name)}), with_addresses(arena, event));
        if (context->json)
            print_json(event);
        else
            print_event(arena, event);
        if (text_equal(name, "dropped"))
            return error_set(context->error, ERROR_LIMIT, "objcd sends no more events: %s",
                             format_field(arena, event, "reason"));
        if (output_flush(context->error) < 0)
            return EXIT_ERROR; /* main() reports it */
        arena_reset(arena);
    }
    return EXIT_CLEAN;
}

const Command COMMAND_WATCH = {
    "watch",
    "Print the world's events as they happen",
    "Print a map and a load event for each image that is there already, then each map, load, unmap and run-time "
    "change, with no gap and no repeat. Each line starts with the generation. It ends with an error if objcd stops, "
    "or if it falls too far behind.",
    "watch --count 2",
    .options = {{"count", ARGUMENT_NUMBER, "N", "end after N events", 'n'}},
    .run = run_watch,
};

static void print_quotas(Arena *arena, ValueList quotas)
{
    static const Column columns[] = {{"QUOTA", "name"}, {"USED", "used"}, {"LIMIT", "limit"}, {0}};
    VEC_EACH (quota, &quotas) {
        if (!text_ends_with(format_field(arena, *quota, "name"), "bytes"))
            continue;
        Value used = value_text(format_bytes(arena, value_get_number(*quota, "used")));
        Value limit = value_text(format_bytes(arena, value_get_number(*quota, "limit")));
        *quota = value_merge(arena, *quota, MAP_OF({"used", used}, {"limit", limit}));
    }
    print_columns(arena, columns, quotas);
}

static void print_troubles(Arena *arena, Value status)
{
    /* The whole story has been printed already, as it is before every command. */
    if (value_get_text(status, "lost_writes"))
        print_line(STYLE_WARNING, "acknowledged writes were lost; see %s/lost-writes",
                   format_field(arena, status, "state_dir"));
    ValueList set_aside = value_get_list(status, "set_aside");
    VEC_EACH (world, &set_aside)
        print_line(STYLE_WARNING, "world %s is set aside: %s", format_field(arena, *world, "world"),
                   format_field(arena, *world, "reason"));
    ValueList skipped = value_get_list(status, "skipped");
    VEC_EACH (operation, &skipped)
        print_line(STYLE_WARNING, "world %s skips its stored operation %s: %s",
                   format_field(arena, *operation, "world"), format_field(arena, *operation, "operation"),
                   format_field(arena, *operation, "reason"));
}

static void print_status(Arena *arena, Value status)
{
    uint64_t seconds = value_get_number(status, "uptime_seconds");
    print_line(STYLE_STRONG, "objcd %s, process %s, up for %" PRIu64 ":%02d:%02d",
               format_field(arena, status, "version"), format_field(arena, status, "pid"), seconds / 3600,
               (int)(seconds / 60 % 60), (int)(seconds % 60));
    const char *const lines[][2] = {{"socket", format_field(arena, status, "socket")},
                                    {"state", format_field(arena, status, "state_dir")},
                                    {"memory", format_bytes(arena, value_get_number(status, "resident_bytes"))},
                                    {"connections", format_field(arena, status, "connections")},
                                    {"worlds", format_field(arena, status, "worlds")}};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        print(STYLE_FAINT, "  %-13s", lines[i][0]);
        print_line(STYLE_PLAIN, "%s", lines[i][1]);
    }
    print_newline();
    print_quotas(arena, value_get_list(status, "quotas"));
    print_troubles(arena, status);
}

static int run_status(Context *context)
{
    Value status;
    int r = context_call(context, "status", NIL, &status);
    if (r < 0)
        return r;
    if (context->json)
        print_json(status);
    else
        print_status(context->arena, status);
    return EXIT_CLEAN;
}

const Command COMMAND_STATUS = {
    "status",
    "Show objcd's state and your quotas",
    "Show objcd's version, socket, state folder and memory, and your use of each quota. Then come any troubles: writes "
    "that were lost, worlds that are set aside as damaged, and stored operations that it can no longer apply.",
    "status",
    .run = run_status,
};

/* objcd writes the file, and has another current folder. */
static int make_absolute(Context *context, const char **path)
{
    if (**path == '/')
        return 0;
    char current[PATH_MAX];
    if (!getcwd(current, sizeof current))
        return error_set_errno(context->error, ERROR_SYSTEM, "%s: cannot find the current folder", *path);
    *path = arena_printf(context->arena, "%s/%s", current, *path);
    return 0;
}

/* The copy has their rows as they are, so the user should not take it for a cure. */
static int warn_of_damage_in_backup(Context *context)
{
    Value status;
    int r = context_call(context, "status", NIL, &status);
    if (r < 0)
        return r;
    ValueList set_aside = value_get_list(status, "set_aside");
    VEC_EACH (world, &set_aside)
        print_warning("world %s is damaged in the backup too", format_field(context->arena, *world, "world"));
    return EXIT_CLEAN;
}

static int run_backup(Context *context)
{
    const char *given = value_get_text(context->arguments, "path");
    const char *path = given;
    int r = make_absolute(context, &path);
    if (r < 0)
        return r;
    Value result;
    r = context_call(context, "backup", MAP_OF({"path", value_text(path)}), &result);
    if (r < 0)
        return r;
    if (context->json)
        print_json(result);
    else
        print_line(STYLE_PLAIN, "wrote %s, %s", given, format_bytes(context->arena, value_get_number(result, "bytes")));
    return warn_of_damage_in_backup(context);
}

const Command COMMAND_BACKUP = {
    "backup",
    "Copy the store to a file while objcd runs",
    "Write a consistent copy of every stored world to FILE. Reads go on meanwhile, and writes wait. FILE is written "
    "whole or not at all, and replaces only an earlier backup. Only objcd's own user and root can do this.\n"
    "To restore it, stop objcd, move the state folder away, make a new one, and copy FILE into it as store.db.",
    "backup worlds.db",
    .operands = {{"path", ARGUMENT_PATH, "FILE"}},
    .run = run_backup,
};

static int run_stop(Context *context)
{
    int r = context_connect(context, CONNECTION_NO_START);
    bool was_running = r == 0;
    /* A socket that was given and does not answer is more likely a mistake. */
    if (r < 0 && (r != -ERROR_CONNECTION || context->socket))
        return r;
    Value result = NIL;
    r = was_running ? context_call(context, "stop", NIL, &result) : 0;
    if (r < 0)
        return r;
    if (!was_running)
        print_note("objcd is not running");
    if (context->json)
        print_json(MAP_OF({"stopped", value_bool(was_running)}, {"pid", value_get(result, "pid")}));
    else if (was_running)
        print_line(STYLE_PLAIN, "stopped objcd, process %s", format_field(context->arena, result, "pid"));
    return EXIT_CLEAN;
}

const Command COMMAND_STOP = {
    "stop",
    "Stop objcd",
    "Stop objcd, and return once its state folder is free. The worlds are stored, and are back when it next starts.",
    "stop",
    .run = run_stop,
};
