/* The table of rules, and the names of rules and levels. */
#include "rule.h"

#include <assert.h>

const Rule *const RULES[] = {
#define RULE(constant) &(constant),
#include "rules.def"
};

const size_t RULE_COUNT = COUNT_OF(RULES);

static const char *const LEVEL_NAMES[] = {[LEVEL_ERROR] = "error", [LEVEL_WARNING] = "warning", [LEVEL_NOTE] = "note"};

const Rule *rule_find(const char *name)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (text_equal(RULES[i]->name, name))
            return RULES[i];
    return NULL;
}

const char *level_name(Level level)
{
    assert(level >= LEVEL_ERROR && level < LEVEL_COUNT);
    return LEVEL_NAMES[level];
}

Level level_find(const char *name)
{
    for (Level level = LEVEL_ERROR; level < LEVEL_COUNT; level++)
        if (text_equal(LEVEL_NAMES[level], name))
            return level;
    return LEVEL_OF_RULE;
}
