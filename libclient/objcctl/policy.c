/* Reads --ignore and --fail-on, which choose the findings that are reported and those that fail the build. */
#include "check/finding.h"
#include "findings.h"

static int refuse_unknown_rule(Context *context, const char *option, const char *name, const char *alternatives)
{
    TextBuilder rules = {0};
    for (uint32_t i = 0; i < RULE_COUNT; i++)
        series_add(context->arena, &rules, i, (uint32_t)RULE_COUNT, RULES[i]->name);
    return error_set(context->error, ERROR_INVALID, "%s: there is no rule '%s'; %sthe rules are %s", option, name,
                     alternatives, text_of(&rules));
}

static int read_ignored(Context *context, Policy *policy)
{
    ValueList names = value_get_list(context->arguments, "ignore");
    VEC_EACH (name, &names) {
        if (!rule_find(name->text))
            return refuse_unknown_rule(context, "--ignore", name->text, "");
        map_add(context->arena, &policy->ignored_rules, name->text);
    }
    return 0;
}

static int read_failing(Context *context, Policy *policy)
{
    ValueList names = value_get_list(context->arguments, "fail_on");
    Level lowest = LEVEL_OF_RULE;
    VEC_EACH (name, &names) {
        Level level = level_find(name->text);
        if (level != LEVEL_OF_RULE) {
            lowest = level > lowest ? level : lowest;
            continue;
        }
        if (!rule_find(name->text))
            return refuse_unknown_rule(context, "--fail-on", name->text,
                                       "the levels are error, warning and note, and ");
        if (policy_ignores(policy, name->text))
            return error_set(context->error, ERROR_INVALID, "choose one of --ignore %s and --fail-on %s", name->text,
                             name->text);
        map_add(context->arena, &policy->failing_rules, name->text);
    }
    policy->failing_level = lowest == LEVEL_OF_RULE ? LEVEL_WARNING : lowest;
    return 0;
}

int policy_read(Context *context, Policy *policy)
{
    *policy = (Policy){0};
    int r = read_ignored(context, policy);
    return r < 0 ? r : read_failing(context, policy);
}

bool policy_ignores(const Policy *policy, const char *rule)
{
    return map_get(&policy->ignored_rules, rule).number;
}

bool policy_fails(const Policy *policy, Value finding)
{
    return finding_level(finding) <= policy->failing_level ||
           map_get(&policy->failing_rules, value_get_text(finding, "rule")).number;
}
