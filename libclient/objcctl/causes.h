/* Findings by cause, for the reports that people read. shared/query/check/finding.h says what a cause is. */
#pragma once

#include "check/rule.h"
#include "outline.h"

typedef struct {
    const Rule *rule;
    Level level;
    ValueList findings;
    const char *heading;   /* 40 classes are in both Core and Shop */
    bool lists_subjects;   /* the heading says all that the findings' messages do, but for their subjects */
    const char *why, *fix; /* phrases that hold for all of the findings; or NULL */
    const char *processes; /* where the app's own process does not have it, those that do; otherwise NULL */
} Cause;

typedef VEC(Cause) CauseList;

/* The findings come gravest first, and so do the causes. */
CauseList causes_of(Arena *arena, const ValueList *findings);
/* A section for each cause. */
void causes_outline(Arena *arena, const CauseList *causes, Outline *outline);
