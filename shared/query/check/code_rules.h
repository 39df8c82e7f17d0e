/* What the rules that read references from code share. */
#pragma once

#include "rule.h"

/*
 * Runs such a rule. It may get by with brief references. An image that was read without any is no reason to fail the
 * other rules, so that becomes a warning.
 */
int code_rule_run(const Inspection *inspection, const Rule *rule, int (*run)(const Inspection *inspection));
