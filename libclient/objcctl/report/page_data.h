/* Gathers all that the report's page shows into one value. page/data.d.ts has its layout. */
#pragma once

#include "findings.h"

typedef struct {
    const char *title;
    const Verdict *verdict;
    const Snapshot *world; /* the first process of its pack */
    const Snapshot *old;   /* the build to compare with, or NULL */
    const char *old_title;
} PageSources;

int page_data(Context *context, const PageSources *sources, Value *data);
