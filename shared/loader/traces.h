/* The OBJC_PRINT_* variables. `register` takes their names in its `trace` option. */
#pragma once

typedef enum {
    TRACE_IMAGES,
    TRACE_CLASS_SETUP,
    TRACE_LOAD_METHODS,
    TRACE_REPLACED_METHODS,
    TRACE_PROTOCOL_SETUP,
    TRACE_FUTURE_CLASSES,
    TRACE_COUNT,
} Trace;

typedef struct {
    const char *variable, *prefix, *summary;
} TraceInfo;

extern const TraceInfo TRACES[TRACE_COUNT];
