/* What a text says about a crash: its message, its frames and its process. crash_log.h reads them. */
#pragma once

#include "text.h"

/* What marks an unrecognized selector, in either case. */
#define CRASH_WORDS "unrecognized selector"

enum {
    CRASH_MOST_CRASHES = 100, /* different ones, in one text */
    CRASH_MOST_FRAMES = 512,  /* of one backtrace */
    CRASH_MOST_TEXT = 4096,   /* bytes of one message, name or path */
};

#define CRASH_MOST_BYTES (UINT64_C(1) << 30) /* of the whole text */

/* The first two say nothing of the cause. */
typedef enum {
    FAILURE_UNSTATED,
    FAILURE_REDACTED,  /* an unrecognized selector, without the method's name */
    FAILURE_EXCEPTION, /* an exception of a kind that is not listed here */
    FAILURE_SELECTOR,
    FAILURE_SYMBOL,    /* dyld's "Symbol not found" */
    FAILURE_LIBRARY,   /* dyld's "Library not loaded" */
    FAILURE_NIB_CLASS, /* "Unknown class ... in Interface Builder file" */
} FailureKind;

/* What went wrong, as the message says it. */
typedef struct {
    FailureKind kind;
    const char *subject; /* the receiver's class, the symbol, the library, the nib's class, or the exception's reason */
    const char *selector; /* NULL but for FAILURE_SELECTOR, like the next two */
    int side;
    bool lacks_nsobject;  /* the message has the form that is kept for a receiver that is no NSObject */
    const char *importer; /* dyld's "Referenced from", or NULL */
    const char *exporter; /* dyld's "Expected in", or NULL */
} Failure;

/* A frame has an address, an offset or both. Any of its texts may be NULL. */
typedef struct {
    uint64_t address; /* in the process; 0 if it is not given */
    uint64_t offset;  /* from its image's load address */
    bool has_offset;
    const char *image;  /* the file's name */
    const char *uuid;   /* of the image, in upper case with dashes */
    const char *symbol; /* the name that the report gives */
    uint64_t symbol_offset;
    bool has_symbol_offset;
} StackFrame;

/* A later one is worth more. */
typedef enum {
    BACKTRACE_OTHER_THREAD,
    BACKTRACE_UNTITLED,
    BACKTRACE_CRASHED_THREAD,
    BACKTRACE_EXCEPTION,
} BacktraceKind;

typedef struct {
    BacktraceKind kind;
    VEC(StackFrame) frames; /* innermost first */
} Backtrace;

/* The process that crashed. Any of its texts may be NULL. */
typedef struct {
    const char *name;
    const char *path;
    const char *uuid;     /* of its executable */
    const char *arch;     /* as in a PackImage */
    const char *platform; /* likewise: of the OS that wrote the report, which for a simulator is macOS */
    uint32_t os_version;  /* packed as in Mach-O; 0 if it is not given */
    const char *ending;   /* the exception's type, as in EXC_BAD_ACCESS (SIGSEGV) */
} CrashedProcess;

typedef struct {
    Failure failure;
    Backtrace backtrace;
    CrashedProcess process;
    bool cut_short; /* its JSON ends early, or is damaged */
} Crash;

typedef struct {
    VEC(Crash) crashes; /* at least one; each different crash once, in the order of the text */
    bool has_more;      /* than CRASH_MOST_CRASHES */
} CrashLog;

/* The crashes are in `arena`. The other two are for the reader to reset as it goes. */
typedef struct {
    Arena *arena;
    Arena *per_crash;
    Arena *per_line;
} CrashMemory;
