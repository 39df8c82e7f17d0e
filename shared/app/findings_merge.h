/* Makes one list of the findings of an app's processes. */
#pragma once

#include "pack.h"

/*
 * `rows` and `adds_to_host` have an item for each process of the pack. A finding that several processes share is listed
 * once, at its gravest, with `processes` and `in_main_process` added. The gravest come first.
 */
ValueList findings_merge(Arena *arena, const Pack *pack, const ValueList *rows, const bool *adds_to_host);
