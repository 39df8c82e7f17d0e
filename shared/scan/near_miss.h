/* Why dyld finds no library for a load command, where the search itself met no file to blame. */
#pragma once

#include "dyld_search.h"

/* For a link that is LINK_ABSENT, in a process with an executable. It stays so if no better cause is found. */
void near_miss_explain(const Dyld *dyld, const Chain *chain, LinkResult *link);
