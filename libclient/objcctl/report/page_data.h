/* Gathers all that the report's page shows into one value. page/data.d.ts has its layout. */
#pragma once

#include "findings.h"

typedef struct {
    const char *title;
    Bytes pack;
    const Snapshot *world; /* its first process */
    const Verdict *verdict;
    const Snapshot *old; /* the build to compare with, or NULL */
    const char *old_title;
} PageSources;

int page_data(Context *context, const PageSources *sources, Value *data);
