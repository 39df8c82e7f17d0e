/* --help, and the prose that it shares with the manual page. */
#pragma once

#include "context.h"

typedef struct {
    const char *term, *meaning;
} Term;

/* Each ends at the first without a term. */
extern const Term HELP_EXIT_STATUSES[], HELP_VARIABLES[];
extern const char HELP_DESCRIPTION[];

/* The rules that a command checks, each with its level and explanation. For most commands there are none. */
const Term *help_rules(Arena *arena, const Command *command);
/* For NULL, the overview. */
void help_print(Context *context, const Command *command);
/* What OBJC_HELP asks for, on stderr as in Apple's runtime. */
void help_print_traces(void);
