/* The rules of `check`. Their names are in users' baselines: add, never rename. */
#pragma once

typedef enum {
    RULE_DUPLICATE_CLASS,
    RULE_MISSING_LIBRARY,
    RULE_FATAL_LOAD,
    RULE_CATEGORY_CONFLICT,
    RULE_CATEGORY_OVERRIDE,
    RULE_NEVER_LOADED,
    RULE_NEEDS_OBJC_FLAG,
    RULE_COUNT
} RuleId;

typedef struct {
    const char *name;
    const char *level; /* error, warning or note; one finding can have a lower one */
    const char *summary;
} Rule;

extern const Rule RULES[RULE_COUNT];
