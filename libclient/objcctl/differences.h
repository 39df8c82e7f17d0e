/* How two builds differ, for the commands that report it. A *difference* is a row of the question `diff`. */
#pragma once

#include "outline.h"

/* "+load added", "winner changed". */
const char *difference_label(Arena *arena, Value difference);
/* What follows the label: the subject, what it was and is, and who still sends a method that is gone. */
const char *difference_text(Arena *arena, Value difference);

/* Loads one path to be compared, even if it would die at launch. */
int build_load(Context *context, Value path, Snapshot *build);
/* Warns if the two are of different architectures, since that is seldom meant. */
void builds_warn_of_architectures(Arena *arena, const Snapshot *old, const Snapshot *new);
/* What limits the comparison, for a report whose reader never sees the warnings on stderr. */
WordList builds_caveats(Arena *arena, const Snapshot *old, const Snapshot *new);
/* Keeps the differences in context->arena. */
int differences_collect(Context *context, const Snapshot *old, const Snapshot *new, ValueList *differences);
/* A section for each kind of change that a reviewer must see, then one for each other kind, and the totals. */
void differences_outline(Arena *arena, const Snapshot *old, const Snapshot *new, const ValueList *differences,
                         Outline *outline);
