/* The question `swizzles`: a row for each function that appears to change a method at run time. */
#include "swizzle_search.h"

static void warn_of_code_not_decoded(Query *query)
{
    const Snapshot *world = query->world;
    const char *arch = text_at(world, world->commit->arch);
    if (arch && !code_is_decoded(world))
        query_warn(query,
                   arena_printf(query->arena,
                                "%s code is not decoded, so no swizzle can be seen; read an arm64 or x86_64 slice",
                                arch));
}

static int answer_swizzles(Query *query)
{
    SwizzleList swizzles;
    int r = swizzles_find(query, &swizzles);
    if (r < 0)
        return r;
    warn_of_code_not_decoded(query);
    VEC_EACH (swizzle, &swizzles)
        query_emit(query, swizzle_row(query->scratch, swizzle));
    return 0;
}

const Question QUESTION_SWIZZLES = {
    {"swizzles", "The functions that appear to swizzle methods", {WORLD_PARAM}, {PAGING_OPTIONS}},
    answer_swizzles,
};
