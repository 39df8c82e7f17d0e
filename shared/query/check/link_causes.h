/* Puts into words why dyld does not find a library, and what to do about that very cause. */
#pragma once

#include "linked_symbols.h"
#include "rule.h"

typedef struct {
    const char *clause; /* goes on from "Kit is linked by Shop but" */
    const char *fix;
    const char *group; /* as Finding.cause, where one fault can hide many libraries; else NULL */
} LinkCause;

/* `link` is of `record`, which may be NULL. `image` is one of the process, for its platform if it has no executable. */
LinkCause link_cause(const Inspection *inspection, const Image *image, const char *name, const SearchRecord *record,
                     SearchedLink link);
