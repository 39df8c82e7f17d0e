/* The questions that objcd and its peers are asked, with the model's answers. */
#include "bench.h"

#include <inttypes.h>

/* The names are copied, so that they lie in the order of asking, as a caller's own input would. */
static void add_query(Bench *bench, QueryList *queries, uint32_t cls, int side, uint32_t selector)
{
    const Model *model = &bench->model;
    Query query = {arena_strdup(bench->arena, model_class_name(model, cls)),
                   arena_strdup(bench->arena, model->selectors.items[selector].name), side,
                   model_resolve(model, cls, side, selector)};
    query.address = answer_address(query.answer) + (bench->spoil && !queries->count);
    VEC_PUSH(bench->arena, queries, query);
}

/* Asks a random class for a method of its own, or of a random ancestor; a category's as likely as not. */
static void add_hit(Bench *bench, QueryList *queries, bool inherited)
{
    Model *model = &bench->model;
    uint32_t cls = 1 + model_random(model, model->classes.count - 1);
    const ModelClass *owner = &model->classes.items[cls];
    for (uint32_t steps = inherited ? 1 + model_random(model, owner->depth) : 0; steps; steps--)
        owner = &model->classes.items[owner->superclass];
    const Span *methods = model->bodies.items[model_random(model, 2) ? owner->newest : owner->own].methods;
    uint32_t method = methods[0].first + model_random(model, methods[0].count + methods[1].count);
    add_query(bench, queries, cls, method >= methods[1].first, model->methods.items[method]);
}

/* Mostly another class's selector, which costs the whole chain; sometimes a name that nothing has. */
static void add_miss(Bench *bench, QueryList *queries)
{
    Model *model = &bench->model;
    uint32_t cls = model_random(model, model->classes.count), kind = model_random(model, 10);
    add_query(bench, queries, cls, 0, model_random(model, model->selectors.count));
    if (kind > 1)
        return;
    Query *query = &queries->items[queries->count - 1];
    const char **name = kind ? &query->selector : &query->class_name;
    *name = arena_printf(bench->arena, "x%s", *name);
    query->address -= answer_address(query->answer);
    query->answer = (Answer){0};
}

QueryList queries_random(Bench *bench, uint32_t count)
{
    QueryList queries = {0};
    while (queries.count < count) {
        uint32_t roll = model_random(&bench->model, 100);
        if (roll < 85)
            add_hit(bench, &queries, roll >= 50);
        else
            add_miss(bench, &queries);
    }
    return queries;
}

QueryList queries_hot(Bench *bench, uint32_t count)
{
    QueryList queries = {0};
    while (queries.count < count)
        add_hit(bench, &queries, model_random(&bench->model, 85) >= 50);
    return queries;
}

QueryList queries_of_image(Bench *bench, uint32_t image)
{
    const Model *model = &bench->model;
    QueryList queries = {0};
    SPAN_EACH (body, model->images.items[image].bodies)
        for (int side = 0; side < 2; side++)
            SPAN_EACH (method, model->bodies.items[body].methods[side])
                add_query(bench, &queries, model->bodies.items[body].owner, side, model->methods.items[method]);
    return queries;
}

const char *query_text(Arena *arena, const Query *query)
{
    return arena_printf(arena, "%c[%s %s]", query->side ? '+' : '-', query->class_name, query->selector);
}

void query_fail(const Query *query, const char *who, uint64_t address)
{
    fail("wrong answer from %s: %s gave 0x%" PRIx64 ", not 0x%" PRIx64, who, query_text(&(Arena){0}, query), address,
         query->address);
}
