/*
 * What a command runs with: its arguments, and the ways to get a world to ask.
 *
 * A *stored* world lives in objcd, which is connected to on first use. A command that is given files (check, diff, or
 * -f) loads them into objcctl's own memory instead, and needs no daemon, socket or state folder.
 */
#pragma once

#include "app_check.h"
#include "command.h"
#include "connection.h"
#include "output.h"
#include "query.h"

/* What the command has opened, and what lasts until it ends or until it is released. */
typedef struct {
    VEC(Bytes) packs;
    VEC(PrivateWorld *) worlds;
    VEC(View) views;
} Opened;

struct Context {
    Arena *arena;   /* lasts until objcctl ends; but see context_run_and_release() */
    Arena *scratch; /* is reset after each row */
    Error *error;
    const Command *command;
    Value arguments;   /* operands and options by name; one that was not given is absent */
    const char *world; /* -w, else $OBJCD_WORLD, else "default" */
    bool json;
    const char *socket; /* --socket, or NULL */

    /* For the context's own functions. */
    Connection connection;
    bool connected;
    Opened held;
};

/* context.c */

void context_close(Context *context);

/*
 * Runs work with an arena of its own in context->arena, and then releases that arena and every pack and world that the
 * work opened. So a command that reads many inputs needs only the memory of the largest. Running out of memory is the
 * work's error. Whatever must outlast it goes into an arena of the caller's.
 */
int context_run_and_release(Context *context, int (*work)(void *state), void *state);

/* The world that a query is about: context->world, or with -f a private one. */
int context_world(Context *context, Snapshot *snapshot);

/* The row lasts only for the call. */
typedef void RowPrinter(Context *context, Value row, void *state);

/* Adds the row to a ValueList in context->arena. */
RowPrinter context_keep_row;

/* What context_query() runs. */
typedef struct {
    const Question *question;
    const Snapshot *world; /* NULL for context_world() */
    const Snapshot *other;
    Value arguments;     /* on top of the command line's; may be NIL */
    RowPrinter *print;   /* called for each row, but not under --json */
    RowPrinter *observe; /* if not NULL, called for each row first, under --json too: for the exit status */
    void *state;
    bool never_json; /* `print` is called under --json too */
    uint64_t rows;   /* set to how many there were */
} QueryRun;

/* Asks a question here, in objcctl, wherever the world lives. Under --json each row is printed as JSON. */
int context_query(Context *context, QueryRun *run);
/* Keeps a question's rows in context->arena, and prints nothing. `world` is as in QueryRun. */
int context_collect(Context *context, const Question *question, const Snapshot *world, ValueList *rows);

/* Prints a "not found" error and gives EXIT_FINDINGS for it; any other result passes through. */
int context_not_found_is_answer(Context *context, int result);
/* For OBJC_HELP and OBJC_PRINT_*. */
bool context_variable_is_on(const char *name);
/* The fields of a map that an RPC method takes. That leaves out what is objcctl's alone, such as -f. */
Value context_arguments_for(Arena *arena, const char *method, Value arguments);
/* The options of `register`: the command line's, with the fields of the map `changes` (or NIL) on top. */
Value context_register_options(Context *context, Value changes);
/* For a command with OPTIONS_REFS that does not ask `unused`: its scans need not read strings and resources. */
void context_skip_names(Context *context);
/* The same for a command that only checks: its scans also leave out the references that no rule needs. */
void context_read_briefly(Context *context);
/* Of the result of a register or a load. */
void context_print_warnings(Value registered);

/* context_files.c. In each, `changes` is as above. */

/* Scans a list of paths into a pack. */
int context_scan(Context *context, Value paths, Value changes, Bytes *pack);
/* The same, for the architecture of a stored world, if `world` is not NULL and there is no -f. */
int context_scan_for(Context *context, const char *world, Value paths, Value changes, Bytes *pack);
/* Loads a pack into a private world. The result has `images` and `warnings`, as that of `register` has. */
int context_load_pack(Context *context, Bytes pack, Value changes, Snapshot *snapshot, Value *result);
/* Scans, loads, and prints the warnings: what -f does. */
int context_load(Context *context, Value paths, Value changes, Snapshot *snapshot);
/* Checks every process of a pack that was scanned with `every_process`, and prints the warnings. */
int context_check(Context *context, Bytes pack, AppReport *report);

/* context_service.c */

/* `flags` are those of connection_open(). The functions below connect by themselves. */
int context_connect(Context *context, unsigned flags);
/* `arguments` is a map by name, where fields that the method lacks are ignored. The result lasts in context->arena. */
int context_call(Context *context, const char *method, Value arguments, Value *result);
/* The same, with the command line's arguments and world. */
int context_call_world(Context *context, const char *method, Value *result);
/* Of a stored world. */
int context_snapshot(Context *context, const char *world, Snapshot *snapshot);
/* Registers a pack in a stored world. Prints the traces that OBJC_PRINT_* ask for, but not the warnings. */
int context_register(Context *context, const char *world, Bytes pack, Value changes, Value *result);
