/* The question `refs`: who sends a selector, uses a class or calls a symbol. Also the table `refs` of `dump`. */
#include "refs.h"

#include "class_search.h"
#include "image_code.h"
#include "pack_image.h"
#include "survey.h"

typedef struct {
    TargetKind kind;
    const char *name;
} Wanted;

static const char *const KIND_NAMES[] = {
    [TARGET_SELECTOR] = "selector", [TARGET_CLASS] = "class", [TARGET_SYMBOL] = "symbol"};

/* Code knows a class by its stored name, and people may write a Swift class's readable one. */
static const char *stored_class_name(const Snapshot *world, const char *name)
{
    const Class *cls = class_find_any(world, bytes_of(name));
    return cls ? class_stored_name(world, cls) : name;
}

/* People paste -[Cart total] and @selector(total) too. Code does not say which class a message goes to. */
static int read_selector(Query *query, const char *text, const char **selector)
{
    *selector = text;
    if (text_starts_with(text, "@selector(") && text_ends_with(text, ")")) {
        size_t start = strlen("@selector(");
        *selector = arena_copy(query->arena, text + start, strlen(text) - start - 1);
    } else if (strchr(text, '[')) {
        Message message;
        int r = message_parse(text, &message, query->error);
        if (r < 0)
            return r;
        *selector = arena_copy(query->arena, message.selector.data, message.selector.size);
        query_warn(query,
                   arena_printf(query->arena, "these send %s to any class, since code does not say which", *selector));
    }
    return 0;
}

static int read_wanted(Query *query, Wanted *wanted)
{
    const char *selector = value_get_text(query->arguments, "selector");
    const char *cls = value_get_text(query->arguments, "class");
    const char *symbol = value_get_text(query->arguments, "symbol");
    if ((selector != NULL) + (cls != NULL) + (symbol != NULL) != 1)
        return error_set(query->error, ERROR_INVALID, "refs takes one of a selector, a class and a symbol");
    if (selector) {
        wanted->kind = TARGET_SELECTOR;
        return read_selector(query, selector, &wanted->name);
    }
    if (cls)
        *wanted = (Wanted){TARGET_CLASS, stored_class_name(query->world, cls)};
    else if (text_starts_with(symbol, CLASS_SYMBOL_PREFIX))
        *wanted = (Wanted){TARGET_CLASS, symbol + strlen(CLASS_SYMBOL_PREFIX)};
    else
        *wanted = (Wanted){TARGET_SYMBOL, symbol};
    return 0;
}

/* A symbol may be given as the source spells it, without the underscore that the compiler adds. */
static int find_sites(Query *query, Wanted *wanted, SiteList *sites)
{
    int r = code_find_users(query, query->world, wanted->kind, wanted->name, query->arena, sites);
    if (r < 0 || sites->count || wanted->kind != TARGET_SYMBOL)
        return r;
    wanted->name = arena_printf(query->arena, "_%s", wanted->name);
    return code_find_users(query, query->world, wanted->kind, wanted->name, query->arena, sites);
}

/* The other methods that share the function, since the linker folded their identical code. */
static Value folded_methods(Arena *arena, Site site)
{
    const Snapshot *world = site.code->world;
    const FunctionMethod *first = site_methods(site);
    ValueList names = {0};
    for (const FunctionMethod *method = first ? first->next : NULL; method; method = method->next) {
        const char *category = definition_source_category(world, method->definition);
        VEC_PUSH(arena, &names, value_text(definition_symbol(arena, world, method->definition, category)));
    }
    return value_list(names);
}

/* Otherwise a misspelled name would look like a class that nobody uses. */
static void suggest_class(Query *query, const char *name)
{
    if (receiver_find(query->world, bytes_of(name), SIDE_INSTANCE))
        return;
    const char *similar = query_similar_class(query->arena, query->world, name);
    if (similar)
        query_warn(query, arena_printf(query->arena, "there is no class %s; did you mean %s?", name, similar));
}

static int answer_refs(Query *query)
{
    Wanted wanted;
    int r = read_wanted(query, &wanted);
    if (r < 0)
        return r;
    SiteList sites = {0};
    r = find_sites(query, &wanted, &sites);
    if (r < 0)
        return r;
    if (!sites.count && wanted.kind == TARGET_CLASS)
        suggest_class(query, wanted.name);
    for (uint32_t i = 0; i < sites.count && !query->stopped; i++) {
        Arena *arena = query->scratch;
        Value row = MAP_OF({"kind", value_text(KIND_NAMES[wanted.kind])}, {"name", value_text(wanted.name)},
                           {"folded", folded_methods(arena, sites.items[i])});
        query_emit(query, value_merge(arena, row, site_row(arena, sites.items[i])));
    }
    return 0;
}

const Question QUESTION_REFS = {
    {"refs",
     "The functions that refer to a selector, a class or a symbol",
     {WORLD_PARAM},
     {{"selector", PARAM_TEXT}, {"class", PARAM_TEXT}, {"symbol", PARAM_TEXT}, PAGING_OPTIONS}},
    answer_refs,
};

static bool is_dumped(const ImageCode *code, uint32_t target)
{
    TargetKind kind = code->facts->targets.items[target].kind;
    return kind == TARGET_SELECTOR || kind == TARGET_CLASS;
}

/* `image`, `address` and `function` are the same for many rows. */
static void dump_reference(Query *query, const ImageCode *code, uint32_t target, Value image, Value address,
                           Value function)
{
    const char *kind = KIND_NAMES[code->facts->targets.items[target].kind];
    query_emit(query, MAP_OF({"kind", value_text(kind)}, {"name", value_text(code_target_name(code, target))},
                             {"image", image}, {"address", address}, {"function", function}));
}

static void dump_function(Query *query, Site site, Value image, bool *has_user)
{
    Value name = NIL;
    CodeReferences references = site_references(site);
    VEC_EACH (reference, &references) {
        uint32_t target = reference_target(*reference);
        if (!is_dumped(site.code, target))
            continue;
        has_user[target] = true;
        if (name.type == VALUE_NIL)
            name = value_text(site_function_name(query->per_item, site));
        dump_reference(query, site.code, target, image, value_address(site.function->address), name);
    }
    arena_reset(query->per_item);
}

static void dump_image(Query *query, ImageCode *code)
{
    const References *facts = code->facts;
    Value image = value_text(image_label(code->world, ref_of(code->world, code->image)));
    bool *has_user = ARENA_ARRAY(query->arena, bool, facts->targets.count);
    for (uint32_t i = 0; i < facts->functions.count && !query->stopped; i++)
        dump_function(query, (Site){code, &facts->functions.items[i]}, image, has_user);
    for (uint32_t target = 0; target < facts->targets.count && !query->stopped; target++)
        if (!has_user[target] && is_dumped(code, target))
            dump_reference(query, code, target, image, NIL, NIL);
}

/* Every image's facts are read before the first row, so that a table is whole or absent. */
int refs_dump(Query *query)
{
    const Snapshot *world = query->world;
    ImageCodes codes;
    int r = code_of_loaded_images(query, world, &codes);
    if (r < 0)
        return r;
    VEC_EACH (code, &codes)
        dump_image(query, *code);
    return 0;
}
