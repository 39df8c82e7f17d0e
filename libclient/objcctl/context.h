/* What a command runs with: its arguments, and the way to objcd, which is connected to on first use. */
#pragma once

#include "command.h"
#include "connection.h"
#include "output.h"
#include "query.h"

struct Context {
    Arena *arena;   /* lasts until objcctl ends */
    Arena *scratch; /* is reset after each row */
    Error *error;
    const Command *command;
    Value arguments;   /* operands and options by name; one that was not given is absent */
    const char *world; /* -w, else $OBJCD_WORLD, else "default" */
    bool json;
    const char *socket; /* --socket, or NULL */

    /* For context.c. */
    Connection connection;
    bool connected;
    VEC(View) views;
    VEC(Bytes) packs;
};

/* `flags` are those of connection_open(). The functions below connect by themselves. */
int context_connect(Context *context, unsigned flags);
void context_close(Context *context);

/* `arguments` is a map by name, where fields that the method lacks are ignored. The result lasts in context->arena. */
int context_call(Context *context, const char *method, Value arguments, Value *result);
/* The same, with the command line's arguments and world. */
int context_call_world(Context *context, const char *method, Value *result);

/* The world that a query is about: context->world, or with -f a temporary one. Snapshots last until objcctl ends. */
int context_world(Context *context, Snapshot *snapshot);
int context_snapshot(Context *context, const char *world, Snapshot *snapshot);

/*
 * Scans a list of paths into a pack. The options are those of the RPC method `register`: the command line's, with
 * the fields of the map `changes` (or NIL) on top.
 */
int context_scan(Context *context, Value paths, Value changes, Bytes *pack);
/* The same, for the architecture of a stored world. */
int context_scan_for(Context *context, const char *world, Value paths, Value changes, Bytes *pack);
/* Registers a pack, with the same options. Prints the traces that OBJC_PRINT_* ask for, but not the warnings. */
int context_register(Context *context, const char *world, Bytes pack, Value changes, Value *result);
/* Gives the name of a new temporary world. */
int context_open_temporary(Context *context, const char **world);
/* Registers into one, and takes its snapshot. */
int context_load_pack(Context *context, Bytes pack, Value changes, Snapshot *snapshot, Value *result);
/* Drops the world that this last made, given its result, and ends its snapshot: it counts against quotas. */
int context_drop_temporary(Context *context, Value registered);
/* Scans, registers into a new temporary world, and prints the warnings: what -f does. */
int context_load(Context *context, Value paths, Value changes, Snapshot *snapshot);

typedef struct {
    ValueList findings;         /* rows of `check`, gravest first, each with `processes` and `in_main_process` */
    uint32_t images, processes; /* how many were checked */
} AppReport;

/* Checks every process of a pack that was scanned with `every_process`, and prints the warnings. */
int context_check(Context *context, Bytes pack, AppReport *report);

void context_print_warnings(Value registered);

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

/* Runs a query of shared/query here, from shared memory. Under --json each row is printed as JSON. */
int context_query(Context *context, QueryRun *run);

/* Keeps a query's rows in context->arena, and prints nothing. `world` is as in QueryRun. */
int context_collect(Context *context, const Question *question, const Snapshot *world, ValueList *rows);

/* Prints a "not found" error and gives EXIT_FINDINGS for it; any other result passes through. */
int context_not_found_is_answer(Context *context, int result);
/* For OBJC_HELP and OBJC_PRINT_*. */
bool context_variable_is_on(const char *name);
