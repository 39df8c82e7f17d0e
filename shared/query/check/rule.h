/*
 * A *rule* is one kind of fault that `check` looks for in a process.
 *
 * To add one, define a Rule in a file of its own in this folder, and give it a row in rules.def. Its `run` walks the
 * Inspection, and calls finding_report() for each fault. Help, SARIF, --fail-on and --ignore all read the same table.
 * docs/check.md needs a row and a section for it, which a test compares with that table.
 * A new rule is an error only where the files prove a failure. Otherwise it is a note, so that an upgrade of objcd
 * fails no sound build.
 */
#pragma once

#include "query.h"

/* The gravest comes first. A Finding that leaves its level zeroed has its rule's. */
typedef enum { LEVEL_OF_RULE, LEVEL_ERROR, LEVEL_WARNING, LEVEL_NOTE, LEVEL_COUNT } Level;

/*
 * What the rules look at. For a program, that is its whole world. For a plug-in it is only what the plug-in added to
 * its host or changed in it, since the host has been checked already, and may have hundreds of plug-ins.
 */
typedef struct {
    Query *query;
    const Snapshot *world;
    RefList images;          /* in read order, with those that nothing links */
    RefList classes;         /* in read order, and then the placeholders */
    const Image *executable; /* the world's, which for a plug-in is its host's; NULL if it has none */
} Inspection;

typedef struct Rule {
    const char *name;        /* it is in users' baselines: add, never rename */
    Level level;             /* a single finding can have another */
    const char *summary;     /* a phrase with a capital and no full stop */
    const char *explanation; /* whole sentences: what goes wrong, and why it matters */
    const char *fix;         /* whole sentences: the usual cure */
    int (*run)(const Inspection *inspection);
} Rule;

#define RULE(constant) extern const Rule constant;
#include "rules.def"

/* In the order of rules.def. */
extern const Rule *const RULES[];
extern const size_t RULE_COUNT;

/* NULL if there is none of that name. */
const Rule *rule_find(const char *name);
/* "error", "warning" or "note". */
const char *level_name(Level level);
/* LEVEL_OF_RULE if the name is not that of a level. */
Level level_find(const char *name);
