/*
 * The crash that is being read. The readers of the formats tell it what they meet, in the order of the text. It
 * decides where one crash ends and the next begins, and keeps each different crash once.
 *
 * Every function copies the texts that it is given.
 */
#pragma once

#include "crash.h"

/* A row of a report's list of images. */
typedef struct {
    uint64_t start, size;
    const char *name, *uuid, *arch; /* each may be NULL */
} ReportedImage;

typedef struct {
    CrashMemory memory;
    CrashLog *log;
    Crash leftover; /* a redacted line or a stray stack, which counts only if the text has nothing better */

    Crash crash;
    bool in_report; /* a report's header has been read, so what follows belongs together */
    VEC(ReportedImage) images;
    Backtrace stack; /* the one being read, which replaces the crash's if it is worth more */
} Draft;

/* At a report's header. */
void draft_begin_report(Draft *draft);
void draft_add_failure(Draft *draft, const Failure *failure);
/* At a backtrace's title, or at the first frame of one that has none. */
void draft_begin_stack(Draft *draft, BacktraceKind kind);
void draft_add_frame(Draft *draft, const StackFrame *frame);
void draft_add_image(Draft *draft, const ReportedImage *image);
/* Takes "iPhone OS 17.5 (21F79)" and the like. */
void draft_set_os(Draft *draft, const char *description);
/* Takes "ARM-64 (Native)" and the like. */
void draft_set_code_type(Draft *draft, const char *code_type);
/* A copy, cut to CRASH_MOST_TEXT, that lasts as long as the crash is being read. NULL stays NULL. */
const char *draft_keep(Draft *draft, const char *text);
/* Adds the crash to the log, if there is one, and starts afresh. */
void draft_finish(Draft *draft);

/* A UUID in the form that images have it, from 32 hexadecimal digits with or without dashes; or NULL. */
const char *crash_uuid(Arena *arena, const char *text);
