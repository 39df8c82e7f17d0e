/* objcd_check_app(): the check of a whole app, in the caller's own process. */
#include "api.h"
#include "check_app.h"

typedef struct {
    const char *const *paths;
    size_t count;
    objcd_arguments options;
    Result *result;
    Error error;
} Asked;

static int run_check(void *context)
{
    Asked *asked = context;
    Arena *arena = &asked->result->arena;
    CheckApp request = {arena, .scan.paths = value_as_list(value_texts(arena, asked->paths, asked->count))};
    int r = api_arguments(arena, method_find("check_app"), asked->options, NIL, &request.scan.options, &asked->error);
    return r < 0 ? r : check_app_run(&request, &asked->result->value, &asked->error);
}

int objcd_check_app(const char *const *paths, size_t count, objcd_arguments options, objcd_value **result,
                    objcd_error *error)
{
    Asked asked = {paths, count, options};
    *result = NULL;
    asked.result = api_allocate(sizeof(Result), &asked.error);
    if (!asked.result)
        return api_return(-ERROR_SYSTEM, &asked.error, error);
    int r = arena_run(&asked.result->arena, run_check, &asked, &asked.error);
    if (r < 0)
        objcd_value_free(&asked.result->value);
    else
        *result = &asked.result->value;
    return api_return(r, &asked.error, error);
}
