/*
 * Checks a whole app: its own process, and those of its extensions, helpers and plug-ins. objcctl check, the RPC method
 * check_app and objcd_check_app() all come here.
 */
#pragma once

#include "private_world.h"
#include "value.h"

typedef struct {
    Arena *arena;     /* for the report */
    const Pack *pack; /* scanned with every_process and refs */
    LoadOptions options;
    Value arguments;     /* for the question `check`; may be nil */
    size_t memory_limit; /* on each world, and on each query; 0 for none */
    /* If not NULL, is called before each process. Return false to give up. */
    bool (*is_wanted)(void *context);
    void *context;
} AppCheck;

typedef struct {
    /* Rows of `check`, gravest first. Each also has `processes`, where it occurs, and `in_main_process`. */
    ValueList findings;
    PackTexts warnings; /* about the inputs, and about what could not be checked; each once */
    PackTexts traces;
    uint32_t images, processes; /* how many were checked */
} AppReport;

int app_check(const AppCheck *check, AppReport *report, Error *error);
/* As check_app and objcd_check_app() give it. */
Value app_report_to_value(Arena *arena, const Pack *pack, const AppReport *report);
