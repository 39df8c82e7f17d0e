/* Runs a rule that reads references from code. */
#include "code_rules.h"

#include "code/image_code.h"

int code_rule_run(const Inspection *inspection, const Rule *rule, int (*run)(const Inspection *inspection))
{
    Query *query = inspection->query;
    code_accept_brief(query);

    /* Every image's references are read first, so that a rule is checked in full or not at all. */
    ImageCodes codes;
    int r = code_of_loaded_images(query, inspection->world, &codes);
    if (r == 0)
        r = run(inspection);
    if (r != -ERROR_REFUSED)
        return r;
    query_warn(query, arena_printf(query->arena, "%s was not checked: %s", rule->name, query->error->message));
    query->error->code = ERROR_NONE;
    return 0;
}
