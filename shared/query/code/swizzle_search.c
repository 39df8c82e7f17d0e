/*
 * The search runs backwards from the runtime's functions. Each caller that it reaches either names selectors, and is a
 * swizzle, or names none, and is taken for a helper whose own callers are looked at next.
 */
#include "swizzle_search.h"

#include "survey.h"

/* How many helpers may lie between a swizzle and the runtime. Libraries with blocks and locks need four or five. */
enum { MOST_HELPERS = 6 };

/* A function that leads to one of the runtime's. */
typedef struct Caller {
    Swizzle swizzle;
    struct Caller *callee; /* the helper by which it was first reached */
    uint32_t depth;        /* 0 if it calls the runtime itself */
    bool passes_on;        /* it may hand on selectors that it was given, so its callers can be helpers too */
    bool is_explained;     /* some swizzle goes through it */
} Caller;

typedef VEC(Caller *) Callers;

/* Of a program, or of what a plug-in adds to it. */
typedef struct {
    Arena *arena;
    ImageCodes images;
    Callers callers; /* in the order that they were reached, which makes it the queue of the search too */
    Map by_function;
    SwizzleList swizzles;
} Search;

static bool is_selector(const ImageCode *code, uint32_t target)
{
    return target_kind_is_selector(code->facts->targets.items[target].kind);
}

static void add_selector(Search *search, Swizzle *swizzle, uint32_t target)
{
    const char *name = code_target_name(swizzle->site.code, target);
    VEC_EACH (known, &swizzle->selectors)
        if (text_equal(*known, name))
            return;
    VEC_PUSH(search->arena, &swizzle->selectors, name);
}

static bool is_an_argument(Site site, uint32_t selector)
{
    SelectorArguments arguments = site_arguments(site);
    VEC_EACH (argument, &arguments)
        if (argument->selector == selector)
            return true;
    return false;
}

/* Adds the selectors that the function neither sends nor hands to anything, and that have these uses. */
static void add_loose_selectors(Search *search, Swizzle *swizzle, uint32_t use)
{
    CodeReferences references = site_references(swizzle->site);
    VEC_EACH (reference, &references) {
        uint32_t target = reference_target(*reference);
        if (is_selector(swizzle->site.code, target) && reference_use(*reference) == use &&
            !is_an_argument(swizzle->site, target))
            add_selector(search, swizzle, target);
    }
}

/* Whether it may look up the method that is then changed, unlike respondsToSelector: or objc_setAssociatedObject. */
static bool may_find_method(const ImageCode *code, uint32_t callee)
{
    TargetKind kind = code->facts->targets.items[callee].kind;
    return kind == TARGET_FUNCTION ||
           (kind == TARGET_SYMBOL && text_starts_with(code_target_name(code, callee), "_class_"));
}

/* A selector that is only stored lies in an array that a loop walks, or is captured by a block. */
static void add_selectors_for_runtime(Search *search, Swizzle *swizzle)
{
    SelectorArguments arguments = site_arguments(swizzle->site);
    VEC_EACH (argument, &arguments)
        if (may_find_method(swizzle->site.code, argument->callee))
            add_selector(search, swizzle, argument->selector);
    add_loose_selectors(search, swizzle, USE_STORED);
    if (!swizzle->selectors.count)
        add_loose_selectors(search, swizzle, 0);
}

static void add_selectors_for_helper(Search *search, Swizzle *swizzle, uint32_t target, const Caller *helper)
{
    SelectorArguments arguments = site_arguments(swizzle->site);
    VEC_EACH (argument, &arguments)
        if (argument->callee == target)
            add_selector(search, swizzle, argument->selector);
    if (helper->passes_on)
        add_loose_selectors(search, swizzle, USE_STORED);
}

/* Every method has a selector as its second argument, _cmd. This looks for another. */
static bool takes_selector(const Snapshot *world, Definition method)
{
    const char *types = text_at(world, definition_method(method)->types);
    const char *command = types ? strchr(types, ':') : NULL;
    return command && strchr(command + 1, ':');
}

