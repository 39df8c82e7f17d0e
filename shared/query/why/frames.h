/* Names the frames of a crash's backtrace, and finds the first one that is in the app's own code. */
#pragma once

#include "code/image_code.h"
#include "crash/crash.h"
#include "locator.h"

/* What has been found out about the images that reports name. It serves every crash of a query. */
typedef struct {
    Query *query;
    Map matches; /* by UUID, or else by name */
} FrameNamer;

typedef struct {
    ValueList rows;
    ValueList notes;  /* texts that say why frames go unnamed, or why their names may be wrong */
    bool other_build; /* some of the files are not of the build that crashed */
    Site first_own;   /* without `code` if there is no such frame, or its function is not known */
} NamedFrames;

/* A device often leaves the message out, but the backtrace still shows what kind of crash it was. */
bool frames_show_unrecognized_selector(const Backtrace *backtrace);

/* The rows last in query->arena. */
int frames_name(FrameNamer *namer, const Crash *crash, NamedFrames *frames);
