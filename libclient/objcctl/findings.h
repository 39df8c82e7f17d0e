/*
 * What the commands that report findings share. A finding here is a row of the question `check`, with the fields
 * `processes` and `in_main_process` that checking a whole app adds.
 */
#pragma once

#include "check/rule.h"
#include "context.h"

/* Options that say what is checked, and what is left out. */
/* clang-format off */
#define SEARCH_OPTION \
    {"search", ARGUMENT_PATH, "DIR", "libraries that the app was built from, to look for missing methods in; may be " \
     "repeated", .flags = ARGUMENT_REPEATS}
#define IGNORE_OPTION \
    {"ignore", ARGUMENT_TEXT, "RULE", "leave out this rule's findings; may be repeated", .flags = ARGUMENT_REPEATS}
#define BASELINE_OPTION {"baseline", ARGUMENT_PATH, "FILE", "leave out the findings that this file accepts"}
/* clang-format on */

/* Which findings are reported, and which of them fail the build: what --ignore and --fail-on say. */
typedef struct {
    Level failing_level; /* this and the graver ones */
    Map failing_rules;   /* by name */
    Map ignored_rules;
} Policy;

/* Refuses a rule that this release lacks, and lists those that it has. */
int policy_read(Context *context, Policy *policy);
bool policy_ignores(const Policy *policy, const char *rule);
bool policy_fails(const Policy *policy, Value finding);

typedef struct {
    uint32_t accepted; /* findings that were taken out */
    uint32_t unused;   /* lines that matched no finding, apart from those of ignored rules */
} BaselineResult;

/* Takes the findings that the file accepts out of the list. */
int baseline_apply(Context *context, const char *path, const Policy *policy, ValueList *findings,
                   BaselineResult *result);
int baseline_write(Context *context, const char *path, const ValueList *findings);

/* What is left to report of an app. */
typedef struct {
    Policy policy;
    Bytes pack; /* of the inputs */
    AppReport app;
    BaselineResult baseline;
} Verdict;

/* Scans every process of the inputs, as a check needs them. */
int findings_scan(Context *context, Value paths, Bytes *pack);
/* Checks the command line's paths, and leaves out the findings that are ignored or that --baseline accepts. */
int findings_gather(Context *context, Verdict *verdict);
/* "1 error, 2 warnings and 0 notes in 3 images of 1 process". */
const char *verdict_totals(Arena *arena, const Verdict *verdict);

/* What is wrong, who wins and why, and the usual fix, on one line. */
const char *finding_text(Arena *arena, Value finding);
/* One of its fields, with Swift's names as people write them. */
const char *finding_readable(Arena *arena, Value finding, const char *field);
Style level_style(Level level);

/* Its rule, subject and files with tabs between them, escaped: the same in every build, and its line in a baseline. */
const char *finding_identity(Arena *arena, Value finding);

void sarif_print(Arena *arena, const ValueList *findings);