/* A method that takes no selector has none to hand on. Nothing says what a C function or a block takes. */
static bool may_pass_on(const Caller *caller)
{
    const FunctionMethod *method = site_methods(caller->swizzle.site);
    if (method)
        return takes_selector(caller->swizzle.site.code->world, method->definition);
    return !caller->swizzle.selectors.count;
}

static Caller *caller_at(Search *search, Site site, Caller *callee, const char *call)
{
    MapValue *known = map_at_number(search->arena, &search->by_function, (uintptr_t)site.function);
    if (known->pointer)
        return known->pointer;
    Caller *caller = ARENA_NEW(search->arena, Caller);
    known->pointer = caller;
    *caller = (Caller){{site, .call = call}, callee, callee ? callee->depth + 1 : 0};
    VEC_PUSH(search->arena, &search->callers, caller);
    return caller;
}

static void reach_callers_of_runtime(Search *search, ImageCode *code, const char *symbol)
{
    SiteList sites = {0};
    code_add_users(code, code_find_target(code, TARGET_SYMBOL, symbol), search->arena, &sites);
    VEC_EACH (site, &sites) {
        if (!site->function)
            continue;
        Caller *caller = caller_at(search, *site, NULL, symbol + 1);
        add_selectors_for_runtime(search, &caller->swizzle);
        caller->passes_on = may_pass_on(caller);
    }
}

/* `target` is how this image knows the helper: as its own function, as a symbol or by a selector. */
static void reach_callers_of_helper(Search *search, ImageCode *code, int64_t target, Caller *helper)
{
    SiteList sites = {0};
    code_add_users(code, target, search->arena, &sites);
    VEC_EACH (site, &sites) {
        if (!site->function || site->function == helper->swizzle.site.function)
            continue;
        Swizzle handed = {*site};
        add_selectors_for_helper(search, &handed, (uint32_t)target, helper);
        if (!handed.selectors.count && !helper->passes_on)
            continue;

        Caller *caller = caller_at(search, *site, helper, helper->swizzle.call);
        add_selectors_for_helper(search, &caller->swizzle, (uint32_t)target, helper);
        caller->passes_on = may_pass_on(caller);
        if (!handed.selectors.count)
            continue;
        if (caller->depth && !caller->swizzle.helper.code)
            caller->swizzle.helper = helper->swizzle.site;
        for (Caller *through = helper; through; through = through->callee)
            through->is_explained = true;
    }
}

static void follow_helper(Search *search, Caller *helper)
{
    Site site = helper->swizzle.site;
    const Snapshot *world = site.code->world;
    const char *symbol = pack_strings_at(&site.code->facts->strings, site.function->symbol);
    VEC_EACH (image, &search->images) {
        ImageCode *code = *image;
        if (code == site.code)
            reach_callers_of_helper(search, code, code_target_of_function(code, site.function), helper);
        if (*symbol)
            reach_callers_of_helper(search, code, code_find_target(code, TARGET_SYMBOL, symbol), helper);
        for (const FunctionMethod *method = site_methods(site); method; method = method->next) {
            const char *selector = definition_selector(world, method->definition);
            if (takes_selector(world, method->definition))
                reach_callers_of_helper(search, code, code_find_target(code, TARGET_SELECTOR, selector), helper);
        }
    }
}

static int compare_swizzles(const void *a, const void *b)
{
    Site left = ((const Swizzle *)a)->site;
    Site right = ((const Swizzle *)b)->site;
    if (left.code != right.code)
        return left.code->image < right.code->image ? -1 : 1;
    return (left.function > right.function) - (left.function < right.function);
}

/* A function that calls the runtime with selectors from nowhere that we know is listed too, without selectors. */
static void collect_swizzles(Search *search)
{
    VEC_EACH (each, &search->callers) {
        const Caller *caller = *each;
        bool is_swizzle = caller->swizzle.selectors.count || (!caller->depth && !caller->is_explained);
        if (is_swizzle && !site_is_arclite(caller->swizzle.site))
            VEC_PUSH(search->arena, &search->swizzles, caller->swizzle);
    }
    VEC_SORT(&search->swizzles, compare_swizzles);
}

