/* What the parts of `objcctl check` share. A finding is a row of the query `check`, with `processes` added. */
#pragma once

#include "context.h"

/* Its rule, subject and files with tabs between them, escaped: the same in every build, and its line in a baseline. */
const char *finding_identity(Arena *arena, Value finding);
/* What is wrong, who wins and why, and the usual fix, on one line. */
const char *finding_text(Arena *arena, Value finding);

typedef struct {
    uint32_t accepted; /* findings that were taken out */
    uint32_t unused;   /* lines that matched no finding */
} BaselineResult;

/* Takes the findings that the file accepts out of the list. */
int baseline_apply(Context *context, const char *path, ValueList *findings, BaselineResult *result);
int baseline_write(Context *context, const char *path, const ValueList *findings);

void sarif_print(Arena *arena, const ValueList *findings);