/* A plug-in may use the helpers of its host, whose own search is `host`. */
static void run_search(Search *search, const Search *host)
{
    VEC_EACH (code, &search->images)
        for (size_t i = 0; i < SWIZZLING_CALL_COUNT; i++)
            reach_callers_of_runtime(search, *code, SWIZZLING_CALLS[i]);
    for (uint32_t i = 0; host && i < host->callers.count; i++)
        if (host->callers.items[i]->depth < MOST_HELPERS)
            follow_helper(search, host->callers.items[i]);
    for (uint32_t i = 0; i < search->callers.count; i++)
        if (search->callers.items[i]->depth < MOST_HELPERS)
            follow_helper(search, search->callers.items[i]);
    collect_swizzles(search);
}

/* Searches the images whose records are kept in this memo, unless that has been done. */
static const Search *search_images(Query *query, const ImageCodes *codes, Memo *memo, const Search *host)
{
    static const char memo_key;
    Search *search = map_get_number(&memo->values, (uintptr_t)&memo_key).pointer;
    if (search)
        return search;
    search = ARENA_NEW(memo->arena, Search);
    search->arena = memo->arena;
    VEC_EACH (code, codes)
        if (query_memo(query, query->world, ref_of(query->world, (*code)->image)) == memo)
            VEC_PUSH(memo->arena, &search->images, *code);
    run_search(search, host);
    map_at_number(memo->arena, &memo->values, (uintptr_t)&memo_key)->pointer = search;
    return search;
}

int swizzles_find(Query *query, SwizzleList *swizzles)
{
    ImageCodes codes;
    int r = code_of_loaded_images(query, query->world, &codes);
    if (r < 0)
        return r;
    const Search *host = query->host ? search_images(query, &codes, &query->host->memo, NULL) : NULL;
    const Search *own = search_images(query, &codes, &query->memo, host);
    *swizzles = (SwizzleList){0};
    for (uint32_t i = 0; host && i < host->swizzles.count; i++)
        VEC_PUSH(query->arena, swizzles, host->swizzles.items[i]);
    VEC_EACH (swizzle, &own->swizzles)
        VEC_PUSH(query->arena, swizzles, *swizzle);
    return 0;
}

int swizzles_of_selector(Query *query, const char *selector, SwizzleList *swizzles)
{
    SwizzleList all;
    int r = swizzles_find(query, &all);
    if (r < 0)
        return r;
    *swizzles = (SwizzleList){0};
    VEC_EACH (swizzle, &all)
        VEC_EACH (name, &swizzle->selectors)
            if (text_equal(*name, selector))
                VEC_PUSH(query->arena, swizzles, *swizzle);
    return 0;
}

static Value list_of(Arena *arena, const TargetNames *names)
{
    ValueList list = {0};
    VEC_EACH (name, names)
        VEC_PUSH(arena, &list, value_text(*name));
    return value_list(list);
}

/* A +load most often swizzles `self`, for which the code needs no reference. */
static TargetNames likely_classes(Arena *arena, Site site)
{
    TargetNames classes = site_targets(arena, site, TARGET_CLASS);
    const FunctionMethod *method = site_methods(site);
    if (!method)
        return classes;
    const char *own = definition_stored_class(site.code->world, method->definition);
    if (!site_refers_to(site, TARGET_CLASS, own))
        VEC_PUSH(arena, &classes, own);
    return classes;
}

Value swizzle_row(Arena *arena, const Swizzle *swizzle)
{
    TargetNames classes = likely_classes(arena, swizzle->site);
    const char *helper = swizzle->helper.code ? site_name(arena, swizzle->helper) : NULL;
    Value row = MAP_OF({"selectors", list_of(arena, &swizzle->selectors)}, {"classes", list_of(arena, &classes)},
                       {"call", value_text(swizzle->call)}, {"helper", value_text(helper)});
    return value_merge(arena, row, site_row(arena, swizzle->site));
}
